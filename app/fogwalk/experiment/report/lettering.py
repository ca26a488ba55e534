"""Measuring and wrapping a figure's text before it is laid out."""

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

TITLE, LABEL, TICK, NOTE = 8.5, 8, 7, 6.5  # points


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
    for gap in (", ", " ", ""):
        pieces = text.split(gap) if gap else list(text)
        if not gap or all(
            inches(piece, size) <= room * (1.3 if gap == " " else 1) for piece in pieces
        ):
            break
    lines = pieces[:1]
    for piece in pieces[1:]:
        if inches(lines[-1] + gap + piece, size) <= room:
            lines[-1] += gap + piece
        else:
            lines[-1:] = [lines[-1] + gap.strip(), piece]
    return "\n".join(lines)
