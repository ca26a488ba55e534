"""Splitting the states into classes that no belief straddles.

States that one action and one observation can lead to from one class are in one class. Vectors
and beliefs then need only the length of their class: in a rock-sampling task, that of one cell.
"""

import numpy as np

from fogwalk.analysis.solver.process import Process
from fogwalk.analysis.solver.structs import Indices, Offsets, Struct


class Partition(Struct):
    """A union-find forest, with a queue of the classes whose moves have yet to be followed."""

    states: int
    actions: int
    first: Offsets
    next_state: Indices
    sensor_row: Indices
    sensor_first: Offsets
    observation: Indices
    leader: Indices  # in the end, the lowest state of the class
    next_member: Indices  # each class is a ring
    queue: Indices
    is_queued: Indices
    head: int
    tail: int
    seen_in_round: Offsets  # by observation
    seen_at: Indices

    @classmethod
    def of(cls, process: Process) -> "Partition":
        states, sensor = process.states, process.sensor
        observations = int(sensor.observation.max()) + 1
        return cls(
            states=states,
            actions=process.actions,
            first=process.first,
            next_state=process.next_state,
            sensor_row=process.sensor_row,
            sensor_first=sensor.first,
            observation=sensor.observation,
            leader=np.arange(states),
            next_member=np.arange(states),
            queue=np.arange(states),
            is_queued=np.ones(states),
            tail=states,
            seen_in_round=np.full(observations, -1),
            seen_at=np.zeros(observations),
        )


def follow_class(partition: Partition) -> int:
    """Merge what the next class in the queue leads to. Returns the work done."""
    p, work = partition, 10
    leader = p.queue[p.head % p.states]
    p.head += 1
    p.is_queued[leader] = 0
    for action in range(p.actions if p.leader[leader] == leader else 0):
        this_round, state = p.head * p.actions + action, leader
        while True:
            row = state * p.actions + action
            for move in range(p.first[row], p.first[row + 1]):
                after, shown = p.next_state[move], p.sensor_row[move]
                for entry in range(p.sensor_first[shown], p.sensor_first[shown + 1]):
                    seen, work = p.observation[entry], work + 3
                    if p.seen_in_round[seen] != this_round:
                        p.seen_in_round[seen], p.seen_at[seen] = this_round, after
                    elif p.leader[after] != p.leader[p.seen_at[seen]]:
                        _merge(p, after, p.seen_at[seen])
            state = p.next_member[state]
            if state == leader:
                break
    return work


def _merge(p: Partition, one: int, other: int) -> None:
    while p.leader[one] != one:
        p.leader[one] = one = p.leader[p.leader[one]]
    while p.leader[other] != other:
        p.leader[other] = other = p.leader[p.leader[other]]
    if one == other:
        return
    low, high = min(one, other), max(one, other)
    p.leader[high] = low
    p.next_member[low], p.next_member[high] = p.next_member[high], p.next_member[low]
    if not p.is_queued[low]:
        p.is_queued[low] = 1
        p.queue[p.tail % p.states] = low
        p.tail += 1


def classes_of(partition: Partition) -> Indices:
    """By state. Classes are numbered in the order of their lowest states."""
    leader = partition.leader
    while not np.array_equal(leader, above := leader[leader]):
        leader = above
    return np.cumsum(leader == np.arange(len(leader)), dtype=np.int32)[leader] - 1
