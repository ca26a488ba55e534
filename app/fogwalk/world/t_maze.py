"""Bakker's T-maze, with a corridor of any length."""

import re

from fogwalk.errors import FogwalkError
from fogwalk.world.formats.toml_edit import map_literal

_LONGEST = 1000


def t_maze_named(name: str) -> str | None:
    """The text of the world that a name such as `t-maze-20` stands for."""
    match = re.fullmatch(r"t-maze-([0-9]{1,9})", name)
    return t_maze_text(int(match[1])) if match else None


def t_maze_text(length: int) -> str:
    """A world file. `length` counts the cells between the sign and the junction."""
    if not 1 <= length <= _LONGEST:
        raise FogwalkError(
            f"A T-maze's corridor cannot have {length:,} cells. Choose from 1 to {_LONGEST:,}."
        )
    wall, way = "#" * (length + 1), "." * (length + 1)
    rows = [f"{wall}G", f"U{way}", f"{wall}X", f"{wall}#", f"{wall}X", f"D{way}", f"{wall}G"]
    # The discount rises with the length, so that the far reward is still worth the walk.
    discount = max(0.9, round(1 - 0.5 / length, 4))
    return f"""\
# The T-maze of Bakker. A sign at the start says which way to turn at the far end, and every cell of
# the corridor looks the same. For a corridor of 20 cells, open the world `t-maze-20`.
name = "T-maze {length}"
description = "Read the sign, walk down the corridor, and remember which way to turn."
discount = {discount}
step_limit = {200 * max(length, 5)}

# The map is drawn twice, once for each side that the goal may be on. The agent starts in either
# copy, and they look the same to it everywhere but at the sign.
map = {map_literal(rows)}

[legend]
U = {{ name = "sign says up", start = true, seen_as = "go up", colour = "#3f8fe0" }}
D = {{ name = "sign says down", start = true, seen_as = "go down", colour = "#c069d9" }}
G = {{ reward = 4 }}
X = {{ name = "wrong turn", reward = -0.1, ends = true }}

[sensors]
walls = ["up", "down"]
"""
