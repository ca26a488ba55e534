"""Measuring and wrapping a figure's text before it is laid out."""

import re

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

TITLE, LABEL, TICK, NOTE = 8.5, 8, 7, 6.5  # points
# Where a line may break, best first: the place, what is taken out there, and how far a piece may
# then overrun its room. "α = 0.1" stays whole if it can, and no line ends with its "=".
_BREAKS = ((", ", ", ", 1), ("(?<!=) (?!=)", " ", 1), ("(?<!=) ", " ", 1.3))


def inches(text: str, size: float) -> float:
    """The width of its longest line."""
    font, measure = FontProperties(size=size), text_to_path.get_text_width_height_descent
    return max((measure(line, font, False)[0] for line in text.splitlines()), default=0) / 72


def wrapped(text: str, room: float, size: float) -> str:
    """Broken at brackets and commas if that is enough, then between words, and then in them."""
    if inches(text, size) <= room:
        return text
    name, bracket, note = text.partition(" (")
    if bracket and name:
        return f"{wrapped(name, room, size)}\n{wrapped(f'({note}', room, size)}"
    pieces, gap = list(text), ""
    for place, taken, slack in _BREAKS:
        if all(inches(piece, size) <= room * slack for piece in re.split(place, text)):
            pieces, gap = re.split(place, text), taken
            break
    lines = pieces[:1]
    for piece in pieces[1:]:
        if inches(lines[-1] + gap + piece, size) <= room:
            lines[-1] += gap + piece
        else:
            lines[-1:] = [lines[-1] + gap.strip(), piece]
    return "\n".join(lines)
