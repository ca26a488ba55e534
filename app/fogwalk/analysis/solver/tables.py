"""The process, laid out for updating beliefs."""

import numpy as np

from fogwalk.analysis.solver.memory import Memory
from fogwalk.analysis.solver.process import NEGLIGIBLE, Process
from fogwalk.analysis.solver.structs import Indices, Offsets, Struct
from fogwalk.arrays import Floats, Ints
from fogwalk.world.core.sparse import entries_of, firsts

ROOT = 0  # a state, and its class
_BYTES_PER_SIGNAL = 100  # at the peak of setting up


class Tables(Struct):
    """Each class is a range of states. A *choice* is a class and an action: action·classes + class.

    A choice's moves lead to its *arrivals*, each a next state with a row of the sensor. An arrival
    gives *signals*, which say with what chance it falls into which *branch*. A branch is one
    observation after that choice. Arrivals and branches are numbered within their choice.
    """

    states: int
    actions: int
    classes: int
    class_of: Indices
    class_first: Offsets
    reward: Floats  # by row, which here is action·states + state
    move_first: Offsets  # by row
    move_arrival: Indices
    move_weight: Floats
    arrival_first: Offsets  # by choice
    arrival_state: Indices
    signal_first: Offsets  # by arrival
    signal_branch: Indices
    signal_chance: Floats
    branch_first: Offsets  # by choice
    branch_class: Indices
    branch_place: Offsets  # where its belief goes in `Children`
    widest: int  # the size of the largest class
    most_branches: int
    most_arrivals: int
    most_signals: int
    work: int  # done so far, in about nanoseconds


def tables_of(
    process: Process, class_of: Indices, scale: float, memory: Memory
) -> tuple[Tables, bool]:
    """Also says whether a reward can tell something of the state that the observation does not."""
    states, actions, sensor = process.states, process.actions, process.sensor
    class_first = firsts(np.bincount(class_of))
    classes, rows = len(class_first) - 1, len(sensor.first) - 1
    row, move = entries_of(
        process.first, np.arange(states * actions).reshape(-1, actions).T.ravel()
    )
    choice = (row // states * classes + class_of[row % states]).astype(np.int64)
    after, shown = process.next_state[move], process.sensor_row[move]

    ends, end = np.unique(after.astype(np.int64) * rows + shown, return_inverse=True)
    arrival, arrival_choice, its_end, arrival_first = _pairs(choice, end, actions * classes)
    arrival_state, shown = np.divmod(ends[its_end], rows)

    memory.check(_BYTES_PER_SIGNAL * int(np.diff(sensor.first)[shown].sum()))
    source, entry = entries_of(sensor.first, shown)
    is_possible = sensor.probability[entry] > NEGLIGIBLE
    source, entry = source[is_possible], entry[is_possible]
    signal_choice = arrival_choice[source]
    branch, branch_choice, _, branch_first = _pairs(
        signal_choice, sensor.observation[entry], actions * classes
    )
    branch_class = np.zeros(len(branch_choice), np.int32)
    branch_class[branch] = class_of[arrival_state[source]]
    place = firsts(np.bincount(branch, minlength=len(branch_choice)))

    tables = Tables(
        states=states,
        actions=actions,
        classes=classes,
        class_of=class_of,
        class_first=class_first,
        reward=process.reward.T / scale,
        move_first=firsts(np.bincount(row, minlength=states * actions)),
        move_arrival=arrival - arrival_first[choice],
        move_weight=process.weight[move],
        arrival_first=arrival_first,
        arrival_state=arrival_state,
        signal_first=firsts(np.bincount(source, minlength=len(arrival_state))),
        signal_branch=branch - branch_first[signal_choice],
        signal_chance=sensor.probability[entry],
        branch_first=branch_first,
        branch_class=branch_class,
        branch_place=place[:-1] - place[branch_first[branch_choice]],
        widest=np.diff(class_first).max(),
        most_branches=np.diff(branch_first).max(),
        most_arrivals=np.diff(arrival_first).max(),
        most_signals=np.diff(place[branch_first]).max(),
    )

    memory.claim(tables.size() + 32 * tables.most_signals)

    # It tells nothing if it is always the same, or if the next state does not depend on it.
    paid, weight = process.paid[move], process.weight[move]
    least, most = _range(arrival, paid, len(arrival_state))
    count = len(branch_class)
    varies = _range(branch, least[source], count)[0] < _range(branch, most[source], count)[1]
    varies &= np.less(*_range(branch, arrival_state[source], count))
    if not varies.any():
        return tables, False
    case, case_row, _, _ = _pairs(row, np.unique(paid, return_inverse=True)[1], states * actions)
    imprint = np.bincount(case, weight * np.sin(arrival)) / np.bincount(case, weight)
    case_choice = case_row // states * classes + class_of[case_row % states]
    least, most = _range(case_choice, imprint, actions * classes)
    return tables, bool((most > least + 1e-9)[branch_choice[varies]].any())


def _pairs(group: Ints, item: Ints, groups: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Each entry's number among the distinct pairs; their groups; items; each group's first."""
    items = int(item.max(initial=0)) + 1
    pairs, number = np.unique(group.astype(np.int64) * items + item, return_inverse=True)
    group, item = np.divmod(pairs, items)
    return number, group, item, firsts(np.bincount(group, minlength=groups))


def _range(group: Ints, values: Floats | Ints, groups: int) -> tuple[Floats, Floats]:
    least, most = np.full(groups, np.inf), np.full(groups, -np.inf)
    np.minimum.at(least, group, values.astype(float))
    np.maximum.at(most, group, values.astype(float))
    return least, most
