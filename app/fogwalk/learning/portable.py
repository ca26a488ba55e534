"""Elementary functions that give the same bits on every computer, compiled or interpreted.

The last digit of `math.exp` or `np.exp` depends on the processor and the system, and a replay that
differs in one digit is another run. These use only tables and operations that IEEE 754 rounds
exactly. As numpy's do, they give infinity or NaN in place of an error.
"""

import math
from collections.abc import Callable, Iterable
from decimal import Context, Decimal, localcontext
from itertools import accumulate, repeat
from operator import mul
from typing import Any

import numpy as np

from fogwalk.arithmetic import is_native
from fogwalk.arrays import Floats

_PARTS = 128  # a table's entries for each doubling
_SQRT_HALF = math.sqrt(0.5)
_FIRST_PART = 90  # the one that √½ lies in
_LARGEST_ANGLE = 2.0**23  # whose quarter turns can be taken off exactly


def _in_two(numbers: Iterable[Decimal], bits: int) -> Floats:
    """Rows of a head, which ends `bits` after the point so that it adds exactly, and a tail."""
    heads = [(round(each * 2**bits) / 2**bits, each) for each in numbers]
    return np.array([(head, float(each - Decimal(head))) for head, each in heads])


def _powers_of(base: Decimal, count: int) -> Iterable[Decimal]:
    return accumulate(repeat(base, count - 1), mul, initial=Decimal(1))


def exponentials(step: float, count: int) -> Floats:
    """exp(0), exp(step), exp(2 × step) and so on, each correctly rounded."""
    with localcontext(Context(30)):
        return np.array(list(map(float, _powers_of(Decimal(step).exp(), count))))


with localcontext(Context(30)):
    _LN_2, _QUARTER = Decimal(2).ln(), Decimal("1.57079632679489661923132169164")
    _LN_2_HEAD, _LN_2_TAIL = _in_two([_LN_2], 35)[0].tolist()
    _QUARTER_HEAD = float(_in_two([_QUARTER], 29)[0, 0])
    _QUARTER_TAIL, _QUARTER_REST = _in_two([_QUARTER - Decimal(_QUARTER_HEAD)], 59)[0].tolist()
    _ROOTS = _in_two(_powers_of((_LN_2 / _PARTS).exp(), _PARTS), 52)  # 2 ** (i / _PARTS)
    _LOGS = _in_two(((Decimal(i) / _PARTS).ln() for i in range(_FIRST_PART, 183)), 35)
    _PARTS_PER_UNIT = float(_PARTS / _LN_2)
_TWOS = np.ldexp(1.0, np.arange(-1024, 1024))
_COSINES = np.array([1.0, 0.0, -1.0, 0.0])  # of whole quarter turns
# The ratios of neighbouring terms in Taylor's series for the cosine and the sine, from the last.
_RATIOS = tuple((-1 / (n * (n - 1)), -1 / (n * (n + 1))) for n in range(16, 0, -2))


def _exp_parts(x: float, extra: float) -> tuple[float, float, int]:
    """exp(x + extra) as (head + tail) × 2 ** doublings. `extra` is below x's last digit."""
    nearest = math.floor(x * _PARTS_PER_UNIT + 0.5)
    r = (x - nearest * (_LN_2_HEAD / _PARTS)) - nearest * (_LN_2_TAIL / _PARTS) + extra
    square = r * r
    series = r + square * ((1 / 2 + r * (1 / 6)) + square * (1 / 24 + r * (1 / 120)))
    head, tail = float(_ROOTS[nearest & (_PARTS - 1), 0]), float(_ROOTS[nearest & (_PARTS - 1), 1])
    return head, tail + head * series, nearest >> 7


def _exp_of_sum(x: float, extra: float) -> float:
    if not -746 < x < 710:
        return 0.0 if x < 0 else x * math.inf
    head, tail, doublings = _exp_parts(x, extra)
    half = doublings >> 1  # in two goes, since 2 ** doublings may not be a float
    return (head + tail) * _two_to(half) * _two_to(doublings - half)


def _two_to(exponent: int) -> float:
    return float(_TWOS[(exponent + 1024) & 2047])


def _exp(x: float) -> float:
    return _exp_of_sum(x, 0.0)


def _tanh(x: float) -> float:
    if not abs(x) < 20:
        return math.copysign(1.0, x) if x == x else x
    head, tail, doublings = _exp_parts(-2 * abs(x), 0.0)
    drop = (head * _two_to(doublings) - 1) + tail * _two_to(doublings)
    return math.copysign(drop / (drop + 2), x)


def _log_parts(fraction: Any, doublings: Any, part: Any) -> tuple[Any, Any]:
    """The logarithm of fraction × 2 ** doublings as head + tail, for numbers or arrays.

    The fraction is from √½ to √2, and nearest to part / _PARTS.
    """
    u = (fraction * _PARTS - part) / part
    square = u * u
    high = (1 / 5 - u * (1 / 6)) + square * (1 / 7 - u * (1 / 8))
    series = square * (u * (1 / 3) - 1 / 2 + square * (u * high - 1 / 4))
    known = doublings * _LN_2_HEAD + _LOGS[part - _FIRST_PART, 0]
    head = known + u
    return head, (known - head + u) + (
        doublings * _LN_2_TAIL + _LOGS[part - _FIRST_PART, 1] + series
    )


def _log_of_positive(x: float) -> tuple[float, float]:
    fraction, doublings = math.frexp(x)
    is_low = int(fraction < _SQRT_HALF)
    fraction *= 1 + is_low
    head, tail = _log_parts(fraction, doublings - is_low, int(fraction * _PARTS + 0.5))
    return float(head), float(tail)


def _log(x: float) -> float:
    if not 0 < x < math.inf:
        return -math.inf if x == 0 else x if x > 0 else math.nan
    head, tail = _log_of_positive(x)
    return head + tail


def logs_of_positives(values: Floats) -> Floats:
    """`log` of a large array, for code that is never compiled."""
    if is_native():
        return np.log(values)
    fraction, doublings = np.frexp(values)
    is_low = fraction < _SQRT_HALF
    fraction *= 1 + is_low
    head, tail = _log_parts(fraction, doublings - is_low, (fraction * _PARTS + 0.5).astype(int))
    return np.asarray(head + tail)


def _halves(x: float) -> tuple[float, float]:
    """Two numbers of 26 bits that add up to x, so that their products are exact (Veltkamp)."""
    large = x * 134_217_729.0
    head = large - (large - x)
    return head, x - head


def power(base: float, exponent: float) -> float:
    """`base ** exponent`, for two numbers."""
    x, y = float(base), float(exponent)
    if is_native():
        return math.pow(x, y)
    if y == 0 or x == 1:
        return 1.0
    if -math.inf < x < 0 and y != np.floor(y):
        return math.nan
    sign = math.copysign(1.0, x) if abs(y) % 2 == 1 else 1.0
    if not (0 < abs(x) < math.inf and abs(y) < 1e100):
        return 1.0 if x == -1 else sign * _exp(y * _log(abs(x)))
    head, tail = _log_of_positive(abs(x))
    (log_high, log_low), (y_high, y_low) = _halves(head + tail), _halves(y)
    log_low += head - (head + tail) + tail
    most, rest = y_high * log_high, y_low * log_high + y * log_low
    return sign * _exp_of_sum(most + rest, most - (most + rest) + rest)


def _turned_cos(x: float, quarters: int) -> float:
    """cos(x + quarters × π/2), without a branch that a random angle would mispredict."""
    if not abs(x) < _LARGEST_ANGLE:
        if not abs(x) < math.inf:
            return math.nan
        x = math.copysign(abs(x) % math.tau, x)  # which errs by less than x's own last digit
    nearest = math.floor(x * (2 / math.pi) + 0.5)
    r: float = x - nearest * _QUARTER_HEAD - nearest * _QUARTER_TAIL - nearest * _QUARTER_REST
    square, cosine, sine = r * r, 0.0, 0.0
    for of_cosine, of_sine in _RATIOS:
        cosine = (cosine + 1.0) * (square * of_cosine)
        sine = (sine + 1.0) * (square * of_sine)
    turns = nearest + quarters
    of_cosine, of_sine = float(_COSINES[turns & 3]), float(_COSINES[(turns + 1) & 3])
    return of_cosine * (1 + cosine) + of_sine * (r + r * sine)


def _cos(x: float) -> float:
    return _turned_cos(x, 0)


def _sin(x: float) -> float:
    return _turned_cos(x, -1)


def _offered(
    portable: Callable[[float], float], native: Callable[[float], float]
) -> Callable[[Any], Any]:
    def function(x: Any) -> Any:
        """For a number, or for each entry of an array. The result is in float64."""
        if np.isscalar(x):
            return native(float(x)) if is_native() else portable(float(x))  # type: ignore[arg-type]
        results = np.asarray(x).astype(np.float64)
        for place in range(results.size):
            entry = float(results.flat[place])
            results.flat[place] = native(entry) if is_native() else portable(entry)
        return results

    function.__name__ = function.__qualname__ = native.__name__
    return function


exp = _offered(_exp, math.exp)
log = _offered(_log, math.log)
tanh = _offered(_tanh, math.tanh)
cos = _offered(_cos, math.cos)
sin = _offered(_sin, math.sin)
