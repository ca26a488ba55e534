"""An actor–critic on a small recurrent network, which finds out for itself what to remember."""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Floats, Ints
from fogwalk.errors import FogwalkError
from fogwalk.learning import (
    Agent,
    AgentParams,
    Component,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    at_start,
    figure,
    portable,
    roulette,
    softmax_into,
)
from fogwalk.learning.component import Axis

Singles = NDArray[np.float32]

CODE = 8  # how many numbers stand for an observation, when it is predicted
VALUE_WEIGHT = 0.5
AVERAGING = 0.01  # the share of one update in a running average
DAMPING = 0.002  # how much of the memory's variance a direction needs, to be evened out
FIRST_ENTROPY = 0.9  # as a share of the most that there can be
BONUS_RATE, LEAST_BONUS, MOST_BONUS = 0.05, 0.003, 10.0
LARGEST_ERROR = 1e4  # that is passed back a step, so that errors cannot explode
TINY = 1e-12
NOTICEABLE = 0.2  # a change of a unit, which Why counts
MOST_WEIGHTS = 4_000_000


class Weights(Component):
    """An array that is learned by RMSProp."""

    def __init__(self, values: Floats) -> None:
        self.values: Singles = values.astype(np.float32)
        self.mean_square: Singles = np.zeros_like(self.values)

    def climb(self, gradient: Singles, step_size: float, share: float) -> None:
        self.mean_square += float(share) * (gradient**2 + TINY - self.mean_square)
        self.values += float(step_size) * gradient / np.sqrt(self.mean_square)

    def take(self, other: Self, places: Ints) -> None:
        """Copy each row of `other` to its place here. A place of -1 leaves the row out."""
        kept = places >= 0
        self.values[places[kept]] = other.values[kept]
        self.mean_square[places[kept]] = other.mean_square[kept]


class Network(Component):
    """A gated memory, with a row for each moment since the last update.

    Its outputs are a logit for each action, the value, and for each action the next observation.
    """

    def __init__(self, task: Task, units: int, rows: int, rng: Rng) -> None:
        self.start = task.actions  # in place of the last action, at the start of an episode
        self.units, width = units, 2 * units  # each unit has a proposal and a gate
        outputs = task.actions + 1 + task.actions * CODE

        def offsets_and_gains(count: int) -> Floats:
            return np.hstack([rng.normal(0, 0.5, (count, width)), np.full((count, width), 0.5)])

        from_action = offsets_and_gains(task.actions + 1)
        from_action[:, units:width] -= np.linspace(0, 4, units)  # some units are slow to forget
        self.from_action = Weights(from_action)
        self.from_observation = Weights(offsets_and_gains(task.observations))
        self.from_memory = Weights(rng.normal(0, 0.5 / math.sqrt(units), (units, width)))
        self.readout = Weights(np.zeros((outputs, units)))
        self.bias = Weights(np.zeros(outputs))
        self.whitening = np.eye(units, dtype=np.float32)

        self.observations = np.zeros(rows, np.int64)
        self.last_actions = np.full(rows, self.start)
        self.earlier = np.zeros((rows, units), np.float32)  # the memory that each row began with
        self.recalled = np.zeros((rows, width), np.float32)
        self.squashed = np.zeros((rows, width), np.float32)  # the proposals, then the gates
        self.memories = np.zeros((rows, units), np.float32)

    def remember(self, row: int, last_action: int, observation: int) -> None:
        """Each unit moves towards a proposed value, as far as its gate is open."""
        self.last_actions[row], self.observations[row] = last_action, observation
        earlier, recalled, squashed = self.earlier[row], self.recalled[row], self.squashed[row]
        if last_action == self.start:
            earlier.fill(0)
        else:
            earlier[:] = self.memories[row - 1]
        recalled[:] = earlier @ self.from_memory.values
        # What it did and saw multiplies what it recalls, as evidence does in Bayes' rule.
        inputs, units = self._inputs(row), self.units
        drive = inputs[: 2 * units] + inputs[2 * units :] * recalled
        squashed[:] = drive / np.sqrt(1 + drive**2)  # like tanh, and quicker
        self.memories[row] = earlier + (1 + squashed[units:]) / 2 * (squashed[:units] - earlier)

    def _inputs(self, row: int) -> Singles:
        """The offsets, then the gains."""
        seen = self.from_observation.values[self.observations[row]]
        inputs: Singles = seen + self.from_action.values[self.last_actions[row]]
        return inputs

    def improve(self, errors: Singles, step_size: float, share: float) -> None:
        """Backpropagation through time. `errors` is the gradient for the outputs of each row."""
        rows, units, width = len(errors), self.units, 2 * self.units
        to_memory = errors @ self.readout.values
        to_recalled = np.empty_like(self.recalled[:rows])
        to_observation = np.zeros_like(self.from_observation.values)
        to_action = np.zeros_like(self.from_action.values)
        to_bias = np.zeros_like(self.bias.values)
        to_inputs = np.empty_like(to_action[0])
        to_drive, backwards = to_inputs[:width], self.from_memory.values.T.copy()
        for row in range(rows - 1, -1, -1):
            here, squashed = to_memory[row], self.squashed[row]
            gate = (1 + squashed[units:]) / 2
            to_drive[:units] = here * gate
            to_drive[units:] = here * (squashed[:units] - self.earlier[row]) / 2
            room = np.abs(1 - squashed**2)
            to_drive *= room * np.sqrt(room)  # the slope of the squashing
            to_inputs[width:] = to_drive * self.recalled[row]
            to_recalled[row] = to_drive * self._inputs(row)[width:]
            to_observation[self.observations[row]] += to_inputs
            to_action[self.last_actions[row]] += to_inputs
            to_bias += errors[row]
            if row and self.last_actions[row] != self.start:
                passed = here * (1 - gate) + to_recalled[row] @ backwards
                to_memory[row - 1] += passed / np.sqrt(1 + (passed / LARGEST_ERROR) ** 2)

        memories, earlier = self.memories[:rows], self.earlier[:rows]
        self.readout.climb(errors.T @ memories @ self.whitening, step_size, share)
        self.bias.climb(to_bias, step_size, share)
        self.from_memory.climb(self.whitening @ (earlier.T @ to_recalled), step_size, share)
        self.from_observation.climb(to_observation, step_size, share)
        self.from_action.climb(to_action, step_size, share)
        self._whiten(memories)

    def _whiten(self, memories: Singles) -> None:
        """Move `whitening` towards the inverse of the memory's covariance, up to a factor.

        The units vary together, so a plain gradient learns little from their small differences.
        """
        covariance = memories.T @ memories
        total = TINY
        for unit in range(self.units):
            total += float(covariance[unit, unit])
        self.whitening -= covariance @ self.whitening / total + DAMPING * self.whitening
        for unit in range(self.units):
            self.whitening[unit, unit] += DAMPING

    def start_again_from(self, row: int) -> None:
        self.last_actions[0], self.observations[0] = self.last_actions[row], self.observations[row]
        self.earlier[0], self.recalled[0] = self.earlier[row], self.recalled[row]
        self.squashed[0], self.memories[0] = self.squashed[row], self.memories[row]


class Recurrent(Agent):
    """Learns what to remember, with a small recurrent network and no model of the world."""

    title = "Recurrent learner"
    family = Family.HIDDEN_STATE
    has_memory = True

    class Params(AgentParams):
        units: int = Field(
            48, ge=1, le=512, description="Numbers in its memory", json_schema_extra=at_start
        )
        batch: int = Field(
            256, ge=2, le=4096, description="Steps between updates", json_schema_extra=at_start
        )
        alpha: float = Field(0.005, ge=0, le=0.1, description="The first step size")
        alpha_halves_at: float = Field(1_000_000, gt=0, description="Steps until it has halved")
        trace_decay: float = Field(0.85, ge=0, le=1, description="λ: how far back an error reaches")
        entropy_halves_at: float = Field(
            700_000, gt=0, description="Steps until it chooses half as randomly"
        )
        prediction: float = Field(
            2.0, ge=0, le=100, description="Weight of predicting the next observation"
        )

    def setup(self, task: Task) -> None:
        if (weights := 4 * self.units * task.observations) > MOST_WEIGHTS:
            raise FogwalkError(
                f"{task.observations:,} observations would need {weights:,} weights, and "
                f"recurrent takes at most {MOST_WEIGHTS:,}. Use fewer units, or a tabular agent."
            )
        rows = self.batch + 2  # an episode may begin on the last row
        self._network = Network(task, self.units, rows, self.rng)
        spread = portable.power(CODE, -0.5)
        self._codes = self.rng.normal(0, spread, (task.observations, CODE)).astype(np.float32)
        self._rewards, self._discounts = np.zeros(rows), np.zeros(rows)  # of the move into a row
        self._chances = task.table(rows, "action")
        self._logits = task.table("action")
        self._row = self._steps = self.updates = 0
        self._mean_return, self._return_spread, self._mean_square_advantage = 0.0, TINY, 0.0
        self.step_size, self.entropy, self.entropy_bonus = self.alpha, 1.0, 0.1

    def begin(self, seen: Percept) -> None:
        network = self._network
        if network.last_actions[self._row] != network.start:
            self._row += 1
        network.remember(self._row, network.start, seen.obs)
        self._weigh_actions()

    def act(self, seen: Percept, rng: Rng) -> int:
        return roulette(self._chances[self._row], rng)

    def learn(self, step: Step) -> None:
        self._steps += 1
        self._row += 1
        self._rewards[self._row], self._discounts[self._row] = step.reward, step.discount
        self._network.remember(self._row, step.action, step.next.obs)
        if self._row >= self.batch:
            self._update()
            self._network.start_again_from(self._row)
            self._row = 0
        self._weigh_actions()

    def _weigh_actions(self) -> None:
        network, actions = self._network, self.actions
        logits = network.readout.values[:actions] @ network.memories[self._row]
        self._logits[:] = logits + network.bias.values[:actions]
        softmax_into(self._chances[self._row], self._logits, 1.0)

    def _update(self) -> None:
        self.updates += 1
        network, share = self._network, max(AVERAGING, 1 / self.updates)
        outputs = network.memories[: self._row + 1] @ network.readout.values.T.copy()
        outputs += network.bias.values
        values = np.full(len(outputs), self._mean_return)
        values += float(self._return_spread) * outputs[:, self.actions]
        advantages = self._advantages(values, share)
        errors = self._errors(outputs, advantages)
        self.step_size = self.alpha / (1 + self._steps / self.alpha_halves_at)
        network.improve(errors, self.step_size, share)
        self._rescale_value(values[:-1] + advantages, share)

        # A fixed bonus would suit one world. This one holds off the safe action in any.
        wanted = self._wanted_entropy()
        change = portable.exp(BONUS_RATE * (wanted - self.entropy) / (wanted + self.entropy + TINY))
        self.entropy_bonus = min(max(self.entropy_bonus * change, LEAST_BONUS), MOST_BONUS)

    def _wanted_entropy(self) -> float:
        return float(FIRST_ENTROPY / (1 + (self._steps / self.entropy_halves_at) ** 2))

    def _advantages(self, values: Floats, share: float) -> Floats:
        """How much better each move turned out than its value promised (GAE)."""
        advantages, squares = np.zeros(len(values)), 0.0
        for row in range(self._row - 1, -1, -1):
            if self._network.last_actions[row + 1] != self._network.start:
                future = values[row + 1] + self.trace_decay * advantages[row + 1]
                target = self._rewards[row + 1] + self._discounts[row + 1] * future
                advantages[row] = target - values[row]
                squares += advantages[row] * advantages[row]
        self._mean_square_advantage += share * (squares / self._row - self._mean_square_advantage)
        return advantages[:-1]

    def _errors(self, outputs: Singles, advantages: Floats) -> Singles:
        """The gradient, for each output, of all that it wants to increase."""
        network, actions = self._network, self.actions
        errors = np.zeros_like(outputs[:-1])
        surprises = -portable.log(self._chances[: self._row] + TINY)
        typical = math.sqrt(self._mean_square_advantage) + TINY
        entropies, moves = 0.0, 0
        for row in range(self._row):
            taken = network.last_actions[row + 1]
            if taken == network.start:
                continue  # the episode ended here
            advantage, chances, entropy = advantages[row] / typical, self._chances[row], 0.0
            for action in range(actions):
                entropy += chances[action] * surprises[row, action]
            for action in range(actions):
                evening = self.entropy_bonus * (surprises[row, action] - entropy)
                errors[row, action] = chances[action] * (evening - advantage)
            errors[row, taken] += float(advantage)
            errors[row, actions] = VALUE_WEIGHT * advantage
            first = actions + 1 + taken * CODE
            code, guess = self._codes[network.observations[row + 1]], outputs[row, first:][:CODE]
            errors[row, first : first + CODE] = float(self.prediction) * (code - guess)
            entropies, moves = entropies + entropy, moves + 1
        self.entropy = max(entropies / moves / portable.log(max(actions, 2)), 0.0)
        return errors

    def _rescale_value(self, returns: Floats, share: float) -> None:
        """Keep the value output near ±1 whatever the rewards, without changing any value."""
        mean, spread = self._mean_return, self._return_spread
        deviations = returns - mean
        self._mean_return += share * deviations.sum() / len(returns)
        variance = (1 - share) * spread**2 + share * (deviations**2).sum() / len(returns)
        self._return_spread = math.sqrt(variance) + TINY
        if self.updates > 1:  # before that, there was no scale to keep
            bias, value = self._network.bias.values, self.actions
            self._network.readout.values[value] *= float(spread / self._return_spread)
            moved = spread * float(bias[value]) + mean - self._mean_return
            bias[value] = moved / self._return_spread

    def carry(self, earlier: Self, numbers: Mapping[Axis, Ints]) -> bool:
        """Keep the network. A new observation has new weights, and the unused batch is dropped."""
        seen = numbers.get("observation", np.arange(earlier.task.observations))
        if self.units != earlier.units or (seen < 0).all():
            return False
        done = numbers.get("action", np.arange(self.actions))
        codes = (done[:, None] * CODE + np.arange(CODE)).ravel()
        outputs = np.concatenate([done, [self.actions], self.actions + 1 + codes])
        new, old = self._network, earlier._network
        new.from_observation.take(old.from_observation, seen)
        new.from_action.take(old.from_action, np.append(done, new.start))
        new.from_memory.take(old.from_memory, np.arange(self.units))
        new.readout.take(old.readout, outputs)
        new.bias.take(old.bias, outputs)
        new.whitening[:] = old.whitening
        self._codes[seen[seen >= 0]] = earlier._codes[seen >= 0]
        self._steps, self.updates, self.step_size = (
            earlier._steps,
            earlier.updates,
            earlier.step_size,
        )
        self.entropy, self.entropy_bonus = earlier.entropy, earlier.entropy_bonus
        self._mean_return, self._return_spread = earlier._mean_return, earlier._return_spread
        self._mean_square_advantage = earlier._mean_square_advantage
        return True

    def action_probabilities(self, seen: Percept) -> Floats:
        chances: Floats = self._chances[self._row].copy()
        return chances

    def memory_state(self) -> Floats:
        memory: Floats = self._network.memories[self._row].astype(float)
        return memory

    def status(self) -> Mapping[str, str]:
        return {"Entropy": f"{self.entropy:.0%}, aiming at {self._wanted_entropy():.0%}"}

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        old, row, names = deepcopy(before._network), before._row, self.task.action_names
        old.remember(row + 1, step.action, step.next.obs)
        value, future = before._value(old.memories[row]), before._value(old.memories[row + 1])
        moved = np.abs(old.memories[row + 1] - old.memories[row]) > NOTICEABLE
        lines: list[str | Equation] = [
            Equation(
                "δ = R + γ × V(h′) − V(h)",
                Term("R", "reward", step.reward),
                Term("γ", "nothing follows" if step.terminated else "discount", step.discount),
                Term("V(h′)", "value of the new memory", future),
                Term("V(h)", "value of the old memory", value),
                result=step.reward + step.discount * future - value,
                name="TD error",
            ),
            f"Seeing {self.task.observation_names[step.next.obs]} moved {moved.sum()} of its "
            f"{self.units} memory units by more than {NOTICEABLE}",
        ]
        if not (step.terminated or step.truncated):
            chances = self._chances[self._row]
            likeliest = np.argsort(-chances, kind="stable")[:3]
            shares = ", ".join(f"{names[action]} {chances[action]:.1%}" for action in likeliest)
            lines.append(f"With this memory it will choose: {shares}")
        if self.updates == before.updates:
            return [*lines, f"The weights change when the batch is full: {row + 1} of {self.batch}"]
        return [
            *lines,
            f"Update {self.updates:,}: each δ of the batch goes back through the memory, "
            f"with step size {figure(self.step_size)}",
            f"Entropy is {self.status()['Entropy']}, so its bonus goes from "
            f"{figure(before.entropy_bonus)} to {figure(self.entropy_bonus)}",
        ]

    def _value(self, memory: Singles) -> float:
        network, value = self._network, self.actions
        output = float(network.readout.values[value] @ memory + network.bias.values[value])
        return self._mean_return + self._return_spread * output
