"""Questions about the past, answered by a second player so that the run itself stays put."""

from collections.abc import Sequence
from time import thread_time

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine.blueprint import Block
from fogwalk.engine.copies import copy_of, luck_for
from fogwalk.engine.curve import new_log
from fogwalk.engine.explanation import Explanation, explain
from fogwalk.engine.loop import NEVER, UNSTEERED, Orders
from fogwalk.engine.moment import Transition
from fogwalk.engine.player import Player, Progress, latest_hit
from fogwalk.engine.walk import RECENT
from fogwalk.engine.watch import Probe, Watch
from fogwalk.learning import Step

_ASKS, _ASKS_INTERPRETED = 1000, 200
_MOST_SECONDS_ASKING = 1.0


def explain_step(scout: Player, step: int) -> Explanation:
    scout.go(step - 1)
    before, machine = scout.moment(), scout.machine.copy()
    orders = scout.next_orders(step)._replace(linger=True)
    machine.take_steps(orders, scout.history.timeline.log, None, scout.kernel)
    after = scout.moment(machine)
    move, sightings = after.last(1)[0], machine.blueprint.sightings.root
    taken = Step(
        seen=sightings.percept(move.state, move.observation),
        action=move.action,
        reward=move.reward,
        next=sightings.percept(move.next_state, move.next_observation),
        terminated=move.terminated,
        truncated=move.truncated,
        reached_goal=move.reached_goal,
    )
    chosen, steered = machine.number("chosen"), orders.steered != UNSTEERED
    return explain(before, after, taken, chosen, steered, lambda: _count_choices(scout))


def _count_choices(scout: Player) -> Ints:
    """How often copies of the agent choose each action now. None at all, if that is too slow."""
    machine, log = scout.machine, new_log()
    counts = np.zeros(machine.blueprint.task.actions, np.int64)
    asks = _ASKS if scout.kernel else _ASKS_INTERPRETED
    orders = Orders(machine.steps + 1, linger=True, learns=False)
    with copy_of(machine, luck_for(machine)) as copy:
        copy.mark()
        began = thread_time()
        try:
            for asked in range(asks):
                copy.rewind()
                copy.take_steps(orders, log, None, scout.kernel)
                counts[copy.number("chosen")] += 1
                if thread_time() - began > _MOST_SECONDS_ASKING * (0.1 + asked / asks):
                    return 0 * counts
        except (Exception, SystemExit):  # a choice that the run did not make can still fail
            return 0 * counts
    return counts


def last_hit_before(
    scout: Player, step: int, earliest: int, probes: Sequence[Probe], progress: Progress | None
) -> tuple[int, int] | None:
    """The probe and the step. It searches one stretch between checkpoints at a time."""
    end, actions = step - 1, scout.machine.blueprint.task.actions
    while end > earliest:
        start = scout.history.nearest(end - 1, NEVER)
        watch = Block(Watch(probes, actions, stops=False), writeable=True)
        scout.restore(start)
        if not scout.play(end, NEVER, watch, progress):
            return None
        probe, hit_step = latest_hit(watch)
        if probe >= 0:
            return (probe, hit_step) if hit_step > earliest else None
        end = start.step
    return None


def transitions(scout: Player, after: int, until: int) -> list[Transition]:
    found: list[Transition] = []
    for start in range(after, until, RECENT):
        end = min(start + RECENT, until)
        scout.go(end)
        found += scout.moment().last(end - start)
    return found


def track(
    scout: Player, table: str, index: tuple[int, ...], points: int, progress: Progress | None
) -> tuple[Ints, Floats]:
    history = scout.history
    wanted = np.unique(np.linspace(history.origin.step, history.timeline.furthest, points).round())
    steps, values = [], []
    slack = (wanted[-1] - wanted[0]) / len(wanted) / 2
    for step in map(int, wanted):
        checkpoint = history.nearest(step, NEVER).step  # near enough, and free
        step = checkpoint if step - checkpoint < slack and step != wanted[-1] else step
        if not scout.go(step, progress=progress) or (progress and progress(step)):
            break
        steps.append(step)
        values.append(scout.moment().table(table)[index])
    return np.array(steps, np.int64), np.array(values, float)
