"""An equation at any size: its symbols above its numbers, and each term named in its colour."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from imgui_bundle import imgui

from fogwalk.learning.equation import Equation, Term
from fogwalk.scene.draw.theme import Colour
from fogwalk.window.ui import style, widgets

_NAME_SHARE = 0.62  # of the equation's size
_LINE_SPACING = 1.3
_BREAKS = r"(?<= )(?=[←=+−] )", r"(?<= )(?=[×/] )|(?<=, )", r"(?<= )(?=\S)"  # the best first


class _Word(NamedTuple):
    text: str
    term: Term | None
    size: float
    x: float = 0
    y: float = 0
    is_number: bool = False

    @property
    def width(self) -> float:
        with style.font(size=self.size):
            return imgui.calc_text_size(self.text).x

    @property
    def height(self) -> float:
        return self.size * style.scale * _LINE_SPACING


def draw_equation(
    equation: Equation,
    size: float = style.BODY,
    *,
    centred: bool = False,
    links: Mapping[Term, str] = {},
    numbers_only: bool = False,
) -> Term | None:
    """At the cursor, in the room that is left. Returns the one of `links` that was clicked.

    `links` gives the name of the table entry that each of those terms was read from.
    """
    room, origin = imgui.get_content_region_avail().x, imgui.get_cursor_screen_pos()
    words, width, height = _laid_out(equation, size, room, numbers_only, style.scale)
    left, clicked = origin.x + max(0.0, room - width) / 2 * centred, None
    for at, word in enumerate(words if imgui.is_rect_visible((room, height)) else ()):
        corner = imgui.ImVec2(round(left + word.x), round(origin.y + word.y))
        colour = _colour(equation, word)
        imgui.set_cursor_screen_pos(corner)
        with style.font(size=word.size), style.colours(text=colour):
            imgui.text_unformatted(word.text)
            if word.is_number and word.term and word.term in links:
                end, draw = imgui.get_item_rect_max(), imgui.get_window_draw_list()
                draw.add_line((corner.x, end.y), end, style.packed(colour, 0.7))
                imgui.push_id(at)
                if value_link(links[word.term], corner, end.x - corner.x):
                    clicked = word.term
                imgui.pop_id()
    imgui.set_cursor_screen_pos(origin)
    imgui.dummy((room, height))
    return clicked


def value_link(entry: str, corner: imgui.ImVec2, width: float) -> bool:
    """Makes the value that was just drawn there a link to the step that wrote it."""
    imgui.set_cursor_screen_pos(corner)
    size = max(width, 1), imgui.get_text_line_height()
    clicked = imgui.invisible_button(f"Value of {widgets.literal(entry)}", size)
    if imgui.is_item_hovered():
        imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
    widgets.tooltip(f"Go to the step that wrote this value of {entry}")
    return clicked


def equation_height(equation: Equation, size: float, width: float) -> float:
    return _laid_out(equation, size, width, False, style.scale)[2]


def largest_size(equation: Equation, width: float, height: float, most: float = 44) -> float:
    """The size at which it best fills a box. Columns are preferred while they can be read."""
    sizes = range(int(most), int(style.SMALL) - 1, -2)
    for size in sizes:
        if (words := _in_columns(equation, size, width)) and _extent(words)[1] <= height:
            return size
    fitting = (size for size in sizes if equation_height(equation, size, width) <= height)
    return next(fitting, style.SMALL)


@lru_cache(maxsize=256)
def _laid_out(
    equation: Equation, size: float, room: float, numbers_only: bool, _scale: float
) -> tuple[list[_Word], float, float]:
    """With their width and height. Measuring them anew for every frame would be slow."""
    words = [] if numbers_only else _in_columns(equation, size, room)
    words = words or _in_lines(equation, size, room, numbers_only)
    return words, *_extent(words)


def _extent(words: Sequence[_Word]) -> tuple[float, float]:
    return max(word.x + word.width for word in words), max(word.y + word.height for word in words)


def _name_size(size: float) -> float:
    return max(round(size * _NAME_SHARE), min(size, style.SMALL) - 1)


def _in_columns(equation: Equation, size: float, room: float) -> list[_Word]:
    """Each number under its symbol, and its name under that. Nothing, if that is too wide."""
    words, x = [], 0.0
    for piece in equation.pieces:
        is_subject = piece is equation.pieces[0] and equation.result is not None
        name = piece.term.name if piece.term and not is_subject else ""
        column = [
            _Word(widgets.printable(piece.symbols), piece.term, size),
            _Word(widgets.printable(piece.numbers), piece.term, size, is_number=True),
            _Word(widgets.printable(name), piece.term, _name_size(size)),
        ]
        width, y = max(word.width for word in column), 0.0
        for word in column:
            words.append(word._replace(x=x + (width - word.width) / 2, y=y))
            y += word.height
        if (x := x + width) > room:
            return []
    return [word for word in words if word.text]


def _in_lines(equation: Equation, size: float, room: float, numbers_only: bool) -> list[_Word]:
    """The symbols, then the numbers, then a key to the terms, each wrapped to fit."""
    pieces, small = equation.pieces, _name_size(size)
    key = [_Word(f"{one.symbol}: {one.name}    ", one, small) for one in equation.key()]
    paragraphs = [
        _split([_Word(one.symbols, one.term, size) for one in pieces], room),
        _split([_Word(one.numbers, one.term, size, is_number=True) for one in pieces], room),
        (group for word in key for group in _split([word], room, ("$", _BREAKS[-1]))),
    ]
    words, y = [], 0.0
    for paragraph in paragraphs[1:2] if numbers_only else paragraphs:
        x = height = 0.0
        for group in paragraph:
            last = group[-1]._replace(text=group[-1].text.rstrip())
            if x and x + sum(word.width for word in (*group[:-1], last)) > room:
                x, y = 0.0, y + height
            for word in group:
                words.append(word._replace(text=widgets.printable(word.text), x=x, y=y))
                x, height = x + words[-1].width, word.height
        y += height * 1.25
    return words


def _split(
    words: Sequence[_Word], room: float, breaks: Sequence[str] = _BREAKS
) -> Iterator[list[_Word]]:
    """Groups that stay on one line. One that is too wide is split at the next best of `breaks`."""
    groups: list[list[_Word]] = [[]]
    for word in words:
        is_whole = word.term and word.width <= room / 2
        first, *others = [word.text] if is_whole else re.split(breaks[0], word.text)
        groups[-1].append(word._replace(text=first))
        groups += [[word._replace(text=part)] for part in others]
    for group in filter(None, ([word for word in each if word.text] for each in groups)):
        is_too_wide = breaks[1:] and sum(word.width for word in group) > room
        yield from _split(group, room, breaks[1:]) if is_too_wide else [group]


def _colour(equation: Equation, word: _Word) -> Colour:
    theme = style.theme
    if word.term is None or word.term not in equation.terms:
        return theme.text
    colour = theme.series[equation.terms.index(word.term) % len(theme.series)]
    return colour.mix(theme.text, 0.15 if theme.is_dark else 0.3)  # as text, it needs more contrast
