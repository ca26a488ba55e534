"""Playing a run a stretch at a time, and keeping what happened at every step of the stretch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fogwalk.engine.debug.breakpoints import operands_of
from fogwalk.engine.program import Block
from fogwalk.engine.replay.replayer import Replayer, Watch
from fogwalk.engine.state.env_state import RECENT
from fogwalk.engine.state.faults import agent_errors
from fogwalk.engine.step.loop import NEVER
from fogwalk.engine.step.watchpoints import Watchpoints
from fogwalk.learning.tables import operate, views_of

_MOST_STEPS = 1 << 18
_MOST_WORDS = 1 << 18  # copied in one stretch, so that they stay in the processor's cache


class Recorder(Watch):
    """A stretch lies within one world, and `moment` is one of that world."""

    def __init__(self, replayer: Replayer, tables: Sequence[str] = ()) -> None:
        super().__init__(lambda _: (), stops=False)
        self.replayer, self._tables = replayer, tables
        self._start = self.steps
        self._enter_world()

    @property
    def steps(self) -> int:
        return self.replayer.simulator.steps

    def block(self, replayer: Replayer) -> Block[Watchpoints]:
        return self._block

    def furthest(self) -> int:
        """Begin a stretch. Returns the step at which it must end."""
        if self.replayer.simulator.program is not self.moment.program:
            self._enter_world()
        self._start, kept = self.steps, self._block.root.kept
        return self.replayer.next_options((self._start // kept + 1) * kept).until_step

    def play(self, end: int) -> None:
        self.replayer.play(end, NEVER, self, None)

    def outcomes(self, count: int) -> NDArray[Any]:
        """Of the stretch's first steps."""
        return self._block.root.outcomes[self._slots(count)]

    def values(self, table: str, count: int) -> NDArray[Any]:
        """The table as it was after each of the stretch's first steps."""
        copies, view = self._block.root.copies[self._slots(count)], self.moment.sources[table][1]
        operands = []
        for part in operands_of(self.moment, table):
            words = copies[:, np.searchsorted(self._block.root.copied, part.start) :]
            entries = words.view(part.dtype)[:, : math.prod(part.shape)]
            operands.append(entries.reshape(count, *part.shape))
        depth = max(operand.ndim for operand in operands)
        value, *others = (each[(..., *[None] * (depth - each.ndim))] for each in operands)
        for operation, operand in zip(view.operations, others, strict=True):
            value = operate(operation, value, operand)  # type: ignore[arg-type, assignment]
        return value

    def present(self, table: str) -> NDArray[Any]:
        return self.replayer.moment().table(table)

    def _slots(self, count: int) -> slice:
        first = self._start % self._block.root.kept
        return slice(first, first + count)

    def _enter_world(self) -> None:
        self.moment = self.replayer.moment()
        parts = {part for table in self._tables for part in operands_of(self.moment, table)}
        spans = [
            part.start + np.arange(math.ceil(math.prod(part.shape) * part.dtype.itemsize / 8))
            for part in parts
        ]
        copied = np.unique(np.concatenate([np.zeros(0, np.int64), *spans]))
        kept = 1 << max(min(_MOST_STEPS, _MOST_WORDS // max(len(copied), 1)).bit_length() - 1, 0)
        watch = Watchpoints((), self.moment.program.task.actions, kept=kept, copied=copied)
        self._block = Block(watch, writeable=True)


class Follower:
    """An agent that is given the steps of a recorded run, whatever it chooses itself."""

    def __init__(self, replayer: Replayer, tables: Sequence[str], leader: Recorder) -> None:
        self.moment, self.steps = replayer.moment(), 0
        self._state, self._leader = replayer.simulator.copy().resumed(), leader
        self._kept: dict[str, list[NDArray[Any]]] = {table: [] for table in tables}

    def furthest(self) -> int:
        for kept in self._kept.values():
            kept.clear()
        return self.steps + RECENT

    def play(self, end: int) -> None:
        """After the leader, which may have failed short of `end`."""
        lead, agent, rng = self._leader.replayer.moment(), self._state.agent, self._state.env.rng
        steps = list(map(lead.step_of, lead.last(lead.steps - self.steps)))
        starts = [*(step.seen for step in steps), lead.seen][1:]
        for step, start in zip(steps, starts, strict=True):
            with agent_errors(self.moment.agent), np.errstate(all="ignore"):
                agent.act(step.seen, rng)
                agent.learn(step)
                if step.truncated:
                    agent.cut_short(step.next)
                if step.terminated or step.truncated:
                    agent.begin(start)
            for table, kept in self._kept.items():
                kept.append(self.present(table).copy())
            self.steps += 1

    def values(self, table: str, count: int) -> NDArray[Any]:
        return np.array(self._kept[table][:count])

    def present(self, table: str) -> NDArray[Any]:
        attribute = self.moment.sources[table][0]
        views = views_of(getattr(self._state.agent, attribute), None)
        return views[table.removeprefix(attribute)].values()
