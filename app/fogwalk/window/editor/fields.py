"""Form rows that edit one key of the world file each."""

import unicodedata
from contextlib import suppress
from typing import Any

from imgui_bundle import imgui

from fogwalk.config.diagnostics import KeyPath
from fogwalk.window.ui import widgets
from fogwalk.window.workbench import Workbench
from fogwalk.world.edit.document import Document

_LABEL_WIDTH = 98


def parse_number(text: str) -> int | float | str:
    """Text that is no number is passed on, for the world's own checks to explain."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(unicodedata.normalize("NFKC", text).replace("−", "-"))
    return text


class Fields:
    def __init__(self, bench: Workbench, document: Document) -> None:
        self._bench, self._document = bench, document
        self._typed: dict[int, str] = {}

    def set(self, path: KeyPath, value: Any) -> None:
        with self._bench.reporting():
            self._document.set(path, value)

    def label(self, label: str, tip: str = "") -> None:
        widgets.field(label, tip, _LABEL_WIDTH)

    def entry(self, label: str, value: object, tip: str = "", hint: str = "") -> str | None:
        """A text box. Returns what was typed, once the user has left it."""
        self.label(label, tip)
        name, shown = f"##{label}", "" if value is None else str(value).removesuffix(".0")
        flags = imgui.InputTextFlags_.auto_select_all
        edited, typed = imgui.input_text_with_hint(name, hint, shown, flags)
        widgets.tooltip(tip)
        if edited:
            self._typed[imgui.get_id(name)] = typed.strip()
        if imgui.is_item_deactivated():
            typed = self._typed.pop(imgui.get_id(name), shown)
            return None if typed == shown else typed
        return None

    def number(
        self, label: str, path: KeyPath, value: float | None, tip: str = "", hint: str = ""
    ) -> None:
        """Leaving it empty takes the key out of the file."""
        if (typed := self.entry(label, value, tip, hint)) is not None:
            self.set(path, parse_number(typed) if typed else None)

    def slider(self, label: str, path: KeyPath, value: float, tip: str, most: float = 1) -> None:
        self.label(label, tip)
        form, flags = "%.2f" if most == 1 else "%.1f", imgui.SliderFlags_.always_clamp
        with widgets.gauge(value / most):
            edited, chosen = imgui.slider_float(f"##{label}", value, 0, most, form, flags)
        widgets.tooltip(tip, "Drag, or Ctrl+click to type")
        if edited:
            self.set(path, round(chosen, 6))  # ImGui's floats are 32 bits wide
