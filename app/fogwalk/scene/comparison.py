"""Two runs in one room: how they share it, with one legend and one colour scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pygame import Rect

from fogwalk.engine import Moment
from fogwalk.scene.legend import Key, Legend, Paragraphs, place_legend
from fogwalk.scene.overlay.fill import shared_span
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.scene import Scene


@dataclass(frozen=True)
class Shown:
    scene: Scene
    moment: Moment
    options: DrawOptions


@dataclass(frozen=True)
class Arrangement:
    areas: list[Rect]  # for each run, with its heading
    legend: Legend
    legend_area: Rect
    unit: float  # pixels to a cell


def on_one_scale(runs: Sequence[Shown]) -> list[Shown]:
    """And without legends of their own."""
    span = shared_span([run.scene.fill(run.moment, run.options) for run in runs])
    return [replace(run, options=replace(run.options, span=span, legend=False)) for run in runs]


def arrange(runs: Sequence[Shown], whole: Rect, heading: Callable[[int], float]) -> Arrangement:
    """Side by side or stacked, whichever makes the maps larger. `heading` is a height by width."""

    def unit_in(area: Rect) -> float:
        size = area.width, max(1, round(area.height - heading(area.width)))
        return min(run.scene.unit_in(size, run.moment, run.options) for run in runs)

    def cut(room: Rect) -> list[Rect]:
        width, height = room.width // len(runs), room.height // len(runs)
        row = [Rect(index * width, 0, width, room.height) for index in range(len(runs))]
        stack = [Rect(0, index * height, room.width, height) for index in range(len(runs))]
        return stack if unit_in(stack[0]) > 1.03 * unit_in(row[0]) else row

    scene = runs[0].scene
    room, legend, area = place_legend(
        whole,
        lambda scale: [_merged(runs, scale)],
        lambda room: unit_in(cut(room)[0]),
        scene.theme,
        scene.scale,
    )
    areas = cut(room)
    return Arrangement(areas, legend, area, unit_in(areas[0]))


def _merged(runs: Sequence[Shown], scale: float) -> Paragraphs:
    """What both legends say is said once. Scales that differ are told apart."""
    each = [run.scene.legend(run.moment, run.options, scale) for run in runs]
    fills = [run.scene.fill(run.moment, run.options) for run in runs]
    merged: Paragraphs = []
    for part, versions in enumerate(zip(*each, strict=True)):
        is_apart = (
            part == 0
            and runs[0].options.span is None
            and not all(fill and fill.is_blank for fill in fills)
        )
        titles = {key.text for version in versions for key in version if key.is_title}
        if is_apart or (part == 1 and len(titles) > 1):
            for whose, version in zip(("First", "Second"), versions, strict=False):
                merged += [[Key(None, f"{whose} run:", is_title=True), *version]] * bool(version)
        else:
            keys: dict[str, Key] = {}
            for key in (key for version in versions for key in version):
                keys.setdefault(key.text, key)
            title = [Key(None, " / ".join(k.text for k in keys.values() if k.is_title), True)]
            merged.append(title * bool(titles) + [key for key in keys.values() if not key.is_title])
    return merged
