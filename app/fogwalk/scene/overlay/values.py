"""The numbers behind each overlay, and the colours that stand for them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial, reduce
from typing import TYPE_CHECKING, Literal

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.engine.state.env_state import RECENT
from fogwalk.scene.draw.shapes import Pixels, pack
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import appearance
from fogwalk.scene.overlay.registry import axes_of, layer_of, list_overlays, table_of, trace_table
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.belief import BeliefFilter

_SHADES = 255
_SAMPLED, _FEWEST_LEVELS = 20_000, 40
_FAINTEST_TRACE = 1e-3


@dataclass(frozen=True)
class Fill:
    """Values to colour places by. NaN leaves a place bare."""

    title: str
    note: str
    values: Callable[[Ints], Floats]  # [state or instance, one column or one for each action]
    low: float = 0.0
    high: float = 1.0
    scale: Literal["linear", "log", "groups"] = "linear"
    on_symbols: bool = False
    by_action: bool = False
    groups: tuple[str, ...] = ()
    beyond: tuple[bool, bool] = (False, False)  # whether some values lie past `low`, and `high`

    @property
    def is_signed(self) -> bool:
        """Whether both signs matter enough to put zero in the middle of the colours."""
        return min(-self.low, self.high) > 0.1 * max(-self.low, self.high) > 0

    @property
    def ends(self) -> tuple[float, float]:
        reach = max(-self.low, self.high)
        return (-reach, reach) if self.is_signed else (self.low, self.high)

    def palette(self, theme: Theme) -> Pixels:
        if self.scale == "groups":
            return pack(theme.departments)
        return _blend(theme.signed_heat if self.is_signed else theme.heat)

    def colours(self, values: Floats, theme: Theme) -> Pixels:
        palette, (low, high) = self.palette(theme), self.ends
        if self.scale == "log":
            values, low, high = np.log(values), np.log(low), np.log(high)
        if self.scale == "groups":
            shade = values % len(palette)
        else:
            with np.errstate(all="ignore"):  # an agent that diverges must still be drawn
                # In units of a power of two, no difference overflows or underflows.
                power = -math.frexp(max(-low, high))[1]
                values, (low, high) = np.ldexp(values, power), np.ldexp([low, high], power)
                shade = np.clip((values - low) * (_SHADES / (high - low or 1)), 0, _SHADES - 1)
        shade[np.isnan(shade)] = len(palette)
        return np.append(palette, np.uint32(0))[shade.astype(np.intp)]


@dataclass(frozen=True)
class Arrows:
    title: str
    note: str
    chances: Callable[[Ints], Floats]  # [state, action]


def resolve(
    world: World, moment: Moment | None, options: DrawOptions
) -> tuple[Fill | None, Arrows | None]:
    """What the overlays that are asked for, and apply, have to show."""
    known = {overlay.key for overlay in list_overlays(moment)} if options.overlays else set()
    chosen = {layer_of(key): key for key in options.overlays if key in known}
    fill, arrows = chosen.get("fill"), chosen.get("arrows")
    if moment is None:
        return _lookalikes(world) if fill else None, None
    return (
        _fill(fill, moment, options) if fill else None,
        _arrows(moment, greedy=arrows == "greedy") if arrows else None,
    )


def best_of(table: Floats, larger: np.ufunc = np.maximum) -> Floats:
    """The largest entry of each row. For short rows this is far quicker than `max(axis=1)`."""
    return reduce(larger, table.reshape(len(table), math.prod(table.shape[1:])).T)


def _fill(key: str, moment: Moment, options: DrawOptions) -> Fill:
    kind, _, table = key.partition(":")
    match kind:
        case "aliasing":
            return _lookalikes(moment.world)
        case "visits":
            return _visits(moment)
        case "belief":
            return _belief(moment, options)
        case "traces":
            return _traces(moment)
    return _table(moment, table or moment.main_table or "", by_action=kind == "wedges")


def _table(moment: Moment, name: str, *, by_action: bool) -> Fill:
    table, axes = table_of(moment, name), axes_of(moment)[name]
    shown = np.asarray(table if by_action else best_of(table), np.float64)
    note = "by action" if by_action else "largest entry" if table.ndim > 1 else ""
    if axes[0] != "observation" and (symbols := moment.world.symbols):
        each = shown[symbols.instance_symbol] if axes[0] == "symbol" else shown
        note = f"by {axes[0]}"
        return Fill(name, note, lambda at: each[at, None], *_range(each), on_symbols=True)
    seen = appearance(moment.world)
    if seen.chances.nnz > moment.world.model.states:
        note = f"{note}{', ' if note else ''}averaged over the observations"
    in_use = np.compress(seen.acted_on, shown, axis=0)
    whole = _range(in_use)
    low, high = _without_outliers(in_use, *whole)
    beyond = low > whole[0], high < whole[1]
    values = partial(seen.average, shown)
    return Fill(name, note, values, low, high, by_action=by_action, beyond=beyond)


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


def _traces(moment: Moment) -> Fill:
    traces, seen = moment.tables[trace_table(moment) or ""], appearance(moment.world)

    def values(states: Ints) -> Floats:
        average = seen.average(traces, states)
        return np.where(average > _FAINTEST_TRACE, average, np.nan)

    return Fill("Traces", "by action", values, 0, max(1, _range(traces)[1]), by_action=True)


def _visits(moment: Moment) -> Fill:
    is_shown = (moment.visits > 0) & ~moment.world.model.terminal
    low, high = _range(moment.visits[is_shown].astype(np.float64))

    def values(states: Ints) -> Floats:
        return np.where(is_shown[states], moment.visits[states], np.nan)[:, None]

    return Fill("Visits", "log scale", values, max(low, 1), max(high, low + 1, 2), "log")


def _lookalikes(world: World) -> Fill:
    shared, group = appearance(world).lookalikes
    names = tuple(world.model.observation_names[index] for index in shared[:100].tolist())
    note = "most often seen as" if names else "no two places look alike here"
    numbers = np.where(group >= 0, group, np.nan)
    return Fill("Lookalikes", note, lambda at: numbers[at, None], scale="groups", groups=names)


def _belief(moment: Moment, options: DrawOptions) -> Fill:
    belief = np.full(moment.world.model.states, np.nan)
    note = "the start of this episode is not known"
    if believed := _belief_filter(moment.world).after(options.episode or moment.episode()):
        states, chances = believed
        belief[states] = np.where(chances > 1e-3 * chances.max(initial=0), chances, np.nan)
        note = "the probability of each place, given this episode's observations"
    return Fill("Belief", note, lambda at: belief[at, None], 0, _range(belief)[1] or 1)


def belief_needs_replay(moment: Moment) -> bool:
    """Whether the belief overlay needs `options.episode`: the moment remembers too little."""
    return moment.episode_steps > RECENT and _belief_filter(moment.world).needs_whole_episode


@lru_cache(maxsize=2)
def _belief_filter(world: World) -> "BeliefFilter":
    from fogwalk.analysis.belief import BeliefFilter

    return BeliefFilter(world)


def _arrows(moment: Moment, *, greedy: bool) -> Arrows:
    seen = appearance(moment.world)

    def chances(states: Ints) -> Floats:
        # Asked for only when arrows are large enough to draw, since a big policy takes a while.
        policy = moment.policy(greedy=greedy)
        if policy is None:
            return np.zeros((len(states), moment.world.model.actions))
        return np.nan_to_num(seen.average(policy, states))

    title, note = "Policy", "sized by probability"
    if not moment.policy_is_behaviour and moment.policy(greedy) is None:
        title, note = "No policy", "this agent does not say how it chooses"
    elif greedy:
        title, note = "Greedy policy", "ties are smaller"
        if moment.greedy_refusal:
            note += "; the agent may also use memory"
    elif not moment.policy_is_behaviour:
        title, note = "Stated policy", "as its policy() says; it may act differently"
    elif moment.policy_is_frozen_view:
        note += ", if learning stopped now"
    return Arrows(title, note, chances)


def _range(values: Floats) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if not (math.isfinite(low) and math.isfinite(high)):
        return _range(values[np.isfinite(values)])
    # Differences too small for the legend to state are not coloured either.
    return (low, low) if math.isclose(low, high, rel_tol=1e-6) else (low, high)


@cache
def _blend(stops: tuple[Colour, ...]) -> Pixels:
    along, at = np.linspace(0, 1, _SHADES), np.linspace(0, 1, len(stops))
    parts = [np.interp(along, at, part).round().astype(int) for part in zip(*stops, strict=True)]
    return pack(map(Colour._make, np.column_stack(parts).tolist()))
