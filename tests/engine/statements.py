"""Running the same statements in a compiled agent and in plain Python."""

import math
import warnings
from textwrap import indent
from types import SimpleNamespace

import numpy as np

import fogwalk as fw
from fogwalk.learning import Rng
from tests.runs import world_from

SETUP = """\
self.t = np.array([[1.0, 2.0, -3.0], [3.0, 4.5, 0.0], [0.5, 4.5, 7.0]])
self.a = np.array([2.0, -1.0, 2.0])
self.b = np.array([0.0, 0.25, 8.0, -1.5])
self.n = np.array([0, 5, -2])
self.i32 = np.array([7, 2**30, -3], np.int32)
self.u8 = np.array([200, 0, 3], np.uint8)
self.f32 = np.array([0.1, 0.7, 3.0], np.float32)
self.w = np.sin(np.arange(19 * 110).reshape(19, 110)).astype(np.float32)
self.v = np.cos(np.arange(19)).astype(np.float32)
self.wide = np.cos(np.arange(3 * 21).reshape(3, 21))
self.m = np.array([True, False, True])
self.out = np.zeros(3)
self.x, self.zero, self.k, self.big, self.flag = 0.75, 0.0, 2, 2**40, True
"""
_HEAD = f"""\
import math
import numpy as np
from fogwalk.learning import *
class Cases(Agent):
    class Params(AgentParams):
        case: int = -1
    def setup(self, task):
{indent(SETUP, " " * 8)}\
    def act(self, seen, rng):
"""
STEPS = 2


def agent_text(cases):
    """An agent that runs the case which its parameter names, at every step."""
    calls = "".join(
        f"        if self.case == {at}: self.case_{at}(rng)\n" for at in range(len(cases))
    )
    bodies = "".join(
        f"    def case_{at}(self, rng):\n{indent(case, ' ' * 8)}\n" for at, case in enumerate(cases)
    )
    return f"{_HEAD}{calls}        return 0\n{bodies}"


def in_python(case):
    """The attributes afterwards, or the name of the error, with no engine involved."""
    names = {"np": np, "math": math, "self": SimpleNamespace(), "rng": Rng(0)}
    exec(SETUP, names)
    exec(f"def act():\n{indent(case, '    ')}", names)
    try:
        for _ in range(STEPS):
            with warnings.catch_warnings(action="ignore"):
                names["act"]()
            if any(np.any(value != value) for value in vars(names["self"]).values()):
                return "holds NaN"
    except Exception as error:
        return type(error).__name__
    return vars(names["self"])


def check_case(path, number, case, tolerances=(1e-12, 1e-14)):
    """Returns the run, having checked that it did what Python does."""
    expected, run = in_python(case), fw.Run(world_from("S...G"), path, params={"case": number})
    try:
        run.advance(steps=STEPS)
    except fw.FogwalkError as error:
        assert isinstance(expected, str) and expected in str(error), (case, expected, str(error))
        return run
    assert not isinstance(expected, str), (case, expected)
    for name, value in expected.items():
        found = getattr(run.moment().learner, name)
        if np.asarray(value).dtype.kind == "f":
            np.testing.assert_allclose(found, value, *tolerances, err_msg=f"{name} in {case}")
        else:
            np.testing.assert_array_equal(found, value, err_msg=f"{name} in {case}")
    return run


class Writer:
    """Makes up ordinary numpy statements, awkward numbers and wrong shapes included."""

    def __init__(self, seed):
        self._rng = np.random.default_rng(seed)

    def _fill(self, forms, depth):
        form = forms[self._rng.integers(len(forms))]
        kinds = {
            "F": self.number,
            "I": self.whole,
            "V": self.vector,
            "O": self.operator,
            "A": self.array_operator,
        }
        return "".join(kinds[mark](depth - 1) if mark in kinds else mark for mark in form)

    def operator(self, depth):
        return self._fill(["A", "A", "A", "//"], depth)

    def array_operator(self, depth):
        return self._fill("+-*/%", depth)

    def whole(self, depth):
        leaves = ["self.k", "self.big", "self.n[1]", "self.n[0]", "2", "(-1)", "self.i32[1]"]
        forms = [
            *("(I + I)", "(I * I)", "(I - I)", "(I // I)", "(I % I)", "(I ** self.k)", "abs(I)"),
            *("int(F)", "round(F)", "math.floor(F)", "V.argmax()", "len(V)", "min(I, I)"),
            *("(V > F).sum()", "(I << self.k)", "(-I)", "(I if F > F else I)"),
        ]
        return self._fill(leaves + forms * (depth > 0), depth)

    def number(self, depth):
        leaves = ["self.x", "self.zero", "self.a[1]", "self.b[0]", "0.5", "self.t[1, 1]"]
        forms = [
            *("(F O F)", "(F O I)", "(I / I)", "(F ** 2)", "(abs(F) ** F)", "V[I]", "V.sum()"),
            *("V.max()", "V.mean()", "np.dot(V, V)", "max(F, F)", "np.log(F)", "np.sqrt(F)"),
            *("math.exp(F)", "math.sqrt(F)", "float(I)", "np.min(V)", "(-F)"),
        ]
        return self._fill(leaves + forms * (depth > 0), depth)

    def vector(self, depth):
        leaves = ["self.a", "self.t[0]", "self.t[:, 1]", "self.b[1:]", "self.a[::-1]", "self.b[:3]"]
        forms = [
            *("(V A V)", "(V A F)", "(F A V)", "(V * self.n)", "np.exp(V)", "np.abs(V)", "(-V)"),
            *("np.where(self.m, V, F)", "np.maximum(V, F)", "np.cumsum(V)", "np.sort(V)"),
            *(
                "self.t[I]",
                "V[self.m]",
                "V[self.n]",
                "V[:self.k]",
                "self.t.sum(axis=0)",
                "V.copy()",
            ),
        ]
        return self._fill(leaves + forms * (depth > 0), depth)

    def statement(self):
        forms = [
            *("self.out[0] = F", "self.x = F", "self.out[1] O= F", "self.n[2] = I", "self.k = I"),
            *("self.a A= V", "self.a[:] = V", "self.t A= V", "self.b[1:] += V", "self.t[I] = V"),
            *("self.t += self.t.T * F", "self.a[V > F] = F", "p = V; p *= F; self.out[:] = p"),
        ]
        return self._fill(forms, 3)
