"""Lettering in any script that the fonts cover."""

from functools import cache, lru_cache
from itertools import groupby

import pygame
from pygame import Surface

from fogwalk.scene.draw.fonts import Face, font_file
from fogwalk.scene.draw.shapes import Canvas, Point, clear_surface, stamp
from fogwalk.scene.draw.theme import Colour

SMALLEST_LEGIBLE = 8
_SMALLEST_HINTED = 12
_LONGEST = 160
_ANY_COLOUR = Colour(0, 0, 0)


@lru_cache(maxsize=2048)
def lettering(text: str, size: int, colour: Colour, bold: bool = False) -> Surface:
    """One line of text, `size` pixels to the em."""
    if size < _SMALLEST_HINTED:  # hinting spaces tiny letters unevenly
        large = lettering(text, 3 * max(size, 5), colour, bold)
        shrink = size / (3 * max(size, 5))
        return pygame.transform.smoothscale(large, (round(large.width * shrink), round(size * 1.3)))
    text = "".join(c if c.isprintable() else " " for c in shorten(text, _LONGEST))
    main: Face = "bold" if bold else "regular"
    runs = [
        (_font(face, size), "".join(letters))
        for face, letters in groupby(text, lambda letter: _face_with(letter, main))
    ]
    pieces = [(font, font.render(run, True, colour)) for font, run in runs if font.size(run)[0]]
    line = clear_surface((sum(piece.width for _, piece in pieces), round(size * 1.3)))
    left = 0
    for font, piece in pieces:
        line.blit(piece, (left, size - font.get_ascent()))
        left += piece.width
    return line.premul_alpha()


def fitted(
    text: str, room: Point, size: float, colour: Colour, bold: bool = True
) -> Surface | None:
    """Lettering of at most `size` that fits in `room`, unless it would be too small."""
    width_at_twenty = max(1, lettering(text, 20, colour, bold).width)
    size = int(min(size, room[1], 20 * room[0] / width_at_twenty))
    return lettering(text, size, colour, bold) if size >= SMALLEST_LEGIBLE else None


@lru_cache(maxsize=256)
def chip(text: str, size: int, colour: Colour, ink: Colour | None = None) -> Surface:
    """Text on a pill of colour."""
    words = lettering(text, size, ink or colour.ink, True)
    height = words.height + size // 8
    width = max(height, words.width + size)
    canvas = Canvas(pygame.Rect(0, 0, width, height))
    canvas.box((width / 2, height / 2), (width, height), height / 2, colour)
    pill = canvas.sprite()
    stamp(pill, words, (width / 2, height / 2))
    return pill


@lru_cache(maxsize=256)
def wrapped(text: str, size: int, width: int, bold: bool) -> tuple[str, ...]:
    """Lines no wider than `width`, unless a single word is."""
    lines: list[str] = []
    for word in text.split():
        if lines and lettering(f"{lines[-1]} {word}", size, _ANY_COLOUR, bold).width <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return tuple(lines)


def shorten(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"


def elide(text: str, letters: int) -> str:
    """Cut out the middle, since names that begin alike differ at their ends."""
    tail = max(1, (2 * letters - 1) // 3)
    return text if len(text) <= letters else f"{text[: max(0, letters - 1 - tail)]}…{text[-tail:]}"


def _face_with(letter: str, main: Face) -> Face:
    if letter >= "\u2e80":
        return "japanese"
    in_roboto = letter < "\u0180" or "Α" <= letter <= "ω" or letter in "–—…−"
    return main if in_roboto else "symbols"


@cache
def _font(face: Face, size: int) -> pygame.Font:
    if not _font.cache_info().currsize:
        pygame.font.init()
        pygame.register_quit(_font.cache_clear)  # fonts do not outlive pygame
    return pygame.Font(font_file(face), size)
