"""The words above a scene: whose run it is, how it stands, and what is being worked on."""

from collections.abc import Sequence

from imgui_bundle import imgui

from fogwalk.engine import Moment
from fogwalk.formatting import counted, figure
from fogwalk.learning import AgentSpec
from fogwalk.learning.display_names import display_name
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Session
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.window.watch.agent_menu import agent_title

_NAME_HEIGHT, _FACT_HEIGHT, _FACT_WIDTH = 24, 18, 150
_DOT = "  ·  "


def run_names(views: Sequence[RunView]) -> list[str]:
    """Each run's agent, and where that does not tell two apart, what does."""
    names = []
    for view, other in zip(views, views[::-1], strict=True):
        mine, theirs = view.moment, other.moment
        details = []
        if view.spec.memory:
            details.append(f"memory {view.spec.memory}")
        if view.spec.handover:
            details.append("with transfer")
        elif other.spec.handover and mine.agent.takes:
            details.append("no transfer")
        if mine.agent.name == theirs.agent.name:
            details += [
                _setting(mine.agent, name, value)
                for name, value in mine.params.items()
                if theirs.params.get(name) != value
            ]
        elif mine.agent.title == theirs.agent.title:
            details.append(mine.agent.name)
        names.append(", ".join([agent_title(mine.agent), *details]))
    return names


def _setting(agent: AgentSpec, name: str, value: object) -> str:
    if isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(value, int | float):
        value = figure(value, 6)
    return f"{display_name(name, agent.cls)} = {value}"


def tally(moment: Moment, width: float) -> str:
    """How the run stands, at whatever length fits in `width`."""
    step = f"step {moment.episode_steps:,}" if moment.episode_steps else "start"
    progress = f"{step} of episode {moment.episodes + 1:,}"
    goals = f"{counted(moment.goals, 'goal')} reached"
    lines = (progress + _DOT + goals, progress) if moment.world.shortest_path else (progress,)
    return next((line for line in lines if imgui.calc_text_size(line).x <= width), "")


def caption_height(session: Session, width: float) -> float:
    """It holds from step to step, and is the same for both runs, so that the maps stay still."""
    facts = max(len(view.moment.status) for view in session.views)
    rows = -(-facts // _facts_across(session, width))
    height = (len(session.views) > 1) * px(_NAME_HEIGHT) + rows * px(_FACT_HEIGHT)
    return height and height + px(4)


def _facts_across(session: Session, width: float) -> int:
    facts = max(len(view.moment.status) for view in session.views)
    return max(1, min(facts, int(width // px(_FACT_WIDTH))))


def draw_caption(session: Session, index: int) -> None:
    view, theme, draw = session.views[index], style.theme, imgui.get_window_draw_list()
    corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    moment, name = view.moment, run_names(session.views)[index]
    comparing = len(session.views) > 1
    if not (height := caption_height(session, width)):
        return
    if imgui.invisible_button(f"Run {index + 1}", (max(width, 1), height)):
        session.controls.focus = index
    hint = ["Click to select this run. The panels and controls then apply to it."] * comparing
    status = [f"{label}: {words}" for label, words in moment.status]
    widgets.tooltip("\n".join([name, *status, *hint]))
    end = corner + imgui.ImVec2(width, height)
    imgui.set_cursor_screen_pos((corner.x, end.y))
    draw.add_rect_filled(corner, end, style.packed(theme.background))
    left, right, y = corner.x + px(12), end.x - px(12), corner.y + px(6)
    plain, muted = style.packed(theme.text), style.packed(theme.muted)
    if comparing:
        colour = style.packed(theme.series[index])
        if view is session.view:
            draw.add_rect_filled(corner, (end.x, corner.y + px(3)), colour)
        draw.add_circle_filled((left + px(5), y + px(8)), px(5), colour)
        with style.font("bold"):
            name = widgets.shortened(name, right - left - px(16))
            draw.add_text((left + px(16), y), plain, name)
            spare = right - left - px(28) - imgui.calc_text_size(name).x
        with style.font(size=style.SMALL):
            counts = tally(moment, spare)
            draw.add_text((right - imgui.calc_text_size(counts).x, y + px(1)), muted, counts)
        y += px(_NAME_HEIGHT - 2)
    across = _facts_across(session, width)
    column = (right - left) // across
    for number, (label, words) in enumerate(moment.status):
        x, top = left + number % across * column, y + number // across * px(_FACT_HEIGHT)
        with style.font(size=style.SMALL):
            spare = column - imgui.calc_text_size(words).x - px(11)
            label = widgets.shortened(label, min(max(spare, column * 0.35), column * 0.6))
            indent = imgui.calc_text_size(label).x + px(6)
            draw.add_text((x, top), muted, label)
            draw.add_text(
                (x + indent, top), plain, widgets.shortened(words, column - indent - px(4))
            )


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
