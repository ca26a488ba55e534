"""The finished experiment's figures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import pygame
from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.check_figures import main_figure
from fogwalk.experiment.plan.model import Plan
from fogwalk.files import replacing
from fogwalk.window.session.ui_queue import Latest
from fogwalk.window.ui import widgets
from fogwalk.window.ui.texture import Picture
from fogwalk.window.workbench import Workbench

T = TypeVar("T")
_SUFFIXES = (".pdf", ".svg", ".png")
_MARGIN = 24  # of the picture's own pixels


class Figures:
    def __init__(self, bench: Workbench, plan: Plan, folder: Path) -> None:
        self._bench, self._folder = bench, folder
        self.specs = [figure for figure in plan.figures if figure.kind != "table"]
        self._chosen = 0
        self.choose(main_figure(plan).name if plan.figures else "")
        self._image = Latest[str, pygame.Surface](bench.ui_queue)
        self._picture = Picture(bench.screen)

    @property
    def chosen(self) -> str:
        return self.specs[self._chosen].name if self.specs else ""

    def choose(self, name: str) -> None:
        names = [figure.name for figure in self.specs]
        self._chosen = names.index(name) if name in names else self._chosen

    def release(self) -> None:
        self._picture.release()

    def draw(self) -> None:
        with widgets.panel("figures", padding=(14, 10), scrolls=False):
            export = widgets.button_width("Export…", "file-export")
            for number, figure in enumerate(self.specs):
                if number:
                    widgets.same_line_if_room(widgets.button_width(figure.name) + export)
                chosen = number == self._chosen
                if widgets.button(
                    figure.name, figure.caption, emphasis="chosen" if chosen else "quiet"
                ):
                    self._chosen = number
            figure = self.specs[self._chosen]
            widgets.align_right(export)
            if widgets.button("Export…", "This figure as PDF, SVG or PNG", symbol="file-export"):
                then, name = partial(self._export, figure.name), f"{figure.name}.pdf"
                self._bench.choose_file("Export the figure", _SUFFIXES, then, name, kind="picture")
            if figure.caption:
                widgets.note(figure.caption)
            self._image.want(figure.name, partial(self._load, figure.name))
            if self._image.key == figure.name and self._image.answer:
                self._paint(figure.name, self._image.answer)

    def _export(self, name: str, path: Path) -> None:
        content = self._read(name + path.suffix.lower(), Path.read_bytes)
        with replacing(path) as file:
            file.write(content)
        self._bench.messages.toast(f"Exported {path}", "good")

    def _load(self, name: str) -> pygame.Surface:
        image = self._read(f"{name}.png", pygame.image.load)
        paper = pygame.Surface(image.get_rect().inflate(2 * _MARGIN, 2 * _MARGIN).size, depth=32)
        paper.fill("white")
        paper.blit(image, (_MARGIN, _MARGIN))
        return paper

    def _read(self, file_name: str, read: Callable[[Path], T]) -> T:
        path = self._folder / file_name
        try:
            return read(path)
        except (OSError, pygame.error) as error:
            raise FogwalkError(f"Cannot read {path}. Press Start to draw it again.") from error

    def _paint(self, name: str, image: pygame.Surface) -> None:
        room = imgui.get_content_region_avail()
        zoom = min(room.x / image.width, room.y / image.height, 1)
        if zoom <= 0:
            return
        size = imgui.ImVec2(image.width * zoom, image.height * zoom)
        corner = imgui.get_cursor_screen_pos() + imgui.ImVec2((room.x - size.x) / 2, 0)

        def draw(surface: pygame.Surface) -> None:
            surface.blit(pygame.transform.smoothscale(image, surface.size))

        self._picture.paint(corner, (size.x, size.y), name, draw)
