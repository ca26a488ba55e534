"""What a user's agent has stored is carried with its meaning, or not at all and with a notice."""

import textwrap

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.learning.starter import starter_agent
from tests.runs import BUNDLED, SHOP, shop_run, world_from

CLOSED = world_from("....G\n.####\n..S..")
OPENED = world_from("....G\n.###.\n..S..")  # the bottom row's numbers all go up by one
WALLED = world_from("....G\n.####\n..S.#")
AGENT = """
import numpy as np
from dataclasses import dataclass
from fogwalk.learning import *

class Tally(Component):
    def __init__(self, task):
        self.by_place = task.table("observation", dtype=int)
        self.total = 0

@dataclass
class Entry:
    reward: float

class Mine(Agent):
    class Params(AgentParams):
        epsilon: float = 0.5
        size: int = 3
    def setup(self, task):
        self.q = task.table("observation", "action")
{setup}
    def begin(self, seen):
{begin}
    def act(self, seen, rng):
        return epsilon_greedy(self.q[seen.obs], self.epsilon, rng)
    def learn(self, step):
        s, a, after = step.seen.obs, step.action, step.next.obs
        self.q[s, a] += 0.3 * (step.reward + self.gamma * self.q[after].max() - self.q[s, a])
{learn}
"""
PLANS = """
for _ in range(5):
    s, a = self.rng.below(len(self.q)), self.rng.below(self.actions)
    if self.leads[s, a] >= 0:
        self.q[s, a] = max(self.q[s, a], 0.9 * self.q[int(self.leads[s, a])].max())
"""


@pytest.fixture
def taught(write):
    def teach(setup="", learn="", begin="pass", world=CLOSED):
        parts = {"setup": setup, "learn": learn, "begin": begin}
        text = AGENT.format(**{key: textwrap.indent(code, " " * 8) for key, code in parts.items()})
        return trained(fw.Run(world, write("mine.py", text)))

    return teach


def trained(run):
    run = run.copy(interpreted=True)
    run.advance(steps=700)
    return run


def carried(old, world, **options):
    return fw.Run(world, old.agent.path, tables_from=old, **options)


def by_name(run, table):
    rows = run.tables[table] if isinstance(table, str) else table
    return dict(zip(run.world.model.observation_names, rows.tolist(), strict=True))


def has_all_of(new, old, table="q"):
    return old.tables[table].any() and by_name(old, table).items() <= by_name(new, table).items()


def is_afresh(run):
    return run.notices[-1].startswith("Starting with fresh") and not run.tables["q"].any()


@pytest.mark.parametrize("dtype", ["int", "float"])
def test_a_stored_observation_still_means_its_cell(taught, dtype):
    setup = f"self.leads = task.table('observation', 'action', fill=-1, dtype={dtype})"
    old = taught(setup, "self.leads[s, a] = after" + PLANS)
    new = carried(old, OPENED)
    names = OPENED.model.observation_names
    assert [names[int(at)] for at in by_name(new, "leads")["3,2"]] == ["3,2", "4,2", "3,2", "2,2"]
    assert by_name(new, "leads")["4,1"] == [-1] * 4
    assert has_all_of(new, old) and not new.notices

    shut = carried(old, WALLED)
    assert is_afresh(shut) and "self.leads" in shut.notices[0] and shut.tables["leads"].max() < 0


@pytest.mark.parametrize(
    ("setup", "store", "read"),
    [
        ("task.table('observation', 'action')", "[s, a] = after + 1", "[s, 0] - 1"),
        ("task.table('observation', 'action')", "[s, a] = after / 64", "[s, 0] * 64"),
        ("task.table('observation', dtype=int)", "[after] = s * 4 + a", "[s] // 4"),
        ("task.table('observation', 2)", "[s] = step.reward + 0.5, after", "[s, 1]"),
        ("np.zeros(task.observations, int)", "[s] = after", "[s]"),
        ("{}", "[s] = after", ".get(s, 0)"),
    ],
)
def test_a_model_in_disguise_takes_what_rests_on_it_along(taught, setup, store, read):
    learn = f"self.q[s, a] += 0.01 * self.q[int(self._m{read})].max()\nself._m{store}"
    old = taught(f"self._m = {setup}", learn)
    assert is_afresh(new := carried(old, OPENED)) and "self._m" in new.notices[0]
    assert has_all_of(carried(old, CLOSED), old)


@pytest.mark.parametrize("step", range(1, 13))
def test_an_observation_that_is_noted_only_once_is_found(taught, step):
    learn = f"self.t += 1\nif self.t == {step}: self.noted = after"
    old = taught("self.t, self.noted = 0, -1", learn)
    runs = old, carried(old, OPENED)
    before, after = (run.world.model.observation_names[run.moment().learner.noted] for run in runs)
    assert before == after


def test_a_table_that_is_first_written_late_is_not_taken_for_counts(taught):
    setup = "self.leads = task.table('observation', 'action', fill=-1); self.t = 0"
    old = taught(setup, "self.t += 1\nif self.t > 500: self.leads[s, a] = after")
    assert is_afresh(carried(old, OPENED))


def test_an_observation_drawn_by_chance_is_not_taken_for_a_count(taught):
    old = taught("self.aim = self.rng.below(9)", "self.q[self.aim, 0] += 0.001")
    assert is_afresh(carried(old, OPENED))


@pytest.mark.parametrize("world", [CLOSED, OPENED])
def test_counts_components_and_decayed_parameters_are_carried(taught, world):
    old = taught(
        "self._tally = Tally(task); self.n = np.zeros((task.observations, 4), int); self.log = []\n"
        "self.places = task.observations",
        "self._tally.by_place[s] += 1; self._tally.total += 1; self.n[s, a] += 1\n"
        "self.epsilon *= 0.999; self.log.append(Entry(step.reward))",
    )
    new = carried(old, world)
    before, after = old.moment().learner, new.moment().learner
    assert not new.notices and has_all_of(new, old) and has_all_of(new, old, "n")
    assert (after._tally.total, len(after.log), after.places) == (700, 700, world.model.states)
    assert type(after.log[0]) is new.agent.classes["Entry"]
    assert after.epsilon == pytest.approx(0.5 * 0.999**700)
    assert by_name(new, after._tally.by_place)["4,2"] == before._tally.by_place[-1] > 0

    reset = carried(old, world, params={"epsilon": 0.2})
    assert reset.moment().learner.epsilon == 0.2 and "self.epsilon" in reset.notices[0]


def test_what_lasts_one_episode_does_not_hold_the_tables_back(taught):
    old = taught(
        "self.path = []; self.last = -1",
        "self.path.append((s, a)); self.last = 10\nif step.terminated: self.q[self.path[0]] += 0.1",
        begin="self.path = []; self.last = -1",
    )
    new = carried(old, OPENED)
    assert has_all_of(new, old) and not new.notices


def test_a_record_that_nothing_reads_is_named_and_the_rest_is_carried(taught):
    old = taught("self.log = []", "self.log.append(s)")
    new = carried(old, OPENED)
    assert has_all_of(new, old) and new.moment().learner.log == []
    assert new.notices[0].startswith("self.log was not carried")


def test_what_setup_drew_stays_with_what_was_learned_on_it(taught):
    setup = (
        "self.mix = task.table('observation', fill=self.rng.random()); self.twice = 2 * self.size"
    )
    old = taught(setup)
    after = carried(old, CLOSED, seed=5, params={"size": 4}).moment().learner
    assert (after.mix[0], after.twice) == (old.tables["mix"][0], 8)


def test_actions_follow_their_names(taught):
    def graph(actions):
        states = "[states.x]\non.'*' = 'x'\non.b = 'y'\n[states.y]\non.'*' = 'x'\n"
        return world_from(f"actions = {actions}\nstart = 'x'\n{states}reward = 1")

    setup = "self.useful = task.table('observation', fill=-1, dtype=int)"
    old = taught(setup, "if step.reward: self.useful[s] = a", world=graph(["a", "b", "c"]))
    new = carried(old, graph(["c", "a", "b"]))
    assert (old.tables["useful"].tolist(), new.tables["useful"].tolist()) == ([1, -1], [2, -1])
    assert np.array_equal(new.tables["q"], old.tables["q"][:, [2, 0, 1]])


def test_symbols_follow_their_names(taught):
    meat, fish = 'M = { symbol = "meat" }\n', 'F = { symbol = "fish" }\n'
    swapped = world_from(SHOP.replace(meat + fish, fish + meat))
    setup = "self.near = task.table('observation', fill=-1, dtype=int)"
    learn = "if len(step.seen.symbols) == 1: self.near[s] = step.seen.symbols[0]"
    old = taught(setup, learn, world=world_from(SHOP))
    new = carried(old, swapped)
    before, after = (np.take(run.world.symbols.names, run.tables["near"]) for run in (old, new))
    assert before.tolist() == after.tolist() and not new.notices
    assert not np.array_equal(old.tables["near"], new.tables["near"])


def test_a_wall_reading_is_matched_by_what_it_means():
    def sensing(*sides):
        return world_from(f"map = '''\n...G\n.#..\nS...'''\n[sensors]\nwalls = {list(sides)}")

    old = trained(fw.Run(sensing("left", "up"), "q-learning"))
    turned = fw.Run(sensing("up", "left"), "q-learning", tables_from=old)
    assert by_name(turned, "q")["wall up+left"] == by_name(old, "q")["wall left+up"] != [1] * 4
    other = fw.Run(sensing("left", "down"), "q-learning", tables_from=old)
    assert by_name(other, "q")["wall left"] == [1] * 4 != by_name(old, "q")["wall left"]
    assert "No observation means the same" in other.notices[0]


def test_the_starter_carries_its_table_to_an_edited_map(write):
    old = trained(fw.Run(CLOSED, write("learner.py", starter_agent("learner"))))
    new = carried(old, OPENED)
    assert has_all_of(new, old) and not new.notices


WITHOUT_TABLES = ("random", "recurrent", "qmdp", "belief-planner", "shopper")


@pytest.mark.parametrize("agent", [name for name in BUNDLED if name not in WITHOUT_TABLES])
def test_bundled_agents_carry_without_a_word(agent):
    old = trained(shop_run(agent))
    table = old.moment().main_table or "v"
    same = fw.Run(old.world, agent, seed=2, tables_from=old)
    assert has_all_of(same, old, table) and not same.notices

    # A wall on the cell that the agent has just left, which it may still have in mind.
    x, y = old.world.grid.position(old.moment().last(1)[0].state)
    rows = SHOP.split("\n")
    row = rows.index("########") + y
    rows[row] = rows[row][:x] + "#" + rows[row][x + 1 :]
    edited = fw.Run(world_from("\n".join(rows)), agent, tables_from=old)
    if agent == "symbol-planner":
        assert "not carried" in edited.notices[0] and not edited.moment().learner.knows_goal
    else:
        assert has_all_of(old, edited, table) and not edited.notices
