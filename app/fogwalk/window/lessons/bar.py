"""The open lesson above the map: its caption, its scenes, and Next and Back."""

from dataclasses import replace
from functools import partial

from imgui_bundle import imgui

from fogwalk.window.lessons.open_lesson import OpenLesson
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import WATCH, Workbench

_CONTROLS = 232
_BESIDE_FROM = 640  # in a narrower window, the caption goes under the controls
_TALLEST = 0.35  # of the room; a longer caption scrolls


def step_commands(bench: Workbench) -> list[Command]:
    def go(way: int) -> None:
        if bench.lesson:
            bench.lesson.go(bench.lesson.wanted + way)

    def can_go(way: int) -> bool:
        lesson = bench.lesson if bench.mode == WATCH else None
        return bool(lesson and (lesson.has_next if way > 0 else lesson.has_back))

    return [
        Command(
            title, symbol, keys, partial(go, way), f"{title} of the lesson", partial(can_go, way)
        )
        for title, symbol, keys, way in (
            ("Previous scene", "chevron-left", "Ctrl+←", -1),
            ("Next scene", "chevron-right", "Ctrl+→", 1),
        )
    ]


def draw_lesson_bar(bench: Workbench) -> None:
    """It runs across the window, where it takes the least height from the map."""
    if not (lesson := bench.lesson):
        return
    room = imgui.get_content_region_avail()
    imgui.set_next_window_size_constraints((0, 0), (imgui.FLT_MAX, max(room.y * _TALLEST, px(40))))
    flags = imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.always_use_window_padding
    imgui.push_style_var(imgui.StyleVar_.window_padding, (px(12), px(6)))
    with style.colours(child_bg=style.theme.panel.mix(style.theme.accent, 0.13)):
        imgui.begin_child("lesson", (0, 0), flags)
    imgui.pop_style_var()
    imgui.begin_group()
    _draw_controls(bench, lesson)
    imgui.end_group()
    if room.x >= px(_BESIDE_FROM):
        imgui.same_line(0, px(14))
    imgui.begin_group()
    _draw_words(bench, lesson)
    imgui.end_group()
    imgui.end_child()
    widgets.divide("below")


def _draw_controls(bench: Workbench, lesson: OpenLesson) -> None:
    gap, side = px(4), imgui.get_frame_height() + px(4)
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (gap, gap))
    imgui.set_next_item_width(px(_CONTROLS))
    titles = [f"{number}. {title}" for number, title in enumerate(lesson.scene_titles, 1)]
    tip = f"{lesson.title}: scene {lesson.number} of {lesson.count}. Choose one to go to it"
    with widgets.dropdown("Scene of the lesson", titles[lesson.number - 1], tip) as is_open:
        for number, title in enumerate(titles if is_open else (), 1):
            if widgets.option(title, number == lesson.number):
                lesson.go(number)
    width = (px(_CONTROLS) - side - 2 * gap) / 2
    back, forward = step_commands(bench)
    replace(back, title="Back").button(width=width)
    imgui.same_line()
    replace(forward, title="Next").button("primary" if lesson.has_next else "plain", width=width)
    imgui.same_line()
    if widgets.button("Close the lesson", symbol="xmark", emphasis="quiet", compact=True):
        lesson.close()
    imgui.pop_style_var()


def _draw_words(bench: Workbench, lesson: OpenLesson) -> None:
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (px(14), px(2)))
    if lesson.waiting:
        widgets.text(lesson.waiting, style.theme.muted)
    elif lesson.is_on_show:
        widgets.text(lesson.caption)
        for index, (name, step) in enumerate(bench.bookmarks.items()):
            label = f"{widgets.icon('bookmark')} {widgets.literal(name)}"
            if index:
                widgets.same_line_if_room(imgui.calc_text_size(label).x + px(14))
            if imgui.text_link(f"{label}###Bookmark {widgets.literal(name)}"):
                bench.session.seek(step)
    else:
        widgets.text("This run is not the one that the scene shows.", style.theme.muted)
        if imgui.text_link("Show the scene"):
            lesson.go(lesson.number)
    imgui.pop_style_var()
