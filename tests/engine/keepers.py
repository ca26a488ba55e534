"""Agents that store the numbers of observations, each in its own way."""

from collections import defaultdict

import numpy as np

from fogwalk.learning import Agent, epsilon_greedy


class Notebook(Agent):
    """Dyna with its model in a dict, and its values in lists."""

    def setup(self, task):
        self.q = [[0.0] * task.actions for _ in range(task.observations)]
        self.model, self.visits, self.clock = {}, defaultdict(int), 0
        self.horizon = 1 / (1 - task.discount)

    def act(self, seen, rng):
        self.visits[seen.obs] += 1
        return epsilon_greedy(np.array(self.q[seen.obs]), 0.2, rng)

    def learn(self, step):
        self.clock += 1
        self.model[step.seen.obs, step.action] = step.reward, step.next.obs
        (obs, action), (reward, after) = list(self.model.items())[self.rng.below(len(self.model))]
        self.q[obs][action] = reward + self.gamma * max(self.q[after])


class Sampler(Agent):
    """Draws among all of its rows, so a new row changes every later draw."""

    def setup(self, task):
        self.q = task.table("observation", "action")
        self.after = task.table("observation", "action", fill=-1, dtype=np.int64)
        self.clock = self.begun = 0

    def begin(self, seen):
        self.begun += 1

    def act(self, seen, rng):
        return epsilon_greedy(self.q[seen.obs], 0.2, rng)

    def learn(self, step):
        self.clock += 1
        self.after[step.seen.obs, step.action] = step.next.obs
        obs, action = self.rng.below(len(self.q)), self.rng.below(self.actions)
        if self.after[obs, action] >= 0:
            self.q[obs, action] = 0.1 + self.gamma * self.q[self.after[obs, action]].max()


class Flat(Agent):
    """Finds an entry by the number of observations, so a longer table would be misread."""

    def setup(self, task):
        self.rows = task.observations
        self.tries = np.zeros(task.actions * task.observations)

    def act(self, seen, rng):
        return epsilon_greedy(-self.tries[seen.obs :: self.rows], 0.2, rng)

    def learn(self, step):
        self.tries[step.action * self.rows + step.seen.obs] += 1


class Coded(Agent):
    """Has a random code for each observation, which it never changes."""

    def setup(self, task):
        self.codes = self.rng.normal(0, 1, (task.observations, 3))
        self.mixing = self.rng.normal(0, 1, (3, task.actions))

    def act(self, seen, rng):
        return epsilon_greedy(self.codes[seen.obs] @ self.mixing, 0.5, rng)


class Spotter(Agent):
    """Counts how often it has seen each instance."""

    def setup(self, task):
        self.looks = task.table("instance")

    def act(self, seen, rng):
        self.looks[seen.instances] += 1
        return rng.below(self.actions)
