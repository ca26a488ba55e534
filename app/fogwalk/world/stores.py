"""Supermarkets laid out by a seed, in which related departments stay near each other."""

import math
import random
from itertools import accumulate, pairwise

import numpy as np

from fogwalk.errors import FogwalkError
from fogwalk.world.core import limits
from fogwalk.world.core.source import WorldSource
from fogwalk.world.formats.toml_edit import map_literal

DEPARTMENTS = {
    "P": "produce",
    "F": "fish",
    "M": "meat",
    "D": "deli",
    "B": "bakery",
    "Y": "dairy",
    "K": "drinks",
    "L": "liquor",
    "C": "snacks",
    "Z": "frozen",
    "E": "seasoning",
    "U": "noodles",
    "R": "rice",
    "T": "tofu",
    "H": "household",
}
# Fresh food lines the walls, in one of these orders from the entrance.
_WALL_ORDERS = ("PTFMDYB", "PTFMYDB", "PFTMDYB", "TPFMDBY", "PTFMYBD")
# Each aisle department is put near one that is already placed.
_COMPANIONS = {"E": "M", "U": "E", "K": "Y", "L": "K", "Z": "Y", "C": "L", "R": "U", "H": "R"}
_SMALLEST = (36, 28)
_MARGIN = 5  # between the walls and the aisles
_FRONT = 7  # rows kept for the checkouts

Shelf = tuple[slice, slice]


def store_source(seed: int, size: tuple[int, int] | None = None) -> WorldSource:
    return WorldSource(text=store_text(seed, size), file_name=f"store-{seed}.toml")


def store_text(seed: int, size: tuple[int, int] | None = None) -> str:
    """A world file with the bundled stores' departments. `size` is (width, height)."""
    dice = random.Random(str(seed))
    width, height = size or (dice.randint(38, 46), dice.randint(28, 34))
    if width < _SMALLEST[0] or height < _SMALLEST[1] or max(width, height) > limits.MAP_SIDE:
        sizes = f"{_SMALLEST[0]}×{_SMALLEST[1]} to {limits.MAP_SIDE}×{limits.MAP_SIDE}"
        raise FogwalkError(f"A store cannot be {width}×{height}. Choose a size from {sizes}.")
    plan = np.pad(np.full((height - 2, width - 2), "."), 1, constant_values="#")
    _line_walls(plan, dice)
    _fill_aisles(plan, dice)
    _build_front(plan, dice)
    plan = plan[:: dice.choice((1, -1)), :: dice.choice((1, -1))]
    legend = "".join(f'{char} = {{ symbol = "{name}" }}\n' for char, name in DEPARTMENTS.items())
    return (
        f"# A supermarket generated from seed {seed}. S is the entrance, # a wall or plain shelf,\n"
        "# and a letter a department's shelf.\n"
        f'name = "Store {seed}"\ndiscount = 0.95\n'
        f"step_limit = {1000 * max(1, round(width * height / 1300))}\n"
        f'goal = "meat"\nmap = {map_literal(map("".join, plan))}\n\n'
        f'[legend]\nS = {{ name = "entrance" }}\n{legend}\n'
        "[sight]\nradius = 3\nnoise_symbols = 10\n"
    )


def _line_walls(plan: np.ndarray, dice: random.Random) -> None:
    """Up the left wall, along the back and down the right."""
    height, width = plan.shape
    ring = [(y, 1) for y in range(height - dice.randint(5, 7), 1, -1)]
    ring += [(1, x) for x in range(1, width - 1)]
    ring += [(y, width - 2) for y in range(2, height - dice.randint(2, 6))]
    order = dice.choice(_WALL_ORDERS)
    shares = [0, *accumulate(dice.uniform(1, 2) for _ in order)]
    cuts = [round(len(ring) * share / shares[-1]) for share in shares]
    for char, (begin, end) in zip(order, pairwise(cuts), strict=True):
        for cell in ring[begin : end - dice.randint(1, 3)]:
            plan[cell] = char
    for corner, inwards in ((1, 2), (width - 2, width - 3)):
        if plan[1, corner] == "." and "." not in (plan[2, corner], plan[1, inwards]):
            plan[1, corner] = "#"  # nobody could walk into it


def _fill_aisles(plan: np.ndarray, dice: random.Random) -> None:
    height, width = plan.shape
    rows, columns = range(_MARGIN, height - _FRONT), range(_MARGIN, width - _MARGIN)
    if dice.random() < 0.5:
        shelves = [(y, x) for y in _lengths(rows, dice) for x in _thicknesses(columns, 5)]
    else:
        shelves = [(y, x) for y in _thicknesses(rows, 4) for x in _lengths(columns, dice)]
    for shelf in shelves:
        plan[shelf] = "#"
    share = max(1, len(shelves) // 11)
    # Produce gets an island beside its wall, once every department has its shelves.
    for char, companion in (*_COMPANIONS.items(), ("P", "P")):
        y, x = np.argwhere(plan == companion).mean(axis=0)
        near = (y + dice.gauss(0, 2), x + dice.gauss(0, 2))
        shelves.sort(key=lambda shelf: math.dist(_middle(shelf), near))
        for shelf in shelves[:share]:
            if char != "P" or math.dist(_middle(shelf), (y, x)) < width / 3:
                plan[shelf] = char
        del shelves[:share]


def _lengths(span: range, dice: random.Random) -> list[slice]:
    """Runs of shelving, with cross aisles three cells wide between them."""
    count = max(2, round((len(span) + 3) / dice.uniform(10, 13)))
    cuts = [span.start + round((len(span) + 3) * part / count) for part in range(count + 1)]
    return [slice(begin, end - 3) for begin, end in pairwise(cuts)]


def _thicknesses(span: range, pitch: int) -> list[slice]:
    """Shelves two cells thick, centred in the span."""
    spare = (len(span) - 2) % pitch
    return [slice(at, at + 2) for at in range(span.start + spare // 2, span.stop - 1, pitch)]


def _middle(shelf: Shelf) -> tuple[float, float]:
    return (shelf[0].start + shelf[0].stop - 1) / 2, (shelf[1].start + shelf[1].stop - 1) / 2


def _build_front(plan: np.ndarray, dice: random.Random) -> None:
    """The entrance by the first wall department, and a line of checkouts."""
    height, width = plan.shape
    screen = dice.randint(8, 11)
    plan[height - 2, dice.randint(3, screen - 3)] = "S"
    plan[height - 5 : height - 1, screen] = "#"
    plan[height - 5 : height - 3, screen : width - dice.randint(6, 10) : dice.randint(3, 4)] = "#"
