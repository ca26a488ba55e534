import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogwalk import learning
from fogwalk.learning import Rng, Task, TracedTable, figure
from tests.runs import world_from


def test_the_stream_is_splitmix64():
    rng = Rng(0)
    rng.state = 1234567  # the reference implementation's usual test seed
    assert [rng.bits(), rng.bits()] == [6457827717110365317, 3203168211198807973]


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


@pytest.mark.parametrize("decay", [0, 0.3, 0.855, 1])
def test_lazy_traces_equal_dense_ones(decay):
    dice = np.random.default_rng(0)
    table = TracedTable(Task(world_from("S....G"), None), fill=0.5)
    values, traces = table.values(), np.zeros((6, 4))
    for _ in range(1500):
        obs, action, kind = dice.integers(6), dice.integers(4), dice.integers(40)
        if kind < 10:
            table.add_trace(obs, action, -0.5)
            traces[obs, action] -= 0.5
        elif kind < 20:
            table.replace_trace(obs, action)
            traces[obs, action] = 1
        elif kind < 30:
            table.replace_row(obs, action)
            traces[obs] = np.arange(4) == action
        elif kind < 39:
            table[obs, action] += 1
            values[obs, action] += 1
        else:
            table.clear_traces()
            traces[:] = 0
        table.reinforce(error := dice.normal())
        table.decay(decay)
        values += error * traces
        traces *= decay
        np.testing.assert_allclose(table[obs], values[obs], atol=1e-9)
    np.testing.assert_allclose(table.values(), values, atol=1e-9)
    np.testing.assert_allclose(table.traces(), traces, atol=1e-12)


def test_figures():
    values = (0.49951, -0.0, -1.5, 12345.6, 1e-7)
    assert list(map(figure, values)) == ["0.4995", "0", "−1.5", "12346", "1e-07"]
