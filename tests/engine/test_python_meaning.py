"""A compiled agent means what its Python means."""

import re

import numpy as np
import pytest

import fogwalk as fw
from fogwalk.engine.compiler import semantics
from tests.engine.statements import Writer, agent_text, check_case
from tests.runs import SHOP, world_from

STAY_COMPILED = [
    "self.t -= self.t[0]",
    "self.b[1:] += self.b[:-1]",
    "self.t += self.t.T",
    "self.b[1:] = self.b[:-1]",
    "self.out[0] = np.sqrt(np.log(5.0) / self.b[0])",
    "self.out[0] = self.x / self.n[0]",
    "self.out[0] = self.x ** self.k + 3 ** self.k",
    "self.out[:] = (self.m + self.m) * 2",
    "self.out[0] = self.flag + 1",
    "self.out[:] = np.argsort(self.a, kind='mergesort')",
    "self.out[0] = self.a[self.m].sum() + self.i32[0] * 3",
    "self.out[0] = float(self.f32[0]) * 3; self.f32[1] = self.x",
    "self.out[:] = np.array([self.t[i, i] for i in range(3)])",
    "self.t[-self.k, -1] = self.x; self.x += 1; self.out[-self.k] = self.t[1][2] + self.x",
    "self.m[self.k] = self.x < 0; self.u8[-1] = self.m[0]; self.out[0] = self.u8[self.k]",
    "for i in range(self.k):\n    last = i\nself.out[0] = last",
    # numba looks for dead code after it has inlined a comprehension
    "row = np.asarray(self.a); row[self.k] = sum([i for i in range(3)])",
    "self.x = len({9, 1, self.k, 2}) + len({i: 1 for i in range(3)})",
    "self.out[0] = max(self.t[0, a] for a in range(3)) + sum(x * x for x in self.a)",
    "self.out[0] = min(range(3), key=lambda a: self.a[a]) + any(x > 7 for x in self.b)",
]
HANDED_TO_PYTHON = [
    "self.out[0] = self.big ** 11",
    "self.out[0] = self.big * self.big // self.big",
    "self.out[0] = (self.big << 30) / self.big",
    "self.out[0] = self.k ** -self.k",
    "self.out[0] = int(1e30) // 7",
    "self.out[0] = self.i32[1] * 8",
    "self.out[0] = self.u8[1] - self.u8[0]",
    "self.out[0] = self.n[1] // self.n[0]",
    "self.out[0] = sum([2**62, 2**62, self.k])",
    "self.n[np.arange(3)[::-1]] = self.n",
]
RAISE = [
    "self.a += self.b",
    "self.t[0, self.k + 1] = 1.0",
    "self.out[0] = self.t[-self.k - 2, 0]",
    "self.out[0] = self.x / self.zero",
    "self.out[0] = self.b[self.m].sum()",
    "self.a[self.n] = 1.0",
    "self.out[0] = math.log(self.zero)",
    "self.out[0] = math.exp(1e3 * self.k)",
    "self.out[0] = self.zero ** -self.x",
    "self.u8[0] = 300 * self.k",
    "unused = [self.x for _ in range(2)][self.k]",
    "if self.k > 5:\n    late = 1.0\nself.out[0] = late",
]


def test_awkward_statements_give_pythons_answer(write):
    cases = [*STAY_COMPILED, *HANDED_TO_PYTHON, *RAISE]
    path = write("cases.py", agent_text(cases))
    lines = [line.strip() for line in path.read_text().splitlines()]
    for number, case in enumerate(cases):
        run = check_case(path, number, case)
        assert (run.steps == 0) == (case in RAISE)
        if case in HANDED_TO_PYTHON:
            assert f"(cases.py, line {lines.index(case) + 1})" in run.interpreted_because
        else:
            assert run.interpreted_because is None, case


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("p = np.exp(self.a); p /= p.sum(); self.out = p", r"write self.out\[:\]"),
        ("self.out[:] = np.argsort(self.a)", "ties"),
        ("self.out[0] = self.m[0] + self.m[2]", "as `or`"),
        ("self.out[0] = self.a.flat[7]", "flat"),
        ("x = [0] * 4; x[1] = 0.5; self.out[0] = x[1]", "start it with 0.0"),
        ("self.n *= 0.5", "compile"),
        ("self.out[0] = self.f32[0] == self.x", "float32"),
        ("self.out[:] = self.i32 * 8", "another type"),
        ("self.a[self.flag] = 3.0", "compile"),
        ("for i in range(self.x): self.k += 1", "fraction"),
        ("pair = [1, 0.5]; self.out[0] = self.t[pair[0], 0]", "use a tuple"),
        ("try: self.out[0] = self.big ** 3\nexcept Exception: self.out[0] = -1", "compile"),
    ],
)
def test_what_could_differ_is_interpreted_and_the_line_is_given(write, case, reason):
    run = check_case(write("cases.py", agent_text([case])), 0, case)
    assert re.search(rf"{reason}.*\(cases.py, line \d+\)", run.interpreted_because)


@pytest.mark.parametrize("seed", range(3))
def test_made_up_numpy_statements_give_pythons_answer(write, seed):
    writer = Writer(seed)
    cases = [writer.statement() for _ in range(12)]
    path = write("cases.py", agent_text(cases))
    runs = [check_case(path, number, case) for number, case in enumerate(cases)]
    assert sum(run.steps > 0 and not run.interpreted_because for run in runs) >= 4


def test_python_takes_over_at_the_same_step_in_every_replay(mine):
    run = mine(setup="self.x = 1", learn="if self.n > 500: self.x *= 3")
    run.advance(steps=600)
    assert run.moment().learner.x == 3**100
    assert "from step 534" in run.interpreted_because  # 3³⁴ is the first power beyond 2⁵³
    assert run.notices == [run.interpreted_because]
    digest = run.digest()
    run.seek(533)
    assert run.interpreted_because is None
    run.seek(550)
    for each in (run, fw.Run.from_bytes(run.to_bytes(), run.agent)):
        each.seek(600)
        assert each.digest() == digest
        each.seek(3)
    assert len(run.notices) == 1


@pytest.mark.parametrize("when", ["step.reached_goal", "step.truncated"])
def test_a_new_kernel_is_tried_against_python_through_both_endings(
    mine, monkeypatch, tmp_path, when
):
    monkeypatch.setenv("FOGWALK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        semantics.Review, "_is_itself_changed", lambda *_: True
    )  # a faulty compiler
    run = mine(learn=f"if {when}: self.q = self.q + 1")
    run.advance(steps=2000)
    assert "self.q differs" in run.interpreted_because
    assert run.tables["q"].min() > 0
    assert not list(tmp_path.glob("cache/kernels/*"))


def test_the_types_of_numbers_outlast_chunks_and_saves(mine):
    run = mine(
        top="import enum\nclass Mood(enum.IntEnum):\n    CALM = 0\n    WILD = 1",
        setup="self.best, self.low, self.mood, self.log = -np.inf, 1.0, Mood.WILD, []",
        learn="""
        if self.n == 1:
            self.best, self.low = 2, self.q[0, 0]
        self.log.append((float(self.q[0, self.best]), 1 / self.low > 0, self.mood is Mood.WILD))
        """,
    )
    run.advance(steps=1)
    run = fw.Run.from_bytes(run.to_bytes(), run.agent)
    run.advance(steps=1)
    assert run.moment().learner.log == [(0.0, True, True)] * 2


def test_an_attribute_that_hides_a_method_is_used(write):
    text = """
        from fogwalk.learning import Agent
        class Mine(Agent):
            def setup(self, task): self.pick = lambda: 1
            def pick(self): return 0
            def act(self, seen, rng): return self.pick()
        """
    run = fw.Run(world_from(SHOP), write("mine.py", text))
    run.advance(steps=3)
    assert [move.action for move in run.moment().recent] == [1, 1, 1]


def test_text_parameters_and_diamonds_compile_to_what_python_does(write):
    text = """
        from typing import Literal
        from fogwalk.learning import Agent, AgentParams
        class Base(Agent):
            class Params(AgentParams):
                mode: Literal["a", "b", "c"] = "b"
            def setup(self, task): self.path = 0
            def act(self, seen, rng): return int(self.mode in ("a", "b")) + (self.mode != "c")
            def learn(self, step): self.path = 1
        class Left(Base):
            def learn(self, step): super().learn(step); self.path = 10 * self.path + 2
        class Right(Base):
            def learn(self, step): super(Right, self).learn(step); self.path = 10 * self.path + 3
        class Both(Left, Right):
            def learn(self, step): Left.learn(self, step)
        """
    run = fw.Run(world_from(SHOP), write("mine.py", text))
    run.advance(steps=1)
    now = run.moment()
    assert (now.numbers["path"], now.recent[0].action, run.notices) == (132, 2, [])


def test_numpys_names_for_chance_are_the_same_compiled(write):
    cases = [
        "self.out[0] = rng.integers(4) + rng.integers(-5, 2**40, endpoint=True)",
        "self.out[:] = rng.integers(0, 9, size=3) + rng.random(3) + rng.uniform(self.a, 9)",
        "self.out[0] = rng.uniform() + rng.normal() + rng.normal(2.0, self.x)",
        "self.out[:] = rng.normal(self.a, 0.5) + rng.normal(size=3)",
        "self.out[0] = rng.choice(5) + rng.choice(self.b)",
        "self.out[0] = rng.choice([4, 7]) + rng.choice(range(2, 9))",
        "self.out[0] = rng.choice(3, p=self.a**2 / 9) + rng.choice(np.flatnonzero(self.m))",
        "self.out[:] = rng.choice(self.b, 3, replace=False) + rng.permutation(3)",
        "order = [1, 2, 3]; rng.shuffle(order); rng.shuffle(self.t); self.out[0] = order[0]",
    ]
    path = write("cases.py", agent_text(cases))
    for number in range(len(cases)):
        run = fw.Run(world_from("S...G"), path, params={"case": number})
        twin = run.copy(interpreted=True)
        for each in (run, twin):
            each.advance(steps=20)
        assert run.interpreted_because is None
        assert run.tables["out"].any()
        for name in ("out", "t"):
            np.testing.assert_allclose(run.tables[name], twin.tables[name], 1e-12)
