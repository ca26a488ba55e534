"""One format for all the numbers of an axis or a column."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from fogwalk.formatting import figure

Format = Callable[[float], str]

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PREFIXES = {3: "k", 6: "M", 9: "G"}
_MOST_DECIMALS = 12


def tick_labels(ticks: Sequence[float], *, log: bool = False, share: bool = False) -> list[str]:
    """All with the same decimals and the same prefix, or all as powers of ten."""
    values, unit = [100 * tick if share else tick for tick in ticks], "%" * share
    sizes = [abs(value) for value in values if value]
    most, least = max(sizes, default=1), min(sizes, default=1)
    if log and (most >= 1e6 or least < 1e-4):
        return [_power(value) + unit for value in values]
    if log:  # equal decimals would only add zeros
        return [figure(value, 12) + unit for value in values]
    power = _unit_power(most, plain_below=1e5)
    scaled = [value / 10.0**power for value in values]
    step = min(map(abs, map(float.__sub__, scaled, scaled[1:])), default=0) or max(
        scaled, default=1
    )
    is_exact = (
        decimals
        for decimals in range(_MOST_DECIMALS)
        if all(abs(round(value, decimals) - value) <= 1e-6 * abs(step) for value in scaled)
    )
    decimals, suffix = next(is_exact, _MOST_DECIMALS), _suffix(power)
    return [
        _fixed(value, decimals) + suffix + unit if value or not power else "0" for value in scaled
    ]


def column_format(
    values: Iterable[float],
    margins: Iterable[float] = (),
    *,
    share: bool = False,
    signed: bool = False,
    digits: int = 4,
    plain_below: float = 1e12,
) -> Format:
    """With `digits` for the largest value, or fewer decimals if the intervals make them noise."""
    times = 100 if share else 1
    sizes, widths = (
        [size for value in each if 0 < (size := abs(times * value)) < math.inf]
        for each in (values, margins)
    )
    most = max(sizes, default=1)
    power = _unit_power(most, plain_below)
    decimals = digits - 1 - (math.floor(math.log10(most)) - power)
    if widths:
        # A typical margin keeps one digit, or two if the first is 1 or 2.
        decimals = min(decimals, power - math.floor(math.log10(median(widths)) - math.log10(3)))
    decimals, suffix = max(decimals, 0), _suffix(power) + "%" * share
    if all(round(size / 10.0**power, decimals) % 1 == 0 for size in sizes + widths):
        decimals = 0

    def written(value: float) -> str:
        if not math.isfinite(times * value):
            return figure(value, nan="–")
        text = _fixed(times * value / 10.0**power, decimals)
        return "+" * bool(signed and value > 0 and text.strip("0.,")) + text + suffix

    return written


def _unit_power(most: float, plain_below: float) -> int:
    """The power of ten that is taken out of every number."""
    if 1e-4 <= most < plain_below:
        return 0
    power = max(math.floor(math.log10(min(most, 1e308))), -300)
    return power // 3 * 3 if 3 <= power < 12 else power


def _suffix(power: int) -> str:
    return _PREFIXES.get(power, f"×10{str(power).translate(_RAISED)}") if power else ""


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def _power(value: float) -> str:
    digits, power = f"{value:.6e}".split("e")
    raised = f"10{str(int(power)).translate(_RAISED)}"
    return raised if float(digits) == 1 else f"{float(digits):g}×{raised}"
