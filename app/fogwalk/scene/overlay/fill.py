"""What an overlay has to show in each place, and the colours that stand for its numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Literal, NamedTuple

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.learning import CellMap
from fogwalk.scene.draw.shapes import Pixels, pack
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.world import World

_RETURNS = "returns"  # the quantity of every table of values, whatever its name
_SHADES = 255
_SAMPLED, _FEWEST_LEVELS = 20_000, 40


class Span(NamedTuple):
    """The ends of a colour scale, and whether some values lie past each."""

    low: float
    high: float
    beyond: tuple[bool, bool] = (False, False)


@dataclass(frozen=True)
class Fill:
    """Values to colour places by. NaN leaves a place bare."""

    title: str
    note: str
    values: Callable[[Ints], Floats]  # [state or instance, one column or one for each action]
    low: float = 0.0
    high: float = 1.0
    scale: Literal["linear", "log", "groups", "probability", "error", "loss"] = "linear"
    on_symbols: bool = False
    by_action: bool = False
    is_count: bool = False
    groups: tuple[str, ...] = ()
    beyond: tuple[bool, bool] = (False, False)  # whether some values lie past `low`, and `high`
    cells: CellMap | None = None  # in place of `values`: these lie on cells, solid or not
    beside: "Fill | None" = None  # one to compare it with, on a second copy of the map
    is_signed: bool = False  # whether zero is in the middle of the colours
    quantity: str = ""  # those of one quantity can share a scale; by default it is the title

    @property
    def is_blank(self) -> bool:
        return self.values is bare and not self.cells

    def spanning(self, span: Span) -> "Fill":
        return replace(self, low=span.low, high=span.high, beyond=span.beyond)

    @property
    def ends(self) -> tuple[float, float]:
        reach = max(-self.low, self.high)
        return (-reach, reach) if self.is_signed else (self.low, self.high)

    def palette(self, theme: Theme) -> Pixels:
        if self.scale == "groups":
            return pack(theme.departments)
        if self.scale == "loss":  # a tie between right and wrong, and wrong
            return pack([theme.floor.mix(theme.muted, 0.35), theme.floor.mix(theme.bad, 0.9)])
        return _blend(theme.signed_heat if self.is_signed else theme.heat)

    def shares(self, values: Floats) -> Floats:
        """How far along the scale each value is, from 0 to 1."""
        low, high = self.ends
        if self.is_signed and low == high:
            low, high = -1, 1
        if self.scale == "log":
            values, low, high = np.log(values), np.log(low), np.log(high)
        if self.scale == "probability":  # the root keeps a thinly spread belief visible
            values = np.sqrt(values)
        with np.errstate(all="ignore"):  # an agent that diverges must still be drawn
            # In units of a power of two, no difference overflows or underflows.
            power = -math.frexp(max(-low, high))[1]
            values, (low, high) = np.ldexp(values, power), np.ldexp([low, high], power)
            shares: Floats = np.clip((values - low) / (high - low or 1), 0, 1)
        return shares

    def colours(self, values: Floats, theme: Theme) -> Pixels:
        palette = self.palette(theme)
        if self.scale == "groups":
            shade = values % len(palette)
        elif self.scale == "loss":
            shade = np.sign(values)
        else:
            shade = np.minimum(self.shares(values) * _SHADES, _SHADES - 1)
        shade[np.isnan(shade)] = len(palette)
        return np.append(palette, np.uint32(0))[shade.astype(np.intp)]


@dataclass(frozen=True)
class Arrows:
    title: str
    note: str
    chances: Callable[[Ints], Floats]  # [state, action]
    is_blank: bool = False


def has_both_signs(low: float, high: float) -> bool:
    """Whether each sign matters enough in this range to get half of the colours."""
    return min(-low, high) > 0.1 * max(-low, high) > 0


def as_returns(fill: Fill, world: World) -> Fill:
    """The rewards choose the palette, as the values would change it back and forth."""
    return replace(fill, quantity=_RETURNS, is_signed=has_both_signs(*world.model.reward_range))


def best_of(table: Floats, larger: np.ufunc = np.maximum) -> Floats:
    """The largest entry of each row. For short rows this is far quicker than `max(axis=1)`."""
    return reduce(larger, table.reshape(len(table), math.prod(table.shape[1:])).T)


def bare(states: Ints) -> Floats:
    return np.full((len(states), 1), np.nan)


def span_of(values: Floats) -> Span:
    whole = finite_range(values)
    low, high = _without_outliers(values, *whole)
    return Span(low, high, (low > whole[0], high < whole[1]))


def shared_span(fills: Sequence[Fill | None]) -> Span | None:
    """One scale for compared runs, unless they show different quantities."""
    shown = [fill for fill in fills if fill and not fill.is_blank]
    if len(shown) < 2 or len({(fill.quantity or fill.title, fill.scale) for fill in shown}) > 1:
        return None
    low, high = min(fill.low for fill in shown), max(fill.high for fill in shown)
    below, above = (any(fill.beyond[end] for fill in shown) for end in (0, 1))
    return Span(low, high, (below, above))


def _without_outliers(values: Floats, low: float, high: float) -> tuple[float, float]:
    """A narrower range, if a few extreme values would leave all the rest in one colour."""
    levels = np.unique(values.ravel()[:: values.size // _SAMPLED | 1])
    levels = levels[np.isfinite(levels)]
    if len(levels) < _FEWEST_LEVELS:
        return low, high
    near_low, near_high = (2 * np.quantile(levels / 2, [0.03, 0.97])).tolist()  # no overflow
    room = 3 * (near_high - near_low)
    return (
        near_low if near_low - low > room else low,
        near_high if high - near_high > room else high,
    )


def finite_range(values: Floats) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if not (math.isfinite(low) and math.isfinite(high)):
        return finite_range(values[np.isfinite(values)])
    # Differences too small for the legend to state are not coloured either.
    return (low, low) if math.isclose(low, high, rel_tol=1e-6) else (low, high)


@cache
def _blend(stops: tuple[Colour, ...]) -> Pixels:
    along, at = np.linspace(0, 1, _SHADES), np.linspace(0, 1, len(stops))
    parts = [np.interp(along, at, part).round().astype(int) for part in zip(*stops, strict=True)]
    return pack(map(Colour._make, np.column_stack(parts).tolist()))
