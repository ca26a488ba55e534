"""Ways to choose an action from a row of values.

Each comes as a sampler for `act`, and as the whole table of probabilities for `policy`. The
samplers count instead of branching, because a processor cannot predict a random choice.
"""

import math

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.learning.randomness import Rng


def best(values: Floats) -> float:
    """The largest value."""
    top: float = values[0]
    for action in range(1, len(values)):
        top = values[action] if values[action] > top else top
    return top


def epsilon_greedy(values: Floats, epsilon: float, rng: Rng) -> int:
    """Any action with probability ε, and otherwise one of the best, with ties drawn evenly."""
    if rng.random() < epsilon:
        return rng.below(len(values))
    top = best(values)
    ties = 0
    for action in range(len(values)):
        ties += int(values[action] >= top)
    pick = rng.below(ties)
    choice = passed = 0
    for action in range(len(values) - 1):
        passed += int(values[action] >= top)
        choice += int(passed <= pick)
    return choice


def epsilon_greedy_mean(values: Floats, epsilon: float) -> float:
    """The value to expect from `epsilon_greedy`."""
    total = 0.0
    for action in range(len(values)):
        total += values[action]
    return (1 - epsilon) * best(values) + epsilon * total / len(values)


def epsilon_greedy_policy(table: Floats, epsilon: float) -> Floats:
    ties = table == table.max(axis=-1, keepdims=True)
    return (1 - epsilon) * roulette_policy(ties.astype(float)) + epsilon / int(table.shape[-1])


def roulette(weights: Floats, rng: Rng) -> int:
    """Each action in proportion to its weight."""
    total = 0.0
    for action in range(len(weights)):
        total += weights[action]
    pick = rng.random() * total
    choice, passed = 0, 0.0
    for action in range(len(weights) - 1):
        passed += weights[action]
        choice += int(passed <= pick)
    return choice


def roulette_policy(table: Floats) -> Floats:
    shares: Floats = table / table.sum(axis=-1, keepdims=True)
    return shares


def softmax(values: Floats, temperature: float, rng: Rng) -> int:
    """Each action in proportion to exp(value / temperature)."""
    top = best(values)
    total = 0.0
    for action in range(len(values)):
        total += _weight(top - values[action], temperature)
    pick = rng.random() * total
    choice, passed = 0, 0.0
    for action in range(len(values) - 1):
        passed += _weight(top - values[action], temperature)  # the compiler reuses those above
        choice += int(passed <= pick)
    return choice


def softmax_into(shares: Floats, values: Floats, temperature: float) -> None:
    """Fill `shares` with the probabilities that `softmax` draws by."""
    top = best(values)
    total = 0.0
    for action in range(len(values)):
        shares[action] = _weight(top - values[action], temperature)
        total += shares[action]
    for action in range(len(values)):
        shares[action] /= total


def softmax_mean(values: Floats, temperature: float) -> float:
    """The value to expect from `softmax`."""
    top = best(values)
    total = weighted = 0.0
    for action in range(len(values)):
        weight = _weight(top - values[action], temperature)
        total += weight
        weighted += weight * values[action]
    return weighted / total


def softmax_policy(table: Floats, temperature: float) -> Floats:
    return roulette_policy(np.exp((table - table.max(axis=-1, keepdims=True)) / temperature))


def _weight(shortfall: float, temperature: float) -> float:
    return math.exp(-shortfall * (1 / temperature))
