"""All that the chosen overlays have to show at one moment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.learning import AlphaVectors, CellMap, Matrix
from fogwalk.scene.overlay import senses
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.registry import chosen_overlays
from fogwalk.scene.overlay.values import Arrows, Fill, resolve
from fogwalk.world import World


@dataclass(frozen=True)
class Subject:
    fills: list[Fill | None] = field(default_factory=lambda: [None])  # one for each copy of the map
    arrows: Arrows | None = None
    chart: tuple[str, Matrix | AlphaVectors] | None = None
    eyes: str = ""  # the key of the overlay that hides the truth
    known: CellMap | None = None  # which is then drawn in place of the map
    sensed: senses.Sensed | None = None

    @property
    def has_map(self) -> bool:
        return self.known is not None or not self.eyes


def subject_of(world: World, moment: Moment | None, options: DrawOptions) -> Subject:
    chosen = chosen_overlays(options.overlays, moment)
    eyes, chart, known, sensed = chosen.get("eyes", ""), None, None, None
    if moment:
        title = chosen.get("chart", "").partition(":")[2]
        if "chart" in chosen and not isinstance(picture := moment.pictures[title], CellMap):
            chart = title, picture
        if eyes in ("senses", "seen"):
            sensed = senses.sensed_so_far(moment, options)
            if not senses.has_own_place(world):
                return Subject(chart=chart, eyes=eyes, sensed=sensed)
            known = senses.known_map(moment, sensed, only_now=eyes == "senses")
        elif eyes and isinstance(picture := moment.pictures[eyes.partition(":")[2]], CellMap):
            known = picture
    fill, arrows = resolve(world, moment, options)
    if eyes and not senses.has_own_place(world):  # its map need not lie as the true one does
        fill, arrows = fill if fill and fill.cells else None, None
    elif eyes and fill and fill.on_symbols:  # it would paint whole shelves
        fill = None
    fills: list[Fill | None] = [fill, fill.beside] if fill and fill.beside else [fill]
    if moment and eyes and senses.has_own_place(world):
        # On any other cell, a gap in the colours or arrows would give away a wall or an ending.
        told = (sensed or senses.sensed_so_far(moment, options)).observations
        told = told[-1:] if eyes == "senses" else told
        fills = [
            each and replace(each, values=_only_at(world, told, each.values, np.nan))
            for each in fills
        ]
        arrows = arrows and replace(arrows, chances=_only_at(world, told, arrows.chances, 0))
    return Subject(fills, arrows, chart, eyes, known, sensed)


def _only_at(
    world: World, told: Ints, by_state: Callable[[Ints], Floats], blank: float
) -> Callable[[Ints], Floats]:
    """`by_state`, but blank outside the cells that the agent was told it stood on."""
    assert world.grid is not None
    cell = world.grid.state_cell
    return lambda at: np.where(np.isin(cell[at], cell[told])[:, None], by_state(at), blank)
