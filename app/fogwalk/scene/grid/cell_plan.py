"""Where the numbers of a cell go, and how its arrows make way for them. Lengths are in cells."""

import math
from dataclasses import dataclass

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.scene.grid.layout import GridLayout
from fogwalk.scene.numerals import holds_number

_WIDEST = 0.78


@dataclass(frozen=True)
class CellPlan:
    spots: Floats  # [column of the fill, x and y], from the state's own spot
    room: float  # the width of a number
    pointer: float = 0.0  # the length of an arrowhead at probability 1
    ring: float = 0.0  # how far from their middle the arrowheads begin
    lift: float = 0.0  # how far above the state's spot that middle is
    hub: float = 0.0


def has_room(unit: float, scale: float) -> bool:
    """Whether a cell can hold a number, so that its other marks must keep to its corners."""
    return holds_number(_WIDEST * unit, scale)


def plan_cell(layout: GridLayout, *, by_action: bool, has_arrows: bool) -> CellPlan:
    middle, actions = np.zeros((1, 2)), len(layout.bearings)
    if layout.grid.has_headings:
        if by_action:
            return _pie(actions, 0.19)
        if has_arrows:
            return CellPlan(np.array([(0, 0.06)]), 0.27, 0.065, 0.02, 0.085)
        return CellPlan(middle, 0.33)
    if not by_action:
        return CellPlan(middle, 0.6, 0.15, 0.325) if has_arrows else CellPlan(middle, _WIDEST)
    if not (sectors := layout.sectors):
        return _pie(actions, 0.45)
    # A number for staying shares the hub with the arrows.
    is_shared = sectors[-1] is not None and has_arrows
    hub = 0.2 if is_shared else 0.15
    ways = [-1 if way is None else way for way in layout.bearings]
    spots = np.array([_clockwise(way / 8) if way >= 0 else (0, 0) for way in ways]).round()
    spots *= 0.25 + hub / 2, 0.35
    spots[spots.all(axis=1)] *= 0.85, 0.52  # the corners are for the agent and other marks
    spots[np.array(ways) < 0, 1] = 0.11 * is_shared
    room = 0.47 - hub if len(sectors) == 5 else 0.26
    if is_shared:
        return CellPlan(spots, room, 0.08, 0.03, 0.08, hub)
    return CellPlan(spots, room, 0.11, 0.035, 0, hub)


def _pie(count: int, radius: float) -> CellPlan:
    spots = np.array([_clockwise(piece / count) for piece in range(count)]) * radius * 0.64
    room = radius * min(0.66, 1.1 * math.sin(math.pi / max(count, 2)))
    return CellPlan(spots, room, radius * 0.22, radius * 0.07)


def _clockwise(turns: float) -> tuple[float, float]:
    return math.sin(2 * math.pi * turns), -math.cos(2 * math.pi * turns)
