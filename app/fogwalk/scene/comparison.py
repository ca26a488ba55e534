"""Two runs in one room: how they share it, with one legend and one colour scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pygame import Rect

from fogwalk.engine import Moment
from fogwalk.scene.legend import Key, Legend, Paragraphs, place_legend
from fogwalk.scene.overlay.fill import Fill, shared_span
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.scene import Scene


@dataclass(frozen=True)
class Shown:
    scene: Scene
    moment: Moment
    options: DrawOptions

    @property
    def fill(self) -> Fill | None:
        return self.scene.subject(self.moment, self.options).fills[0]


@dataclass(frozen=True)
class Arrangement:
    areas: list[Rect]  # for each run, with its heading
    legend: Legend
    legend_area: Rect
    unit: float  # pixels to a cell


def on_one_scale(runs: Sequence[Shown]) -> list[Shown]:
    """And without legends of their own."""
    span = shared_span([run.fill for run in runs])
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
    """What both legends say is said once. What differs in meaning is given to its run."""
    colours, arrows, marks = zip(
        *(run.scene.legend(run.moment, run.options, scale) for run in runs), strict=True
    )
    is_blank = all(not run.fill or run.fill.is_blank for run in runs)
    is_shared = len(runs) == 1 or runs[0].options.span is not None or is_blank
    titles = {keys[0].text if keys else None for keys in arrows}
    return [
        *([_once(colours)] if is_shared else _by_run(colours)),
        *([_once(arrows)] if len(titles) == 1 else _by_run(arrows)),
        _once(marks),
    ]


def _once(paragraphs: Sequence[list[Key]]) -> list[Key]:
    keys = {key.text: key for paragraph in paragraphs for key in paragraph}.values()
    titles = " / ".join(key.text for key in keys if key.is_title)
    return [Key(None, titles, is_title=True)] * bool(titles) + [k for k in keys if not k.is_title]


def _by_run(paragraphs: Sequence[list[Key]]) -> Paragraphs:
    return [
        [replace(keys[0], text=f"{whose} run: {keys[0].text}"), *keys[1:]]
        for whose, keys in zip(("First", "Second"), paragraphs, strict=True)
        if keys
    ]
