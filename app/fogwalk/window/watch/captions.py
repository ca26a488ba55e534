"""The words above a scene: whose run it is, how it stands, and what is being worked on."""

from collections.abc import Sequence

from imgui_bundle import imgui

from fogwalk.window import style, widgets
from fogwalk.window.session import Session
from fogwalk.window.style import px
from fogwalk.window.views import RunView

_LINE = 19


def run_names(views: Sequence[RunView]) -> list[str]:
    """Each run's agent, and where that does not tell two apart, what does."""
    names = []
    for view, other in zip(views, views[::-1], strict=True):
        mine, theirs = view.moment, other.moment
        details = []
        if view.handover:
            details.append("with transfer")
        elif other.handover and mine.agent.takes_importance:
            details.append("no transfer")
        if mine.agent.name == theirs.agent.name:
            details += [f"{k} {v}" for k, v in mine.params.items() if theirs.params.get(k) != v]
        names.append(", ".join([mine.agent.name, *details]))
    return names


def caption_height(views: Sequence[RunView], width: float) -> float:
    """The same for every run, and from step to step, so that the maps stay still."""
    has_status = any(view.moment.status for view in views)
    return px(_LINE) * (1 + (width < px(560)) + has_status) + px(10)


def draw_caption(session: Session, index: int, height: float) -> None:
    view, theme, draw = session.views[index], style.theme, imgui.get_window_draw_list()
    moment, name = view.moment, run_names(session.views)[index]
    corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    if imgui.invisible_button(f"Run {index + 1}", (max(width, 1), height)):
        session.controls.focus = index
    counts = (
        f"episode {moment.episodes + 1:,}, step {moment.episode_steps:,}"
        f"  ·  goal reached {moment.goals:,}×"
    )
    status = "  ·  ".join(f"{label}: {words}" for label, words in moment.status)
    comparing = len(session.views) > 1
    hint = "Click to give this run the panels and the lead." if comparing else ""
    widgets.tooltip("\n".join(filter(None, [name, moment.agent.summary, status, hint])))
    end = corner + imgui.ImVec2(width, height)
    imgui.set_cursor_screen_pos((corner.x, end.y))
    draw.add_rect_filled(corner, end, style.packed(theme.background))
    colour = style.packed(theme.series[index])
    if comparing and view is session.view:
        draw.add_rect_filled(corner, (end.x, corner.y + px(3)), colour)
    x, y, right = corner.x + px(28), corner.y + px(9), end.x - px(12)
    draw.add_circle_filled((x - px(12), y + px(8)), px(5), colour)
    with style.font(size=style.SMALL):
        beside = width >= px(560)
        counts_x = right - imgui.calc_text_size(counts).x if beside else x
        counts_y = y + (px(1) if beside else px(_LINE))
        muted = style.packed(theme.muted)
        draw.add_text((counts_x, counts_y), muted, widgets.shortened(counts, right - counts_x + 1))
        draw.add_text((x, counts_y + px(_LINE)), muted, widgets.shortened(status, right - x))
    with style.font("bold"):
        room = (counts_x - px(12) if beside else right) - x
        draw.add_text((x, y), style.packed(theme.text), widgets.shortened(name, room))


def draw_job(session: Session, corner: imgui.ImVec2, width: float) -> None:
    """Float a word about a slow job over the top of the scene whose corner is given."""
    if not (job := session.slow_job):
        return
    words = f"{job.label}…"
    if job.share is not None:
        words += f"  {job.share:.0%}"
    elif job.step is not None:
        words += f"  step {job.step:,}"
    wide = min(width - px(16), px(440))
    imgui.set_cursor_screen_pos((corner.x + (width - wide) / 2, corner.y + px(8)))
    imgui.push_style_var(imgui.StyleVar_.child_rounding, px(8))
    size = (wide, imgui.get_frame_height() + 2 * px(5))
    with (
        style.colours(child_bg=style.theme.raised),
        widgets.panel("job", size, padding=(10, 5), scrolls=False),
    ):
        imgui.set_cursor_pos_y(px(5) + imgui.get_style().frame_padding.y)
        widgets.spinner()
        imgui.same_line(0, px(10))
        stop = widgets.button_width("Stop") if job.stoppable else 0
        imgui.text(widgets.shortened(words, imgui.get_content_region_avail().x - stop))
        if job.stoppable:
            imgui.set_cursor_pos((wide - stop - px(5), px(5)))
            if widgets.button("Stop", keys="Esc", emphasis="chosen"):
                session.pause()
        if job.share:
            left, bottom = imgui.get_window_pos().x, imgui.get_window_pos().y + size[1]
            done = (left + px(6) + (wide - px(12)) * job.share, bottom)
            accent = style.packed(style.theme.accent)
            imgui.get_window_draw_list().add_rect_filled(
                (left + px(6), bottom - px(2)), done, accent
            )
    imgui.pop_style_var()
