"""The stream's distributions, against scipy's."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from fogwalk.learning import Rng

DRAWS, UNLIKELY = 6000, 1e-4


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda rng: rng.normal(3, 2, DRAWS), stats.norm(3, 2)),
        (lambda rng: rng.normal(np.zeros(DRAWS)), stats.norm()),
        (lambda rng: rng.uniform(-1, 4, (2, DRAWS)).ravel(), stats.uniform(-1, 5)),
        (lambda rng: rng.integers(3 * 2**61, size=DRAWS), stats.uniform(0, 3.0 * 2**61)),
    ],
)
def test_numbers_follow_their_law(draw, law):
    assert stats.kstest(draw(Rng(1)), law.cdf).pvalue > UNLIKELY


def shuffled(rng):
    items = ["a", "b", "c"]
    rng.shuffle(items)
    return "".join(items)


@pytest.mark.parametrize(
    ("draw", "chances"),
    [
        (lambda rng: rng.integers(-1, 1, endpoint=True), dict.fromkeys([-1, 0, 1], 1 / 3)),
        (lambda rng: rng.choice(["x", "y", "z"], p=[0.25, 0, 0.75]), {"x": 0.25, "z": 0.75}),
        (
            lambda rng: tuple(rng.choice(3, 2, replace=False, p=[0.8, 0.2, 0])),
            {(0, 1): 0.8, (1, 0): 0.2},
        ),
        (shuffled, dict.fromkeys(["abc", "acb", "bac", "bca", "cab", "cba"], 1 / 6)),
    ],
)
def test_choices_come_as_often_as_they_should(draw, chances):
    rng = Rng(2)
    counts = Counter(draw(rng) for _ in range(DRAWS))
    assert counts.keys() == chances.keys()
    expected = [DRAWS * chances[key] for key in counts]
    assert stats.chisquare(list(counts.values()), expected).pvalue > UNLIKELY


@pytest.mark.parametrize(
    "call",
    [
        "integers(0)",
        "choice([])",
        "choice(2, p=[0.5, 0.6])",
        "choice(2, p=[1])",
        "normal(0, -1)",
        "choice(2, 3, replace=False)",
    ],
)
def test_what_numpy_refuses_is_refused(call):
    for rng in (np.random.default_rng(0), Rng(0)):
        with pytest.raises(ValueError):
            eval(f"rng.{call}", {"rng": rng})
