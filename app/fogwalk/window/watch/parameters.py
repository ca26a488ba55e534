"""Widgets for an agent's parameters, made from their declared types and bounds."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from imgui_bundle import imgui

from fogwalk.learning import AgentSpec
from fogwalk.learning.display_names import display_name
from fogwalk.window.ui import style, widgets

LABEL_WIDTH = 118
_LARGEST_INT = 2**30  # ImGui's sliders hold half the range of a 32-bit integer
_SMALLEST, _LARGEST = 1e-30, 1e30  # well within its 32-bit floats


class Parameters:
    def __init__(self) -> None:
        self._draft: tuple[str, Any] | None = None  # a value that is still being dragged

    def draw(self, agent: AgentSpec, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the changes that the user has just finished making."""
        changes = {}
        for name, schema in _schemas(agent).items():
            effect = "restarts the run" if agent.matters_only_at_start(name) else "can be undone"
            title = display_name(name, agent.cls)
            tip = (
                f"{schema.get('description', title)}\n"
                f"The default is {schema.get('default')}. A change {effect}.\n"
                f"In files and commands it is {name}."
            )
            with style.font(size=style.SMALL):
                widgets.long_field(title, tip, LABEL_WIDTH)
                value = self.edit(name, values[name], schema, tip)
            if value != values[name]:
                changes[name] = value
        return changes

    def edit(self, name: str, value: Any, schema: Mapping[str, Any], tip: str) -> Any:
        """One widget. Returns `value` until the user has finished changing it."""
        if "enum" in schema:
            return widgets.choice(name, value, schema["enum"], tip=tip)
        if isinstance(value, bool):
            _, ticked = imgui.checkbox(f"##{name}", value)
            widgets.tooltip(tip)
            return ticked
        if schema.get("type") not in ("number", "integer"):
            imgui.text(widgets.shortened(str(value), imgui.get_content_region_avail().x))
            return value
        draft = self._draft[1] if self._draft and self._draft[0] == name else value
        fits = _fits_a_slider(value, schema)
        edited, number = (_dragged if fits else _typed)(f"##{name}", draft, schema)
        widgets.tooltip(tip, "Drag, or Ctrl+click to type" if fits else "Type a value")
        if edited:
            self._draft, draft = (name, number), number
        if not imgui.is_item_active() and self._draft and self._draft[0] == name:
            self._draft = None
            return draft
        return value


@lru_cache(maxsize=16)
def _schemas(agent: AgentSpec) -> dict[str, Mapping[str, Any]]:
    return dict(agent.cls.Params.model_json_schema(by_alias=False)["properties"])


def _fits_a_slider(value: float, schema: Mapping[str, Any]) -> bool:
    keys = ("default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
    if schema["type"] == "integer":
        return abs(value) < _LARGEST_INT and abs(schema.get("default") or 0) < _LARGEST_INT
    numbers = (value, *map(schema.get, keys))
    return all(_SMALLEST < abs(number) < _LARGEST for number in numbers if number)


def _typed(label: str, value: float, schema: Mapping[str, Any]) -> tuple[bool, float]:
    edited, text = imgui.input_text(label, str(value), imgui.InputTextFlags_.auto_select_all)
    try:
        return edited, (int if schema["type"] == "integer" else float)(text)
    except ValueError:  # still being typed
        return False, value


def _dragged(label: str, value: float, schema: Mapping[str, Any]) -> tuple[bool, float]:
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    default = abs(schema.get("default") or 1)
    if schema["type"] == "integer":
        low = -_LARGEST_INT if low is None else max(low, -_LARGEST_INT) + ("minimum" not in schema)
        high = _LARGEST_INT if high is None else min(high, _LARGEST_INT) - ("maximum" not in schema)
        return imgui.drag_int(label, int(value), max(0.1, default / 100), int(low), int(high))
    if low is not None and high is not None and 0 < high - low < _LARGEST_INT:
        nudge = min(default, high - low) / 100  # an open bound is itself out of reach
        low += nudge * ("minimum" not in schema)
        high -= nudge * ("maximum" not in schema)
        is_logarithmic = 0 < low < default < high / 20
        scale = math.log if is_logarithmic else float
        with widgets.gauge((scale(max(value, low)) - scale(low)) / (scale(high) - scale(low))):
            flags = imgui.SliderFlags_.logarithmic if is_logarithmic else 0
            edited, number = imgui.slider_float(label, value, low, high, "%.4g", flags)
    else:
        least = -imgui.FLT_MAX if low is None else low + ("minimum" not in schema) * default / 100
        most = imgui.FLT_MAX if high is None else high
        form = "%.0f" if 1e4 <= abs(value) < 1e12 else "%.4g"
        edited, number = imgui.drag_float(label, value, default / 100, least, most, form)
    return edited, float(f"{number:.6g}")  # ImGui's floats are 32 bits wide
