"""The region that is selected, and the mouse and keys that move and copy it."""

from dataclasses import dataclass
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.ui.commands import Command, held
from fogwalk.world.edit.brushes import Cell
from fogwalk.world.edit.document import Document
from fogwalk.world.edit.region import Clip, Region

_ARROWS = {"←": ("left", -1, 0), "→": ("right", 1, 0), "↑": ("up", 0, -1), "↓": ("down", 0, 1)}


@dataclass
class Clipboard:
    """It outlasts a document, so that a room can be taken from one map to another."""

    clip: Clip | None = None


@dataclass
class _Drag:
    first: Cell
    before: Region | None
    is_move: bool
    copies: bool  # when it first moves
    last: Cell


class Selection:
    def __init__(self, document: Document, clipboard: Clipboard) -> None:
        self.hovered: Cell | None = None  # the cell of the map under the mouse
        self._document, self._clipboard = document, clipboard
        self._region: Region | None = None
        self._drag: _Drag | None = None

        def is_ready() -> bool:
            return self.region is not None and not self.is_dragging

        def can_paste() -> bool:
            return clipboard.clip is not None and not self.is_dragging

        tip = "Put the copied cells at the cursor. Then drag them into place"
        self.buttons = (
            Command("Cut", "scissors", "Ctrl+X", self._cut, "Cut the selected cells", is_ready),
            Command("Copy", "copy", "Ctrl+C", self._copy, "Copy the selected cells", is_ready),
            Command("Paste", "paste", "Ctrl+V", self._paste, tip, can_paste),
        )
        self.commands = (
            *self.buttons,
            Command("Select all", "", "Ctrl+A", self._select_all),
            *(
                Command("Erase the selection", "", key, self._erase, enabled=is_ready)
                for key in ("Delete", "Backspace")
            ),
            *(
                held(
                    f"Move selection {way}", "", key, partial(self._nudge, *step), enabled=is_ready
                )
                for key, (way, *step) in _ARROWS.items()
            ),
        )

    @property
    def region(self) -> Region | None:
        """None also once the map has shrunk from under it."""
        return self._region if self._region and self._region.fits(self._document) else None

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def drop(self) -> None:
        self._region = self._drag = None

    def press(self, cell: Cell) -> None:
        region = self.region
        is_move = region is not None and cell in region
        self._drag = _Drag(cell, region, is_move, imgui.get_io().key_ctrl, cell)
        if not is_move:
            self._region = Region.between(self._document, cell, cell)

    def drag(self, cell: Cell) -> None:
        if (drag := self._drag) is None or cell == drag.last:
            return
        if not drag.is_move:
            self._region = Region.between(self._document, drag.first, cell)
        elif drag.before and (region := self.region):
            x, y = (drag.before.corner[axis] + cell[axis] - drag.first[axis] for axis in (0, 1))
            self._region = region.moved(self._document, (x, y), copying=drag.copies)
        drag.last, drag.copies = cell, False

    def release(self) -> None:
        self._drag = None

    def cancel(self) -> None:
        """Go back to the selection before this drag, or with no drag, to none."""
        self._region, self._drag = self._drag.before if self._drag else None, None

    def _select_all(self) -> None:
        self._region, self._drag = Region((0, 0), self._document.size), None

    def _copy(self) -> None:
        if self.region:
            self._clipboard.clip = self.region.copy(self._document)

    def _erase(self) -> None:
        if self.region:
            self.region.erase(self._document)
        self.drop()

    def _cut(self) -> None:
        self._copy()
        self._erase()

    def _paste(self) -> None:
        if clip := self._clipboard.clip:
            x, y = self.region.corner if self.region else (-1, -1)
            self._region = Region.pasted(self._document, clip, self.hovered or (x + 1, y + 1))

    def _nudge(self, across: int, down: int) -> None:
        if region := self.region:
            x, y = region.corner
            self._region = region.moved(self._document, (x + across, y + down))
