"""The timeline: every step the run has reached, to drag through."""

from imgui_bundle import imgui

from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Session
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import packed, px


def draw_timeline(session: Session, view: RunView, width: float) -> None:
    theme, draw, moment = style.theme, imgui.get_window_draw_list(), view.moment
    corner, height, radius = imgui.get_cursor_screen_pos(), imgui.get_frame_height(), px(7)
    width = max(width, 4 * radius)
    imgui.invisible_button("Timeline", (width, height))
    left, length, middle = corner.x + radius, width - 2 * radius, corner.y + height / 2
    span = max(moment.furthest - view.earliest, 1)

    def x_of(step: int) -> float:
        return left + length * min(max((step - view.earliest) / span, 0), 1)

    shown, held = moment.steps, imgui.is_item_active()
    if held or imgui.is_item_hovered():
        share = min(max((imgui.get_mouse_pos().x - left) / length, 0), 1)
        pointed = min(view.earliest + round(share * span), moment.furthest)
        widgets.show_tooltip(f"Step {pointed:,} of {moment.furthest:,}")
        if held:
            shown = pointed
            if imgui.is_item_activated() or imgui.get_io().mouse_delta.x:
                session.seek(pointed)

    top, bottom = middle - px(2), middle + px(2)
    draw.add_rect_filled((left, top), (left + length, bottom), packed(theme.hover), px(2))
    draw.add_rect_filled((left, top), (x_of(shown), bottom), packed(theme.accent), px(2))
    for x in {round(x_of(intervention.step)) for intervention in view.interventions}:
        draw.add_rect_filled((x - 1, top - px(8)), (x + 1, top - px(2)), packed(theme.warning))
    draw.add_circle_filled((x_of(shown), middle), radius, packed(theme.accent))
    draw.add_circle_filled((x_of(shown), middle), radius * 0.4, packed(theme.panel))
