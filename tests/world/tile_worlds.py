"""Random maps that mix every kind of tile, and their rules written out one step at a time."""

import random
from collections import Counter
from contextlib import suppress
from functools import cache

from fogwalk.world import InvalidFile
from tests.world.helpers import grid_text, world_of

LEGEND = """[legend]
a = { key = "red" }
A = { door = "red" }
b = { key = "blue", reward = 0.25 }
B = { door = "blue" }
c = { name = "coin", reward = 0.5, once = true }
n = { reward = { mean = -0.2, sd = 0.5 } }
u = { wind = [0, -1] }
w = { wind = [2, 1] }
X = { reward = -1, restart = true }
O = { ends = true }
"""
MOTIONS = {
    "": {"front": 1},
    "slip = 0.2": {"front": 0.8, "left": 0.1, "right": 0.1},
    "diagonals = true\nslip = 0.5": {"front": 0.5, "left": 0.25, "right": 0.25},
    "noise = { back = 0.1, stay = 0.2, front-left = 0.3 }": {
        "front": 0.4, "back": 0.1, "stay": 0.2, "front-left": 0.3,
    },
    "headings = true\nnoise = { right = 0.25 }": {"front": 0.75, "right": 0.25},
}  # fmt: skip
SENSORS = ["", "carried = false", 'walls = ["left", "right"]\nmiss = 0.1', "wrong_cell = 0.2"]
SENSORS += ["view = true\n[sight]\nradius = 1.5", "wrong_cell = 0.2\ncarried = false"]
STEP_REWARD = -0.01
RING = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]
WAYS = ["up", "up-right", "right", "down-right", "down", "down-left", "left", "up-left"]
ASTRAY = {"front": 0, "right": 2, "back": 4, "left": -2, "front-left": -1}


@cache
def mixed(seed):
    """A world that builds, and its rules."""
    dice = random.Random(seed)
    motion, sensors = list(MOTIONS)[seed % len(MOTIONS)], SENSORS[seed % len(SENSORS)]
    while True:
        cells = list("SSGaaAbBccnuuwXO###...........")
        dice.shuffle(cells)
        rows = ["".join(cells[at : at + 6]) for at in range(0, 30, 6)]
        keys = f"step_reward = {STEP_REWARD}\ndiscount = 0.9\nstep_limit = 300"
        tables = f"{LEGEND}[motion]\n{motion}\n[sensors]\n{sensors}\n"
        with suppress(InvalidFile):
            return world_of(grid_text(*rows, keys=keys, tables=tables)), Rules(
                rows, MOTIONS[motion]
            )


class Rules:
    def __init__(self, rows, noise):
        self.at = {(x, y): char for y, row in enumerate(rows) for x, char in enumerate(row)}
        self.noise = noise

    def outcomes(self, name, action):
        """{(next state's name, mean reward, ends): probability}"""
        pose, *held = name.split(" +")
        cell = tuple(map(int, pose.rstrip("NESW").split(",")))
        heading = "NESW".index(pose[-1]) if pose[-1].isalpha() else None
        found = Counter()
        for side, chance in ({"stay": 1} if "turn" in action else self.noise).items():
            facing, there = heading, cell
            if "turn" in action:
                facing = (heading + (1 if "right" in action else -1)) % 4
            if side != "stay":
                way = WAYS.index(action) if heading is None else 2 * heading
                there = self.stepped(cell, RING[(way + ASTRAY[side]) % 8], held)
            for push in {"u": [(0, -1)], "w": [(1, 1), (1, 0)]}.get(self.at[cell], []):
                if there == (there := self.stepped(there, push, held)):
                    break
            for outcome, share in self.arrivals(there, there != cell, facing, set(held)):
                found[outcome] += chance * share
        return found

    def is_wall(self, cell, held):
        char = self.at.get(cell, "#")
        return char == "#" or (char in "AB" and {"A": "red", "B": "blue"}[char] not in held)

    def stepped(self, cell, step, held):
        (x, y), (dx, dy) = cell, step
        is_squeezed = self.is_wall((x + dx, y), held) and self.is_wall((x, y + dy), held)
        return cell if is_squeezed or self.is_wall((x + dx, y + dy), held) else (x + dx, y + dy)

    def arrivals(self, cell, is_new, facing, held):
        char, (x, y) = self.at[cell], cell
        item = {"a": "red", "b": "blue", "c": f"coin@{x},{y}"}.get(char)
        pays = {"b": 0.25, "c": 0.5, "n": -0.2, "X": -1, "G": 1}.get(char, STEP_REWARD)
        reward = pays if is_new and item not in held else STEP_REWARD
        if char in "GO":
            return [((f"{x},{y}", reward, True), 1)]
        order = ["blue", "red", *(f"coin@{x},{y}" for x, y in self.at)]
        suffix = "".join(f" +{each}" for each in order if each in held | {item})
        poses = [f"{x},{y}" + ("" if facing is None else "NESW"[facing])]
        if char == "X":
            starts = [start for start, kind in self.at.items() if kind == "S"]
            poses = [
                f"{x},{y}{way}" for x, y in starts for way in ([""] if facing is None else "NESW")
            ]
        return [((pose + suffix, reward, False), 1 / len(poses)) for pose in poses]
