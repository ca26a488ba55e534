"""The commented file that a new world begins as."""

import tomlkit

_STARTER = """\
# A Fogwalk world. Only `map` is needed. Save this file while it is open in the window, and the
# window follows.
{name}description = "Find the goal without falling into a pit."
discount = 0.95    # how much a reward one step later is worth
step_limit = 1000  # an episode is cut after this many steps
step_reward = 0.0  # paid on steps that enter no tile with a reward of its own
goal_reward = 1.0

# '#' is wall, '.' floor, 'S' a start (with none, any floor cell) and 'G' a goal.
map = '''
###########
#S..#....G#
#...#..O..#
#.........#
#.O.#..O..#
#...#.....#
###########
'''

# Other characters, each with any of: name, colour, reward, ends, restart, goal, wall, symbol,
# once, key, door, wind.
[legend]
O = {{ name = "pit", ends = true }}
# C = {{ name = "cliff", reward = -10, restart = true }}
# M = {{ symbol = "meat" }}  # a shelf; goal = "meat", above the map, makes it the goal
# "$" = {{ reward = 0.5, once = true }}  # taken once in an episode
# K = {{ key = "red" }}
# D = {{ door = "red" }}  # a wall until the key is held
# "^" = {{ wind = [0, -1] }}  # a step from here ends one cell further up
# B = {{ reward = {{ mean = -0.1, sd = 1 }} }}  # drawn afresh each time

[motion]
slip = 0.0  # the chance of going sideways, half to each side
# headings = true  # face a way, and go forward or turn
# For eight moves in place of four, write diagonals = true.

# The agent observes its cell. To make it feel for walls instead:
[sensors]
# walls = ["up", "right", "down", "left"]
# miss = 0.1
# false_alarm = 0.05
# To make it observe its field of view, write view = true in place of those.

# A map with symbols has sight. These keys change it, or give sight to any other map.
[sight]
# radius = 3         # how far it sees
# noise_symbols = 2  # meaningless symbols, placed by the seed
"""


def starter_text(name: str = "My world") -> str:
    return _STARTER.format(name=tomlkit.dumps({"name": name}))
