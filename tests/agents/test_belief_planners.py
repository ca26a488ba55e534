"""The agents that are given the model, against Bayes's rule and values worked on paper."""

import json

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.errors import FogwalkError
from fogwalk.learning import find_agent
from tests.runs import steered, world_from
from tests.world.helpers import dense_sensor, rows_of, world_of

PLANNERS = ("qmdp", "belief-planner")


def random_pomdp(seed, states=6, observations=3):
    """Sparse, so that beliefs have gaps. Like the tiger, it has three actions."""
    dice = np.random.default_rng(seed)

    def rows(width):
        table = dice.random((states, width)) * (dice.random((states, width)) < 0.4)
        table[np.arange(states), dice.integers(width, size=states)] += 0.3
        return "\n".join(" ".join(map(repr, (row / row.sum()).tolist())) for row in table)

    text = f"discount: 0.9\nvalues: reward\nstates: {states}\nactions: 3\n"
    text += f"observations: {observations}\n"
    for action in range(3):
        text += f"T: {action}\n{rows(states)}\nO: {action}\n{rows(observations)}\n"
        text += "".join(f"R: {action}: {s}: *: * {dice.normal():.3f}\n" for s in range(states))
    return world_of(text, "pomdp", step_limit=150)


def joint_chances(model):
    """[state, action, next state, observation], for episodes that go on; and mean rewards."""
    each, rows = model.outcomes, rows_of(model.outcomes.first)
    joint = np.zeros((model.states * model.actions, model.states, model.observations))
    chances = (each.probability * ~each.ends)[:, None] * dense_sensor(model)[each.sensor_row]
    np.add.at(joint, (rows, each.next_state), chances)
    rewards = np.bincount(rows, each.probability * each.reward)
    by_pair = model.states, model.actions
    return joint.reshape(*by_pair, *joint.shape[1:]), rewards.reshape(by_pair)


def after_hearing(agent, *sounds):
    """A run in the tiger's world that has listened, and heard these."""
    for seed in range(100):
        run = steered(fw.Run(fw.load_world("tiger"), agent, seed), "listen " * len(sounds))
        names = run.world.model.observation_names
        if tuple(names[move.next_observation] for move in run.moment().recent) == sounds:
            return run
    raise AssertionError("no seed hears that")


@pytest.mark.parametrize("name", ["office", "cheese-maze", 0, 1])
def test_the_belief_is_bayes_rule(name):
    world = fw.load_world(name) if isinstance(name, str) else random_pomdp(name)
    model, run = world.model, fw.Run(world, "qmdp", seed=3)
    joint, _ = joint_chances(model)
    dice = np.random.default_rng(0)
    for _ in range(60):
        moment = run.moment()
        if moment.episode_steps:
            move = moment.last(1)[0]
            belief = belief @ joint[:, move.action, :, move.next_observation]  # noqa: F821
        else:
            belief = model.start * dense_sensor(model)[model.start_sensor_row, moment.observation]
        belief /= belief.sum()
        assert np.allclose(moment.own_belief, belief, rtol=1e-9, atol=0)
        run.steer(int(dice.integers(model.actions)))
    assert run.interpreted_because is None


def test_that_the_episode_goes_on_is_evidence():
    world = world_from("""
        actions = ["a", "b", "c"]
        [states.safe]
        seen_as = "fog"
        on."*" = "safe"
        [states.risky]
        seen_as = "fog"
        on."*" = [{ to = "risky", chance = 0.75 }, { to = "risky", chance = 0.25, ends = true }]
    """)
    run = fw.Run(world, "qmdp")
    run.move("safe")
    run.advance(steps=1)
    assert run.moment().own_belief == pytest.approx([4 / 7, 3 / 7])
    assert run.explain().belief.evidence == pytest.approx(7 / 8)


def test_qmdp_values_the_tiger_as_if_it_would_soon_see():
    # Seeing the state is worth 10 / 0.05 = 200 from the next step on, so each value has 190 in it.
    run = after_hearing("qmdp", "hear-left")
    run.advance(steps=1)
    story = run.explain()
    right, wrong = 0.85 * 10 - 0.15 * 100, 0.15 * 10 - 0.85 * 100
    assert [one.value for one in story.options] == pytest.approx([189, 190 + wrong, 190 + right])
    assert [one.probability for one in story.options] == [1, 0, 0]
    assert (story.manner, story.estimated_from) == ("greedy", 0)
    assert story.rule[0] == "value(listen) = 0.85 × 189 + 0.15 × 189 = 189"


def test_why_shows_the_bayes_update():
    story = after_hearing("qmdp", "hear-left", "hear-left").explain()
    assert "belief(tiger-left): 0.85 to 0.9698 = 0.85 predicted × 0.85 likelihood / 0.745" in str(
        story
    )
    belief = json.loads(json.dumps(story.as_json()))["belief"]
    assert belief["evidence"] == pytest.approx(0.85**2 + 0.15**2)
    assert belief["states"][1] == pytest.approx(
        {"state": "tiger-right", "before": 0.15, "predicted": 0.15, "likelihood": 0.15}
        | {"after": 0.15**2 / 0.745}
    )


def test_the_alpha_vectors_of_two_states_are_a_picture():
    picture = after_hearing("qmdp", "hear-right").moment().pictures["Alpha vectors"]
    assert (picture.states[1], picture.belief) == ("tiger-right", pytest.approx(0.85))
    assert dict(zip(picture.actions, picture.vectors.round(6).tolist(), strict=True)) == {
        "listen": [189, 189],
        "open-left": [90, 200],
        "open-right": [200, 90],
    }
    assert not fw.Run(fw.load_world("t-maze"), "qmdp").moment().pictures


@pytest.mark.parametrize("agent", PLANNERS)
def test_a_planner_that_is_moved_finds_itself_again(agent):
    run = fw.Run(fw.load_world("t-maze"), agent)
    run.move("3,1")  # no episode starts here, so every cell of both corridors is possible
    assert sorted(set(run.moment().own_belief)) == [0, pytest.approx(0.1)]

    run = fw.Run(fw.load_world("heaven-hell"), agent)
    run.move("3,1")  # this looks like the start, until it finds no corner below
    run.steer("down")
    story = run.explain()
    assert "started again" in story.rule[-1] and story.belief.evidence is None
    assert run.moment().own_belief[run.moment().state] > 0


def test_qmdp_never_asks_the_priest():
    score = fw.Run(fw.load_world("heaven-hell"), "qmdp").score(trials=50, horizon=100)
    assert score.goal_rate < 0.7 and score.value < 0.5


@pytest.mark.parametrize("agent", PLANNERS)
def test_with_no_discount_a_planner_still_takes_the_short_way(agent):
    assert fw.Run(fw.load_world("cliff"), agent).score(trials=3).value == -13


@pytest.mark.parametrize("sensors", ["", "[sensors]\nwalls = ['up']"])
@pytest.mark.parametrize("agent", PLANNERS)
def test_a_planner_follows_a_reward_that_has_all_but_faded(agent, sensors):
    world = world_from(f"discount = 0.9\nmap = 'S{'.' * 200}G'\n{sensors}")
    assert fw.Run(world, agent).score(trials=3).mean_steps == 201


@pytest.mark.parametrize("agent", PLANNERS)
def test_a_planner_carries_nothing_into_another_world(agent):
    earlier = fw.Run(fw.load_world("t-maze"), agent)
    earlier.advance(steps=10)
    run = fw.Run(fw.load_world("t-maze-3"), agent, tables_from=earlier)
    assert run.notices == []
    assert run.score(trials=20).value == pytest.approx(4 * 0.9**4)


def test_a_planner_refuses_a_window_of_memory():
    with pytest.raises(FogwalkError, match="memory"):
        fw.Run(fw.load_world("tiger"), "qmdp", memory=1)


@pytest.mark.parametrize(
    ("name", "best"),
    [("t-maze", 4 * 0.9**6), ("t-maze-40", 4 * 0.9875**41), ("heaven-hell", 0.99**13)],
)
def test_the_planner_gathers_what_it_needs_to_know(name, best):
    score = fw.Run(fw.load_world(name), "belief-planner").score(trials=20)
    assert (score.value, score.goal_rate) == (pytest.approx(best), 1)


def test_the_planner_values_each_of_the_tigers_actions():
    run = fw.Run(fw.load_world("tiger"), "belief-planner")
    run.advance(steps=1)
    opening = -45 + 0.95 * 19.371
    values = [one.value for one in run.explain().options]
    assert values == pytest.approx([19.371, opening, opening], abs=2e-3)
    assert run.explain().rule[0] == "value(listen) = −1 + 0.95 × 21.44 = 19.37"

    run.set_params(look_ahead=0)  # then each action is worth its best vector
    run.advance(steps=1)
    story = run.explain()
    assert story.rule[0] == "value(listen) = 0.85 × 24.7 + 0.15 × 3.015 = 21.44"
    assert sorted(one.value for one in story.options) == pytest.approx(
        [opening + 45 - 83.5, opening + 45 - 6.5, 21.443], abs=2e-3
    )


def test_a_world_too_large_for_value_iteration_is_refused(monkeypatch):
    monkeypatch.setitem(find_agent("qmdp").cls.plan.__globals__, "MOST_WORK", 100_000)
    with pytest.raises(FogwalkError, match="Use a smaller world"):
        fw.Run(fw.load_world("four-rooms"), "qmdp")


@pytest.mark.parametrize("look_ahead", [0, 10**9])
@pytest.mark.parametrize("seed", range(3))
def test_each_choice_of_the_planner_keeps_the_promise_of_its_vectors(seed, look_ahead):
    """So, by induction, it earns its lower bound. Vectors that were merely pruned would fail."""
    world = random_pomdp(seed, states=12, observations=4)
    run = fw.Run(world, "belief-planner", params={"work": 10_000, "look_ahead": look_ahead})
    joint, rewards = joint_chances(world.model)
    vectors, (lower,) = run.moment().learner._vectors, run.moment().learner._worth
    assert (run.moment().own_belief @ vectors).max() >= lower - 1e-9
    for _ in range(100):
        belief = run.moment().own_belief
        run.advance(steps=1)
        action = run.moment().last(1)[0].action
        following = np.einsum("s,sto,tv->ov", belief, joint[:, action], vectors).max(axis=1)
        earned = belief @ rewards[:, action] + 0.9 * following.sum()
        assert earned >= (belief @ vectors).max() - 1e-9


def test_the_planner_earns_its_lower_bound_at_tag(public_data):
    world = fw.load_world(public_data / "pomdp/tag_avoid.pomdp")
    run = fw.Run(world, "belief-planner", params={"look_ahead": 0})
    score, (lower,) = run.score(trials=600, horizon=150), run.moment().learner._worth
    assert lower > -6.5 and score.value > lower - 3 * score.error


def test_the_same_work_gives_the_same_plan():
    plans = [
        fw.Run(random_pomdp(5), "belief-planner", params={"work": 20_000}).moment().learner._vectors
        for _ in range(2)
    ]
    assert not np.shares_memory(*plans) and np.array_equal(*plans)
