"""A view as the agent had it: a small map with the agent in the middle, facing up."""

from imgui_bundle import imgui

from fogwalk.learning import FLOOR, UNSEEN, WALL
from fogwalk.scene.draw.theme import symbol_colour
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.world import World

_LARGEST_CELL, _LARGEST_VIEW = 14, 100


def draw_view(view: list[list[int]], world: World) -> None:
    theme, side, grid = style.theme, len(view), world.grid
    assert grid
    unit = px(min(_LARGEST_CELL, _LARGEST_VIEW // side))
    names = world.symbols.names if world.symbols else ()
    colours = {FLOOR: theme.floor.mix(theme.light, 0.25), WALL: theme.wall}
    colours |= {symbol: symbol_colour(world, name, theme) for symbol, name in enumerate(names)}
    at, draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    for row, things in enumerate(view):
        for column, thing in enumerate(things):
            if thing != UNSEEN:
                x, y = at.x + column * unit, at.y + row * unit
                draw.add_rect_filled(
                    (x, y), (x + unit - 1, y + unit - 1), style.packed(colours[thing])
                )
    middle = (side * unit - 1) / 2
    for colour, radius in ((theme.agent_edge, 0.42), (theme.agent, 0.32)):
        draw.add_circle_filled((at.x + middle, at.y + middle), radius * unit, style.packed(colour))
    rows = int(grid.sight.places.max()) // side + 1  # a cone leaves the last ones empty
    imgui.dummy((side * unit, rows * unit))
    turned = ", turned so that it faces up" * grid.has_headings
    widgets.tooltip(f"What seen.view held{turned}")
