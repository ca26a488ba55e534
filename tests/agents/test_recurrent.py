"""The recurrent learner: its gradients, what it learns, and what it keeps and tells."""

from copy import deepcopy

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.learning import Percept, Step
from tests.runs import SHOP, shop_run, world_from

LAYERS = ("readout", "bias", "from_memory", "from_observation", "from_action")
START, CODE = 4, 8  # in a world with four actions
# The last action, the reward for it, whether it ended the episode, and the observation.
BATCH = [
    (START, 0, False, 1),
    (0, 1.0, False, 2),
    (3, -2.0, False, 2),
    (1, 0.5, True, 0),
    (START, 0, False, 3),
    (2, 0.0, False, 1),
    (2, 1.5, False, 4),  # cut by the step limit
    (START, 0, False, 2),
    (1, -1.0, False, 3),
    (0, 2.0, False, 1),
]


def percept(obs):
    return Percept(obs, np.zeros(0, np.int32), np.zeros(0, np.int32))


def outputs_of(weights):
    """The network as the manual gives it, in float64."""
    units, rows = len(weights["from_memory"]), []
    for action, _, _, obs in BATCH:
        memory = np.zeros(units) if action == START else memory  # noqa: F821
        offset, gain = np.split(
            weights["from_observation"][obs] + weights["from_action"][action], 2
        )
        drive = offset + gain * (memory @ weights["from_memory"])
        proposal, gate = np.split(drive / np.sqrt(1 + drive**2), 2)
        memory = memory + (1 + gate) / 2 * (proposal - memory)
        rows.append(weights["readout"] @ memory + weights["bias"])
    return np.array(rows)


def test_the_gradients_are_those_of_its_objective(monkeypatch):
    run = shop_run("recurrent", units=5, batch=len(BATCH) - 1, trace_decay=0.7, prediction=1.3)
    agent, dice, gamma = run.moment().learner, np.random.default_rng(0), run.world.model.discount
    agent = deepcopy(agent, {id(agent.task): agent.task})
    layers = {name: getattr(agent._network, name) for name in LAYERS}
    for layer in layers.values():
        layer.values[:] = dice.normal(0, 0.6, layer.values.shape)
    weights = {name: layer.values.astype(float) for name, layer in layers.items()}
    agent._mean_return, agent._return_spread, bonus = 0.4, 1.7, agent.entropy_bonus
    found = {}
    monkeypatch.setattr(
        type(layers["bias"]), "climb", lambda layer, slope, *_: found.update({id(layer): slope})
    )
    for action, reward, ends, obs in BATCH:
        if action == START:
            agent.begin(percept(obs))
        else:
            agent.learn(Step(None, action, reward, percept(obs), ends, False, False, gamma=gamma))

    values = 0.4 + 1.7 * outputs_of(weights)[:, START]
    moves = [row for row in range(len(BATCH) - 1) if BATCH[row + 1][0] != START]
    errors = {
        row: BATCH[row + 1][1] + gamma * (not BATCH[row + 1][2]) * values[row + 1] - values[row]
        for row in moves
    }

    def advantage(row):
        return errors[row] + gamma * 0.7 * advantage(row + 1) if row in errors else 0.0

    typical = np.sqrt(sum(advantage(row) ** 2 for row in moves) / (len(BATCH) - 1))

    def objective():
        outputs, total = outputs_of(weights), 0.0
        for row in moves:
            action, _, _, obs = BATCH[row + 1]
            logs = outputs[row, :START] - np.log(np.exp(outputs[row, :START]).sum())
            guess = outputs[row, START + 1 :].reshape(-1, CODE)[action]
            total += advantage(row) / typical * (logs[action] + 0.5 * outputs[row, START])
            total -= (
                bonus * np.exp(logs) @ logs + 1.3 / 2 * ((agent._codes[obs] - guess) ** 2).sum()
            )
        return total

    for name, table in weights.items():
        slopes = np.zeros_like(table)
        for place in np.ndindex(table[:5].shape if name == "from_observation" else table.shape):
            for sign in (1, -1):
                table[place] += sign * 1e-6
                slopes[place] += sign * objective() / 2e-6
                table[place] -= sign * 1e-6
        assert np.abs(slopes).max() > 0.1
        np.testing.assert_allclose(found[id(layers[name])], slopes, atol=2e-5, err_msg=name)


def test_whitening_becomes_the_damped_inverse_of_the_covariance():
    network = deepcopy(shop_run("recurrent", units=3).moment().learner._network)
    memories = np.array([[1, 0.9, 0], [-1, -1, 0.1], [0.5, 0.6, 0]], np.float32)
    for _ in range(3000):
        network._whiten(memories)
    covariance = memories.T @ memories / (memories**2).sum()
    expected = 0.002 * np.linalg.inv(covariance + 0.002 * np.eye(3))
    np.testing.assert_allclose(network.whitening, expected, atol=1e-3)


def test_it_learns_to_remember_the_cue_of_the_t_maze():
    run = fw.Run(fw.load_world("t-maze"), "recurrent", params={"entropy_halves_at": 30_000})
    run.advance(steps=300_000)
    assert run.interpreted_because is None
    assert run.score(trials=300, horizon=50).value > 0.9 * 4 * 0.9**6  # guessing gets under half


def test_the_unit_of_reward_changes_nothing():
    def trained(scale):
        rewards = f"goal_reward = {scale}\nstep_reward = {-scale / 16}\n"
        run = fw.Run(world_from(rewards + SHOP), "recurrent")
        run.advance(steps=1500)
        return run.moment().learner

    small, large = trained(1 / 1024), trained(1024)
    assert small.updates >= 5
    np.testing.assert_allclose(small.memory_state(), large.memory_state(), atol=1e-3)
    assert large._mean_return == pytest.approx(small._mean_return * 1024**2, rel=1e-3)


@pytest.mark.parametrize(
    ("world", "params"),
    [
        ("goal_reward = 0\nmap = 'SG'", {"batch": 2}),
        ("goal_reward = 0\nstep_reward = -1\ndiscount = 0.01\nmap = 'SG'", {"batch": 2}),
        (SHOP, {"alpha": 0.1, "prediction": 100}),
    ],
    ids=["no reward", "steady reward", "wild settings"],
)
def test_its_numbers_stay_finite(world, params):
    run = fw.Run(world_from(world), "recurrent", params=params)
    run.advance(steps=30_000)
    moment = run.moment()
    assert run.interpreted_because is None
    assert moment.learner.action_probabilities(moment.seen).sum() == pytest.approx(1)


def test_moving_it_by_hand_again_and_again_starts_afresh_in_one_row():
    run = shop_run("recurrent", batch=2)
    run.advance(steps=1)
    memories = []
    for cell in ["1,4", "6,2", "4,3", "1,4"]:
        run.move(cell)
        memories.append(run.moment().learner.memory_state())
    np.testing.assert_array_equal(memories[0], memories[-1])
    assert not np.allclose(memories[0], memories[1])
    run.advance(steps=5)


def test_it_keeps_its_network_when_the_map_is_edited():
    old = shop_run("recurrent")
    old.advance(steps=5000)
    edited = world_from(SHOP.replace("#......#", "#.#....#"))  # the start has a new number
    new = fw.Run(edited, "recurrent", seed=2, tables_from=old)
    assert not new.notices
    for run in (old, new):
        run.move("1,4")
        for action in ("up", "up"):
            run.steer(action)
    before, after = old.moment().learner, new.moment().learner
    assert after.updates == before.updates > 15
    for run in (old, new):
        run.move("6,3")
    assert old.moment().observation != new.moment().observation
    np.testing.assert_array_equal(*(run.moment().learner.memory_state() for run in (old, new)))
    smaller = fw.Run(old.world, "recurrent", params={"units": 8}, tables_from=old)
    assert "fresh" in smaller.notices[0] and smaller.moment().learner.updates == 0


def test_why_gives_the_choice_to_come_and_the_update():
    run = shop_run("recurrent", batch=4).copy(interpreted=True)
    run.advance(steps=1)
    error, _, choice, batch = run.explain().rule
    assert error == "δ = 0 + 0.95 × 0 − 0 = 0"
    assert choice == "With this memory it will choose: up 25.0%, right 25.0%, down 25.0%"
    assert batch == "The weights change when the batch is full: 1 of 4"
    run.advance(steps=3)
    assert run.explain().rule[-2].startswith("Update 1:")


def test_a_world_with_too_many_observations_is_refused():
    world = world_from("S" + "." * 49 + "\n" + ("." * 50 + "\n") * 48 + "." * 49 + "G")
    with pytest.raises(fw.FogwalkError, match=r"2,500 observations .* fewer units"):
        fw.Run(world, "recurrent", params={"units": 512})
