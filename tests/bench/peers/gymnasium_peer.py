"""The workloads as most people write them: a Gymnasium environment and a numpy loop."""

import gymnasium
import numpy as np

from tests.bench.peers import workloads as w

dice = np.random.default_rng(0)


class Grid(gymnasium.Env):
    shape, moves = (w.WIDTH * w.HEIGHT, 4), w.grid_moves().tolist()

    def reset(self, *, seed=None, options=None):
        self.cell = 0
        return 0, {}

    def step(self, action):
        self.cell = self.moves[self.cell][action]
        won = self.cell == w.GRID_GOAL
        return self.cell, w.GOAL_REWARD if won else w.STEP_REWARD, won, False, {}


class Pomdp(gymnasium.Env):
    shape = w.OBSERVATIONS, w.ACTIONS
    successors, emission = w.pomdp()
    moved, emitted = w.CHANCES.cumsum()[:-1], emission.cumsum(1)[:, :-1]

    def reset(self, *, seed=None, options=None):
        self.state = dice.integers(w.FIRST_GOAL)
        return self.emitted[self.state].searchsorted(dice.random()), {}

    def step(self, action):
        self.state = self.successors[self.state, action, self.moved.searchsorted(dice.random())]
        won = self.state >= w.FIRST_GOAL
        return self.emitted[self.state].searchsorted(dice.random()), float(won), won, False, {}


def epsilon_greedy(row):
    allowed = np.flatnonzero((row == row.max()) | (dice.random() < w.EPSILON))
    return allowed[int(dice.random() * len(allowed))]


def softmax(row):
    totals = np.exp((row - row.max()) / w.TAU).cumsum()
    return totals.searchsorted(dice.random() * totals[-1])


def prepare(workload):
    """A function that plays one episode, and returns how many steps that was."""
    world, cap, choose, alpha = (Grid(), w.GRID_CAP, epsilon_greedy, w.GRID_ALPHA)
    if workload == "W2":
        world, cap, choose, alpha = Pomdp(), w.POMDP_CAP, softmax, w.POMDP_ALPHA
    env, q = gymnasium.wrappers.TimeLimit(world, cap), np.zeros(world.shape)

    def episode():
        seen, _ = env.reset()
        action, trace, steps, won, cut = choose(q[seen]), np.zeros_like(q), 0, False, False
        while not (won or cut):
            after, reward, won, cut, _ = env.step(action)
            following = choose(q[after])
            future = q[after].max() if workload == "W1" else q[after, following]
            error = reward + w.GAMMA * future * (not won) - q[seen, action]
            if workload == "W1":
                q[seen, action] += alpha * error
            else:
                trace[seen, action] = 1
                q[:] += alpha * error * trace
                trace *= w.GAMMA * w.LAMBDA
            seen, action, steps = after, following, steps + 1
        return steps

    return episode
