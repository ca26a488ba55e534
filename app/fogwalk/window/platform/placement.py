"""Where the window goes on the screen, how fine its pixels are, and which size to remember."""

from collections.abc import Sequence

import pygame

SMALLEST = (320, 240)
_SETTLES_IN = 0.5  # seconds


def fitted(size: tuple[int, int], area: pygame.Rect, borders: Sequence[int]) -> pygame.Rect:
    """The window's inside, as near to `size` as leaves all of its frame in the middle of `area`."""
    top, left, bottom, right = borders
    room = pygame.Rect(area.x + left, area.y + top, area.w - left - right, area.h - top - bottom)
    inside = pygame.Rect(0, 0, min(size[0], room.w), min(size[1], room.h))
    return inside.move_to(center=room.center).clamp(room)


def density_and_magnification(pixels_per_point: float) -> tuple[float, float]:
    """Lines and letters are sharp only if each unit of layout is a whole number of pixels.

    So a screen at 200% has two pixels to a unit, and one at 150% has one, and a larger layout.
    """
    ratio = round(pixels_per_point * 20) / 20  # sizes in points are rounded, so it wavers
    return (ratio, 1.0) if ratio.is_integer() else (1.0, ratio)


class ChosenSize:
    """The size that the user gave the window, which is not one that a screen forced on it."""

    def __init__(self, wanted: tuple[int, int], given: tuple[int, int], maximised: bool) -> None:
        self.size, self.is_maximised = wanted, maximised
        self._settled = self._seen = given
        self._seconds = 0.0

    def note(self, size: tuple[int, int], maximised: bool, seconds: float) -> None:
        """Sizes on the way to filling the screen come before the news of it, but do not last."""
        self._seconds = self._seconds + seconds if size == self._seen else 0.0
        self._seen, self.is_maximised = size, maximised
        if not maximised and size != self._settled and self._seconds >= _SETTLES_IN:
            self._settled = size
            self.size = max(size[0], SMALLEST[0]), max(size[1], SMALLEST[1])
