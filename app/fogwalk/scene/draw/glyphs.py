"""The small pictures that stand for things, on the map and in the legend alike."""

from collections.abc import Sequence
from functools import lru_cache

from pygame import Rect, Surface, Vector2

from fogwalk.arrays import Ints
from fogwalk.scene.draw.shapes import NO_BOXES, Canvas, Point, stamp, touching
from fogwalk.scene.draw.text import lettering
from fogwalk.scene.draw.theme import Colour, Theme

ORIGIN = Vector2(0, 0)
ARROW_SIZES = 10


def towards(quarter_turns: float) -> Vector2:
    return Vector2(0, -1).rotate(90 * quarter_turns)


@lru_cache(maxsize=128)
def agent(radius: int, theme: Theme, heading: float | None = None) -> Surface:
    canvas = Canvas.centred(radius * 1.8)
    for ring in range(6):
        canvas.disc(ORIGIN, radius * (1.75 - ring * 0.12), theme.accent, 0.05 + ring * 0.06)
    canvas.disc(ORIGIN, radius * 1.08, theme.agent_edge)
    canvas.disc(ORIGIN, radius * 0.94, theme.agent)
    if heading is None:
        canvas.disc(ORIGIN, radius * 0.42, theme.accent)
    else:
        dart = [(0, -0.72), (0.52, 0.52), (0, 0.24), (-0.52, 0.52)]
        corners = (Vector2(corner).rotate(90 * heading) * radius for corner in dart)
        canvas.polygon(corners, theme.agent_edge)
    return canvas.sprite()


@lru_cache(maxsize=16)
def beacon(radius: int, theme: Theme) -> Surface:
    """Rings round an agent that would be lost on a large map."""
    canvas = Canvas.centred(radius)
    canvas.disc(ORIGIN, radius, theme.accent, 0.16)
    canvas.ring(ORIGIN, radius, radius * 0.17, theme.agent_edge, 0.7)
    canvas.ring(ORIGIN, radius * 0.96, radius * 0.09, theme.agent)
    return canvas.sprite()


@lru_cache(maxsize=32)
def goal(radius: int, theme: Theme) -> Surface:
    canvas = Canvas.centred(radius * 1.3)
    canvas.star(ORIGIN, radius * 1.25, theme.goal.mix(Colour(0, 0, 0), 0.7))
    canvas.star(ORIGIN, radius, theme.goal)
    return canvas.sprite()


@lru_cache(maxsize=32)
def ending(radius: int, theme: Theme) -> Surface:
    canvas = Canvas.centred(radius)
    canvas.cross(ORIGIN, radius * 0.6, radius * 0.36, theme.bad)
    return canvas.sprite()


@lru_cache(maxsize=32)
def paying_exit(radius: int, theme: Theme) -> Surface:
    """A flag."""
    canvas = Canvas.centred(radius * 1.1)
    foot, top, tip, hem = (
        (x * radius, y * radius) for x, y in [(-0.5, 0.8), (-0.5, -0.8), (0.9, -0.3), (-0.5, 0.2)]
    )
    canvas.line([foot, top], radius * 0.24, theme.good)
    canvas.polygon([top, tip, hem], theme.good)
    return canvas.sprite()


@lru_cache(maxsize=32)
def start(radius: int, theme: Theme) -> Surface:
    canvas = Canvas.centred(radius)
    canvas.disc(ORIGIN, radius, theme.good)
    sprite = canvas.sprite()
    letter = lettering("S", max(4, round(radius * 1.4)), theme.good.ink, True)
    stamp(sprite, letter, sprite.get_rect().center)
    return sprite


@lru_cache(maxsize=64)
def key(radius: int, colour: Colour, theme: Theme) -> Surface:
    canvas = Canvas.centred(radius * 1.2)
    bow, tip = Vector2(-0.52, 0) * radius, Vector2(0.92, 0) * radius
    teeth = [[Vector2(x, y) * radius for y in (0, 0.36)] for x in (0.5, 0.88)]
    for extra, ink in (max(2, radius * 0.16), theme.agent_edge), (0, colour):
        canvas.disc(bow, radius * 0.44 + extra / 2, ink)
        for stroke in [bow, tip], *teeth:
            canvas.line(stroke, radius * 0.22 + extra, ink)
    canvas.disc(bow, radius * 0.18, theme.agent_edge)
    return canvas.sprite()


@lru_cache(maxsize=32)
def keyhole(radius: int, colour: Colour) -> Surface:
    canvas = Canvas.centred(radius)
    canvas.disc((0, -radius * 0.42), radius * 0.5, colour)
    corners = (0.16, -0.3), (0.42, 0.9), (-0.42, 0.9), (-0.16, -0.3)
    canvas.polygon([Vector2(corner) * radius for corner in corners], colour)
    return canvas.sprite()


@lru_cache(maxsize=32)
def door(size: int, colour: Colour) -> Surface:
    sprite = swatch(size, colour).copy()
    stamp(sprite, keyhole(round(size * 0.32), colour.ink), sprite.get_rect().center)
    return sprite


@lru_cache(maxsize=64)
def coin(radius: int, colour: Colour, theme: Theme) -> Surface:
    canvas = Canvas.centred(radius)
    canvas.disc(ORIGIN, radius * 0.82, theme.agent_edge)
    canvas.disc(ORIGIN, radius * 0.72, colour)
    corners = [towards(turn) * radius * 0.4 for turn in range(4)]
    canvas.polygon(corners, colour.mix(colour.ink, 0.55))
    return canvas.sprite()


@lru_cache(maxsize=64)
def wind(radius: int, push: tuple[int, int], colour: Colour) -> Surface:
    """A chevron for each cell of the push, up to three."""
    canvas, count = Canvas.centred(radius * 1.2), min(max(map(abs, push)), 3)
    ahead = Vector2(push).normalize() * radius
    side = ahead.rotate(90) * 0.6
    for place in range(count):
        tip = ahead * (0.25 + 0.55 * (place - (count - 1) / 2))
        tail = tip - ahead * 0.5
        canvas.line([tail - side, tip, tail + side], max(1.2, radius * 0.2), colour)
    return canvas.sprite()


@lru_cache(maxsize=128)
def noise(radius: int, colour: Colour, theme: Theme, in_view: bool) -> Surface:
    """A diamond, faint unless it is in view. It means nothing, so it must not catch the eye."""
    canvas, alpha = Canvas.centred(radius * 1.3), 1 if in_view or colour != theme.noise else 0.4
    for reach, layer in (1.2, theme.noise), (0.9, colour):
        canvas.polygon([towards(turn) * radius * reach for turn in range(4)], layer, alpha)
    return canvas.sprite()


@lru_cache(maxsize=64)
def sensor(length: int, direction: int, wall: bool, is_false: bool, theme: Theme) -> Surface:
    """A bar for a reported wall and dots for none, crossed out if the report was wrong."""
    canvas = Canvas.centred(length * 0.7)
    arm, width = towards(direction + 1) * length / 2, max(2.5, length * 0.16)
    colour = theme.bad if is_false else theme.agent
    for extra, ink in (max(2, width * 0.5), theme.agent_edge), (0, colour):
        if wall:
            canvas.line([-arm, arm], width + extra, ink)
        else:
            for share in -1, -0.5, 0, 0.5, 1:
                canvas.disc(arm * share, (width * 0.6 + extra) / 2, ink)
    if is_false:
        reach = max(4.5, length * 0.22)
        canvas.disc(ORIGIN, reach + 1, theme.agent_edge)
        canvas.disc(ORIGIN, reach, theme.bad)
        canvas.cross(ORIGIN, reach * 0.4, reach * 0.28, theme.agent_edge)
    return canvas.sprite()


@lru_cache(maxsize=1024)
def policy_arrow(reach: int, direction: float | None, size: int, colour: Colour) -> Surface:
    """An arrow from the middle whose area follows a probability. No direction makes it a dot."""
    canvas = Canvas.centred(reach)
    length = reach * size / ARROW_SIZES
    if direction is None:
        canvas.disc(ORIGIN, length * 0.3, colour)
    else:
        head = min(length * 0.55, max(6, reach * 0.4))
        canvas.arrow([ORIGIN, towards(direction) * length], max(0.9, head * 0.28), head, colour)
    return canvas.sprite()


@lru_cache(maxsize=1024)
def pointer(length: int, ring: int, direction: float | None, size: int, colour: Colour) -> Surface:
    """`policy_arrow` for a cell with numbers: only a head, `ring` from the middle."""
    canvas, share = Canvas.centred((ring + length) * 1.42), size / ARROW_SIZES
    if direction is None:  # in a corner, unless the middle is free
        at = Vector2(-1, 1) * ring * (ring > length)
        canvas.disc(at, length * share * 0.45, colour)
    else:
        ahead, side = towards(direction), towards(direction + 1) * length * share * 0.8
        slant = 1 + 0.3 * bool(direction % 1)  # a corner is farther off than a side
        base = ahead * (ring * slant + length * (1 - share) / 2)
        canvas.polygon([base + ahead * length * share, base + side, base - side], colour)
    return canvas.sprite()


@lru_cache(maxsize=32)
def notch(size: int, direction: float, colour: Colour) -> Surface:
    canvas = Canvas.centred(size * 1.2)
    tip, side = towards(direction) * size, towards(direction + 1) * size
    canvas.polygon([tip, side - tip * 0.2, -side - tip * 0.2], colour)
    return canvas.sprite()


@lru_cache(maxsize=64)
def swatch(size: int, colour: Colour, alpha: float = 1, outlined: bool = False) -> Surface:
    canvas = Canvas.centred(size / 2)
    canvas.box(ORIGIN, (size, size), size / 4, colour, alpha)
    if outlined:
        canvas.box(ORIGIN, (size, size), size / 4, colour, outline=size / 8)
    return canvas.sprite()


@lru_cache(maxsize=16)
def rimmed_swatch(size: int, colour: Colour, theme: Theme) -> Surface:
    """For a colour that may be close to the background's."""
    canvas = Canvas.centred(size / 2)
    canvas.box(ORIGIN, (size, size), size / 4, colour)
    canvas.box(ORIGIN, (size, size), size / 4, theme.wall, outline=size / 12)
    return canvas.sprite()


@lru_cache(maxsize=64)
def halo(radius: int, width: float, colour: Colour) -> Surface:
    canvas = Canvas.centred(radius)
    canvas.ring(ORIGIN, radius, width, colour)
    return canvas.sprite()


@lru_cache(maxsize=1024)
def inked(sprite: Surface) -> Rect:
    """The part of a glyph that is not clear."""
    return sprite.get_bounding_rect()


def trail(
    surface: Surface,
    legs: Sequence[Sequence[Point]],
    width: float,
    colour: Colour,
    strength: float = 0.85,
    behind: Ints = NO_BOXES,
    under_arrows: tuple[float, float] | None = None,  # the width and head of one along each leg
) -> None:
    """Strokes, oldest first, that thin and fade with age, and pass behind some rectangles."""
    if not legs:
        return
    canvas = Canvas.around([point for leg in legs for point in leg], width, surface)
    for index, leg in enumerate(legs, 1):
        youth = index / len(legs)
        canvas.line(
            leg, width * (0.45 + 0.55 * youth), colour, strength * (0.12 + 0.88 * youth**1.5)
        )
    if under_arrows:
        for leg in legs:
            canvas.arrow(leg, *under_arrows, colour, 0)
    if len(behind):
        spans = [Rect(leg[0], Vector2(leg[-1]) - leg[0]) for leg in legs]
        for span in spans:
            span.normalize()
            span.inflate_ip(2 * width + 4, 2 * width + 4)
        canvas.erase(touching(behind, spans), width * 0.3)
    canvas.onto(surface)
