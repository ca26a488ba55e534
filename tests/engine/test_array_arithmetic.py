"""Formulas on arrays, and float32, give numpy's answer when compiled."""

import re

import numpy as np
import pytest

from tests.engine.statements import agent_text, check_case

TO_THE_LAST_BIT = [
    # Whole vectors and the entries left over, in rows that lie together and in rows that do not.
    "self.wide[:] = -self.wide / np.sqrt(1 + self.wide**2) + np.abs(self.wide[::-1, ::-1])",
    "self.wide += self.wide[1] * self.a.reshape(3, 1) - self.b[:1]",
    "self.w[2:9, 5:50] *= 0.1 * self.w[0, :45] + 3",
    # Each operation has its own precision.
    "self.wide[0, :19] = self.v * 0.1 + self.wide[1, 2:] / 3",
    "self.v += self.wide[0, :19] * self.x",
    "self.v *= float(self.x) / 7; self.v[:] = np.maximum(self.v, 0.01) * np.float32(self.x)",
    "self.out[0] = self.f32[0] * 3 + 0.1; self.out[1] = self.f32[0] == 0.1",
    "self.out[0] = float(self.f32[0]) * float(self.f32[1]); self.m[:] = self.f32 > 0.1",
    "total = np.float32(0)\nfor i in range(19): total += self.v[i] ** 2\nself.x = float(total)",
    # The right side is read before anything is written.
    "self.v[1:] = self.v[:-1] * 2; self.v[::-1] += self.v / 3",
    "self.wide -= self.wide[0] * 0.5; self.wide[:] = self.wide[1] + self.wide",
    # A formula is not put off past a change to what it reads.
    "p = self.a * 2; self.a[0] = 9.0; self.out[:] = p + 1",
    "p = self.a * 2; q = self.a; q += 1; self.out[:] = p + 1",
    "p = self.a * 2; self.a.fill(4.0); self.out[:] = p + 1",
    "k = self.x\nfor i in range(3): p = self.a * k; k = k + 1; self.out += p * k",
    "self.wide[:0] = self.wide[1] * 2; self.out[3:] += self.a[:1]",
]
TO_THE_LAST_DIGITS = [
    "self.w[0] = self.v @ self.w / 4",
    "for n in range(1, 111): self.w[18, n - 1] = (self.v[:18] @ self.w[:18, :n])[-1]",
    "for n in range(20): self.w[18, n] = self.v[:n] @ self.w[0, :n]",
    "self.v[:] = self.w @ self.w[3] / 50",
    "self.w[:, :19] = self.w @ self.w.T / 50",
    "self.w[:5] = self.w[:, 1:11:2].T @ self.w / 9",
    "self.v[:] = np.dot(self.w[:, ::-6].copy(), np.exp(self.v)) / 9 + np.log(self.v**2 + 1)",
    "self.x = float(self.v.sum() + self.v.max()) + self.v.argmax()",
]
WRONG_SHAPES = [
    "self.v[:] = self.w @ self.v",
    "self.v[:] = self.v + self.f32",
    "self.f32[:] = self.v * 2",
    "self.v[:1] += self.v",
    "self.w[19] = self.w[0] * 2",
]


def test_formulas_and_products_give_numpys_answer(write):
    cases = [*TO_THE_LAST_BIT, *TO_THE_LAST_DIGITS, *WRONG_SHAPES]
    path = write("cases.py", agent_text(cases))
    for number, case in enumerate(cases):
        run = check_case(path, number, case, (0, 0) if case in TO_THE_LAST_BIT else (1e-5, 1e-5))
        assert run.interpreted_because is None, case
        assert (run.steps == 0) == (case in WRONG_SHAPES), case


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("self.v *= self.a[0]", "may widen"),
        ("self.v[:] = self.v * self.x", "may widen"),
        ("total = 0.0\nfor i in range(3): total += self.v[i]\nself.out[0] = total", "mixed"),
        ("self.out[0] = max(self.f32[0], 0.1) * 3", "mixed"),
        ("self.out[0] = [self.f32[0], 0.1][0] * 3", "mixed"),
        ("self.out[0] = np.searchsorted(self.f32, 0.7)", "mixed"),
        ("self.x = self.f32[0]", r"write float"),
        ("self.v %= 0.1", "float32"),
    ],
)
def test_float32_that_could_differ_is_interpreted(write, case, reason):
    run = check_case(write("cases.py", agent_text([case])), 0, case)
    assert re.search(rf"{reason}.*\(cases.py, line \d+\)", run.interpreted_because)


def test_the_toolkit_takes_a_table_of_float32(mine):
    run = mine(
        setup="self.f = task.table('action', fill=0.3, dtype=np.float32); self.f[1] = 0.7",
        learn="""
        self.q[0, 0] += Softmax(0.3).expected_value(self.f) + epsilon_greedy_mean(self.f, 0.1)
        self.q[0, 1] += roulette(self.f, self.rng) + Softmax(0.3).sample(self.f, self.rng)
        self.q[0, 2] += EpsilonGreedy(0.1).sample(self.f, self.rng)
        self.q[0, 3] += self.rng.choice(4, p=self.f / self.f.sum())
        """,
    )
    twin = run.copy(interpreted=True)
    for each in (run, twin):
        each.advance(steps=50)
    assert run.interpreted_because is None
    np.testing.assert_array_equal(run.tables["q"], twin.tables["q"])
