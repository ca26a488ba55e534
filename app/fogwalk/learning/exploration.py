"""Ways to choose an action from a row of values.

A rule is an object that samples for `act`, gives the whole table of probabilities for `policy`,
and gives a row's expected value. The functions below it do the work. The samplers count instead of
branching, because a processor cannot predict a random choice.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fogwalk.arithmetic import is_native
from fogwalk.arrays import Floats
from fogwalk.learning.hints import rarely
from fogwalk.learning.portable import exponentials
from fogwalk.learning.rng import Rng

_FINENESS, _MASK = 64, 4095
_NEGLIGIBLE = float(_MASK)  # e⁻⁶⁴ is far below what a random number can resolve
_EXPONENTIALS = np.zeros((2, _MASK + 1))  # in portable arithmetic, and in native
_EXPONENTIALS[:, :-1] = exponentials(-1 / _FINENESS, _MASK), np.exp(-np.arange(_MASK) / _FINENESS)
_FIRST, _SECOND, _THIRD = -1 / _FINENESS, 1 / (2 * _FINENESS**2), -1 / (6 * _FINENESS**3)

_ROUGH_FINENESS = 256
_ROUGH_WEIGHTS = np.rint(0xFFFF * np.exp(-np.arange(_MASK + 1) / _ROUGH_FINENESS)).astype(np.uint16)
# The table's steps move a border between actions by at most 1/1024 of the whole, and the rounding
# of `_FEW` weights by at most 1/4096. `_MARGIN` is more than both together, in units of 2⁻³⁰.
_FEW, _MARGIN = 32, 2**30 // 700
_UNCLEAR = -1


@dataclass(frozen=True)
class EpsilonGreedy:
    epsilon: float

    def sample(self, values: Floats, rng: Rng) -> int:
        return epsilon_greedy(values, self.epsilon, rng)

    def probabilities(self, table: Floats) -> Floats:
        return epsilon_greedy_policy(table, self.epsilon)

    def expected_value(self, values: Floats) -> float:
        return epsilon_greedy_mean(values, self.epsilon)


@dataclass(frozen=True)
class Softmax:
    temperature: float

    def sample(self, values: Floats, rng: Rng) -> int:
        return softmax(values, self.temperature, rng)

    def probabilities(self, table: Floats) -> Floats:
        return softmax_policy(table, self.temperature)

    def expected_value(self, values: Floats) -> float:
        return softmax_mean(values, self.temperature)


@dataclass(frozen=True)
class Roulette:
    def sample(self, values: Floats, rng: Rng) -> int:
        return roulette(values, rng)

    def probabilities(self, table: Floats) -> Floats:
        return roulette_policy(table)

    def expected_value(self, values: Floats) -> float:
        return float((values * values).sum() / values.sum())


# A rule never changes. An agent makes it in a property, so that it has the present parameters.
ExplorationRule = EpsilonGreedy | Softmax | Roulette
RULES = EpsilonGreedy, Softmax, Roulette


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
    pick = rng.below(2**31)
    top = best(values)
    ties = 0
    for action in range(len(values)):
        ties += int(values[action] >= top)
    pick = (pick * ties) >> 31
    choice = passed = 0
    for action in range(len(values) - 1):
        passed += int(values[action] >= top)
        choice += int(passed <= pick)
    return choice


def epsilon_greedy_mean(values: Floats, epsilon: float) -> float:
    """The value to expect from `epsilon_greedy`."""
    total = 0.0
    for action in range(len(values)):
        total += float(values[action])
    return (1 - epsilon) * float(best(values)) + epsilon * total / len(values)


def epsilon_greedy_policy(table: Floats, epsilon: float) -> Floats:
    epsilon = min(max(epsilon, 0.0), 1.0)  # as the sampler takes an ε that decayed past 0
    ties = table == _by_row(np.maximum, table)
    return (1 - epsilon) * roulette_policy(ties.astype(float)) + epsilon / int(table.shape[-1])


def roulette(weights: Floats, rng: Rng) -> int:
    """Each action in proportion to its weight."""
    return _spin(weights, rng.random())


def _spin(weights: Floats, pick: float) -> int:
    total = float(weights[0])
    for action in range(1, len(weights)):
        total += float(weights[action])
    pick *= total
    choice, passed = 0, -0.0
    for action in range(len(weights) - 1):
        passed += float(weights[action])
        choice += int(passed <= pick)
    return choice


def roulette_policy(table: Floats) -> Floats:
    # Negative weights stay negative, so that they cannot pass for probabilities.
    shares: Floats = table / np.abs(_by_row(np.add, table))
    return shares


def softmax(values: Floats, temperature: float, rng: Rng) -> int:
    """Each action in proportion to exp(value / temperature)."""
    pick, top = rng.random(), best(values)
    choice = _clear_choice(values, top, temperature, pick)
    if rarely(choice == _UNCLEAR):
        return _choice(_weight, values, top, temperature, pick, 0.0, 1.0)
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


def softmax_keeping(shares: Floats, values: Floats, temperature: float, rng: Rng) -> int:
    """`softmax_into`, then `roulette` on the shares. The step goes on without waiting for them."""
    pick = rng.random()
    choice = _clear_choice(values, best(values), temperature, pick)
    softmax_into(shares, values, temperature)
    return _spin(shares[: len(values)], pick) if rarely(choice == _UNCLEAR) else choice


def softmax_mean(values: Floats, temperature: float) -> float:
    """The value to expect from `softmax`."""
    top = best(values)
    total = weighted = 0.0
    for action in range(len(values)):
        weight = _weight(top - values[action], temperature)
        total += weight
        weighted += weight * float(values[action])
    return weighted / total


def softmax_policy(table: Floats, temperature: float) -> Floats:
    return roulette_policy(np.exp((table - _by_row(np.maximum, table)) / temperature))


def _clear_choice(values: Floats, top: float, temperature: float, pick: float) -> int:
    """The choice of `softmax`, from rough weights, unless `pick` is too near a border to tell."""
    if len(values) > _FEW or not temperature > 0:
        return _UNCLEAR
    point = int(pick * 2**30) & (2**30 - 1)
    return _choice(_rough_weight, values, top, temperature, point, _MARGIN, 2**30)


def _choice(
    weigh: Callable[[float, float], float],
    values: Floats,
    top: float,
    temperature: float,
    pick: float,
    margin: float,
    whole: float,
) -> int:
    """Where `pick` out of `whole` falls among the weights, unless a border is within `margin`."""
    total = weigh(top - values[0], temperature)
    for action in range(1, len(values)):
        total += weigh(top - values[action], temperature)
    low, high = total * (pick - margin), total * (pick + margin)
    choice, latest, passed = 0, 0, 0 * whole
    for action in range(len(values) - 1):
        passed += weigh(top - values[action], temperature) * whole  # the compiler reuses these
        choice += int(passed <= low)
        latest += int(passed <= high)
    return choice if choice == latest else _UNCLEAR


def _rough_weight(shortfall: float, temperature: float) -> int:
    """A whole number, since sums of those take a third of the time that sums of floats do."""
    return int(_ROUGH_WEIGHTS[int(_position(shortfall, temperature, _ROUGH_FINENESS)) & _MASK])


def _position(shortfall: float, temperature: float, fineness: int) -> float:
    """In a table of exponentials that has `fineness` entries to each power of e."""
    position = float(shortfall) * (fineness / temperature)
    return position if position < _NEGLIGIBLE else _NEGLIGIBLE


def _by_row(combine: np.ufunc, table: Floats) -> Floats:
    """Column by column, which for short rows is ten times quicker than `axis=-1`."""
    return np.asarray(reduce(combine, table.T))[..., None]


def _weight(shortfall: float, temperature: float) -> float:
    """exp(−shortfall / temperature) to eight digits: a table, corrected by a short series.

    A call to the maths library for each action would take longer than all the rest of a step.
    """
    position = _position(shortfall, temperature, _FINENESS)
    rest = position - np.floor(position)
    series = (1 + _FIRST * rest) + rest * rest * (_SECOND + _THIRD * rest)
    return float(_EXPONENTIALS[int(is_native()), int(position) & _MASK] * series)
