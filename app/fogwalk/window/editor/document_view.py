"""One open document, with its bar, panels and shortcuts."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.editor.map_view import MapView
from fogwalk.window.editor.palette import Palette
from fogwalk.window.editor.preview import Preview
from fogwalk.window.editor.properties import Properties
from fogwalk.window.editor.save_prompts import save, save_as
from fogwalk.window.editor.selection import Clipboard, Selection
from fogwalk.window.editor.tools import WALL, Tools
from fogwalk.window.session.live_edit import try_drawing
from fogwalk.window.session.restart import switch_world
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, draw_row, held, zoom_commands
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench
from fogwalk.world import load_world, world_from_source
from fogwalk.world.edit.document import Document

_TWO_PANELS_FROM = 960


class DocumentView:
    def __init__(self, bench: Workbench, document: Document, clipboard: Clipboard) -> None:
        self._bench = bench
        self.preview = Preview(document, bench.ui_queue)
        self.document = document
        self.tools = Tools(Selection(document, clipboard))
        self.map_view = MapView(bench.screen, self.preview, self.tools)
        self._palette = Palette(bench, self.preview, self.tools)
        self._properties = Properties(bench, self.preview)
        self._names_watched = {document.file_name}

        camera = self.map_view.canvas.scene.camera
        undo, redo = partial(self._travel, document.undo), partial(self._travel, document.redo)
        self._history = (
            held("Undo", "rotate-left", "Ctrl+Z", undo, enabled=lambda: document.can_undo),
            held("Redo", "rotate-right", "Ctrl+Y", redo, enabled=lambda: document.can_redo),
        )
        tip = "Light up what the agent would see from the cell under the cursor"
        self._sight = Command("Field of view", "smog", "V", self._toggle_sight, tip)
        self._zooms = zoom_commands(camera.zoom_by, camera.fit)
        tip = "Save the world file. A bundled or imported world is saved as a copy of your own"
        self.save = Command(
            "Save world", "floppy-disk", "Ctrl+S", partial(save, bench, document), tip
        )
        choose = partial(save_as, bench, document)
        self._save_as = Command("Save world as…", "file-export", "Ctrl+Shift+S", choose)
        tip = "Watch the agent in the world as it is drawn now, keeping what it has learned"
        self._run = Command(
            "Try it", "play", "Ctrl+Enter", self._try, tip, lambda: not self.preview.problems
        )
        cancel = partial(self.tools.cancel, document)
        self.commands = (
            *self.tools.commands,
            Command("Cancel, or deselect", "", "Esc", cancel),
            *self.tools.selection.commands,
            *self._history,
            held("Redo", "", "Ctrl+Shift+Z", redo),
            self._sight,
            *self._zooms,
            self.save,
            self._save_as,
            self._run,
        )

    def draw(self, draw_opener: Callable[[], None]) -> None:
        self._obey_digits()
        self.tools.follow_selection()
        if self.tools.char not in self.document.legend:  # its making was undone
            self.tools.char = WALL
        is_wide = imgui.get_content_region_avail().x > px(_TWO_PANELS_FROM)
        with widgets.panel("tiles", (px(248), 0)):
            draw_opener()
            self._draw_file_buttons()
            self._palette.draw()
            if not is_wide:
                self._properties.draw()
        widgets.divide("right")
        with widgets.panel(
            "drawing", (-px(264) if is_wide else 0, 0), padding=(0, 0), scrolls=False
        ):
            self._draw_bar()
            self._bench.messages.draw_banners(
                imgui.get_content_region_avail().y * 0.4,
                lambda cause: cause in ("file", "world file", "edits"),
            )
            self.map_view.draw()
        if is_wide:
            widgets.divide("right")
            with widgets.panel("properties"):
                self._properties.draw()
        if not imgui.is_any_item_active():
            self.document.finish_step()

    def _draw_file_buttons(self) -> None:
        self._run.button("primary")
        imgui.same_line()
        self.save.button(compact=True)
        imgui.same_line()
        self._save_as.button(compact=True)
        if self.document.has_unsaved_edits:
            imgui.same_line()
            imgui.align_text_to_frame_padding()
            widgets.note("Unsaved", style.theme.warning)

    def _draw_bar(self) -> None:
        commands = (*self._history, self._sight, *self._zooms)
        width = len(commands) * (imgui.get_frame_height() + px(5))
        room = imgui.get_content_region_avail().x
        rows = 1 if room > width + px(420) else 2 if room > px(420) else 3
        height = rows * imgui.get_frame_height_with_spacing() - imgui.get_style().item_spacing.y
        with widgets.panel("tools", (0, height + 2 * px(6)), padding=(10, 6), scrolls=False):
            self.tools.draw_bar()
            if rows == 1:
                widgets.align_right(width)
            draw_row(commands, [self._sight.title] * self.map_view.shows_sight)
        widgets.divide("below")

    def _obey_digits(self) -> None:
        io = imgui.get_io()
        if not (io.want_text_input or io.key_mods or self._bench.dialogs.top):
            for digit, char in zip(range(1, 10), self.document.legend, strict=False):
                if imgui.is_key_pressed(imgui.Key[f"_{digit}"], False):
                    self.tools.take_up(char)

    def _toggle_sight(self) -> None:
        self.map_view.shows_sight = not self.map_view.shows_sight

    def _travel(self, through_history: Callable[[], None]) -> None:
        self.tools.release()
        self.tools.selection.drop()
        through_history()

    def _try(self) -> None:
        bench, document = self._bench, self.document
        source, path = document.source(), document.path
        # From its file where possible, so that the window goes on following the file.
        load = (
            partial(load_world, path)
            if path and not document.has_unsaved_edits
            else partial(world_from_source, source)
        )
        watched = bench.session.moment
        is_watched = watched and watched.world.source.file_name in self._names_watched
        self._names_watched |= {source.file_name, document.file_name}
        if is_watched:
            try_drawing(bench, load)
        else:
            switch_world(bench, load, then=bench.session.play)
