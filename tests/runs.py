"""Small runs that the engine's tests share."""

from functools import cache

import fogwalk as fw
from fogwalk.learning import list_agents
from fogwalk.world import WorldSource, world_from_source

BUNDLED = [agent.name for agent in list_agents() if agent.is_bundled]

SHOP = """
step_limit = 40
goal = "meat"
map = '''
########
#MM..FF#
#......#
#.##.B.#
#S.....#
########
'''
[legend]
M = { symbol = "meat" }
F = { symbol = "fish" }
B = { symbol = "bread" }
[sight]
radius = 2
noise_symbols = 2
[motion]
slip = 0.2
"""
_OPENED = SHOP.replace("#.##.B.#", "#.#..B.#")
EDITED_SHOPS = [
    SHOP,
    _OPENED,
    SHOP.replace("#S.....#", "#S..#..#").replace("#.##.B.#", "#.#..B.#"),
    SHOP.replace("#S.....#", "#S....F#"),  # one more instance
    "discount = 0.8" + SHOP.replace("slip = 0.2", "slip = 0"),
    f"{SHOP}[[changes]]\nat_step = 2000\nmap = {_OPENED.split('map = ')[1].split('[legend]')[0]}",
]


@cache
def world_from(text):
    return world_from_source(WorldSource(text=text, format="toml" if "=" in text else "text"))


def shop_run(agent, seed=1, **params):
    """Every bundled agent can run here, and it has slips, symbols and time-outs."""
    return fw.Run(world_from(SHOP), agent, seed, params)


def steered(run, actions, interpreted=False):
    run = run.copy(interpreted=True) if interpreted else run
    for action in actions.split():
        run.steer(action)
    assert run.interpreted_because is None
    return run
