"""The stream's distributions, against scipy's."""

import hashlib
import math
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
        "choice(0)",
        "choice(2, p=[-0.5, 1.5])",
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


def test_the_stream_is_splitmix64():
    rng = Rng(0)
    rng.state = 1234567  # the reference implementation's usual test seed
    assert [rng.bits(), rng.bits()] == [6457827717110365317, 3203168211198807973]


class Scripted(Rng):
    """Its draws are these fractions of the whole range."""

    def __init__(self, *fractions):
        self.words = [int(fraction * 2**64) for fraction in fractions]

    def bits(self):
        return self.words.pop(0)


def test_a_seed_is_hashed_into_the_first_state():
    assert Rng(7).state == int(hashlib.blake2b(b"7", digest_size=8).hexdigest(), 16)


def test_draws_by_hand():
    assert Scripted(0.25).random() == Scripted(0.25).uniform() == 0.25
    assert Scripted(0.25, 0.5).random(2).tolist() == [0.25, 0.5]
    assert Scripted(0.25, 0.5).uniform(np.array([0, 2]), np.array([4, 4])).tolist() == [1, 3]
    assert Scripted(0.75).below(2**31) == 3 * 2**29
    assert (Scripted(0.75).below(0), Scripted(0.99).integers(1)) == (0, 0)
    assert Scripted(0.75).integers(2**16) == 3 * 2**14
    assert Scripted(0.75).integers(2, 6) == 5
    assert Scripted(0, 0.75).integers(2, 6, size=2).tolist() == [2, 5]
    # Box and Muller: a radius of √(−2 ln ¼), at half a turn.
    bell = -math.sqrt(2 * math.log(4))
    assert Scripted(0.75, 0.5).normal() == pytest.approx(bell)
    assert Scripted(0.75, 0.5).standard_normal() == pytest.approx(bell)
    assert Scripted(0.75, 0.5).normal(3, 0) == 3


def test_a_large_range_draws_again_rather_than_favour_low_numbers():
    assert Scripted(0.75, 0.25).integers(3 * 2**61) == 2**61
    assert Scripted(0.75).integers(2**62) == 2**61  # which divides 2⁶³, so nothing is left over
    assert Scripted(0.75, 0.25).integers(2**62 + 1) == 2**61


def test_choices_by_hand():
    assert (Scripted(0.5).choice(4), Scripted(0.5).choice(list("abcd"))) == (2, "c")
    assert Scripted(0.5).choice(1) == 0
    assert Scripted(0.5, 0.5).choice([5, 6, 7, 8], 2).tolist() == [7, 7]
    assert Scripted(0.5, 0.5).choice([5, 6, 7, 8], 2, replace=False).tolist() == [7, 6]
    assert Scripted(0.25, 0).choice(3, 2, p=[0, 0.25, 0.75]).tolist() == [2, 1]
    assert Scripted(0, 0).permutation(3).tolist() == [1, 2, 0]
    assert Scripted(0, 0).permutation([5, 6, 7]).tolist() == [6, 7, 5]


@pytest.mark.parametrize("count", [-1, 2**31 + 1])
def test_below_refuses_a_count_that_it_cannot_draw_from(count):
    with pytest.raises(ValueError, match="integers"):
        Rng(0).below(count)
