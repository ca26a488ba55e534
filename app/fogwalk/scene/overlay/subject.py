"""All that the chosen overlays have to show at one moment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from fogwalk.arrays import Bools, Floats, Ints
from fogwalk.engine import Moment
from fogwalk.learning import AlphaVectors, CellMap, Matrix
from fogwalk.scene.overlay import senses
from fogwalk.scene.overlay.fill import Arrows, Fill, Span
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.registry import chosen_overlays
from fogwalk.scene.overlay.values import resolve
from fogwalk.world import Grid, World

_FOR_THIS_LOAD = "for what it carries now"


@dataclass(frozen=True, eq=False)
class Subject:
    fills: list[Fill | None] = field(default_factory=lambda: [None])  # one for each copy of the map
    arrows: Arrows | None = None
    chart: tuple[str, Matrix | AlphaVectors] | None = None
    eyes: str = ""  # the key of the overlay that hides the truth
    known: CellMap | None = None  # which is then drawn in place of the map
    sensed: senses.Sensed | None = None
    load: int = 0  # what the agent carries in the states that are shown

    @property
    def has_map(self) -> bool:
        return self.known is not None or not self.eyes

    def spanning(self, span: Span | None) -> "Subject":
        return replace(self, fills=[f.spanning(span) if f and span else f for f in self.fills])


def subject_of(world: World, moment: Moment | None, options: DrawOptions) -> Subject:
    chosen = chosen_overlays(options.overlays, moment)
    eyes, chart, known, sensed = chosen.get("eyes", ""), None, None, None
    load = _load(moment, options, hides_truth=bool(eyes))
    if moment:
        title = chosen.get("chart", "").partition(":")[2]
        if "chart" in chosen and not isinstance(picture := moment.pictures[title], CellMap):
            chart = title, picture
        if eyes in ("senses", "seen"):
            sensed = senses.sensed_so_far(moment, options)
            if not senses.has_own_place(world):
                return Subject(chart=chart, eyes=eyes, sensed=sensed, load=load)
            known = senses.known_map(moment, sensed, only_now=eyes == "senses")
        elif eyes and isinstance(picture := moment.pictures[eyes.partition(":")[2]], CellMap):
            known = picture
    fill, arrows = resolve(world, moment, options)
    if eyes and not senses.has_own_place(world):  # its map need not lie as the true one does
        fill, arrows = fill if fill and fill.cells else None, None
    elif eyes and fill and fill.on_symbols:  # it would paint whole shelves
        fill = None
    fills: list[Fill | None] = [fill, fill.beside] if fill and fill.beside else [fill]
    if moment and (grid := world.grid) and grid.items:
        fills = [each and _summed(each, grid) for each in fills]
        if grid.observes_load or not eyes:  # else the load must stay a secret
            room = _open_to(grid, load, int(grid.state_cell[moment.state]))
            fills = [each and _for_load(each, grid, load, room) for each in fills]
            arrows = arrows and replace(
                arrows,
                chances=_carrying(grid, load, room, arrows.chances, 0),
                note=arrows.note if arrows.is_blank else f"{arrows.note}, {_FOR_THIS_LOAD}",
            )
    if moment and eyes and senses.has_own_place(world):
        # On any other cell, a gap in the colours or arrows would give away a wall or an ending.
        told = (sensed or senses.sensed_so_far(moment, options)).observations
        told = senses.as_alone(world, told[-1:] if eyes == "senses" else told)
        fills = [
            each and replace(each, values=_only_at(world, told, each.values, np.nan))
            for each in fills
        ]
        arrows = arrows and replace(arrows, chances=_only_at(world, told, arrows.chances, 0))
    return Subject(fills, arrows, chart, eyes, known, sensed, load)


def _load(moment: Moment | None, options: DrawOptions, *, hides_truth: bool) -> int:
    """While the step that ended an episode is being walked, it is that episode's."""
    grid = moment.world.grid if moment else None
    if not (moment and grid and grid.items) or (hides_truth and not grid.observes_load):
        return 0
    is_ending = options.progress < 1 and not moment.episode_steps and moment.last(1)
    return int(grid.state_load[moment.last(1)[0].state if is_ending else moment.state])


def _for_load(fill: Fill, grid: Grid, load: int, room: Bools) -> Fill:
    """A map draws each cell's least states, so they stand in for those with the present load."""
    if fill.on_symbols or fill.cells or fill.scale == "probability":
        return fill
    note = ", ".join(filter(None, (_FOR_THIS_LOAD, fill.note)[:: 1 if fill.groups else -1]))
    return replace(fill, values=_carrying(grid, load, room, fill.values, np.nan), note=note)


def _open_to(grid: Grid, load: int, cell: int) -> Bools:
    """The flat cells that no shut door parts from the starts and from `cell`."""
    rooms, started_in = _rooms(grid, load & ((1 << len(grid.items.keys)) - 1))
    is_open: Bools = started_in[rooms] | (rooms == rooms[cell])
    return is_open


@lru_cache(maxsize=8)
def _rooms(grid: Grid, load: int) -> tuple[Ints, Bools]:
    from scipy import ndimage

    rooms, count = ndimage.label(~grid.walls[load], np.ones((3, 3)))
    started_in = np.isin(np.arange(count + 1), rooms[grid.start]) | (not grid.start.any())
    return rooms.ravel(), started_in


def _summed(fill: Fill, grid: Grid) -> Fill:
    """The probability of a place is that of all its loads together."""
    if fill.scale != "probability":
        return fill
    states = np.arange(grid.states)
    total = np.bincount(grid.least(states), np.nan_to_num(fill.values(states)[:, 0]))
    shown = np.where(total > 0, total, np.nan)
    note = f"{fill.note}, whatever it carries"
    return replace(fill, values=lambda at: shown[grid.least(at), None], note=note)


def _carrying(
    grid: Grid, load: int, room: Bools, by_state: Callable[[Ints], Floats], blank: float
) -> Callable[[Ints], Floats]:
    """`by_state` for the same places with another load, in the flat cells of `room`."""

    def values(at: Ints) -> Floats:
        states = np.where(room[grid.state_cell[at]], grid.carrying(at, load), -1)
        return np.where(states[:, None] >= 0, by_state(np.where(states >= 0, states, at)), blank)

    return values


def _only_at(
    world: World, told: Ints, by_state: Callable[[Ints], Floats], blank: float
) -> Callable[[Ints], Floats]:
    """`by_state`, but blank outside the cells that the agent was told it stood on."""
    assert world.grid is not None
    cell = world.grid.state_cell
    return lambda at: np.where(np.isin(cell[at], cell[told])[:, None], by_state(at), blank)
