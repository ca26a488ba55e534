"""Each kind of breakpoint against a step-by-step search."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.engine.replay import replayer
from fogwalk.learning import Agent, epsilon_greedy, epsilon_greedy_policy
from fogwalk.learning.tables import PLUS, ComputedRows, TableView
from tests.runs import SHOP, shop_run, world_from

STEPS = 700


@cache
def moments(agent):
    run, found = shop_run(agent), []
    for step in range(STEPS + 1):
        run.seek(step)
        found.append(run.moment())
    return found


def cell(moment, name):
    return moment.world.model.state_names.index(name)


def entered(zone):
    def happened(before, after):
        move = after.last(1)[0]
        began_there = after.episode_steps == 0 and zone(after, after.state)
        return began_there or (zone(after, move.next_state) and not zone(after, move.state))

    return happened


def sees_fish(moment, state):
    symbols = moment.program.sightings.root.percept(state, 0, 0, 0).symbols
    return moment.labels("symbol").index("fish") in symbols


def changes(value):
    return lambda before, after: value(before) != value(after)


def becomes(holds):
    return lambda before, after: holds(after) and not holds(before)


def entry(table):
    return lambda moment: moment.table(table)[cell(moment, "1,4"), 0]


def greedy(moment):
    return (moment.policy(greedy=True)[cell(moment, "1,3")] > 0).tolist()


def explored(before, after):
    values = before.table("q")[before.row]
    return values[after.last(1)[0].action] < values.max()


def took(name):
    return lambda before, after: after.labels("action")[after.last(1)[0].action] == name


CASES = [
    ("q-learning", "goal", lambda a, b: b.goals > a.goals),
    ("random", "timeout", lambda a, b: b.episodes > a.episodes and b.goals == a.goals),
    ("q-learning", "reward", lambda a, b: b.last(1)[0].reward != 0),
    ("q-learning", "reward >= 1", lambda a, b: b.last(1)[0].reward >= 1),
    ("q-learning", "episode 7", becomes(lambda m: m.episodes == 7)),
    ("random", "enter 3,4", entered(lambda m, state: state == cell(m, "3,4"))),
    ("q-learning", "enter 1,4", entered(lambda m, state: state == cell(m, "1,4"))),
    ("random", "observe 2,4", lambda a, b: b.observation == cell(b, "2,4")),
    ("random", "sight fish", entered(sees_fish)),
    ("q-learning", "td_error > 0.02", becomes(lambda m: m.numbers["td_error"] > 0.02)),
    ("sarsa", "td_error<−0.001", becomes(lambda m: m.numbers["td_error"] < -0.001)),
    ("symbol-transfer", "k == 3", becomes(lambda m: m.numbers["k"] == 3)),
    ("symbol-transfer", "searching_symbols changes", changes(lambda m: m.status[0])),
    ("q-learning", "q(1,4 up) changes", changes(entry("q"))),
    ("q-learning", "q[1,4 ↑] < 0.9", becomes(lambda m: entry("q")(m) < 0.9)),
    ("sarsa", "q(1,4 up) changes", changes(entry("q"))),
    ("sarsa", "q_trace(1,4 up) > 0.5", becomes(lambda m: entry("q_trace")(m) > 0.5)),
    ("actor-critic", "value(1,3) changes", changes(lambda m: m.table("value")[cell(m, "1,3")])),
    ("symbol-importance", "importance(meat) changes", changes(lambda m: m.table("importance")[0])),
    ("q-learning", "greedy 1,3 changes", changes(greedy)),
    ("sarsa", "greedy 1,3 changes", changes(greedy)),
    ("q-learning", "explored", explored),
    ("sarsa", "explored", explored),
    ("random", "action ↓", took("down")),
    ("random", "at 1,4", lambda a, b: a.state == cell(a, "1,4")),
    (
        "q-learning",
        "action up AND at 1,4 and td_error < 0",  # also while the error stays below 0
        lambda a, b: took("up")(a, b) and a.state == cell(a, "1,4") and b.numbers["td_error"] < 0,
    ),
    (
        "q-learning",
        "td_error < 0 and q(1,4 up) < 0.9",
        becomes(lambda m: m.numbers["td_error"] < 0 and entry("q")(m) < 0.9),
    ),
]


@pytest.mark.parametrize("interpreted", [False, True], ids=["compiled", "interpreted"])
@pytest.mark.parametrize(("agent", "condition", "happened"), CASES, ids=[c[1] for c in CASES])
def test_it_stops_where_a_naive_search_does(agent, condition, happened, interpreted, monkeypatch):
    monkeypatch.setattr(replayer, "_CHUNK_SECONDS", 1e-6)
    monkeypatch.setattr(replayer, "_MOST_OVERHEAD", 50)
    expected = [b.steps for a, b in pairwise(moments(agent)) if happened(a, b)]
    assert expected
    run, found, most = shop_run(agent).copy(interpreted), [], 3 if interpreted else 40
    while len(found) < most and run.until(condition, limit=STEPS - run.steps):
        found.append(run.steps)
    assert found == expected[:most]

    run.seek(found[-1] + 1)
    found_backwards = []
    while run.until(condition, backwards=True):
        found_backwards.append(run.steps)
    assert found_backwards == found[::-1]
    assert run.steps == found[0]


def test_it_says_which_condition_was_met():
    run = shop_run("q-learning")
    assert run.until("episode 900", "goal") == "goal"
    assert run.until("episode 900", limit=10) is None
    assert run.steps == run.first_goal_step + 10
    assert run.until("timeout and goal", "action up and reward = 0") == "action up and reward = 0"


def test_a_name_may_hold_and():
    text = SHOP.replace('"fish"', '"fish and chips"')
    one, other = (fw.Run(world_from(each), "random", 1).copy(True) for each in (text, SHOP))
    assert one.until("sight fish and chips and action up") and other.until(
        "sight fish and action up"
    )
    assert one.steps == other.steps


def test_explored_follows_why_for_costs_and_for_steering():
    class Costs(Agent):
        def setup(self, task):
            self.cost = task.table("observation", "action")

        def act(self, seen, rng):
            return epsilon_greedy(-self.cost[seen.obs], 0.5, rng)

        def learn(self, step):
            self.cost[step.seen.obs, step.action] += 1

        def policy(self):
            return epsilon_greedy_policy(-self.cost, 0.5)

    run = fw.Run(world_from("S..G"), Costs).copy(interpreted=True)
    for action in ["left", "left", "left"]:
        run.steer(action)
    manners = []
    for _ in range(25):
        run.advance(steps=1)
        manners.append(run.explain().manner)
    run.seek(0)  # where every cost is 0, so the table does not show which way is better
    assert run.until("explored")
    assert run.steps == 4 + manners.index("explored")


@pytest.mark.parametrize("agent", ["symbol-transfer", "random"])
def test_explored_is_refused_where_no_one_table_tells(agent):
    with pytest.raises(fw.FogwalkError, match="`explored`"):
        shop_run(agent).check_condition("explored")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("td_eror > 1", "Did you mean 'td_error'"),
        ("goal and td_eror > 1", "Did you mean 'td_error'"),
        ("goal and", "looks like one of these"),
        ("action dwn and goal", "Did you mean 'down'"),
        ("runs differ", "two runs side by side"),
        ("td_error > much", "not a number"),
        ("sight fsh", "Did you mean 'fish'"),
        ("q(1,4 north) changes", "no action 'north'"),
        ("q(1,4) changes", "observation and action"),
        ("v(1,4 up) changes", "no table 'v'"),
        ("enter 99,99", "99,99"),
        ("when it is tired", "looks like one of these"),
    ],
)
def test_a_wrong_condition_is_explained(condition, message):
    with pytest.raises(fw.FogwalkError, match=message):
        shop_run("q-learning").until(condition)


class SumOfTwo(ComputedRows):
    """A kind of table that the engine has never heard of."""

    def __init__(self, task):
        self.shared = task.table("observation")
        self.own = task.table("observation", "action")

    def entry(self, obs, action):
        return self.own[obs, action] + self.shared[obs]

    def row(self, obs):
        return self.own[obs] + self.shared[obs]

    def views(self):
        axes, shared = ("observation", "action"), self.shared
        return {
            "": TableView(axes, lambda: self.own + shared[:, None], ("own", "shared"), (PLUS,)),
            "_shared": TableView(axes[:1], shared.copy),
        }

    def assign(self, values):
        self.own[...], self.shared[...] = values, 0


class Tally(Agent):
    def setup(self, task):
        self.q = SumOfTwo(task)
        self.tries = task.table("observation", "action", dtype=np.uint8)
        self.flags = task.table("observation", "action", dtype=bool)
        self.read = 0.0

    def act(self, seen, rng):
        return 1

    def learn(self, step):
        obs = step.seen.obs
        self.q.shared[obs] += 1
        self.q.own[obs, step.action] += 10
        self.tries[obs, step.action] += 1
        self.read = self.q[obs, step.action] + self.q[obs][0]


@pytest.mark.parametrize("interpreted", [False, True], ids=["compiled", "interpreted"])
def test_a_new_kind_of_table_is_shown_watched_and_carried(interpreted):
    run = fw.Run(world_from("S..G"), Tally).copy(interpreted)
    cell, right = run.world.model.observation_names[1], run.world.model.action_names[1]
    assert run.until(f"greedy {cell}") and run.steps == 2
    assert run.until(f"q({cell} {right}) > 30") and run.steps == 8
    assert run.until(f"q({cell} up) >= 4") and run.steps == 11
    assert run.until(f"tries({cell} {right}) changes") and run.steps == 14
    assert not run.until(f"tries({cell} up) changes", f"flags({cell} {right}) changes", limit=3)
    assert run.interpreted_because is None
    assert run.tables["q"][1].tolist() == [6, 66, 6, 6]
    assert (run.tables["q_shared"][1], run.moment().numbers["read"]) == (6, 72)
    with pytest.raises(fw.FogwalkError, match="cannot be watched"):
        run.until(f"q_shared({cell}) changes")
    warm = fw.Run(run.world, Tally, tables_from=run)
    assert np.array_equal(warm.tables["q"], run.tables["q"])
    assert not warm.tables["q_shared"].any()


def test_a_table_that_changed_its_shape_is_not_watched_at_its_old_place():
    class Growing(Agent):
        def setup(self, task):
            self.log = np.zeros(2)

        def act(self, seen, rng):
            self.log = np.append(self.log, 1.0)
            return 0

    run = fw.Run(world_from("S..G"), Growing).copy(interpreted=True)
    run.advance(steps=3)
    with pytest.raises(fw.FogwalkError, match="cannot be watched"):
        run.until("log(4) changes", limit=5)
