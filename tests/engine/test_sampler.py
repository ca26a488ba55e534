import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fogwalk as fw
from fogwalk.engine.step.alias_sampler import Sampler
from fogwalk.learning import Rng

weights = st.lists(st.sampled_from([1e-6, 0.05, 1, 1, 3, 80]), min_size=2, max_size=9)


@given(st.lists(weights, min_size=1, max_size=6))
@settings(derandomize=True)
def test_the_alias_table_holds_exactly_the_distribution(rows):
    first = np.cumsum([0, *map(len, rows)])
    probability = np.concatenate([np.array(row) / sum(row) for row in rows])
    sampler = Sampler(first, probability, np.arange(first[-1]))
    own = sampler.threshold / 2**31 / sampler.width
    held = np.bincount(sampler.values & 0xFFFFFFFF, own, first[-1])
    held += np.bincount(sampler.values >> 32, 1 / sampler.width - own, first[-1])
    np.testing.assert_allclose(held, probability, atol=1e-8)


def test_rows_of_very_different_lengths_are_not_padded():
    first = np.cumsum([0, *[1] * 999, 500])
    probability = np.array([1.0] * 999 + [0.501] + [0.001] * 499)
    sampler, rng = Sampler(first, probability, np.arange(1499)), Rng(0)
    assert len(sampler.values) == 1499
    assert sampler.draw(7, rng) == 7
    draws = np.array([sampler.draw(999, rng) for _ in range(4000)])
    assert draws.min() == 999
    assert abs((draws == 999).mean() - 0.501) < 0.03


def test_sampled_episodes_match_the_exact_model():
    for name, episodes in (("office", 30_000), ("tiger", 30_000), ("cliff", 3000)):
        run = fw.Run(name, "random")
        run.advance(episodes=episodes)
        curve = run.curve
        exact = fw.evaluate(run.world, horizon=run.world.step_limit).value
        error = curve.discounted[:3000].std() / np.sqrt(episodes)
        mean = np.average(curve.discounted, weights=np.diff(curve.episode, prepend=0))
        assert abs(mean - exact) < 4 * error


@pytest.mark.parametrize("first", [[0, 1, 2, 3, 4], [0, 3, 4]])
def test_a_packed_table_gives_the_entry_of_the_value_drawn(first):
    entries, rng = np.array([2**32 - 1, 0, 7, 2**31]), Rng(0)
    sampler = Sampler(np.array(first), np.array([0.1, 0.2, 0.7, 1]), np.array([2, 0, 3, 1]))
    packed, rows = sampler.packed(entries), list(range(len(first) - 1)) * 100
    assert {sampler.draw_with(row, rng, packed) for row in rows} == set(enumerate(entries.tolist()))
