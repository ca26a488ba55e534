"""Groups of like cells that touch. Importing scipy.ndimage takes longer than loading a store."""

import numpy as np

from fogwalk.arrays import Ints


def numbered_groups(kinds: Ints) -> Ints:
    """A map of the side-connected groups of one kind, with -1 wherever `kinds` has that.

    They are numbered by kind, and then by their first cell in reading order.
    """
    groups, is_member = np.full(kinds.shape, -1, np.int32), kinds >= 0
    groups[is_member] = first = np.arange(np.count_nonzero(is_member), dtype=np.int32)
    touching = []
    for kind, cell in ((kinds, groups), (kinds.T, groups.T)):
        is_joined = (kind[1:] == kind[:-1]) & (kind[1:] >= 0)
        touching.append([cell[1:][is_joined], cell[:-1][is_joined]])
    pairs = np.hstack(touching)
    while pairs.size:  # each round joins every group to the earliest one that it touches
        np.minimum.at(first, pairs.max(0), pairs.min(0))
        while not np.array_equal(earlier := first[first], first):
            first = earlier
        pairs = first[pairs]
        pairs = pairs[:, pairs[0] != pairs[1]]
    order = kinds[is_member].astype(np.int64) * kinds.size + first
    groups[is_member] = np.unique(order, return_inverse=True)[1]
    return groups
