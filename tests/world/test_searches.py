"""The searches that spare small worlds the import of scipy, against scipy."""

import numpy as np
import pytest
from scipy import ndimage

from fogwalk.world import shortest_paths
from fogwalk.world.grid.groups import numbered_groups


@pytest.mark.parametrize("seed", range(20))
def test_groups_are_numbered_by_kind_and_then_in_reading_order(seed):
    rng = np.random.default_rng(seed)
    kinds = np.minimum(rng.integers(-1, 1 + seed % 5 * 2, rng.integers(1, 40, 2)), 1)
    expected, count = np.full(kinds.shape, -1), 0
    for kind in (0, 1):
        labels, found = ndimage.label(kinds == kind)
        expected[labels > 0], count = labels[labels > 0] + count - 1, count + found
    np.testing.assert_array_equal(numbered_groups(kinds), expected)


def test_a_map_without_symbols_has_no_groups():
    assert (numbered_groups(np.full((2, 3), -1)) == -1).all()


@pytest.mark.parametrize("seed", range(10))
def test_hops_are_the_same_in_small_and_large_graphs(seed, monkeypatch):
    edges = *np.random.default_rng(seed).integers(0, 50, (2, 110)), 50
    small = shortest_paths._hops_from_last(*edges)
    monkeypatch.setattr(shortest_paths, "_FEW_EDGES", 0)
    np.testing.assert_array_equal(small, shortest_paths._hops_from_last(*edges))
