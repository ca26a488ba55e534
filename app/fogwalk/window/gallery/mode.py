"""The gallery: the bundled lessons, example saves, recent files and every run that was kept."""

import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pygame
from imgui_bundle import imgui

from fogwalk import paths
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.find import list_lessons
from fogwalk.lesson.runs import SceneBuilder
from fogwalk.scene.scene import DrawOptions, Scene
from fogwalk.window.shell.open_save import Files
from fogwalk.window.storage import autosave
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.window.ui.texture import Picture
from fogwalk.window.workbench import Mode, Workbench
from fogwalk.world import World

_WELCOME = "hidden-state"
_PICTURE, _SCENE_WIDTH = 190, 190


class Gallery(Mode):
    title = "Gallery"
    symbol = "grip"
    tip = "Lessons, examples and your earlier runs"

    def __init__(self, bench: Workbench, files: Files) -> None:
        self._bench, self._files = bench, files
        self._lessons: list[tuple[LessonFile, World]] | None = None
        self._pictures = {path: Picture(bench.screen) for path in list_lessons().values()}
        self._kept: list[autosave.KeptRun] = []
        self._examples = sorted(paths.bundled("saves").glob("*.fogwalk"))
        self._drawn_in_frame = -2

    def welcome(self) -> None:
        """The first start plays a lesson's first scene."""
        self._files.player.open(list_lessons()[_WELCOME], looks_ahead=False)

    def poll(self) -> bool:
        return self._files.player.poll()

    def close(self) -> None:
        self._files.player.stop()

    def draw(self) -> None:
        if self._drawn_in_frame != imgui.get_frame_count() - 1:
            self._arrive()
        self._drawn_in_frame = imgui.get_frame_count()
        self._bench.messages.draw_banners(imgui.get_content_region_avail().y / 2, "file".__eq__)
        room = imgui.get_content_region_avail().x
        beside = px(290) if room > px(900) else 0
        with widgets.panel("scenes", (-beside, 0), padding=(20, 14)):
            widgets.text("Pick a lesson", face="bold", size=style.TITLE)
            widgets.text(
                "Pause any scene, rewind it, and ask why. F1 shows how.", style.theme.muted
            )
            for lesson, world in self._lessons or ():
                imgui.dummy((0, px(2)))
                self._draw_lesson(lesson, world)
            if not beside:
                self._draw_files()
        if beside:
            widgets.divide("right")
            with widgets.panel("files", padding=(16, 18)):
                self._draw_files()

    def _arrive(self) -> None:
        self._bench.autosave(lambda: setattr(self, "_kept", autosave.kept_runs()))
        if self._lessons is None:
            self._lessons = []
            self._bench.ui_queue.background(_bundled_lessons, self._lessons.extend)

    def _draw_lesson(self, lesson: LessonFile, world: World) -> None:
        spec, start = lesson.spec, partial(self._files.player.open, lesson.path)
        flags = imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.borders
        imgui.push_style_var(imgui.StyleVar_.child_rounding, px(8))
        imgui.push_style_var(imgui.StyleVar_.window_padding, (px(12), px(12)))
        with style.colours(child_bg=style.theme.background):
            imgui.begin_child(lesson.path.name, (0, 0), flags)
        imgui.pop_style_var(2)
        if imgui.get_content_region_avail().x > px(_PICTURE + _SCENE_WIDTH + 60):
            corner, size = imgui.get_cursor_screen_pos(), (px(_PICTURE), px(_PICTURE * 0.62))
            if imgui.invisible_button(f"Picture of {spec.title}", size):
                start()
            self._pictures[lesson.path].paint(corner, size, style.theme, partial(_thumbnail, world))
            imgui.same_line(0, px(16))
        imgui.begin_group()
        with style.font("bold", style.LARGE):
            if imgui.text_link(spec.title):
                start()
        widgets.note(spec.description)
        room = imgui.get_content_region_avail().x
        columns = max(1, int(room / px(_SCENE_WIDTH)))
        rows, width = -(-len(spec.scenes) // columns), room / columns - px(8)
        with style.font(size=style.SMALL):
            for index, scene in enumerate(spec.scenes):
                if index % rows == 0:
                    if index:
                        imgui.end_group()
                        imgui.same_line(0, px(8))
                    imgui.begin_group()
                label = widgets.shortened(f"{index + 1}. {scene.title}", width)
                if imgui.selectable(f"{label}###{scene.title}", False, size=(width, 0))[0]:
                    start(index + 1)
                widgets.tooltip(scene.caption)
            imgui.end_group()
        imgui.end_group()
        imgui.end_child()

    def _draw_files(self) -> None:
        examples = [(path, path.stem, "") for path in self._examples]
        self._draw_list("Example saves", examples)
        recent = self._bench.settings.recent
        self._draw_list("Recent files", [(path, path.name, "") for path in recent])
        widgets.heading("Kept automatically")
        self._draw_list("", (_row_of(run) for run in self._kept if run.steps))
        widgets.note(
            f"Every run is saved as it goes. The {autosave.KEPT} newest and the "
            f"{autosave.KEPT} longest are kept."
        )
        self._files.open_command.button()

    def _draw_list(self, title: str, rows: Iterable[tuple[Path, str, str]]) -> None:
        for index, (path, name, detail) in enumerate(rows):
            if index == 0 and title:
                widgets.heading(title)
            imgui.push_id(str(path))
            corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
            if imgui.selectable(f"###{name}", False, size=(0, px(34 if detail else 18)))[0]:
                self._files.open(path)
            widgets.tooltip(str(path))
            imgui.pop_id()
            draw = imgui.get_window_draw_list()
            draw.add_text(corner, style.packed(style.theme.text), widgets.shortened(name, room))
            with style.font(size=style.SMALL):
                draw.add_text(
                    (corner.x, corner.y + px(18)), style.packed(style.theme.muted), detail
                )


def _bundled_lessons() -> list[tuple[LessonFile, World]]:
    """Each with the world of its last scene."""
    files = map(LessonFile, list_lessons().values())
    return [(file, SceneBuilder(file, len(file.spec.scenes) - 1).world()) for file in files]


def _thumbnail(world: World, surface: pygame.Surface) -> None:
    Scene(world, style.theme, surface.width / 520).draw(surface, None, DrawOptions(legend=False))


def _row_of(kept: autosave.KeptRun) -> tuple[Path, str, str]:
    when = time.strftime("%d %b, %H:%M", time.localtime(kept.saved_at))
    return kept.path, kept.title, f"{kept.steps:,} steps  ·  {when}"
