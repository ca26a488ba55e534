"""The window compiles in another process, which gets a copy of the code and runs none of it."""

import pickle
import subprocess
import sys

import pytest

import fogwalk as fw
from fogwalk import compiling
from fogwalk.engine.compiler import kernel
from fogwalk.engine.compiler.keys import agent_fingerprint
from fogwalk.learning import find_agent
from tests.runs import BUNDLED, SHOP, world_from

AGENT = """\
import enum, typing, numba, numpy as np
from fogwalk.learning import Agent
def note(what):
    with open(__file__ + ".log", "a") as log:
        log.write(what + " ")
note("file")
class Noisy:
    def __init_subclass__(cls):
        note("class")
class Mode(enum.IntEnum):
    CALM = 1
    WILD = 2
class Pay(typing.NamedTuple):
    base: int
    bonus: int = 20
class Prices:
    TABLE = np.array([100, 200])
def adding(k):
    return lambda x, times=1: x + k * times
@numba.njit
def twice(x):
    return 2 * x
PAY, SIZE, add = Pay(10), 0, adding(1000)
class Parent(Noisy, Agent):
    def act(self, seen, rng):
        self.out = add(Pay(3, 20).bonus + PAY.base + Prices.TABLE[1]) + self.worth
        return 0
    @property
    def worth(self):
        return twice(SIZE) if Mode.WILD == 2 else 0
class Mine(Parent):
    def setup(self, task):
        global SIZE
        self.out, self.counts, SIZE = 0, np.zeros(2, int), 2000
    def act(self, seen, rng):
        {line}
        return super().act(seen, rng)
"""


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, compiling.in_other_processes():
        patch.setenv("FOGWALK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield compiling.process_for("agents")


def stepped(write, line):
    run = fw.Run(world_from(SHOP), write("mine.py", AGENT.format(line=line)))
    run.advance(steps=1)
    return run


def recipe_of(run):
    shape = run._simulator.layout.shape
    return kernel.Recipe((shape,), agent_fingerprint(shape))


def test_the_other_process_compiles_the_code_without_running_it(process, write, monkeypatch):
    monkeypatch.setattr(kernel, "_compile", None)
    run = stepped(write, "pass")
    assert (run.moment().numbers["out"], run.interpreted_because) == (5230, None)
    assert run.agent.path.with_suffix(".py.log").read_text() == "file class class "


def test_it_reports_mistakes_and_obstacles_by_line(process, write, monkeypatch):
    monkeypatch.setattr(kernel, "_compile", None)
    with pytest.raises(fw.FogwalkError, match=r"(?s)mine\.py, line 36.*stores a fraction"):
        stepped(write, "self.counts[0] = 0.5")
    why = stepped(write, "self.counts[0] = self.task.actions").interpreted_because
    assert "self.task is for plain-Python methods" in why
    assert "(mine.py, line 36)" in why


def test_without_the_other_process_it_compiles_here(process, write, monkeypatch):
    process._stop()
    dying = [sys.executable, "-c", "pass"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    monkeypatch.setattr(compiling, "_start", lambda: subprocess.Popen(dying, **pipes))
    with pytest.raises(fw.FogwalkError, match="stores a fraction"):
        stepped(write, "self.counts[1] = 0.5")


def test_the_other_process_ends_with_its_pipe():
    with compiling._start() as server:
        server.stdin.close()
        assert server.wait() == 0


@pytest.mark.parametrize("name", BUNDLED)
def test_every_bundled_agent_can_be_sent(name):
    agent = find_agent(name)
    world = next(each for each in map(world_from, (SHOP, "S.G")) if not agent.refusal(each))
    recipe = recipe_of(fw.Run(world, agent, params={"work": 1} if name == "belief-planner" else {}))
    copy = pickle.loads(pickle.dumps(recipe))
    assert copy.shapes[0].part("agent").cls is not agent.cls
    assert agent_fingerprint(copy.shapes[0]) == recipe.code


def test_a_copy_that_is_not_faithful_is_refused(write):
    run = fw.Run(world_from(SHOP), write("mine.py", AGENT.format(line="pass")))
    recipe = recipe_of(run)
    run.agent.cls.setup.__globals__["SIZE"] += 1
    with pytest.raises(pickle.UnpicklingError):
        pickle.loads(pickle.dumps(recipe))
