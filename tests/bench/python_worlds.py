"""Seconds of CPU for worlds from step functions: `python -m tests.bench.python_worlds`."""

import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from fogwalk import FogwalkError, build_world, load_world

MOVES = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}
LAST = 316


def slippery(cell, action):
    (x, y), (dx, dy) = cell, MOVES[action]
    outcomes = []
    for chance, across, down in (0.8, dx, dy), (0.1, dy, dx), (0.1, -dy, -dx):
        after = min(max(x + across, 0), LAST), min(max(y + down, 0), LAST)
        outcomes.append((chance, after, -1, after == (LAST, LAST) and "goal"))
    return outcomes


@contextmanager
def timed(what):
    began = time.process_time()
    yield
    print(f"{time.process_time() - began:5.2f} s  {what}")


def main():
    with timed(f"build {(LAST + 1) ** 2:,} states"):
        world = build_world((0, 0), list(MOVES), slippery, place=lambda cell: cell)
    with timed("the step function alone"):
        for x, y, action in product(range(LAST + 1), range(LAST + 1), MOVES):
            slippery((x, y), action)
    with tempfile.TemporaryDirectory() as folder:
        world.save(path := Path(folder, "large.tables"))
        with timed(f"open its file of {path.stat().st_size / 1e6:.0f} MB"):
            load_world(path)
    with timed("refuse a counter with no limit"), suppress(FogwalkError):
        build_world(0, ["up", "down"], lambda n, way: [(1, n + (way == "up"), 0, False)])


if __name__ == "__main__":
    main()
