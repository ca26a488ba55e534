"""The window's own small vocabulary of widgets, on top of ImGui's."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

from imgui_bundle import icons_fontawesome_6, imgui

from fogwalk.scene.draw.theme import Colour
from fogwalk.window.ui import style
from fogwalk.window.ui.keys import native
from fogwalk.window.ui.style import px

T = TypeVar("T")
Emphasis = Literal["plain", "primary", "quiet", "chosen"]
_popup_sizes: dict[str, imgui.ImVec2] = {}


def icon(name: str) -> str:
    """A Font Awesome 6 icon by its name, such as "folder-open"."""
    return str(getattr(icons_fontawesome_6, "ICON_FA_" + name.upper().replace("-", "_")))


def literal(name: str) -> str:
    """A user's text made safe as a label, where ImGui would hide whatever follows "##"."""
    return name.replace("#", "#\u200b")


def printable(words: str) -> str:
    """ImGui takes only valid text, which a file's name need not be."""
    return words.encode(errors="replace").decode()


def capitals(title: str) -> str:
    """Symbols keep their case: k is not K."""
    return re.sub(r"[^\W\d_]{2,}", lambda word: word[0].upper(), title)


def shortened(line: str, width: float) -> str:
    """`line`, cut with an ellipsis if it is wider than `width`."""
    line = line[:400]
    while len(line) > 1 and (actual := imgui.calc_text_size(line).x) > width:
        line = line[: max(0, min(len(line) - 2, int(len(line) * width / actual)))] + "…"
    return line


def shortened_in_front(line: str, width: float) -> str:
    """`shortened`, for a line whose end matters most."""
    return shortened(line[::-1], width)[::-1]


def text(
    words: str, colour: Colour | None = None, face: style.Face = "regular", size: float = style.BODY
) -> None:
    """Text that wraps at the panel's edge."""
    with style.font(face, size), style.colours(text=colour or style.theme.text):
        imgui.text_wrapped(printable(words))


def fitted(words: str, sizes: Iterable[float], width: float, height: float) -> tuple[float, float]:
    """The first of `sizes` at which text keeps to a box, or else the last; and its height then."""
    for size in sizes:
        with style.font(size=size):
            needed = imgui.calc_text_size(printable(words), wrap_width=width).y
        if needed <= height:
            break
    return size, needed if words else 0


def note(words: str, colour: Colour | None = None) -> None:
    text(words, colour or style.theme.muted, size=style.SMALL)


def heading(title: str) -> None:
    """The title of a section of a panel."""
    if imgui.get_cursor_pos_y() > px(20):
        imgui.dummy((0, px(4)))
    text(capitals(title), style.theme.muted, "bold", 12)


def fold(title: str, is_open: bool, tip: str = "", detail: str = "") -> bool:
    """A `heading` that opens and closes its section. Returns whether it was clicked."""
    imgui.dummy((0, 0))
    at, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    clicked = imgui.invisible_button(title, (max(room, 1), px(18)))
    colour = style.packed(style.theme.text if imgui.is_item_hovered() else style.theme.muted)
    tooltip(tip)
    draw, top = imgui.get_window_draw_list(), at.y + px(3)
    with style.font("bold", 12):
        draw.add_text((at.x, top), colour, icon("chevron-down" if is_open else "chevron-right"))
        words = shortened(f"{capitals(title)}   {detail}", room - px(16))
        draw.add_text((at.x + px(16), top), colour, words)
    return clicked


def tooltip(words: str, keys: str = "") -> None:
    """Explain the last item, disabled or not, when the mouse rests on it."""
    if words and imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
        show_tooltip(words, keys)


def show_tooltip(words: str, keys: str = "") -> None:
    imgui.push_style_var(imgui.StyleVar_.alpha, 1.0)
    imgui.push_style_var(imgui.StyleVar_.window_padding, (px(10), px(7)))
    if imgui.begin_tooltip():
        imgui.push_text_wrap_pos(px(340))
        with style.font(), style.colours(text=style.theme.text):
            imgui.text_unformatted(printable(words))
        if keys:
            with style.font("bold", style.SMALL):
                imgui.text_colored(style.rgba(style.theme.accent), native(keys))
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()
    imgui.pop_style_var(2)


def button(
    label: str,
    tip: str = "",
    *,
    symbol: str = "",
    keys: str = "",
    emphasis: Emphasis = "plain",
    enabled: bool = True,
    width: float = 0,
    compact: bool = False,
) -> bool:
    """A button with an icon named `symbol`. A compact one shows the icon alone."""
    shown = icon(symbol) if compact else _caption(label, symbol)
    if compact and not width:
        width = imgui.get_frame_height() + px(4)
    imgui.begin_disabled(not enabled)
    padding = imgui.get_style().frame_padding
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (0 if compact else padding.x, padding.y))
    with style.colours(**_button_colours(emphasis)):
        pressed = imgui.button(f"{shown}###{label}", (width, 0))
    imgui.pop_style_var()
    imgui.end_disabled()
    tooltip(tip or (label if compact or keys else ""), keys)
    return pressed


def button_width(label: str, symbol: str = "") -> float:
    return imgui.calc_text_size(_caption(label, symbol)).x + 2 * imgui.get_style().frame_padding.x


def _caption(label: str, symbol: str) -> str:
    return f"{icon(symbol)}  {literal(label)}" if symbol else literal(label)


def _button_colours(emphasis: Emphasis) -> dict[str, Colour | imgui.ImVec4]:
    theme = style.theme
    match emphasis:
        case "primary":
            lit = theme.accent.mix(theme.text, 0.2)
            fills = {"button": theme.accent, "button_hovered": lit, "button_active": lit}
            return {**fills, "text": theme.on_accent}
        case "chosen":
            fill = theme.panel.mix(theme.accent, 0.2)
            return {"button": fill, "button_hovered": fill, "text": theme.accent}
        case "quiet":
            return {"button": style.rgba(theme.panel, 0)}
    return {}


def same_line_if_room(width: float) -> None:
    """Continue the row if something `width` wide still fits in it."""
    imgui.same_line()
    if imgui.get_content_region_avail().x < width:
        imgui.new_line()


def align_right(width: float) -> None:
    """Continue the row so that something `width` wide ends at the panel's edge."""
    imgui.same_line()
    spare = imgui.get_content_region_avail().x - width
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(0.0, spare))


def field(label: str, tip: str = "", width: float = 56) -> None:
    """A caption on the left; the next item fills the rest of the row."""
    start = imgui.get_cursor_pos_x()
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(shortened(label, px(width) - px(4)))
    tooltip(tip or label)
    imgui.same_line()
    imgui.set_cursor_pos_x(start + px(width))
    imgui.set_next_item_width(-imgui.FLT_MIN)


def long_field(label: str, tip: str, width: float) -> None:
    """A `field` whose caption is never cut: one that does not fit goes above the item."""
    if imgui.calc_text_size(label).x <= px(width) - px(4):
        field(label, tip, width)
        return
    note(label)
    tooltip(tip)
    imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - px(3))
    imgui.set_next_item_width(-imgui.FLT_MIN)


@contextmanager
def dropdown(name: str, shown: str, tip: str = "", keys: str = "") -> Iterator[bool]:
    """A drop-down list showing `shown`. Yields whether it is open, and so needs its items."""
    width, height = imgui.calc_item_width(), imgui.get_frame_height()
    at, draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    shown = shortened(shown, width - px(34))
    with style.font(size=10):
        corner = (at.x + width - px(18), at.y + (height - imgui.get_font_size()) / 2)
        arrow = (imgui.get_font(), imgui.get_font_size(), corner, style.packed(style.theme.muted))
    imgui.set_next_window_size_constraints((width, 0), imgui.get_io().display_size)
    is_open = imgui.begin_combo(f"##{name}", literal(shown), imgui.ComboFlags_.no_arrow_button)
    draw.add_text(*arrow, icon("chevron-down"))
    yield is_open
    if is_open:
        imgui.end_combo()
    else:
        tooltip(tip, keys)


@contextmanager
def gauge(share: float) -> Iterator[None]:
    """Makes the slider inside fill up from the left, in place of a grip that covers its text."""
    low, draw, theme = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list(), style.theme
    high = low + imgui.ImVec2(imgui.calc_item_width(), imgui.get_frame_height())
    rounding, clear = imgui.get_style().frame_rounding, style.rgba(theme.text, 0)
    edge = round(low.x + (high.x - low.x) * min(max(share, 0), 1))
    draw.add_rect_filled(low, high, style.packed(theme.raised), rounding)
    draw.push_clip_rect(low, (edge, high.y), True)
    draw.add_rect_filled(low, high, style.packed(theme.accent, 0.28), rounding)
    draw.pop_clip_rect()
    lit = style.rgba(theme.text, 0.06)
    fills = {"frame_bg": clear, "frame_bg_hovered": lit, "frame_bg_active": lit}
    with style.colours(**fills, slider_grab=clear, slider_grab_active=clear):
        yield


@contextmanager
def popup(
    name: str, opening: bool, width: float = 0, *, leftwards: bool = False, grows: bool = False
) -> Iterator[bool]:
    """A pop-up that hangs from the last item. Yields whether it is open.

    It is `width` wide, or if it `grows`, as much wider as its contents need.
    """
    low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    screen = imgui.get_io().display_size
    if opening:
        imgui.open_popup(name)
    # Once its size is known, it moves up or left as far as it must to be seen whole.
    size = _popup_sizes.get(name, imgui.ImVec2(width, 0))
    left = max(0.0, min(high.x - size.x if leftwards else low.x, screen.x - size.x))
    imgui.set_next_window_pos((left, max(0.0, min(high.y + px(4), screen.y - size.y))))
    imgui.set_next_window_size_constraints(
        (min(width, screen.x), 0),
        (screen.x if grows or not width else min(width, screen.x), screen.y),
    )
    if is_open := imgui.begin_popup(name):
        _popup_sizes[name] = imgui.get_window_size()
    yield is_open
    if is_open:
        imgui.end_popup()


def option(
    label: str,
    chosen: bool = False,
    tip: str = "",
    enabled: bool = True,
    *,
    name: str = "",
    width: float = 0,
) -> bool:
    """One row of a list. It needs a `name` if another row may have the same label."""
    flags = 0 if enabled else imgui.SelectableFlags_.disabled
    whole = f"{literal(label)}###{literal(name or label)}"
    clicked, _ = imgui.selectable(whole, chosen, flags, (width, 0))
    tooltip(tip)
    return clicked


def choice(
    name: str, current: T, options: Iterable[T], titles: Mapping[Any, str] = {}, tip: str = ""
) -> T:
    """A drop-down list of `options`, under their `titles` if they have any. Returns the choice."""
    with dropdown(name, titles.get(current, str(current)), tip) as is_open:
        for candidate in options if is_open else ():
            if option(titles.get(candidate, str(candidate)), candidate == current):
                return candidate
    return current


@contextmanager
def panel(
    name: str,
    size: tuple[float, float] = (0, 0),
    *,
    padding: tuple[float, float] = (12, 10),
    scrolls: bool = True,
) -> Iterator[None]:
    """A region with a layout of its own. A size of 0 takes the rest; below 0, all but that."""
    fixed = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
    imgui.push_style_var(imgui.StyleVar_.window_padding, (px(padding[0]), px(padding[1])))
    imgui.begin_child(
        name, size, imgui.ChildFlags_.always_use_window_padding, 0 if scrolls else fixed
    )
    imgui.pop_style_var()
    yield
    imgui.end_child()


def divide(side: Literal["right", "below"]) -> None:
    """Rule off the last panel, and put the next one hard against it on that side."""
    low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    draw, colour = imgui.get_window_draw_list(), style.packed(style.theme.border)
    if side == "right":
        draw.add_rect_filled((high.x, low.y), (high.x + 1, high.y), colour)
        imgui.same_line(0, 1)
    else:
        draw.add_rect_filled((low.x, high.y), (high.x, high.y + 1), colour)
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - imgui.get_style().item_spacing.y + 1)


def spinner() -> None:
    """A turning arc, one line high."""
    size, at = imgui.get_text_line_height(), imgui.get_cursor_screen_pos()
    draw, turn = imgui.get_window_draw_list(), imgui.get_time() * 6
    draw.path_arc_to((at.x + size / 2, at.y + size / 2), size * 0.4, turn, turn + 1.5 * math.pi)
    draw.path_stroke(style.packed(style.theme.accent), thickness=px(2))
    imgui.dummy((size, size))


def placeholder(symbol: str, title: str, explanation: str = "") -> None:
    """What a panel shows, in its middle, while it has nothing else to."""
    room, left = imgui.get_content_region_avail(), imgui.get_cursor_pos_x()
    wrap = max(px(40), min(room.x - px(16), px(380)))
    imgui.dummy((0, max(0.0, room.y / 2 - px(60))))
    lines: tuple[tuple[str, style.Face, float, Colour], ...] = (
        (icon(symbol), "regular", 32, style.theme.muted),
        (title, "bold", style.BODY, style.theme.text),
        (explanation, "regular", style.SMALL, style.theme.muted),
    )
    for words, face, size, colour in lines:
        with style.font(face, size):
            indent = (room.x - imgui.calc_text_size(words, wrap_width=wrap).x) / 2
            imgui.set_cursor_pos_x(left + indent)
            imgui.push_text_wrap_pos(left + indent + wrap)
            imgui.text_colored(style.rgba(colour), words)
            imgui.pop_text_wrap_pos()


def share_of_row(count: int) -> float:
    """The width at which this many items fill a row."""
    spacing = imgui.get_style().item_spacing.x
    return (imgui.get_content_region_avail().x - spacing * (count - 1)) // count


def visible(items: Sequence[T]) -> Iterator[T]:
    """Those of a list's rows, all of one height, that are on screen."""
    clipper = imgui.ListClipper()
    clipper.begin(len(items))
    while clipper.step():
        for index in range(clipper.display_start, clipper.display_end):
            yield items[index]


def pill(words: str, colour: Colour) -> None:
    """A coloured tag that continues the row if there is room."""
    with style.font("bold", style.SMALL):
        shown = shortened(words, px(200))
        size = imgui.calc_text_size(shown) + imgui.ImVec2(px(14), px(4))
        same_line_if_room(size.x)
        at, draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        draw.add_rect_filled(at, at + size, style.packed(colour), size.y / 2)
        draw.add_text((at.x + px(7), at.y + px(2)), style.packed(colour.ink), shown)
        imgui.dummy(size)
