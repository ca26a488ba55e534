"""All that the chosen overlays have to show at one moment."""

from dataclasses import dataclass, field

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
    return Subject(fills, arrows, chart, eyes, known, sensed)
