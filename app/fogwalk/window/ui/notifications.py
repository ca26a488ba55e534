"""Telling the user things: toasts that fade, and banners that stay until their cause is gone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from imgui_bundle import imgui

from fogwalk.scene.draw.theme import Colour
from fogwalk.window.platform import clock
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px

Tone = Literal["info", "good", "warning", "bad"]
Offer = tuple[str, Callable[[], object]]  # a button's label, and what it does
_ICONS = {
    "info": "circle-info",
    "good": "circle-check",
    "warning": "triangle-exclamation",
    "bad": "circle-exclamation",
}
_MOST_TOASTS = 3
_LONGEST = 4000


@dataclass
class Message:
    words: str
    tone: Tone = "info"
    title: str = ""
    offer: Offer | None = None
    quotes_file: bool = False  # so columns must line up
    expires: float = 0.0


class Messages:
    def __init__(self) -> None:
        self.toasts: list[Message] = []
        self.banners: dict[str, Message] = {}  # by cause

    def toast(self, words: str, tone: Tone = "info") -> None:
        seconds = (10 if tone == "bad" else 3) + min(len(words), 400) / 20
        others = [toast for toast in self.toasts if toast.words != words]
        message = Message(words, tone, expires=clock.now() + seconds)
        self.toasts = [*others, message][-_MOST_TOASTS:]

    def expire(self) -> bool:
        """Returns whether anything went."""
        count, now = len(self.toasts), clock.now()
        self.toasts = [toast for toast in self.toasts if toast.expires > now]
        return len(self.toasts) < count

    def draw_banners(self, tallest: float, wanted: Callable[[str], bool]) -> None:
        """Draw those with a wanted cause at the cursor, scrolling beyond `tallest`."""
        shown = [item for item in self.banners.items() if wanted(item[0])]
        if not shown:
            return
        imgui.set_next_window_size_constraints((0, 0), (imgui.FLT_MAX, max(tallest, px(40))))
        imgui.begin_child("banners", (0, 0), imgui.ChildFlags_.auto_resize_y)
        for cause, banner in shown:
            flags = imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.always_use_window_padding
            with style.colours(child_bg=style.theme.panel.mix(_colour(banner.tone), 0.13)):
                imgui.begin_child(cause, (0, 0), flags)
            if _draw(banner):
                self.banners.pop(cause, None)
            imgui.end_child()
            widgets.divide("below")
        imgui.dummy((0, 0))
        imgui.end_child()
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - imgui.get_style().item_spacing.y)

    def draw_toasts(self) -> None:
        screen = imgui.get_io().display_size
        bottom = screen.y - px(64)
        flags = (
            imgui.WindowFlags_.no_title_bar
            | imgui.WindowFlags_.no_move
            | imgui.WindowFlags_.always_auto_resize
            | imgui.WindowFlags_.no_focus_on_appearing
        )
        for number, toast in enumerate(self.toasts[::-1]):
            width = min(px(420), screen.x - px(24))
            imgui.set_next_window_pos((screen.x / 2, bottom), pivot=(0.5, 1))
            imgui.set_next_window_size_constraints((width, 0), (width, screen.y / 2))
            with style.colours(window_bg=style.theme.raised, border=_colour(toast.tone)):
                imgui.begin(f"toast {number}", flags=flags)
            if _draw(toast):
                self.toasts.remove(toast)
            elif imgui.is_window_hovered():
                toast.expires = max(toast.expires, clock.now() + 3)
            bottom -= imgui.get_window_height() + px(8)
            imgui.end()


def _colour(tone: Tone) -> Colour:
    colour: Colour = getattr(style.theme, "accent" if tone == "info" else tone)
    return colour


def _draw(message: Message) -> bool:
    """Returns whether the user dismissed it."""
    right = imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x - px(22)
    top = imgui.get_cursor_pos_y()
    imgui.text_colored(style.rgba(_colour(message.tone)), widgets.icon(_ICONS[message.tone]))
    imgui.same_line(0, px(10))
    imgui.begin_group()
    link = imgui.calc_text_size(message.offer[0]).x + px(14) if message.offer else 0
    is_beside = right > 4 * link
    imgui.push_text_wrap_pos(right - px(6) - link * is_beside)
    if message.title:
        widgets.text(message.title, face="bold")
    if message.quotes_file:
        widgets.text(message.words[:_LONGEST], face="mono", size=style.SMALL)
    else:
        widgets.text(message.words[:_LONGEST])
    imgui.pop_text_wrap_pos()
    if message.offer:
        if is_beside:
            imgui.set_cursor_pos((right - link + px(6), top))
        if imgui.text_link(message.offer[0]):
            message.offer[1]()
    imgui.end_group()
    imgui.set_cursor_pos((right, top))
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (0, 0))
    dismissed = widgets.button("Dismiss", symbol="xmark", emphasis="quiet", compact=True)
    imgui.pop_style_var()
    return dismissed
