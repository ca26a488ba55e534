"""Agents as users write them."""

import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import fogwalk as fw
from fogwalk import paths
from fogwalk.engine.export import export_tables
from fogwalk.learning import agent_problems, find_agent, list_agents
from fogwalk.learning.starter import starter_agent
from tests.runs import SHOP, shop_run, world_from


def rewinds_and_resumes(run):
    run.seek(400)
    digest = run.digest()
    run.seek(133)
    resumed = fw.Run.from_bytes(run.to_bytes(), run.agent)
    for each in (run, resumed):
        each.seek(400)
        assert each.digest() == digest
    resumed.seek(1)
    return True


def test_the_starter_learns_compiled_from_the_users_folder(write):
    write(paths.user("agents") / "my_agent.py", starter_agent("my_agent"))
    write(paths.user("agents") / "broken.py", "def (")
    assert list_agents()[-1].name == "my-agent"
    assert "broken.py, line 1: SyntaxError" in agent_problems()[0]
    run = fw.Run("cliff", "my-agent")
    run.advance(episodes=1000)
    assert run.interpreted_because is None
    assert fw.evaluate(run.world, run.policy(greedy=True)).value >= -17
    assert run.explain().rule[0].startswith("Q(")


@pytest.mark.parametrize("stem", ["sarsa", "agent", "2nd try", "none", "日本"])
def test_any_file_name_gives_a_working_starter(write, stem):
    agent = find_agent(write(f"{stem}.py", starter_agent(stem)))
    assert agent.name != "sarsa"


def test_subclasses_keep_the_speed(write):
    path = write(
        "careful.py",
        """
        from fogwalk.agents.q_learning import QLearning

        class Middle(QLearning):
            BONUS = 2

            def setup(self, task):
                super().setup(task)
                self.calls = 0

            @property
            def bonus(self):
                return self.half(self.BONUS)

            @staticmethod
            def half(number):
                return number // 2

            def count(self, times=1):
                self.calls += times * self.bonus

            def learn(self, step):
                QLearning.learn(self, step)
                self.count()

        class Careful(Middle):
            def learn(self, step):
                super().learn(step)
                self.count(times=2)
        """,
    )
    run, parent = fw.Run(world_from(SHOP), path, 1), shop_run("q-learning")
    for each in (run, parent):
        each.advance(steps=500)
    assert (run.agent.name, run.interpreted_because) == ("careful", None)
    assert run.moment().numbers["calls"] == 1500
    np.testing.assert_array_equal(run.tables["q"], parent.tables["q"])


def test_numpy_style_code_compiles(mine, capfd, monkeypatch, tmp_path):
    monkeypatch.setenv("FOGWALK_CACHE", str(tmp_path))  # `print` must work when freshly compiled
    run = mine(
        setup="self.e = np.zeros((task.observations, task.actions)); self.hits = np.zeros(3, int)",
        act="odds = np.exp(self.q[seen.obs])\nreturn roulette(odds / odds.sum(), rng)",
        learn="""
        self.e *= 0.5
        self.e[step.seen.obs, step.action] = 1
        self.q += step.reward * self.e
        self.hits[1] += step.reached_goal
        if self.n == 7:
            print("seven", step.reward)
        """,
    )
    assert run.until("hits(1) changes", limit=10_000)
    assert (run.interpreted_because, run.goals) == (None, 1)
    assert run.moment().axes["e"] == ("observation", "action")
    assert "seven 0.0" in capfd.readouterr().out


def test_a_whole_number_that_becomes_a_fraction_is_not_truncated(mine):
    run = mine(setup="self.x = 0\nself.flag = False", learn="self.x += 0.5\nself.flag = self.n")
    for each in (run.copy(interpreted=True), run):
        each.advance(steps=3)
        assert each.moment().numbers == {"n": 3, "x": 1.5, "flag": 3}
    assert run.interpreted_because is None


def test_no_edit_is_masked_by_a_cache(write):
    write("tools/pay.py", "def pay():\n    return AMOUNT\nAMOUNT = 1")
    write("tools/__init__.py", "")
    base = """
        from fogwalk.learning import Agent
        import tools.pay

        class Base(Agent):
            def setup(self, task):
                self.total = 0
            def act(self, seen, rng):
                return 0
            def learn(self, step):
                self.total += 1 * tools.pay.pay()
        """
    write("base.py", base)
    path = write("child.py", "from base import Base\nclass Child(Base): pass")

    def total():
        run = fw.Run(world_from(SHOP), path)
        run.advance(steps=1)
        assert run.interpreted_because is None
        return run.moment().numbers["total"]

    first = find_agent(path)
    assert total() == 1
    write("tools/pay.py", "def pay():\n    return AMOUNT\nAMOUNT = 2")
    assert first.is_stale()
    assert total() == 2
    write("base.py", base.replace("+= 1", "+= 3"))
    script = f"""
import fogwalk
run = fogwalk.Run("store-a", {str(path)!r})
run.advance(steps=1)
print(run.moment().numbers["total"])"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "6\n"

    carried = fw.Run(world_from(SHOP), first.bundle().open())  # as it was when first read
    carried.advance(steps=1)
    assert carried.moment().numbers["total"] == 1


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (
            {
                "top": "from collections import defaultdict",
                "setup": "self.counts = defaultdict(lambda: [0.0, {1, 2}])",
                "learn": "self.counts[step.seen.obs, step.action][0] += 1",
            },
            r"self.counts holds values of different kinds.*mine.py, line 13",
        ),
        ({"top": "import statistics", "learn": "self.n = statistics.mean([1, 5])"}, "`mean`"),
        ({"learn": "self.last = step.action"}, "self.last is given no first value"),
        ({"learn": "self.q[0, 0] = self.n ** -1"}, "negative power"),
        (
            {"setup": "self.steps = []", "learn": "self.steps[-2:] = [step]"},
            "this `setitem` on a list",
        ),
        (
            {
                "top": """
                import enum, dataclasses
                Mood = enum.Enum("Mood", "CALM WILD")
                @dataclasses.dataclass
                class Diary:
                    mood: Mood
                    days: int = 0
                """,
                "setup": "self.diary = Diary(Mood.CALM)",
                "learn": "self.diary = Diary(Mood.WILD, self.diary.days + 1)",
            },
            "subclass Component",
        ),
        (
            {
                "top": "class Notes(Component):\n    def __init__(self): self.seen = {}",
                "setup": "self.notes = Notes()",
                "learn": "self.notes.seen[step.action] = self.n",
            },
            "self.notes is a Notes",
        ),
        ({"setup": "self.last = None", "learn": "self.last = step"}, "is given a Step"),
        (
            {"setup": "self.p = self.q + 1", "learn": "self.p, self.q = self.q, self.p * 0.5"},
            r"write self.p\[:\]",
        ),
    ],
)
def test_what_cannot_compile_runs_interpreted_and_says_why(mine, code, reason):
    run = mine(**code)
    assert rewinds_and_resumes(run)
    assert "\n" not in run.interpreted_because
    assert run.notices == [run.interpreted_because]
    assert re.search(reason, run.interpreted_because)


def test_what_cannot_be_saved_is_named(mine, tmp_path):
    run = mine("from fractions import Fraction", "self.odds = Fraction(1)", learn="self.odds /= 2")
    run.seek(9)
    run.seek(2)
    assert run.moment().learner.odds == 0.25
    with pytest.raises(fw.FogwalkError, match=r"self.odds \(it holds a Fraction\)"):
        run.save(tmp_path / "run.fogwalk")
    assert not (tmp_path / "run.fogwalk").exists()


def test_breakpoint_works_only_in_the_interpreted_copy(mine, monkeypatch):
    stops = []
    monkeypatch.setattr(
        sys, "breakpointhook", lambda: stops.append(sys._getframe(1).f_locals["self"].n)
    )
    run = mine(learn="breakpoint()")
    run.advance(steps=1000)
    twin = run.copy(interpreted=True)
    twin.advance(steps=2)
    assert twin.explain()
    assert (stops, run.steps, run.interpreted_because) == ([1001, 1002], 1000, None)


def test_everyday_python_compiles_and_means_the_same(mine):
    run = mine(
        top="""
        class Settings:
            RATE = 0.25
        class Tally(Component):
            def __init__(self):
                self.total = 0
        """,
        setup="self.tally = Tally(); self.q[0] = self.rng.random()",
        act="self.rng = rng\nreturn rng.below(4)",
        learn="""
        for back in reversed(range(1, 8, 3)):
            self.tally.total = self.tally.total * Settings.RATE + back + self.rng.below(3)
        self.q[1, 1] = self.tally.total + self.n**2
        """,
    )
    twin = run.copy(interpreted=True)
    assert rewinds_and_resumes(run)
    twin.seek(400)
    assert (run.interpreted_because, run.digest()) == (None, twin.digest())


def test_a_dict_is_carried_within_a_world_and_named_when_it_cannot_be(mine, tmp_path):
    run = mine(setup="self.counts = {}", learn="self.counts[step.seen.obs] = self.n")
    run.advance(steps=50)
    run.save(path := tmp_path / "run.fogwalk")
    same = fw.Run(run.world, run.agent.path, tables_from=path)
    assert same.moment().collections == run.moment().collections != {}
    assert (
        "self.counts was not carried" in fw.Run("store-a", run.agent, tables_from=run).notices[-1]
    )
    export_tables(run, tmp_path / "tables.csv")
    assert "lacks self.counts" in run.notices[-1]
    assert pickle.loads(pickle.dumps(run)).digest() == run.digest()


def test_importances_transfer_without_the_source_agents_file(write, tmp_path):
    text = "from fogwalk.agents.symbol_transfer import *\nclass Rater(SymbolImportance): pass"
    source = fw.Run(world_from(SHOP), write("rater.py", text))
    source.advance(episodes=20)
    source.save(path := tmp_path / "source.fogwalk")
    target = fw.Run("store-b", "symbol-transfer", transfer_from=path)
    assert target.spec.handover == source.handover()


def test_a_constant_read_from_a_data_file_is_part_of_the_agents_identity(write):
    digests = set()
    for folder, size in (("a", 1), ("b", 1), ("c", 2)):
        write(f"{folder}/size.txt", str(size))
        write(f"{folder}/lib/io.py", "def read(path): return int(open(path).read())")
        top = "from lib.io import read\nSIZE = read(__file__.replace('mine.py', 'size.txt'))\n"
        agent = find_agent(write(f"{folder}/mine.py", top + starter_agent("mine")))
        digests.add(agent.bundle().digest)
        assert agent.bundle().open().name == "mine"
    assert len(digests) == 2


def test_an_agent_that_loops_over_sets_rewinds_and_resumes(mine):
    run = mine(
        top="from collections import defaultdict",
        setup="self.tried, self.before, self.mixed = set(), defaultdict(set), 0.0",
        learn="""
        self.tried |= {(self.n * 7919 % 1009, step.action)}
        self.before[step.next.obs].add(self.n * 64 % 997)
        for item in [list(self.tried - {0})[self.n % len(self.tried)][0], *self.before[3]]:
            self.mixed = self.mixed / 2 + item
        if self.n % 3 == 0:
            self.mixed += self.tried.pop()[0]
        """,
    )
    assert rewinds_and_resumes(run)


def test_greedy_is_the_lowest_entry_for_an_agent_that_keeps_costs(write):
    text = """
        from fogwalk.learning import Agent, EpsilonGreedy
        class Costs(Agent):
            def setup(self, task):
                self.cost = task.table("observation", "action", fill=2.0)
                self.cost[:, task.action_names.index("right")] = 1.0
            def act(self, seen, rng):
                return EpsilonGreedy(0.5).sample(-self.cost[seen.obs], rng)
            def policy(self):
                return EpsilonGreedy(0.5).probabilities(-self.cost)
        """
    run = fw.Run(world_from("S..G"), write("costs.py", text))
    assert run.score(greedy=True).mean_steps == pytest.approx(3)
    run.steer("left")
    while run.explain().action != "right":
        run.advance(steps=1)
    assert run.explain().manner == "greedy"


def test_tables_from_a_save_take_a_constant_from_the_edited_setup(mine, tmp_path):
    run = mine(setup="self.rate = 0.1", learn="self.q[0, 0] += self.rate")
    run.advance(steps=10)
    run.save(path := tmp_path / "run.fogwalk")
    edited = mine(setup="self.rate = 0.9", learn="self.q[0, 0] += self.rate")
    carried = fw.Run(run.world, edited.agent, tables_from=path)
    assert carried.moment().numbers == {"n": 10, "rate": 0.9}
    assert carried.tables["q"][0, 0] == pytest.approx(1)
    assert "self.rate" in carried.notices[0]
    twin = fw.Run.load(path, edited.agent).copy()
    assert fw.Run(run.world, edited.agent, tables_from=twin).moment().numbers["rate"] == 0.9


def test_a_parameter_that_is_given_again_replaces_its_decayed_value():
    run = shop_run("q-learning", epsilon=0.5, epsilon_half_life=1)
    run.advance(episodes=10)
    for given, expected in (({}, 0.5**12), ({"epsilon": 0.5}, 0.5)):
        params = given | {"epsilon_half_life": 0}
        carried = fw.Run(run.world, "q-learning", params=params, tables_from=run)
        assert carried.moment().learner.epsilon == pytest.approx(expected)


def test_edits_in_folders_without_an_init_file_are_followed(write, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    top = "import sys\nsys.path.insert(0, __file__.replace('mine.py', '../far'))\n"
    top += "from kit.inner.part import NEAR\nfrom outer.part import FAR\n"
    path = write("here/mine.py", top + starter_agent("mine"))
    for size in (1, 20, 300):
        write("here/kit/inner/part.py", f"NEAR = {size}")
        write("far/outer/part.py", f"FAR = {size}")
        names = find_agent(path).cls.act.__globals__
        assert (names["NEAR"], names["FAR"]) == (size, size)
