"""Asking what the marks of someone else's map stand for."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.scene.draw.theme import Colour
from fogwalk.window.session.restart import switch_world
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.ui.style import px
from fogwalk.window.ui.texture import Picture
from fogwalk.window.workbench import Workbench
from fogwalk.world import InvalidFile, load_world
from fogwalk.world.core.source import KINDS
from fogwalk.world.formats.alphabet import NeedsLegend
from fogwalk.world.load import legend_wanted

Options = dict[str, Any]  # for load_world
_TIPS = {
    "wall": "Blocks moves and sight",
    "floor": "Can be walked on",
    "start": "Episodes start here",
    "goal": "Entering it reaches the goal",
    "ends": "Entering it ends the episode without reaching the goal, as a hole does",
}
_PICTURE_HEIGHT = 170
_MOST_ROWS_SHOWN = 7


def open_world(bench: Workbench, path: Path, then: Callable[[], object] | None = None) -> None:
    """Watch the world in a file, once its marks are known."""

    def switch(options: Options) -> None:
        switch_world(bench, partial(load_world, path, **options), then=then)

    with_legend(bench, path, switch)


def with_legend(
    bench: Workbench, path: Path, then: Callable[[Options], object], *, must_run: bool = True
) -> None:
    """Give `then` the options that `path` needs, asking for them if it has unknown marks."""

    def prepare() -> _Sketch | None:
        wanted = legend_wanted(path)
        return _Sketch(wanted) if wanted else None

    def ask(sketch: _Sketch | None) -> None:
        if sketch:
            bench.dialogs.show(LegendForm(bench, path, sketch, then, must_run=must_run))
        else:
            then({})

    bench.ui_queue.background(prepare, ask, bench.report_file_error)


class _Sketch:
    """A map as its marks, which can be coloured by whatever they are taken to mean."""

    def __init__(self, wanted: NeedsLegend) -> None:
        self.known: dict[str, str] = dict(wanted.known)
        self.counts = Counter(chain.from_iterable(wanted.cells))
        self.marks = sorted(self.counts, key=lambda mark: mark in self.known)
        index = {mark: number for number, mark in enumerate(self.marks)}
        self.mark_at = np.full((len(wanted.cells), max(map(len, wanted.cells))), len(index))
        for row, cells in zip(self.mark_at, wanted.cells, strict=True):
            row[: len(cells)] = [index[mark] for mark in cells]


class LegendForm(Dialog):
    size = (600, 0)

    def __init__(
        self,
        bench: Workbench,
        path: Path,
        sketch: _Sketch,
        then: Callable[[Options], object],
        *,
        must_run: bool,
    ) -> None:
        self.title = widgets.printable(f"How is {path.name} drawn?")
        self._bench, self._path, self._sketch, self._then = bench, path, sketch, then
        self._must_run = must_run
        self._picture = Picture(bench.screen)
        # Maps come in families, so the last answers are offered for one with the same new marks.
        earlier, marks = bench.settings.legend, sketch.marks
        is_alike = all(mark in earlier or mark in sketch.known for mark in marks)
        offered = sketch.known | (earlier if is_alike else {})
        self._kinds = {mark: offered[mark] for mark in marks if mark in offered}
        self._places = {"start": "", "goal": ""}
        self._problem, self._is_checking = "", False

    def draw(self) -> None:
        marks = self._sketch.marks
        widgets.note("Fogwalk does not guess what a map's characters mean. Choose for each.")
        self._draw_picture()
        height = min(len(marks), _MOST_ROWS_SHOWN + 0.5) * imgui.get_frame_height_with_spacing()
        with widgets.panel("marks", (0, height), padding=(0, 0)):
            for mark in marks:
                self._draw_row(mark)
        is_complete = len(self._kinds) == len(marks)
        for key in self._missing_places() if is_complete else ():
            widgets.field(key.capitalize(), f"No character is the {key}, so name a cell")
            hint = "column,row such as 0,0" + ", or empty for any floor" * (key == "start")
            label = f"##{key.capitalize()} cell"
            edited, self._places[key] = imgui.input_text_with_hint(label, hint, self._places[key])
            if edited:
                self._problem = ""
        if self._problem:
            widgets.text(self._problem, style.theme.bad)
        if self.buttons("Open", enabled=is_complete and not self._is_checking):
            self._check()

    def close(self) -> None:
        super().close()
        self._bench.ui_queue.post(self._picture.release)  # not in mid-frame

    def _missing_places(self) -> list[str]:
        return [key for key in self._places if self._must_run and key not in self._kinds.values()]

    def _draw_row(self, mark: str) -> None:
        imgui.push_id(self._sketch.marks.index(mark))
        at, side = imgui.get_cursor_screen_pos(), imgui.get_frame_height()
        colour, draw = _colour(self._kinds.get(mark)), imgui.get_window_draw_list()
        draw.add_rect_filled(at, (at.x + side, at.y + side), style.packed(colour), px(4))
        draw.add_rect(at, (at.x + side, at.y + side), style.packed(style.theme.border), px(4))
        imgui.dummy((side, side))
        imgui.same_line()
        imgui.align_text_to_frame_padding()
        with style.font("regular" if mark == " " else "mono"):
            imgui.text(widgets.shortened("blank" if mark == " " else _legible(mark), px(76)))
        imgui.same_line(px(120))
        imgui.text_disabled(f"× {self._sketch.counts[mark]:,}")
        for kind in KINDS:
            imgui.same_line(px(180) if kind == KINDS[0] else 0, px(10))
            if imgui.radio_button(f"{kind}##{kind} {mark}", self._kinds.get(mark) == kind):
                self._kinds[mark], self._problem = kind, ""
            widgets.tooltip(_TIPS[kind])
        imgui.pop_id()

    def _draw_picture(self) -> None:
        mark_at, marks = self._sketch.mark_at, self._sketch.marks
        (height, width), room = mark_at.shape, imgui.get_content_region_avail().x
        unit = min(room / width, px(_PICTURE_HEIGHT) / height, px(28))
        unit = int(unit) if unit > 2 else unit
        size, at = (width * unit, height * unit), imgui.get_cursor_screen_pos()
        colours = [*(_colour(self._kinds.get(mark)) for mark in marks), style.theme.panel]

        def paint(surface: pygame.Surface) -> None:
            pixels = np.array([colour[:3] for colour in colours], np.uint8)[mark_at.T]
            surface.blit(
                pygame.transform.scale(pygame.surfarray.make_surface(pixels), surface.size)
            )

        corner = imgui.ImVec2(at.x + (room - size[0]) / 2, at.y)
        self._picture.paint(corner, size, colours, paint)
        imgui.dummy((room, max(size[1], 1)))
        if unit >= px(13):
            with style.font("mono", 11 if unit < px(20) else style.SMALL):
                for (y, x), index in np.ndenumerate(mark_at):
                    mark = marks[index][:2] if index < len(marks) else ""
                    middle = corner + imgui.ImVec2((x + 0.5) * unit, (y + 0.5) * unit)
                    ink = style.packed(colours[index].ink, 0.75)
                    where = middle - imgui.calc_text_size(mark) * 0.5
                    imgui.get_window_draw_list().add_text(where, ink, mark)
        x, y = (int(part // unit) for part in imgui.get_mouse_pos() - corner)
        if imgui.is_item_hovered() and 0 <= x < width and 0 <= y < height:
            widgets.show_tooltip(f"{x},{y}")

    def _check(self) -> None:
        """Stay open until the answers make a world, so that a wrong one costs only itself."""
        known = self._sketch.known
        legend = {mark: kind for mark, kind in self._kinds.items() if kind != known.get(mark)}
        places = {key: self._places[key].strip() or None for key in self._missing_places()}
        options: Options = {"legend": legend, **places}
        if self._must_run:
            self._is_checking = True
            check = partial(load_world, self._path, **options)
            self._bench.ui_queue.background(check, lambda _: self._accept(options), self._refuse)
        else:
            self._accept(options)

    def _accept(self, options: Mapping[str, Any]) -> None:
        if self.is_open:
            self._bench.settings.change(legend=options["legend"])
            self.close()
            self._then(dict(options))

    def _refuse(self, error: Exception) -> None:
        self._is_checking = False
        if not isinstance(error, FogwalkError):
            raise error
        self._problem = error.problems[0].message if isinstance(error, InvalidFile) else str(error)


def _colour(kind: str | None) -> Colour:
    theme = style.theme
    colours = (theme.wall, theme.floor, theme.good, theme.goal, theme.bad)
    return dict(zip(_TIPS, colours, strict=True)).get(
        kind or "", theme.panel.mix(theme.accent, 0.5)
    )


def _legible(mark: str) -> str:
    """With its code, where the font may have no picture of it."""
    return mark if mark.isascii() or len(mark) > 1 else f"{mark} {ord(mark):04X}"
