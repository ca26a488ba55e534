"""The exploration rules, against their definitions."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import special

from fogwalk import learning
from fogwalk.learning import Rng
from tests.learning.test_rng import Scripted


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (lambda row, rng: learning.epsilon_greedy(row, 0.2, rng), [0.05, 0.45, 0.05, 0.45]),
        (learning.roulette, np.array([1, 3, 0, 3]) / 7),
        (
            lambda row, rng: learning.softmax(row, 2, rng),
            np.exp([0.5, 1.5, 0, 1.5]) / np.exp([0.5, 1.5, 0, 1.5]).sum(),
        ),
    ],
)
def test_samplers_draw_in_the_right_proportions(draw, expected):
    rng, row = Rng(3), np.array([1.0, 3, 0, 3])
    shares = np.bincount([draw(row, rng) for _ in range(20_000)], minlength=4) / 20_000
    assert shares == pytest.approx(expected, abs=0.012)


@given(st.floats(0, 1e6), st.floats(1e-3, 100))
@settings(derandomize=True)
def test_softmax_weights_are_exponentials(gap, temperature):
    shares = np.zeros(2)
    learning.softmax_into(shares, np.array([0.0, -gap]), temperature)
    assert shares[1] / shares[0] == pytest.approx(math.exp(-gap / temperature), 1e-8, 1e-27)


@given(st.lists(st.floats(-20, 0), min_size=2, max_size=40), st.floats(0.01, 100))
@example([0.0, -0.9999 / 256], 1.0)  # where the rough weights are furthest from the true ones
@example([*[0.0] * 2, *[-11.8] * 30], 1.0)
@example([0.0, -math.inf, -1.0], 1.0)
@settings(derandomize=True, max_examples=40)
def test_softmax_changes_its_choice_at_the_true_borders(exponents, temperature):
    borders = special.softmax(exponents).cumsum()[:-1]
    values, shares = temperature * np.array(exponents), np.zeros(len(exponents))
    for pick in (borders[:, None] + [-3e-3, -1e-7, 1e-7, 3e-3]).ravel():
        if 0 <= pick < 1 and abs(borders - pick).min() > 5e-8:
            action = (borders <= pick).sum()
            assert learning.softmax(values, temperature, Scripted(pick)) == action
            assert learning.softmax_keeping(shares, values, temperature, Scripted(pick)) == action
    assert shares.cumsum()[:-1] == pytest.approx(borders, abs=1e-8)


ROW = np.array([2.0, -1, 3, 3])


def test_what_a_choice_is_worth():
    assert learning.best(ROW) == 3
    assert (learning.best(np.array([4.0, 1])), learning.best(np.array([1.0, 4]))) == (4, 4)
    assert learning.epsilon_greedy_mean(ROW, 0.2) == pytest.approx(0.8 * 3 + 0.2 * 7 / 4)
    # Odds of 1 to 3.
    assert learning.softmax_mean(np.log([2.0, 18]), 2) == pytest.approx(
        0.25 * math.log(2) + 0.75 * math.log(18)
    )
    expected = special.softmax(ROW / 0.7)
    assert learning.softmax_mean(ROW + 1000, 0.7) == pytest.approx(1000 + expected @ ROW, abs=1e-6)


def test_probabilities():
    table, shares = np.array([ROW, ROW[::-1] + 1000]), np.zeros(4)
    expected = special.softmax(table / 0.7, axis=1)
    learning.softmax_into(shares, table[1], 0.7)
    assert shares == pytest.approx(expected[1])
    assert learning.softmax_policy(table, 0.7) == pytest.approx(expected)
    assert learning.roulette_policy(np.array([[1.0, 3], [2, 0]])).tolist() == [[0.25, 0.75], [1, 0]]
    for epsilon, low, high in [(0.2, 0.05, 0.45), (-1, 0, 0.5), (2, 0.25, 0.25)]:
        expected = np.array([[low, low, high, high], [high, high, low, low]])
        assert learning.epsilon_greedy_policy(table, epsilon) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fraction", "action"), [(0, 1), (0.2499, 1), (0.25, 2), (0.4999, 2), (0.5, 3), (0.9999, 3)]
)
def test_each_action_has_its_share_of_the_random_numbers(fraction, action):
    assert learning.roulette(np.array([0.0, 1, 1, 2]), Scripted(fraction)) == action
    values = np.array([-1e3, 5, 5, 5, 5, -1e3])
    assert learning.softmax(values, 1, Scripted(fraction)) == 1 + int(4 * fraction)
    assert learning.epsilon_greedy(values, 0, Scripted(0, fraction)) == 1 + int(4 * fraction)
    assert learning.epsilon_greedy(values, 0.5, Scripted(0.49, fraction)) == int(6 * fraction)


@pytest.mark.parametrize(
    "rule", [learning.EpsilonGreedy(0.3), learning.Softmax(0.7), learning.Roulette()], ids=repr
)
def test_a_rule_expects_the_mean_under_its_probabilities(rule):
    row = ROW + 2
    assert rule.expected_value(row) == pytest.approx(rule.probabilities(row) @ row)
