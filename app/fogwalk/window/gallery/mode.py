"""The gallery: ready scenes, example saves, recent files and every run that was kept."""

import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pygame
from imgui_bundle import imgui

from fogwalk import paths
from fogwalk.scene.scene import DrawOptions, Scene
from fogwalk.window.gallery.presets import ReadyScene, ready_scenes
from fogwalk.window.shell.open_save import Files
from fogwalk.window.storage import autosave
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.notifications import Message, Offer
from fogwalk.window.ui.style import px
from fogwalk.window.ui.texture import Picture
from fogwalk.window.watch import WatchMode
from fogwalk.window.workbench import WATCH, Mode, Workbench
from fogwalk.world import World, load_world


class Gallery(Mode):
    title = "Gallery"
    symbol = "grip"
    tip = "Ready scenes, examples and your earlier runs"

    def __init__(self, bench: Workbench, watch: WatchMode, files: Files) -> None:
        self._bench, self._watch, self._files = bench, watch, files
        self._worlds: dict[str, World] | None = None
        self._pictures = {scene.title: Picture(bench.screen) for scene in ready_scenes()}
        self._kept: list[autosave.KeptRun] = []
        self._examples = sorted(paths.bundled("saves").glob("*.fogwalk"))
        self._drawn_in_frame = -2

    def welcome(self) -> None:
        """The first start plays the first scene."""
        self._start(ready_scenes()[0])

    def draw(self) -> None:
        if self._drawn_in_frame != imgui.get_frame_count() - 1:
            self._arrive()
        self._drawn_in_frame = imgui.get_frame_count()
        self._bench.messages.draw_banners(imgui.get_content_region_avail().y / 2, "file".__eq__)
        room = imgui.get_content_region_avail().x
        beside = px(290) if room > px(900) else 0
        with widgets.panel("scenes", (-beside, 0), padding=(20, 14)):
            widgets.text("Pick a scene", face="bold", size=style.TITLE)
            widgets.text(
                "Pause any of them, rewind it, and ask why. F1 shows how.", style.theme.muted
            )
            imgui.dummy((0, px(2)))
            self._draw_cards()
            if not beside:
                self._draw_files()
        if beside:
            widgets.divide("right")
            with widgets.panel("files", padding=(16, 18)):
                self._draw_files()

    def _arrive(self) -> None:
        self._bench.autosave(lambda: setattr(self, "_kept", autosave.kept_runs()))
        if self._worlds is None:
            self._worlds = {}
            names = {scene.world for scene in ready_scenes()}
            self._bench.ui_queue.background(
                lambda: {name: load_world(name) for name in names}, self._worlds.update
            )

    def _draw_cards(self) -> None:
        room, gap = imgui.get_content_region_avail(), px(14)
        columns = min(4, max(1, int((room.x + gap) / px(232))))
        width = max(px(60), (room.x + gap) // columns - gap)
        with style.font(size=style.SMALL):
            wrap = width - px(24)
            sizes = (imgui.calc_text_size(s.watch_for, wrap_width=wrap) for s in ready_scenes())
            words = max(size.y for size in sizes) + px(46)
        for index, scene in enumerate(ready_scenes()):
            if index % columns:
                imgui.same_line(0, gap)
            elif index:
                imgui.dummy((0, px(2)))
            self._draw_card(scene, width, round(width * 0.6), words)

    def _draw_card(self, scene: ReadyScene, width: float, picture: float, words: float) -> None:
        theme, draw = style.theme, imgui.get_window_draw_list()
        corner = imgui.get_cursor_screen_pos()
        if imgui.invisible_button(scene.title, (width, picture + words)):
            self._start(scene)
        hovered, end = imgui.is_item_hovered(), imgui.get_item_rect_max()
        draw.add_rect_filled(corner, end, style.packed(theme.background), px(8))
        if world := (self._worlds or {}).get(scene.world):
            inset = corner + imgui.ImVec2(px(6), px(6))
            size, paint = (width - px(12), picture - px(6)), partial(_thumbnail, world)
            self._pictures[scene.title].paint(inset, size, theme, paint)
        edge = style.packed(theme.accent if hovered else theme.border)
        draw.add_rect(corner, end, edge, px(8), thickness=px(2) if hovered else 1)
        x, y, wrap = corner.x + px(12), corner.y + picture + px(10), width - px(24)
        with style.font("bold"):
            draw.add_text((x, y), style.packed(theme.text), widgets.shortened(scene.title, wrap))
        with style.font(size=style.SMALL):
            font, muted = (imgui.get_font(), imgui.get_font_size()), style.packed(theme.muted)
            draw.add_text(*font, (x, y + px(23)), muted, scene.watch_for, wrap)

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

    def _start(self, scene: ReadyScene) -> None:
        bench = self._bench
        offer: Offer = "More scenes", partial(setattr, bench, "mode", self.title)
        if scene.see_also:
            words, title = scene.see_also
            other = next(each for each in ready_scenes() if each.title == title)
            offer = words, partial(self._start, other)

        def begin() -> None:
            bench.overlays = scene.overlays
            bench.messages.banners["scene"] = Message(scene.watch_for, offer=offer)
            self._watch.playback.follow_pace(scene.pace)
            if scene.paused:
                self._watch.reveal_debugger(covering=False)
            else:
                bench.session.play()

        bench.mode = WATCH
        bench.session.pause()
        bench.session.replace(
            lambda _: scene.make_runs(), begin, label=f"Setting up “{scene.title}”"
        )


def _thumbnail(world: World, surface: pygame.Surface) -> None:
    Scene(world, style.theme, surface.width / 520).draw(surface, None, DrawOptions(legend=False))


def _row_of(kept: autosave.KeptRun) -> tuple[Path, str, str]:
    when = time.strftime("%d %b, %H:%M", time.localtime(kept.saved_at))
    return kept.path, kept.title, f"{kept.steps:,} steps  ·  {when}"
