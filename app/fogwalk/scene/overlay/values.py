"""The numbers behind each overlay."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.engine.state.env_state import RECENT
from fogwalk.learning import CellMap
from fogwalk.learning.display_names import display_name
from fogwalk.scene.overlay.fill import (
    Arrows,
    Fill,
    as_returns,
    bare,
    best_of,
    finite_range,
    has_both_signs,
    span_of,
)
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.places import appearance, rows_on_map
from fogwalk.scene.overlay.registry import (
    TRUTHS,
    axes_of,
    chosen_overlays,
    needs_episode,
    plain_table,
    table_of,
    trace_table,
)
from fogwalk.scene.overlay.true_values import true_arrows, true_fill
from fogwalk.scene.overlay.truth import holds_values
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.belief import BeliefFilter

_FAINTEST_TRACE = 1e-3
_FAINTEST_BELIEF = 1e-3  # of the largest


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
        _arrows(arrows, moment, options) if arrows else None,
    )


def _fill(key: str, moment: Moment, options: DrawOptions) -> Fill:
    if key in TRUTHS:
        return true_fill(key, moment, options.truth)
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
    return _table(moment, table or plain_table(kind, moment) or "", by_action=kind == "wedges")


def _table(moment: Moment, name: str, *, by_action: bool) -> Fill:
    table, axes = table_of(moment, name), axes_of(moment)[name]
    shown = np.asarray(table if by_action else best_of(table), np.float64)
    note = "by action" if by_action else "largest entry" if table.ndim > 1 else ""
    title = display_name(name, moment.agent.cls)
    if axes[0] != "observation" and (symbols := moment.world.symbols):
        each = shown[symbols.instance_symbol] if axes[0] == "symbol" else shown
        note = f"by {axes[0]}"
        return Fill(title, note, lambda at: each[at, None], *finite_range(each), on_symbols=True)
    seen = rows_on_map(moment)
    note = ", ".join(filter(None, (note, seen.note)))
    fill = Fill(title, note, partial(seen.average, shown), by_action=by_action)
    fill = as_returns(fill, moment.world) if holds_values(name, moment) else fill
    fill = replace(fill, is_count=table.dtype.kind in "iub" and not seen.note)
    return fill.spanning(span_of(np.compress(seen.acted_on, shown, axis=0)))


def _traces(moment: Moment) -> Fill:
    traces, seen = moment.tables[trace_table(moment) or ""], rows_on_map(moment)

    def values(states: Ints) -> Floats:
        average = seen.average(traces, states)
        return np.where(average > _FAINTEST_TRACE, average, np.nan)

    return Fill("Traces z", "by action", values, 0, max(1, finite_range(traces)[1]), by_action=True)


def _visits(moment: Moment) -> Fill:
    is_shown = (moment.visits > 0) & ~moment.world.model.terminal
    low, high = finite_range(moment.visits[is_shown].astype(np.float64))

    def values(states: Ints) -> Floats:
        return np.where(is_shown[states], moment.visits[states], np.nan)[:, None]

    low, high = max(low, 1), max(high, low + 1, 2)
    return Fill("Visits", "log scale", values, low, high, "log", is_count=True)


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
    return Fill(
        title,
        picture.note,
        bare,
        min(low, 0),
        high,
        cells=picture,
        is_signed=has_both_signs(low, high),
    )


def _probabilities(title: str, note: str, by_state: Floats | None) -> Fill:
    """On the same scale at every step, so that a colour always means the same."""
    if by_state is None:
        return Fill(title, note, bare, scale="probability")
    shown = np.where(by_state > _FAINTEST_BELIEF * by_state.max(), by_state, np.nan)
    return Fill(title, note, lambda at: shown[at, None], scale="probability")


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


def _arrows(key: str, moment: Moment, options: DrawOptions) -> Arrows:
    if key in TRUTHS:
        return true_arrows(moment, options.truth)
    seen, greedy = rows_on_map(moment), key == "greedy"

    def chances(states: Ints) -> Floats:
        # Asked for only when arrows are large enough to draw, since a big policy takes a while.
        policy = moment.policy(greedy=greedy)
        if policy is None:
            return np.zeros((len(states), moment.world.model.actions))
        return np.nan_to_num(seen.average(policy, states))

    title, note = "Policy", "sized by probability"
    if not moment.policy_is_behaviour and moment.policy(greedy) is None:
        return Arrows("No policy", "this agent does not say how it chooses", chances, is_blank=True)
    if greedy:
        title, note = "Greedy policy", "ties are smaller"
        if moment.greedy_refusal:
            note += "; the agent may also use memory"
    elif not moment.policy_is_behaviour:
        title, note = "Stated policy", "as its policy() says; it may act differently"
    elif moment.policy_is_frozen_view:
        note += ", if learning stopped now"
    return Arrows(title, note, chances)
