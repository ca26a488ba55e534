"""The three workloads, as arrays for the peers and as world files for Fogwalk.

W1  Q-learning, ε-greedy with random ties, on a 40×30 grid with walls.
W2  Sarsa(λ), replacing traces, softmax, on a random POMDP: 92 states, 5 actions, 17 observations.
W3  Sarsa(λ), replacing traces, ε-greedy, on W1's grid.
"""

import numpy as np
import tomlkit

GAMMA, LAMBDA = 0.95, 0.9
WIDTH, HEIGHT, GRID_CAP, GRID_ALPHA, EPSILON = 40, 30, 1000, 0.1, 0.1
STEP_REWARD, GOAL_REWARD, GRID_GOAL = -0.01, 1.0, WIDTH * HEIGHT - 1
STATES, ACTIONS, OBSERVATIONS, FIRST_GOAL = 92, 5, 17, 88
POMDP_CAP, POMDP_ALPHA, TAU = 251, 0.01, 0.2
CHANCES = np.array([0.8, 0.05, 0.05, 0.05, 0.05])


def grid_walls():
    walls = np.random.RandomState(1).rand(HEIGHT, WIDTH) < 0.15
    walls[:2, :2] = walls[-2:, -2:] = False
    return walls


def grid_moves():
    """The next cell, by cell and action."""
    blocked = np.pad(grid_walls(), 1, constant_values=True)
    y, x = np.divmod(np.arange(WIDTH * HEIGHT), WIDTH)
    moves = [
        np.where(blocked[y + dy + 1, x + dx + 1], 0, dy * WIDTH + dx) + y * WIDTH + x
        for dx, dy in ((-1, 0), (0, 1), (1, 0), (0, -1))
    ]
    return np.stack(moves, axis=1).astype(np.int32)


def pomdp():
    """Successors by state, action and rank in CHANCES; and emissions by state."""
    dice = np.random.RandomState(2)
    odds = np.where(np.arange(STATES) < FIRST_GOAL, 1.0, 0.25)
    successors = [
        dice.choice(STATES, len(CHANCES), replace=False, p=odds / odds.sum())
        for _ in range(STATES * ACTIONS)
    ]
    reports_wall = np.where(dice.rand(FIRST_GOAL, 1, 4) < 0.5, 0.9, 0.05)
    bits = (np.arange(16)[:, None] >> np.arange(4)) & 1
    emission = np.zeros((STATES, OBSERVATIONS))
    emission[:FIRST_GOAL, :16] = np.where(bits, reports_wall, 1 - reports_wall).prod(axis=2)
    emission[FIRST_GOAL:, 16] = 1
    return np.array(successors, np.int32).reshape(STATES, ACTIONS, -1), emission


def grid_file():
    cells = np.where(grid_walls(), "#", ".")
    cells[0, 0], cells[-1, -1] = "S", "G"
    rows = "\n".join(map("".join, cells))
    return tomlkit.dumps(
        {"discount": GAMMA, "step_limit": GRID_CAP, "step_reward": STEP_REWARD, "map": rows}
    )


def pomdp_file():
    successors, emission = pomdp()
    states = {}
    for state in range(STATES):
        seen_as = {f"o{seen}": chance for seen, chance in enumerate(emission[state]) if chance}
        moves = {
            f"a{action}": {f"s{to}": chance for to, chance in zip(row, CHANCES, strict=True)}
            for action, row in enumerate(successors[state])
        }
        rest = {"on": moves} if state < FIRST_GOAL else {"goal": True, "reward": 1}
        states[f"s{state}"] = {"seen_as": seen_as, **rest}
    actions = [f"a{action}" for action in range(ACTIONS)]
    return tomlkit.dumps(
        {"discount": GAMMA, "step_limit": POMDP_CAP, "actions": actions, "states": states}
    )
