"""An agent's table with one number for each symbol, as bars."""

import numpy as np
from imgui_bundle import imgui

from fogwalk.engine import Moment
from fogwalk.formatting import figure
from fogwalk.learning.display_names import display_name
from fogwalk.scene.scene import Scene
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px

_MOST_BARS = 60
_LEAST_SHARE = 0.005  # of the longest bar; any less would not fill a pixel


def symbol_table(moment: Moment) -> str | None:
    """The name of the agent's first table with one number for each symbol."""
    return next((name for name, axes in moment.axes.items() if axes == ("symbol",)), None)


def draw_symbol_bars(moment: Moment, table: str, scene: Scene) -> None:
    values, names = moment.tables[table].astype(float), moment.labels("symbol")
    widgets.heading(display_name(table, moment.agent.cls))
    widgets.tooltip("The agent's rating of each symbol, highest first")
    if not values.any():
        widgets.note("All zero so far. The bars grow once the agent has reached its goal.")
        return
    draw, theme, is_finite = imgui.get_window_draw_list(), style.theme, np.isfinite(values)
    shares = np.ones(len(values))  # what is not finite has a full bar
    shares[is_finite] = abs(values[is_finite]) / (abs(values[is_finite]).max(initial=0) or 1)
    corner, width, row = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x, px(16)
    ranked = np.argsort(-values, kind="stable")
    ranked = ranked[shares[ranked] >= _LEAST_SHARE][:_MOST_BARS]
    left, longest = corner.x + px(70), width - px(70) - px(48)
    for rank, symbol in enumerate(ranked):
        y, name, value = corner.y + rank * row, names[symbol], values[symbol]
        draw.add_text((corner.x, y), style.packed(theme.text), widgets.shortened(name, px(66)))
        end = left + max(1, longest * shares[symbol])
        colour = style.packed(scene.symbol_colour(name))
        draw.add_rect_filled((left, y + px(2)), (end, y + row - px(4)), colour, px(2))
        draw.add_text((end + px(5), y), style.packed(theme.muted), figure(value, 2))
    imgui.dummy((width, len(ranked) * row - px(4)))
    if rest := len(values) - len(ranked):
        widgets.note(f"and {rest:,} more{' near 0' * (len(ranked) < _MOST_BARS)}")
