"""Short interpreted runs, step by step, in a world where everything that can happen does."""

import fogwalk as fw
from tests.runs import world_from

GAMMA = 0.9
MARKET = """
discount = 0.9
step_limit = 12
step_reward = {step_reward}
goal = "meat"
goal_reward = 2
map = '''
#F#B#F#
S.....M
..H..##
.FF####{annex}
'''
[legend]
M = {{ symbol = "meat" }}
F = {{ symbol = "fish" }}
B = {{ symbol = "bread" }}
H = {{ name = "hole", ends = true, reward = {hole} }}
[sight]
radius = {radius}
[motion]
slip = {slip}
"""


def market_run(agent, params, source=None, **changes):
    usual = {"step_reward": -0.1, "hole": -3, "slip": 0.2, "radius": 1, "annex": ""}
    world = world_from(MARKET.format(**usual | changes))
    return fw.Run(world, agent, 3, params, transfer_from=source).copy(interpreted=True)


def play(run, steps=250):
    """The moves made. Some episodes end at the goal, some in the hole, and some run out of time."""
    while not run.goals:
        run.steer("right")
    run.advance(steps=steps - run.steps)
    moves = run.moment().recent
    endings = {(move.reached_goal, move.terminated, move.truncated) for move in moves}
    assert len(moves) == steps and len(endings) == 4
    return moves


def in_view(run, state):
    """The symbol of each instance that is in view."""
    seen = run.moment().program.sightings.root.percept(state, 0, 0, 0)
    return dict(zip(seen.instances.tolist(), seen.symbols.tolist(), strict=True))
