"""A dialog for choosing a file. The system's own is missing on many Linux desktops."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.files import check_writable
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.ui.style import px


class FileDialog(Dialog):
    """Opens a file, or with a `name` to suggest, saves one: `suffixes[0]` is added if need be.

    One that `appends` takes a file that exists without asking, since nothing in it is replaced.
    """

    size = (640, 480)

    def __init__(
        self,
        title: str,
        suffixes: Sequence[str],
        then: Callable[[Path], object],
        *,
        folder: Path | None = None,
        name: str | None = None,
        appends: bool = False,
    ) -> None:
        self.title, self._suffixes, self._then = title, tuple(suffixes), then
        self._saving, self._appends = name is not None, appends
        self._name = name or ""
        self._problem = ""
        self._to_replace: Path | None = None
        self._wants_focus, self._lists_all = True, False
        self._visit(folder or Path.cwd())

    def draw(self) -> None:
        self._draw_places()
        footer = 3 * imgui.get_frame_height_with_spacing() + px(10)
        with style.colours(child_bg=style.theme.background), widgets.panel("files", (0, -footer)):
            self._draw_entries()
        widgets.field("Name", "A file in this folder, or a whole path")
        if self._wants_focus:
            imgui.set_keyboard_focus_here()
            self._wants_focus = False
        flags = imgui.InputTextFlags_.auto_select_all
        edited, self._name = imgui.input_text("##File name", self._name, flags)
        if edited:
            self._problem, self._to_replace = "", None
        if self._problem:
            widgets.note(self._problem, style.theme.warning)
        elif self._saving:
            widgets.note(f"Files that end in {', '.join(self._suffixes)}")
        else:
            toggled, self._lists_all = imgui.checkbox("All files", self._lists_all)
            widgets.tooltip(f"Not only those that end in {', '.join(self._suffixes)}")
            if toggled:
                self._visit(self._folder)
        verb = "Add" if self._appends else "Save" if self._saving else "Open"
        verb = "Replace" if self._to_replace else verb
        if self.buttons(verb, enabled=bool(self._name.strip())):
            self._accept()

    def _draw_places(self) -> None:
        places = (
            ("Up one folder", "arrow-up", self._folder.parent),
            ("Home folder", "house", Path.home()),
            ("The folder Fogwalk was started in", "terminal", Path.cwd()),
        )
        for label, symbol, folder in places:
            if widgets.button(label, symbol=symbol, compact=True):
                self._visit(folder)
            imgui.same_line()
        imgui.align_text_to_frame_padding()
        place = widgets.printable(str(self._folder))
        imgui.text_disabled(widgets.shortened_in_front(place, imgui.get_content_region_avail().x))

    def _draw_entries(self) -> None:
        if not self._entries:
            widgets.placeholder("folder-open", "This folder has no files of this kind")
        flags: int = imgui.SelectableFlags_.allow_double_click
        flags |= imgui.SelectableFlags_.no_auto_close_popups
        for is_file, name in widgets.visible(self._entries):
            label = f"{widgets.icon('file' if is_file else 'folder')}   {widgets.literal(name)}"
            if not imgui.selectable(f"{label}###{name}", name == self._name, flags)[0]:
                continue
            if not is_file:
                self._visit(self._folder / name)
            elif name == self._name and imgui.is_mouse_double_clicked(0):
                self._accept()
            else:
                self._name, self._problem, self._to_replace = name, "", None

    def _visit(self, folder: Path) -> None:
        self._folder, self._problem, self._to_replace = folder.absolute(), "", None
        self._entries: list[tuple[bool, str]] = []
        try:
            with os.scandir(folder) as found:
                entries = [(not entry.is_dir(), entry.name) for entry in found]
        except FileNotFoundError:
            return  # it is made when something is saved in it
        except OSError as error:
            self._problem = f"Cannot list this folder: {error.strerror}."
            return
        self._entries = sorted(
            (entry for entry in entries if self._is_listed(*entry)),
            key=lambda entry: (entry[0], entry[1].casefold()),
        )

    def _is_listed(self, is_file: bool, name: str) -> bool:
        wanted = not is_file or self._lists_all or name.lower().endswith(self._suffixes)
        return wanted and not name.startswith(".") and name == widgets.printable(name)

    def _accept(self) -> None:
        try:
            path = self._checked(self._folder / Path(self._name.strip()).expanduser())
        except (FogwalkError, OSError, RuntimeError, ValueError) as error:
            self._problem, path = str(error), None
        if path:
            self.close()
            self._then(path)
        else:
            self._wants_focus = True

    def _checked(self, path: Path) -> Path | None:
        """The file to hand over, or None if the dialog has more to do."""
        if path.is_dir():
            self._visit(path.resolve())
            self._name = ""
            return None
        if not self._saving:
            if not path.exists():
                raise FogwalkError(f"There is no {path.name} in {path.parent}.")
            return path
        if path.suffix.lower() not in self._suffixes:
            path = path.with_name(path.name + self._suffixes[0])
        check_writable(path)
        if path.exists() and path != self._to_replace and not self._appends:
            self._to_replace = path
            raise FogwalkError(f"{path.name} already exists. Replace it, or type another name.")
        return path
