"""The one entry to the compiled code: carry on with a task until so much work has been done."""

from fogwalk.analysis.solver.classes import Partition, follow_class
from fogwalk.analysis.solver.controller import NONE, free_unmarked, mark_successors
from fogwalk.analysis.solver.envelope import list_node, vacant_lane
from fogwalk.analysis.solver.loops import Loops, close_loops
from fogwalk.analysis.solver.lower import reevaluate
from fogwalk.analysis.solver.structs import Struct
from fogwalk.analysis.solver.trials import Trial, lower_step, upper_step
from fogwalk.analysis.solver.upper import back_up_informed, back_up_point, back_up_visible
from fogwalk.arrays import Floats

PARTITION, CLOSE_LOOPS, MARK, COLLECT, LOWER_TRIALS, UPPER_TRIALS = range(6)
# These sweep over a range of states, points or nodes, from the last to the first.
VISIBLE, INFORMED, POINTS, REEVALUATE, LIST = range(6, 11)


class Task(Struct):
    kind: int
    partition: Partition
    loops: Loops
    trial: Trial
    first: int
    last: int
    at: int
    change: float  # the largest so far in this sweep
    tolerance: float  # the task is finished after a sweep that changes nothing by more
    value: Floats  # by state, for VISIBLE


def carry_on(task: Task, work: int) -> bool:
    """Returns whether the task is finished."""
    if task.kind == PARTITION:
        while work > 0 and task.partition.head < task.partition.tail:
            work -= follow_class(task.partition)
        return task.partition.head == task.partition.tail

    if task.kind == CLOSE_LOOPS:
        close_loops(task.loops)
        return True

    trial = task.trial
    e, upper, t = trial.lower.envelope, trial.upper, trial.upper.points.tables
    if task.kind <= COLLECT:
        mark_successors(e.controller)
        if task.kind == COLLECT:
            free_unmarked(e.controller)
        return True

    until = t.work + work
    while t.work < until:
        t.work += 5
        if task.kind == LOWER_TRIALS:
            lower_step(trial)
            continue
        if task.kind == UPPER_TRIALS:
            upper_step(trial)
            continue
        at, change = task.at - 1, 0.0
        if task.kind == VISIBLE:
            change = back_up_visible(upper.points, at, task.value)
        elif task.kind == INFORMED:
            change = back_up_informed(upper, at)
        elif task.kind == POINTS:
            back_up_point(upper, at, False)
        elif task.kind == REEVALUATE:
            change = reevaluate(e, at)
        else:
            lane = vacant_lane(e, e.controller.node_class[at])
            if lane != NONE:
                list_node(e, at, lane)
        task.at, task.change = at, max(task.change, change)
        if at == task.first:
            is_settled = task.change <= task.tolerance
            task.at, task.change = task.last, 0.0
            if is_settled:
                return True
    return False
