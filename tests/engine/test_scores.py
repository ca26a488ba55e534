import json
import math

import numpy as np
import pytest
from fogwalk.agents.q_learning import QLearning
from pytest import approx

import fogwalk as fw
from fogwalk.cli import main
from fogwalk.engine import AgentFault
from fogwalk.engine.evaluation import rollouts, sandbox
from fogwalk.learning import Agent, softmax, softmax_policy
from tests.runs import world_from

# A sign at the start says which of two doors, further on, pays.
DOORS = """
discount = 0.5
step_limit = 50
actions = ["left", "right"]
start = ["sign_l", "sign_r"]
[states]
sign_l = { on = { "*" = "hall_l" } }
sign_r = { on = { "*" = "hall_r" } }
hall_l = { seen_as = "hall", on = { left = "won", right = "lost" } }
hall_r = { seen_as = "hall", on = { left = "lost", right = "won" } }
won = { goal = true, reward = 2 }
lost = { ends = true }
"""
RIGHT, LEFT = 1, 3


class Reader(QLearning):
    """Keeps the sign in the table that its parent's `act` and `policy` read."""

    def setup(self, task):
        super().setup(task)
        self.epsilon = 0.0
        self.right_sign = task.observation_names.index("sign_r")

    def learn(self, step):
        self.q[step.next.obs, 0] = step.seen.obs != self.right_sign
        self.q[step.next.obs, 1] = 0.5


class Warm(QLearning):
    def act(self, seen, rng):
        return softmax(self.q[seen.obs], 0.2, rng)


class Tiring(Agent):
    """Dawdles for two steps of each episode, and for one more after every goal."""

    def setup(self, task):
        self.ballast = task.table(1000)
        self.age = self.trouble = 0

    def act(self, seen, rng):
        return RIGHT if self.age >= 2 + self.ballast[999] else LEFT

    def learn(self, step):
        self.age = 0 if step.terminated or step.truncated else self.age + 1
        self.ballast[999] += step.reached_goal


def interpreted(world, agent, steps=0):
    run = fw.Run(world, agent).copy(interpreted=True)
    run.advance(steps=steps)
    return run


@pytest.fixture(scope="module")
def doors():
    return fw.world.world_from_source(fw.world.WorldSource(text=DOORS))


@pytest.fixture(scope="module")
def warm():
    run = fw.Run("grid-4x3", Warm)
    run.advance(steps=3001)
    return run


def test_a_known_policy_is_scored_exactly_and_trials_agree():
    run = fw.Run("grid-4x3", "q-learning")
    run.advance(steps=3001)
    for greedy in (False, True):
        exact = run.score(horizon=12, greedy=greedy)
        assert exact == fw.evaluate(run.world, run.policy(greedy), 12)
        assert (exact.error, exact.trials, exact.method) == (0, 0, "exact")
        played = run.score(50_000, 12, greedy, sampled=True)
        assert played.method == "50,000 trials"
        assert played.value == approx(exact.value, abs=4 * played.error)
        for measure in ("goal_rate", "mean_steps", "total_reward", "reward_per_step"):
            assert getattr(played, measure) == approx(getattr(exact, measure), rel=0.03, abs=0.02)


@pytest.mark.parametrize("epsilon", [-0.01, 1.2])
def test_an_epsilon_that_left_its_range_is_scored_as_it_acts(epsilon):
    class Strayed(QLearning):
        def setup(self, task):
            super().setup(task)
            self.epsilon, self.q[:, RIGHT] = epsilon, 2

    score = fw.Run(world_from("SG"), Strayed).score(horizon=1)
    assert (score.method, score.goal_rate) == ("exact", approx(1 if epsilon < 0 else 0.25))


def test_a_score_follows_an_intervention_and_its_undoing():
    run = fw.Run("grid-4x3", "q-learning")
    run.advance(steps=3001)
    before = run.score()
    run.set_params(epsilon=1.0)
    assert run.score().value == approx(fw.evaluate(run.world).value) != before.value
    run.undo()
    assert run.score() == before


def test_a_memory_is_used(doors):
    run = fw.Run(doors, Reader)
    run.advance(steps=7)
    score = run.score(200)
    assert (score.value, score.goal_rate, score.mean_steps, score.total_reward) == (1, 1, 2, 2)
    assert (score.trials, score.error) == (200, 0)
    with pytest.raises(fw.FogwalkError, match="no greedy policy"):
        run.score(greedy=True)


def test_a_new_act_is_scored_with_learning_frozen_and_an_honest_error(warm):
    truth = fw.evaluate(warm.world, softmax_policy(warm.tables["q"], 0.2), 40).value
    scores = [warm.score(300, 40, stream=stream) for stream in range(200)]
    misses = np.array([(score.value - truth) / score.error for score in scores])
    assert misses.mean() == approx(0, abs=0.3)
    assert misses.std() == approx(1, abs=0.2)
    with pytest.raises(fw.FogwalkError, match="does not say what its policy is"):
        warm.policy()


def test_a_score_repeats_and_disturbs_nothing(warm, doors):
    for run in (warm.copy(), fw.Run(doors, Reader)):
        run.advance(steps=5)
        twin, step = run.copy(), run.steps
        score = run.score(60, 30)
        assert (run.digest(), run.furthest) == (twin.digest(), twin.furthest)
        assert score == run.copy(interpreted=True).score(60, 30)
        for each in (run, twin):
            each.advance(steps=99)
        assert run.digest() == twin.digest()
        np.testing.assert_array_equal(run.curve.returns, twin.curve.returns)
        run.seek(step)
        assert run.score(60, 30) == score


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(("steps", "expected"), [(0, 5), (2, 5), (5, 6), (7, 6)])
def test_each_trial_is_the_agents_next_episode(monkeypatch, is_large, steps, expected):
    if is_large:
        monkeypatch.setattr(sandbox, "_MOST_WORDS_COPIED", 0)
    assert interpreted(world_from("S..G"), Tiring, steps).score(20).mean_steps == expected


def test_a_horizon_may_be_shorter_or_longer_than_the_step_limit():
    run = interpreted(fw.load_world("maze", step_limit=20), Tiring)
    assert [run.score(3, horizon).mean_steps for horizon in (7, 33, None)] == [7, 33, 20]
    assert run.score(3, 33).notes == ()
    assert "3 of 3 trials were stopped at step 20" in run.score(3).notes[0]


def test_endless_episodes_do_not_hang(monkeypatch):
    monkeypatch.setattr("fogwalk.engine.evaluation.scoring._STEPS_IN_ALL_INTERPRETED", 4000)
    monkeypatch.setattr(rollouts, "_MOST_STEPS_INTERPRETED", 10**5)
    run = interpreted(fw.load_world("maze", step_limit=10**9), Tiring)
    score = run.score(2)
    assert (score.cut_at, score.mean_steps) == (2000, 2000)
    with pytest.raises(fw.FogwalkError, match="would take too long"):
        run.score(horizon=10**12)
    assert run.score(horizon=10**12, progress=lambda finished: True) is None


@pytest.mark.parametrize(
    ("learn", "cause"),
    [
        ("self.q[self.n, 0] = 1", r"line \d+: IndexError"),
        ("self.q[0, 0] = np.nan if self.n > 9 else 0", "self.q now holds NaN"),
    ],
)
def test_a_fault_in_a_trial_is_reported_and_leaves_the_run_whole(mine, learn, cause):
    run = mine(act="return int(self.q[0, 0] > 5)", learn=learn)
    digest = run.digest()
    with pytest.raises(AgentFault, match=f"failed in a trial.*{cause}"):
        run.score()
    assert run.digest() == digest


def test_attributes_outside_the_tables_are_rewound_and_prints_are_hushed(write, capsys):
    path = write(
        "mine.py",
        """
        from fogwalk.learning import Agent
        class Mine(Agent):
            def setup(self, task):
                self.been = set()
            def act(self, seen, rng):
                print("acting")
                is_new = seen.obs not in self.been
                self.been.add(seen.obs)
                return 0 if is_new else 1
        """,
    )
    assert interpreted(world_from("S..G"), path).score(5).mean_steps == 6
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "options", [{"trials": 0}, {"trials": 2.5}, {"trials": "9"}, {"horizon": 0}, {"stream": -1}]
)
def test_bad_options(warm, options):
    with pytest.raises(fw.FogwalkError, match="whole number"):
        warm.score(**options)


def test_one_trial_has_no_error_to_give(warm):
    assert math.isnan(warm.score(1).error)


def test_why_asks_act_when_policy_is_a_parents(warm):
    run = warm.copy()
    chances = softmax_policy(run.tables["q"], 0.2)[run.moment().observation]
    run.advance(steps=1)
    told = run.explain()
    margin = 2 / math.sqrt(told.estimated_from)
    assert [option.probability for option in told.options] == approx(chances, abs=margin)
    assert "estimated" in str(told)
    assert told.rule


def test_why_leaves_out_a_parents_rule_and_a_table_that_is_not_read(doors):
    class Blind(Reader):
        def act(self, seen, rng):
            return 1

    told = interpreted(doors, Blind, 1).explain()
    assert (told.rule, told.table, told.manner) == ([], None, "chosen")
    assert [option.probability for option in told.options] == [0, 1]


def test_the_commands_say_how_they_know(capsys, monkeypatch):
    def output(command):
        monkeypatch.setattr("sys.argv", ["fogwalk", *command.split()])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr().out

    played = "evaluate store-b --agent symbol-transfer --trials 5 --horizon 9"
    assert "5 trials, return ±" in output(played)
    for command, expected in ((played, ("trials", 5)), ("evaluate maze --seed 1", ("exact", 0))):
        result = json.loads(output(f"{command} --json"))
        assert (result["method"], result["trials"]) == expected
    goals = [json.loads(output(f"check {name} --json"))["goal"] for name in ("maze", "tiger")]
    assert goals == ["8,0", None]
    assert "1, from the nearest start" in output("check office")
