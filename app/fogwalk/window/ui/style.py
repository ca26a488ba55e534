"""Fonts, colours and sizes. Like the ImGui context they belong to, they are global."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from imgui_bundle import imgui, implot

from fogwalk.scene.draw.fonts import font_file
from fogwalk.scene.draw.theme import Colour, Theme

Face = Literal["regular", "bold", "mono"]
BODY, SMALL, LARGE, TITLE = 16.0, 14.0, 19.0, 26.0

theme: Theme
scale = 1.0
_fonts: dict[Face, imgui.ImFont] = {}


def create_context() -> None:
    imgui.create_context()
    implot.create_context()
    io = imgui.get_io()
    io.set_ini_filename("")
    io.config_input_text_cursor_blink = False  # so that an idle window need not redraw
    io.config_debug_highlight_id_conflicts = False
    io.config_error_recovery_enable_tooltip = io.config_error_recovery_enable_debug_log = False
    faces: tuple[Face, ...] = ("regular", "bold", "mono")
    for face in faces:
        _fonts[face] = io.fonts.add_font_from_file_ttf(str(font_file(face)), BODY)
        for fallback, size in (("icons", 0.84), ("symbols", 1.0), ("japanese", 0.9)):
            config = imgui.ImFontConfig()
            config.merge_mode = True
            io.fonts.add_font_from_file_ttf(str(font_file(fallback)), BODY * size, config)


def destroy_context() -> None:
    implot.destroy_context()
    imgui.destroy_context()


def px(size: float) -> float:
    """A length at the user's interface scale."""
    return float(round(size * scale))


def rgba(colour: Colour, alpha: float = 1.0) -> imgui.ImVec4:
    return imgui.ImVec4(*colour.floats(alpha))


def packed(colour: Colour, alpha: float = 1.0) -> int:
    """A colour as draw lists take it."""
    return imgui.get_color_u32(rgba(colour, alpha))


@contextmanager
def font(face: Face = "regular", size: float = BODY) -> Iterator[None]:
    imgui.push_font(_fonts[face], size)
    yield
    imgui.pop_font()


@contextmanager
def colours(**by_role: Colour | imgui.ImVec4) -> Iterator[None]:
    """Override ImGui's colours by their names: `colours(text=theme.muted)`."""
    for role, colour in by_role.items():
        value = colour if isinstance(colour, imgui.ImVec4) else rgba(colour)
        imgui.push_style_color(imgui.Col_[role], value)
    yield
    imgui.pop_style_color(len(by_role))


def apply(new_theme: Theme, new_scale: float) -> None:
    """Call between frames."""
    global theme, scale
    theme, scale = new_theme, new_scale
    _set_sizes(imgui.get_style())
    _set_colours(imgui.get_style())
    _set_plots(implot.get_style())


def _pair(x: float, y: float) -> imgui.ImVec2:
    return imgui.ImVec2(px(x), px(y))


def _set_sizes(target: imgui.Style) -> None:
    target.font_size_base = BODY
    target.font_scale_main = scale
    target.window_padding = _pair(12, 10)
    target.frame_padding = _pair(9, 5)
    target.item_spacing = _pair(6, 6)
    target.item_inner_spacing = _pair(6, 4)
    target.cell_padding = _pair(6, 3)
    target.indent_spacing = px(16)
    target.scrollbar_size = px(11)
    target.grab_min_size = px(10)
    target.frame_rounding = target.tab_rounding = target.scrollbar_rounding = px(6)
    target.grab_rounding = target.selectable_rounding = target.menu_item_rounding = px(4)
    target.window_rounding = target.popup_rounding = px(8)
    target.window_border_size = target.popup_border_size = 1
    target.tab_bar_overline_size = 0
    target.disabled_alpha = 0.4
    target.hover_delay_short = 0.35


def _set_colours(target: imgui.Style) -> None:
    chosen = theme.panel.mix(theme.accent, 0.24)
    roles = {
        "text input_text_cursor": rgba(theme.text),
        "text_disabled": rgba(theme.muted),
        "window_bg popup_bg title_bg title_bg_active menu_bar_bg": rgba(theme.panel),
        "child_bg scrollbar_bg border_shadow tab tab_dimmed table_row_bg": rgba(theme.panel, 0),
        "border separator table_border_strong table_border_light": rgba(theme.border),
        "frame_bg button table_header_bg checkbox_selected_bg": rgba(theme.raised),
        "frame_bg_hovered frame_bg_active button_hovered": rgba(theme.hover),
        "header_hovered tab_hovered scrollbar_grab": rgba(theme.hover),
        "button_active header header_active tab_selected tab_dimmed_selected": rgba(chosen),
        "slider_grab_active": rgba(theme.accent, 0.6),
        "check_mark text_link plot_histogram nav_cursor": rgba(theme.accent),
        "separator_hovered separator_active": rgba(theme.accent),
        "slider_grab": rgba(theme.accent, 0.4),
        "scrollbar_grab_hovered scrollbar_grab_active": rgba(theme.muted),
        "table_row_bg_alt": rgba(theme.text, 0.03),
        "text_selected_bg": rgba(theme.accent, 0.35),
        "modal_window_dim_bg": imgui.ImVec4(0, 0, 0, 0.55 if theme.is_dark else 0.3),
    }
    for names, colour in roles.items():
        for name in names.split():
            target.set_color_(imgui.Col_[name], colour)


def _set_plots(target: implot.Style) -> None:
    target.plot_padding = _pair(2, 4)
    target.label_padding = target.legend_inner_padding = _pair(5, 3)
    target.legend_padding = _pair(6, 4)
    target.plot_min_size = imgui.ImVec2(20, 20)
    target.plot_border_size = 0
    target.minor_alpha = 0.7  # ticks that are given to ImPlot all count as minor
    roles = {
        "frame_bg plot_bg legend_border axis_tick axis_bg_hovered": rgba(theme.panel, 0),
        "legend_bg": rgba(theme.panel, 0.85),
        "legend_text title_text inlay_text": rgba(theme.text),
        "axis_text": rgba(theme.muted),
        "axis_grid": rgba(theme.border, 0.8),
    }
    for names, colour in roles.items():
        for name in names.split():
            target.set_color_(implot.Col_[name], colour)
