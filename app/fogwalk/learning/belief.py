"""Bayes's rule, for an agent that is given the model."""

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.learning.agent import Percept, Step
from fogwalk.learning.component import Component, Scratch, Table
from fogwalk.learning.exploration import best
from fogwalk.learning.task import Task

_NEGLIGIBLE = 1e-200  # a weight is dropped before it turns subnormal, which is slow


class Weights(Component):
    """A sparse vector: `items[:count]` have `weights[:count]`. Clearing it takes no time."""

    def __init__(self, length: int, kind: type[Table] = Scratch) -> None:
        self.count = 0
        self.items = np.zeros(length, np.int32).view(kind)
        self.weights = np.zeros(length).view(kind)
        self._places = np.zeros(length, np.int32).view(Scratch)  # valid only where `items` agrees

    def add(self, item: int, weight: float) -> None:
        if weight > _NEGLIGIBLE:
            place = self._places[item]
            if place < self.count and self.items[place] == item:
                self.weights[place] += weight
            else:
                self._places[item] = self.count
                self.items[self.count] = item
                self.weights[self.count] = weight
                self.count += 1

    def product_into(self, out: Floats, table: Floats) -> None:
        """Write the weighted sum of the items' rows of `table` into `out`."""
        out[:] = 0.0
        for place in range(self.count):
            out += self.weights[place] * table[self.items[place]]


class Belief(Component):
    """The probability of each state, given the episode's observations and actions.

    A step costs in proportion to the states that are still possible. If the agent sees what its
    belief rules out, as after the user moves it, it starts again from "anywhere".
    """

    def __init__(self, task: Task) -> None:
        model, constant = task.model, task.constant
        outcomes, sensor = model.outcomes, model.sensor_matrix()
        sensor.sum_duplicates()  # which also sorts each row
        self.now = Weights(model.states, Table)
        self.after = Weights(model.states)  # what `predict` found
        self.sights = Weights(model.observations)  # what `foresee` found
        self.restarts = 0
        self._actions = model.actions
        self._first = constant(outcomes.first, np.int32)
        self._next_state = constant(outcomes.next_state, np.int32)
        self._goes_on = constant(outcomes.probability * ~outcomes.ends)
        self._sensor_row = constant(outcomes.sensor_row, np.int32)
        self._sensor_first = constant(sensor.indptr, np.int32)
        self._sensed = constant(sensor.indices, np.int32)
        self._sensed_chance = constant(sensor.data, float)
        self._start = constant(model.start, float)
        self._start_row = constant(model.start_sensor_row, np.int32)
        self._starts = constant(np.flatnonzero(model.start), np.int32)
        self._anywhere = constant(np.flatnonzero(~model.terminal), np.int32)

    def begin(self, seen: Percept) -> None:
        self.after.count = 0
        for state in self._starts:
            fit = self._likelihood(self._start_row[state], seen.obs)
            self.after.add(state, self._start[state] * fit)
        if not self.after.count:
            self._restart()
            for state in self._anywhere:
                self.after.add(state, self._likelihood(self._start_row[state], seen.obs))
        self._adopt()

    def update(self, step: Step) -> None:
        """b′(s′) ∝ O(o | a, s′) Σ T(s′ | s, a) b(s). Nothing follows a step that terminated."""
        if step.terminated:
            return
        for _ in range(2):
            self.predict(step.action, step.next.obs)
            if self.after.count:
                break
            self._restart()
        self._adopt()

    def expect_into(self, out: Floats, table: Floats) -> None:
        """Write Σ b(s) · table[s] into `out`. The table has a row for each state."""
        self.now.product_into(out, table)

    def certainty(self) -> float:
        """The probability of the likeliest state."""
        return best(self.now.weights[: self.now.count])

    def likeliest(self) -> int:
        """The most probable state."""
        return int(self.now.items[np.argmax(self.now.weights[: self.now.count])])

    def probabilities(self) -> Floats:
        """By state."""
        chances, count = np.zeros(len(self._start)), self.now.count
        chances[self.now.items[:count]] = self.now.weights[:count]
        return chances

    def predict(self, action: int, obs: int) -> None:
        """Fill `after` with the probability of arriving in each state and observing `obs`."""
        self.after.count = 0
        for place in range(self.now.count):
            row = self.now.items[place] * self._actions + action
            for outcome in range(self._first[row], self._first[row + 1]):
                chance = self._goes_on[outcome] * self._likelihood(self._sensor_row[outcome], obs)
                self.after.add(self._next_state[outcome], self.now.weights[place] * chance)

    def foresee(self, action: int) -> None:
        """Fill `sights` with the probability of each observation that may follow the action."""
        self.sights.count = 0
        for place in range(self.now.count):
            row = self.now.items[place] * self._actions + action
            for outcome in range(self._first[row], self._first[row + 1]):
                chance = self.now.weights[place] * self._goes_on[outcome]
                sensor = self._sensor_row[outcome]
                for entry in range(self._sensor_first[sensor], self._sensor_first[sensor + 1]):
                    self.sights.add(self._sensed[entry], chance * self._sensed_chance[entry])

    def _likelihood(self, sensor_row: int, obs: int) -> float:
        low, high = int(self._sensor_first[sensor_row]), int(self._sensor_first[sensor_row + 1])
        while high - low > 1:
            middle = (low + high) // 2
            if self._sensed[middle] <= obs:
                low = middle
            else:
                high = middle
        return float(self._sensed_chance[low]) if self._sensed[low] == obs else 0.0

    def _restart(self) -> None:
        self.restarts += 1
        self.now.count = 0
        for state in self._anywhere:
            self.now.add(state, 1 / len(self._anywhere))

    def _adopt(self) -> None:
        """Make `after` the belief, scaled to sum to 1."""
        total = 0.0
        for place in range(self.after.count):
            total += self.after.weights[place]
        for place in range(self.after.count):
            self.now.items[place] = self.after.items[place]
            self.now.weights[place] = self.after.weights[place] / total
            self.now.count = place + 1
