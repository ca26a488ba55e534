"""Probabilities printed on their places, since colours alone cannot be read as numbers."""

import numpy as np
from pygame import Rect, Surface

from fogwalk.arrays import Floats
from fogwalk.scene.draw.shapes import OVER, unpack
from fogwalk.scene.draw.text import chip
from fogwalk.scene.draw.theme import Theme
from fogwalk.scene.overlay.fill import Fill

_LEAST_PRINTED = 0.005
_MOST_PRINTED = 100


def print_probabilities(
    surface: Surface, fill: Fill, chances: Floats, spots: Floats, size: int, theme: Theme
) -> None:
    """Each at its pixel, the largest first. One that would cover another is left out."""
    order = np.flatnonzero(chances >= _LEAST_PRINTED)
    order = order[np.argsort(-chances[order], kind="stable")][:_MOST_PRINTED]
    taken: list[Rect] = []
    for index, colour in zip(order, fill.colours(chances[order], theme).tolist(), strict=True):
        label = chip(worded(chances[index]), size, unpack(colour))
        area = label.get_rect(center=spots[index].tolist())
        if (letters := area.inflate(-size * 0.6, -size * 0.3)).collidelist(taken) < 0:
            taken.append(letters)
            surface.blit(label, area, special_flags=OVER)


def worded(chance: float) -> str:
    """Two decimals, but only certainty is 1."""
    if chance > 1 - 1e-9:
        return "1"
    return ">0.99" if chance >= 0.995 else f"{chance:.2f}"
