"""A fill's values printed on their places, short enough to be large."""

import math
from dataclasses import dataclass

import numpy as np
from pygame import Surface

from fogwalk.arrays import Floats, Ints
from fogwalk.scene.draw.shapes import is_bright, scatter, unpack
from fogwalk.scene.draw.text import chip, lettering
from fogwalk.scene.draw.theme import Theme
from fogwalk.scene.overlay.fill import Fill

_EMS = {4: 2.05, 5: 2.6, 6: 3.15}  # the width of a number of so many characters
_LARGEST = 44


@dataclass(frozen=True)
class Numerals:
    """How numbers are printed where each has a certain room."""

    letters: int
    room: float  # in pixels
    largest: float

    @staticmethod
    def fitting(fill: Fill | None, room: float, scale: float) -> "Numerals | None":
        """It goes by the room and not by the values, so the look holds while the agent learns."""
        if not fill or fill.scale in ("groups", "probability") or fill.on_symbols:
            return None
        if not holds_number(room, scale):
            return None
        size = room / _least(scale)  # in ems of the smallest lettering
        letters = 4 + (size >= 1.1 * _EMS[5]) + (size >= 2 * _EMS[6])
        return Numerals(letters, room, min(room / _EMS[4], _LARGEST * scale))

    def paint(
        self,
        surface: Surface,
        fill: Fill,
        values: Floats,
        spots: Floats,
        theme: Theme,
        *,
        on_chips: bool = False,
    ) -> Ints:
        """Each value at its pixel. Returns the rectangles that they cover."""
        is_shown = ~np.isnan(values) & ((values != 0) | (fill.scale != "loss"))
        values, colours = values[is_shown], fill.colours(values[is_shown], theme)
        # Those that print alike share a sprite. No rounding falls inside half a last digit.
        alike = values if on_chips or fill.scale == "loss" else _half_digits(values, fill)
        _, alike = np.unique(alike, return_inverse=True)
        _, first, which = np.unique(
            2 * alike + is_bright(colours), return_index=True, return_inverse=True
        )
        texts = numerals(values[first], fill, self.letters)
        longest = max(texts, key=lambda text: len(text) - 0.5 * ("." in text), default="0")
        ems = lettering(longest, 20, theme.text, True).width / 20
        size = int(min(self.largest, self.room / ems))
        sprites = [
            chip(text, size, colour) if on_chips else lettering(text, size, colour.ink, True)
            for text, colour in zip(texts, map(unpack, colours[first].tolist()), strict=True)
        ]
        return scatter(surface, sprites, which, spots[is_shown])


def holds_number(room: float, scale: float) -> bool:
    return room >= _least(scale) * _EMS[4]


def _least(scale: float) -> float:
    """The smallest lettering that is worth printing."""
    return max(10, 7.5 * scale)


def numerals(values: Floats, fill: Fill, letters: int) -> list[str]:
    """With the same decimals, where they fit. A number far below the scale's end may show as 0."""
    if fill.scale == "loss":  # each matters, however small
        return [_numeral(value, _decimals(value), letters) for value in values.tolist()]
    decimals = _shared_decimals(fill)
    plus = "+" * (fill.scale == "error")
    return [_numeral(value, decimals, letters, plus) for value in values.tolist()]


def _shared_decimals(fill: Fill) -> int:
    return 0 if fill.is_count else _decimals(max(map(abs, fill.ends)))


def _half_digits(values: Floats, fill: Fill) -> Floats:
    """Away from the range of ordinary numbers, each value is left as it is."""
    if (decimals := _shared_decimals(fill)) > 9 or np.abs(values).max(initial=0) > 1e12:
        return values
    return np.asarray(np.trunc(values * 2 * 10**decimals))


def _decimals(reach: float) -> int:
    """Three digits of the largest value, or two if it is below 1."""
    if not 0 < reach < math.inf:
        return 2
    power = math.floor(math.log10(reach))
    return max(0, (2 if power >= 0 else 1) - power)


def _numeral(value: float, decimals: int, letters: int, plus: str = "") -> str:
    sign, size = "−" if value < 0 else plus, abs(value)
    if size == math.inf:
        return sign + "∞"
    if round(size, decimals) == 0:
        return "0"
    room = letters - len(sign)
    for places in range(min(decimals, letters), -1, -1):
        text = f"{size:.{places}f}"
        text = text if len(text) <= room else text.removeprefix("0")
        if len(text) <= room and float(text):
            return sign + text
    for unit, prefix in (1e3, "k"), (1e6, "M"), (1e9, "G"):
        if unit <= round(size) < 999.5 * unit:
            return f"{sign}{size / unit:.{int(size < 9.95 * unit and room > 3)}f}{prefix}"
    digit, power = f"{size:.0e}".split("e")
    return f"{sign}{digit}e{int(power)}".replace("-", "−")
