"""What the agent has sensed, with nothing of the truth in it: all that `eyes` overlays may draw."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.engine.program import Program
from fogwalk.formatting import figure
from fogwalk.learning import CellMap
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.world import World
from fogwalk.world.grid import line_of_sight
from fogwalk.world.grid.geometry import STEPS, Grid
from fogwalk.world.grid.symbols import NOISE

FLOOR, WALL = "floor", "wall"
_STRETCH, _MOST_STRETCHES = 128, 8192
_stretches: WeakKeyDictionary[Program, dict[object, CellMap]] = WeakKeyDictionary()


class Sensed(NamedTuple):
    """An episode up to the step on show. `actions` and `rewards` are one shorter than the rest."""

    states: Ints  # only for working out the views
    observations: Ints
    actions: Ints
    rewards: Floats
    missing: int  # steps at its start that are not at hand


def has_own_place(world: World) -> bool:
    """Whether what the agent senses can be laid on the map: it is told a cell."""
    return bool(world.grid and world.grid.tells_cell)


def as_alone(world: World, observations: ArrayLike) -> Any:
    """Their numbers had the world never changed. Those of cells are then numbers of states."""
    return observations if world.renumbered is None else _alone(world)[np.asarray(observations)]


@lru_cache(maxsize=2)
def _alone(world: World) -> Ints:
    assert world.renumbered is not None
    numbers = np.zeros(world.model.observations, np.int64)
    numbers[world.renumbered] = np.arange(len(world.renumbered))
    return numbers


def noise_names(world: World) -> tuple[str, ...]:
    return (NOISE,) if world.symbols and world.symbols.noise_count else ()


def sensed_so_far(moment: Moment, options: DrawOptions) -> Sensed:
    """While the step that ended an episode is being walked, it is that episode which shows."""
    length, now = moment.steps_here, (moment.state, moment.observation)
    if options.progress < 1 and moment.last(1):
        last = moment.last(1)[0]
        length = min(last.episode_step, moment.steps - moment.program.began)
        now = (last.next_state, last.next_observation)
    moves = moment.last(length)
    columns = np.array([(m.state, m.observation, m.action, m.reward) for m in moves]).reshape(-1, 4)
    missing, whole = length - len(moves), options.episode
    if whole and whole.is_whole and 0 < missing <= len(whole.actions):
        earlier = whole.states, whole.observations, whole.actions, whole.rewards
        columns = np.vstack([np.column_stack([each[:missing] for each in earlier]), columns])
        missing = 0
    states, observations = np.vstack([columns[:, :2], now]).astype(np.int64).T
    return Sensed(states, observations, columns[:, 2].astype(int), columns[:, 3], missing)


def last_move(moment: Moment) -> str:
    """What the agent did last and what it got, which it senses too."""
    if not moment.last(1):  # at step 0, or just after a change of world
        return "The episode goes on." if moment.episode_steps else "The episode begins."
    move = moment.last(1)[0]
    words = f"Took {moment.world.model.action_names[move.action]}: reward {figure(move.reward)}."
    if moment.episode_steps:
        return words
    ending = "Goal! " if move.reached_goal else "Out of time. " * move.truncated
    return f"{words} {ending}A new episode begins."


def carried(moment: Moment, load: int, *, hides_truth: bool) -> str:
    """A sentence on what the agent carries, unless that would give something away."""
    grid = moment.world.grid
    if not (grid and grid.items) or (hides_truth and not grid.observes_load):
        return ""
    untold = "" if grid.observes_load else ", but is not told so"
    return f"It carries {grid.items.in_words(load)}{untold}."


def known_map(moment: Moment, sensed: Sensed, *, only_now: bool) -> CellMap:
    """Each view, laid round the cell that the agent was told. The latest sight of a cell counts.

    A long episode is mapped in stretches, which are kept, so a step costs the same at any length.
    """
    count, kept = len(sensed.states), _stretches.setdefault(moment.program, {})
    if len(kept) > _MOST_STRETCHES:
        kept.clear()
    parts = []
    for first in [count - 1] if only_now else range(0, count, _STRETCH):
        steps = slice(first, first + _STRETCH)
        when = moment.steps - count + first, sensed.missing + first
        key = when, hash((sensed.states[steps].tobytes(), sensed.observations[steps].tobytes()))
        parts.append(kept.get(key) or _stretch_map(moment, sensed, steps))
        if steps.stop <= count and not sensed.missing:
            kept[key] = parts[-1]
    corners = np.array([part.origin for part in parts])
    ends = corners + [part.values.shape[::-1] for part in parts]
    origin = corners.min(axis=0)
    values = np.full((ends.max(axis=0) - origin)[::-1], np.nan)
    for part, (left, top), (right, bottom) in zip(
        parts, corners - origin, ends - origin, strict=True
    ):
        np.copyto(values[top:bottom, left:right], part.values, where=~np.isnan(part.values))
    return CellMap(values, _names(moment.world), tuple(origin))


def _stretch_map(moment: Moment, sensed: Sensed, steps: slice) -> CellMap:
    grid = moment.world.grid
    assert grid is not None
    pairs = sensed.states[steps] * moment.world.model.observations + sensed.observations[steps]
    latest = steps.start + np.sort(len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1])
    views = _faultless_views(moment, sensed.states[latest])
    which, rows, columns = np.nonzero(views != line_of_sight.UNSEEN)
    told, reach = as_alone(moment.world, sensed.observations[latest])[which], views.shape[1] // 2
    y, x = np.divmod(grid.state_cell[told], grid.width)
    turns = np.array([1, 1j, -1, -1j])[grid.state_facing[told]]  # a view faces up
    offsets = (columns - reach + 1j * (rows - reach)) * turns
    x, y = x + offsets.real.astype(int), y + offsets.imag.astype(int)
    source = np.full((np.ptp(y) + 1, np.ptp(x) + 1), -1)
    np.maximum.at(source, (y - y.min(), x - x.min()), np.arange(len(which)))
    kept = source[source >= 0]
    entries = which[kept], rows[kept], columns[kept]
    # Only symbols can be seen wrongly, so few views need working out again, one at a time.
    if moment.program.sightings.root.errs:
        for index in np.unique(entries[0][views[entries] >= 0]).tolist():
            views[index] = _view(moment, sensed, latest[index])
    values = np.full(source.shape, np.nan)
    values[source >= 0] = views[entries] - line_of_sight.WALL
    return CellMap(values, _names(moment.world), (x.min(), y.min()))


def surroundings(moment: Moment, sensed: Sensed, indices: Sequence[int]) -> list[CellMap | None]:
    """What is sensed round the agent, which is at 0,0 and faces up. None if only a name is."""
    grid, names = moment.world.grid, _names(moment.world)
    if grid and grid.has_sight:
        views = np.array([_view(moment, sensed, index) for index in indices])
        kinds = np.where(views == line_of_sight.UNSEEN, np.nan, views - line_of_sight.WALL)
        return [CellMap(each, names, (-(len(each) // 2),) * 2) for each in kinds]
    found: list[CellMap | None] = []
    for index in indices:
        values = np.full((3, 3), np.nan)
        values[1, 1] = names.index(FLOOR)
        readings = wall_readings(moment.world, int(sensed.observations[index]))
        for side, is_wall in readings.items():
            values[1 + STEPS[side][1], 1 + STEPS[side][0]] = names.index(WALL if is_wall else FLOOR)
        found.append(CellMap(values, names, (-1, -1)) if readings else None)
    return found


def wall_readings(world: World, observation: int) -> dict[int, bool]:
    """By quarter turns from straight ahead, whether a sensor reports a wall."""
    if not world.grid or (readings := world.grid.readings(as_alone(world, observation))) is None:
        return {}
    sides = world.grid.sensor_directions(np.array([0]))[0]  # the first state faces up
    return dict(zip(sides.tolist(), readings, strict=True))


def _view(moment: Moment, sensed: Sensed, index: int) -> Ints:
    state, observation = int(sensed.states[index]), int(sensed.observations[index])
    step = moment.steps - len(sensed.actions) + int(index)
    return moment.view_at(state, observation, step, sensed.missing + int(index))


def _faultless_views(moment: Moment, states: Ints) -> Ints:
    """[state, row, column]. Without sight, the agent still knows that it stands on floor."""
    grid, symbols = moment.world.grid, moment.world.symbols
    if not (grid and grid.has_sight):
        return np.full((len(states), 1, 1), line_of_sight.FLOOR)
    things = _things(grid, tuple(moment.noise_cells.tolist()))
    views = grid.sight.views(grid.state_place[states], grid.state_facing[states], things)
    if symbols:
        views = np.where(views >= 0, symbols.instance_symbol[np.maximum(views, 0)], views)
    return views.reshape(len(states), grid.sight.side, -1)


@lru_cache(maxsize=2)
def _things(grid: Grid, noise_cells: tuple[int, ...]) -> Ints:
    return grid.things(np.array(noise_cells, np.int64))


def _names(world: World) -> tuple[str, ...]:
    """For a view's numbers, counted from its number for a wall."""
    return WALL, FLOOR, *(world.symbols.names if world.symbols else ())
