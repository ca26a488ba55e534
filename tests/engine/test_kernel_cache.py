"""A kept kernel is used only for the very code that it was made from."""

import subprocess
import sys

import pytest

import fogwalk as fw
from tests.runs import SHOP, world_from

AGENT = """\
import enum, functools, typing, numba, numpy as np
from fogwalk.learning import Agent
{top}
class Mine({parents}Agent):
    def setup(self, task):
        self.out = 0.0
    def act(self, seen, rng):
        self.out = {value}
        return 0
"""


def first_answer(agent, world=SHOP):
    run = fw.Run(world_from(world), agent)
    run.advance(steps=1)
    return run.moment().numbers["out"], run.interpreted_because


@pytest.mark.parametrize(
    ("top", "value", "compiles"),
    [
        ("class Mixin:\n    def pay(self): return NN", "self.pay()", True),
        ("Mode = enum.Enum('Mode', 'M1 M2')\nMODE = Mode.MNN", "1 if MODE == Mode.M1 else 2", True),
        ("class Cfg:\n    K = NN\ndef read():\n    c = Cfg\n    return c.K", "read()", True),
        ("class Cfg(typing.NamedTuple):\n    a: int\n    k: int = NN\nC = Cfg(0)", "C.k", True),
        ("def make(k):\n    return lambda: k\nread = make(NN)", "read()", True),
        ("@numba.vectorize\ndef f(x):\n    return x * NN", "f(1.0)", False),
        ("f = functools.partial(max, NN)", "f(0)", False),
    ],
    ids=["mixin", "enum", "class by a local name", "named tuple", "closure", "ufunc", "partial"],
)
def test_agents_that_differ_in_one_place_each_run_their_own_code(write, top, value, compiles):
    text = AGENT.format(top=top, value=value, parents="Mixin, " * ("Mixin" in top))
    for number in (1, 2):
        answer, why = first_answer(write(f"{number}/mine.py", text.replace("NN", str(number))))
        assert (answer, why is None) == (number, compiles)


def test_a_global_that_setup_changes_is_read_for_each_run(write):
    text = AGENT.format(top="SIZE = 0", value="SIZE", parents="")
    path = write(
        "mine.py",
        text.replace("self.out = 0.0", "global SIZE; self.out = 0.0; SIZE = task.observations"),
    )
    for text in ("S..G", "S....G"):
        assert first_answer(path, text) == (len(text), None)


def test_a_method_is_not_compiled_from_a_file_that_was_edited_after_it_ran(write):
    text = "from fogwalk.agents.q_learning import QLearning\nclass Mine(QLearning):\n"
    text += "    def learn(self, step):\n        super().learn(step)\n"
    text += "        self.td_error = step.reward + 7\n"
    names = {"__name__": "__main__"}
    exec(compile(text, str(write("script.py", text.replace("+ 7", "- 7"))), "exec"), names)
    run = fw.Run(world_from(SHOP), names["Mine"])
    run.advance(steps=1)
    assert run.moment().numbers["td_error"] == 7


def test_chance_in_a_mixin_is_refused(write):
    top = "class Mixin:\n    def pay(self):\n        return np.random.randint(4)"
    path = write("mine.py", AGENT.format(top=top, value="self.pay()", parents="Mixin, "))
    with pytest.raises(fw.FogwalkError, match=r"line 5: `np\.random\.randint`"):
        first_answer(path)


def test_a_damaged_file_is_rebuilt_and_a_whole_one_is_reused(tmp_path, monkeypatch):
    monkeypatch.setenv("FOGWALK_CACHE", str(tmp_path))
    command = [sys.executable, "-m", "fogwalk", "train", "cliff", "--agent=random", "--steps=500"]
    printed = subprocess.check_output(command)
    (kept,) = tmp_path.glob("kernels/*.nbc")
    damaged = kept.read_bytes()[:4096] + bytes(4096) + kept.read_bytes()[8192:]
    kept.write_bytes(damaged)
    assert subprocess.check_output(command) == printed
    assert kept.read_bytes() != damaged
    rebuilt = kept.stat().st_ino
    assert subprocess.check_output(command) == printed
    assert kept.stat().st_ino == rebuilt
