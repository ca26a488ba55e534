"""The portable functions, against exact arithmetic and against the system's."""

import math
from concurrent.futures import ThreadPoolExecutor
from decimal import Context, Decimal, localcontext
from itertools import product

import numpy as np
import pytest

from fogwalk import arithmetic
from fogwalk.learning import portable, softmax_into

_rng = np.random.default_rng(0)
SMALL = [*_rng.uniform(-1, 1, 200) * 10 ** _rng.uniform(-12, 0, 200), *_rng.uniform(-4, 4, 400)]
POSITIVE = [*(1 + x / 4 for x in SMALL), *10 ** _rng.uniform(-320, 308, 200)]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, -0.5, 1e300, -1e300, math.inf, -math.inf, math.nan]


def exact_tanh(x):
    return 1 - 2 / ((2 * x).exp() + 1)


@pytest.mark.parametrize(
    ("function", "exact", "cases", "most"),
    [
        (portable.exp, Decimal.exp, list(zip([*SMALL, *_rng.uniform(-708, 709, 200)])), 0.52),
        (portable.log, Decimal.ln, list(zip(POSITIVE)), 1),
        (portable.tanh, exact_tanh, list(zip([*SMALL, 19.0, -25.0])), 3),
        (portable.power, pow, _rng.uniform((0, -30), (4, 30), (300, 2)), 0.7),
    ],
)
def test_errors_in_units_of_the_last_place(function, exact, cases, most):
    with localcontext(Context(50)):
        for case in cases:
            truth = exact(*map(Decimal, case))
            assert abs(Decimal(function(*case)) - truth) <= most * math.ulp(truth), case


def test_cos_and_sin():
    for x in [*SMALL, *_rng.uniform(-8e6, 8e6, 200), *(k * math.pi / 2 for k in range(9))]:
        assert portable.cos(x) == pytest.approx(math.cos(x), rel=5e-16, abs=1e-27)
        assert portable.sin(x) == pytest.approx(math.sin(x), rel=5e-16, abs=1e-27)
    assert portable.sin(-1e9) == pytest.approx(math.sin(-1e9), abs=math.ulp(1e9))
    assert abs(portable.cos(1e300)) <= 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_special_values_are_numpys():
    def agree(ours, numpys):
        np.testing.assert_allclose(ours, numpys, rtol=5e-16)

    for name in ("exp", "log", "tanh", "cos", "sin"):
        edges = [709.78, 709.79, -745.1, -745.2, 5e-324]
        values = [x for x in SPECIAL + edges if abs(x) != 1e300 or name not in ("cos", "sin")]
        agree(getattr(portable, name)(values), getattr(np, name)(values))
    pairs = np.array(list(product(SPECIAL, SPECIAL)))
    agree([portable.power(*pair) for pair in pairs], np.power(*pairs.T))


def test_a_power_that_a_float_can_hold_is_exact():
    for base, exponent in product((0.5, 2, -3, 10, 1.5), range(16)):
        assert portable.power(base, exponent) == base**exponent


def test_an_array_gives_what_its_entries_give():
    table = np.array(POSITIVE).reshape(4, -1).T
    expected = [[portable.log(x) for x in row] for row in table]
    assert portable.log(table).tolist() == portable.logs_of_positives(table).tolist() == expected


def test_the_table_of_exponentials_is_correctly_rounded():
    expected = [float((Decimal(-n) / 64).exp(Context(50))) for n in range(4095)]
    assert portable.exponentials(-1 / 64, 4095).tolist() == expected


@pytest.mark.parametrize("native", [False, True])
def test_the_softmax_has_a_table_for_each_arithmetic(native):
    values, shares = -np.arange(4095) / 64, np.empty(4095)
    weights = np.exp(values) if native else portable.exponentials(-1 / 64, 4095)
    with arithmetic.arithmetic(native):
        softmax_into(shares, values, 1.0)
    assert np.array_equal(shares, weights / np.cumsum(weights)[-1])


def test_a_product_adds_in_order():
    left, right = _rng.normal(size=(3, 5)), _rng.normal(size=(2, 5, 4))
    expected = np.cumsum(left[:, :, None] * right[:, None], axis=2)[:, :, -1]
    assert np.array_equal(arithmetic.product(left, right), expected)


def test_native_arithmetic_is_the_systems_and_stays_in_its_thread():
    def tanhs():
        return [portable.tanh(x) for x in SMALL]

    ours = tanhs()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(tanhs).result() == ours
        with arithmetic.arithmetic(native=True):
            assert tanhs() == [math.tanh(x) for x in SMALL] != ours
            assert other.submit(tanhs).result() == ours
    assert tanhs() == ours
