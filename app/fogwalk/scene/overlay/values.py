"""The numbers behind each overlay, and the colours that stand for them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial, reduce
from typing import TYPE_CHECKING, Literal

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.engine.state.env_state import RECENT
from fogwalk.learning import CellMap
from fogwalk.scene.draw.shapes import Pixels, pack
from fogwalk.scene.draw.theme import Colour, Theme
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import appearance, rows_on_map
from fogwalk.scene.overlay.registry import (
    axes_of,
    chosen_overlays,
    needs_episode,
    table_of,
    trace_table,
)
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.belief import BeliefFilter

_SHADES = 255
_SAMPLED, _FEWEST_LEVELS = 20_000, 40
_FAINTEST_TRACE = 1e-3
_FAINTEST_BELIEF = 1e-3  # of the largest


@dataclass(frozen=True)
class Fill:
    """Values to colour places by. NaN leaves a place bare."""

    title: str
    note: str
    values: Callable[[Ints], Floats]  # [state or instance, one column or one for each action]
    low: float = 0.0
    high: float = 1.0
    scale: Literal["linear", "log", "groups", "probability"] = "linear"
    on_symbols: bool = False
    by_action: bool = False
    groups: tuple[str, ...] = ()
    beyond: tuple[bool, bool] = (False, False)  # whether some values lie past `low`, and `high`
    cells: CellMap | None = None  # in place of `values`: these lie on cells, solid or not
    beside: "Fill | None" = None  # one to compare it with, on a second copy of the map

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

    def shares(self, values: Floats) -> Floats:
        """How far along the scale each value is, from 0 to 1."""
        low, high = self.ends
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
        else:
            shade = np.minimum(self.shares(values) * _SHADES, _SHADES - 1)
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
    chosen = chosen_overlays(options.overlays, moment)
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
        case "own-belief":
            return _probabilities("Its own belief", "what the agent thinks", moment.own_belief)
        case "memory":
            return _memory(moment, options)
        case "picture" if isinstance(picture := moment.pictures[table], CellMap):
            return _picture(table, picture, moment.world)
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
        return Fill(name, note, lambda at: each[at, None], *finite_range(each), on_symbols=True)
    seen = rows_on_map(moment)
    note = ", ".join(filter(None, (note, seen.note)))
    in_use = np.compress(seen.acted_on, shown, axis=0)
    whole = finite_range(in_use)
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
    traces, seen = moment.tables[trace_table(moment) or ""], rows_on_map(moment)

    def values(states: Ints) -> Floats:
        average = seen.average(traces, states)
        return np.where(average > _FAINTEST_TRACE, average, np.nan)

    return Fill("Traces", "by action", values, 0, max(1, finite_range(traces)[1]), by_action=True)


def _visits(moment: Moment) -> Fill:
    is_shown = (moment.visits > 0) & ~moment.world.model.terminal
    low, high = finite_range(moment.visits[is_shown].astype(np.float64))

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
    if not (believed := _belief_filter(moment.world).after(options.episode or moment.episode())):
        return _probabilities("Belief", "the start of this episode is not known", None)
    belief = np.bincount(*believed, moment.world.model.states)
    note = "the probability of each place, given this episode's observations"
    return _probabilities("Belief", note, belief.astype(np.float64))


def _memory(moment: Moment, options: DrawOptions) -> Fill:
    shares, note = None, "it appears once the run is slow, and a copy has played"
    if (recall := options.recall) and moment.memory_state is not None:
        shares = recall.places(moment.memory_state, moment.observation, moment.world.model.states)
        found = "never saw this in" if shares is None else "from"
        note = f"{found} {len(recall.states):,} steps of a copy made at step {recall.step:,}"
    ideal = replace(_belief(moment, options), title="The ideal belief")
    return replace(_probabilities("Where it was with such a memory", note, shares), beside=ideal)


def _picture(title: str, picture: CellMap, world: World) -> Fill:
    """An agent that does not know the map's size may overhang it. That part sets no colours."""
    assert world.grid is not None
    left, top = picture.origin
    rows = slice(max(-top, 0), max(world.grid.height - top, 0))
    columns = slice(max(-left, 0), max(world.grid.width - left, 0))
    low, high = finite_range(picture.values[rows, columns])
    return Fill(title, picture.note, _bare, min(low, 0), high, cells=picture)


def _probabilities(title: str, note: str, by_state: Floats | None) -> Fill:
    """On the same scale at every step, so that a colour always means the same."""
    if by_state is None:
        return Fill(title, note, _bare, scale="probability")
    shown = np.where(by_state > _FAINTEST_BELIEF * by_state.max(), by_state, np.nan)
    return Fill(title, note, lambda at: shown[at, None], scale="probability")


def _bare(states: Ints) -> Floats:
    return np.full((len(states), 1), np.nan)


def needs_replay(keys: Sequence[str], moment: Moment) -> bool:
    """Whether these overlays need `options.episode`: the moment remembers too little."""
    if moment.episode_steps <= RECENT or not needs_episode(keys):
        return False
    return "seen" in keys or not tells_state(moment.world)


def tells_state(world: World) -> bool:
    """Whether the observation is always the true state."""
    return not _belief_filter(world).needs_whole_episode


@lru_cache(maxsize=2)
def _belief_filter(world: World) -> "BeliefFilter":
    from fogwalk.analysis.belief import BeliefFilter

    return BeliefFilter(world)


def _arrows(moment: Moment, *, greedy: bool) -> Arrows:
    seen = rows_on_map(moment)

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
