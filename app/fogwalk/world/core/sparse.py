"""Small helpers for rows of varying length, stored end to end."""

import numpy as np

from fogwalk.arrays import Ints


def firsts(counts: Ints) -> Ints:
    """Where each row begins, and then where the last one ends."""
    first = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=first[1:])
    return first


def owners(first: Ints) -> Ints:
    """By entry, its row."""
    return np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first))


def spread(begins: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The ranges begin:begin + count end to end, as (which range, value)."""
    first = firsts(counts)
    which = owners(first)
    return which, np.arange(first[-1]) + (begins - first[:-1])[which]


def entries_of(first: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The entries of some rows end to end, as (index into `rows`, entry)."""
    return spread(first[rows], first[rows + 1] - first[rows])


def distinct(values: Ints) -> Ints:
    """Sorted and without repeats. Sorting beats the hashing in `np.unique` on big arrays."""
    ordered = np.sort(values)
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]
