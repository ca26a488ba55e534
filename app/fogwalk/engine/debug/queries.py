"""Questions about the past, answered by a second replayer so that the run stays put."""

from time import thread_time

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine.debug.breakpoints import BreakpointParser
from fogwalk.engine.debug.explanation import Explanation, explain
from fogwalk.engine.evaluation.sandbox import sandbox_of, stream_for
from fogwalk.engine.program import Program
from fogwalk.engine.replay.moment import Moment, Transition
from fogwalk.engine.replay.replayer import Points, Progress, Replayer, Watch
from fogwalk.engine.state.curve import new_log
from fogwalk.engine.state.env_state import RECENT
from fogwalk.engine.step.loop import NEVER, UNSTEERED, StepOptions
from fogwalk.engine.transfer.numbering import renumbering
from fogwalk.errors import FogwalkError
from fogwalk.learning.terms import terms_from

_ASKS, _ASKS_INTERPRETED = 1000, 200
_MOST_SECONDS_ASKING = 1.0
_UNREAD_LOG = new_log()


def explain_step(replayer: Replayer, step: int, entry: str = "") -> Explanation:
    replayer.go(step - 1)
    before, simulator = replayer.moment(), replayer.simulator.copy()
    options = replayer.next_options(step)._replace(stops_at_end=True)
    simulator.take_steps(options, replayer.history.timeline.log, None, replayer.kernel)
    after = replayer.moment(simulator)
    taken, about = after.last_step(), BreakpointParser(after).entry(entry)
    if entry and not about:
        raise FogwalkError(f"'{entry}' is not a table entry. Write one such as q(12,7 right).")
    chosen, steered = simulator.number("chosen"), options.steered != UNSTEERED

    def take_again() -> None:
        """Compiled code records no terms, so a copy takes the same action interpreted."""
        replayer.simulator.dry_run(options._replace(steered=taken.action), _UNREAD_LOG)

    with terms_from(take_again):
        return explain(
            before, after, taken, chosen, steered, lambda: _count_choices(replayer), about
        )


def _count_choices(replayer: Replayer) -> Ints:
    """How often copies of the agent choose each action now. None at all, if that is too slow."""
    simulator, log = replayer.simulator, _UNREAD_LOG
    counts = np.zeros(simulator.program.task.actions, np.int64)
    asks = _ASKS if replayer.kernel else _ASKS_INTERPRETED
    options = StepOptions(simulator.steps + 1, stops_at_end=True, learns=False)
    with sandbox_of(simulator, stream_for(simulator)) as copy:
        copy.mark()
        began = thread_time()
        try:
            for asked in range(asks):
                copy.rewind()
                copy.take_steps(options, log, None, replayer.kernel)
                counts[copy.number("chosen")] += 1
                if thread_time() - began > _MOST_SECONDS_ASKING * (0.1 + asked / asks):
                    return 0 * counts
        except (Exception, SystemExit):  # a choice that the run did not make can still fail
            return 0 * counts
    return counts


def last_hit_before(
    replayer: Replayer,
    step: int,
    earliest: int,
    watchpoints: Points,
    progress: Progress | None,
) -> tuple[int, int] | None:
    """Which watchpoint, and at what step. It searches back from checkpoint to checkpoint."""
    end = step - 1
    while end > earliest:
        start = replayer.history.nearest(end - 1, NEVER)
        watch = Watch(watchpoints, stops=False)
        replayer.restore(start)
        if not replayer.play(end, NEVER, watch, progress):
            return None
        hit, hit_step = watch.latest_hit()
        if hit >= 0:
            return (hit, hit_step) if hit_step > earliest else None
        end = start.step
    return None


def transitions(replayer: Replayer, after: int, until: int) -> list[Transition]:
    found: list[Transition] = []
    for start in range(after, until, RECENT):
        end = min(start + RECENT, until)
        replayer.go(end)
        found += replayer.moment().last(end - start)
    return found


def track(
    replayer: Replayer,
    now: Moment,
    table: str,
    index: tuple[int, ...],
    points: int,
    progress: Progress | None,
) -> tuple[Ints, Floats]:
    """Steps are left out at which the world did not have that entry's observation or symbol."""
    indices: dict[Program, tuple[int, ...] | None] = {now.program: index}
    history = replayer.history
    wanted = np.unique(np.linspace(history.origin.step, history.timeline.furthest, points).round())
    steps, values = [], []
    slack = (wanted[-1] - wanted[0]) / len(wanted) / 2
    for step in map(int, wanted):
        checkpoint = history.nearest(step, NEVER).step  # near enough, and free
        step = checkpoint if step - checkpoint < slack and step != wanted[-1] else step
        if not replayer.go(step, progress=progress) or (progress and progress(step)):
            break
        then = replayer.moment()
        if then.program not in indices:
            indices[then.program] = _same_entry(now, then, table, index)
        if (at := indices[then.program]) is not None:
            steps.append(step)
            values.append(then.table(table)[at])
    return np.array(steps, np.int64), np.array(values, float)


def _same_entry(
    now: Moment, then: Moment, table: str, index: tuple[int, ...]
) -> tuple[int, ...] | None:
    numbers = renumbering(now, then)
    places = zip(now.axes[table], index, strict=False)
    found = tuple(int(numbers[axis][at]) if axis in numbers else at for axis, at in places)
    fits = all(0 <= at < length for at, length in zip(found, then.table(table).shape, strict=False))
    return found if fits else None
