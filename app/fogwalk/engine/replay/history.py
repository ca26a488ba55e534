"""A run's past: its interventions, its curve, and checkpoints within a fixed budget."""

from bisect import bisect_right, insort
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter

from fogwalk.arrays import Floats
from fogwalk.engine.replay.interventions import Intervention
from fogwalk.engine.simulator import Snapshot
from fogwalk.engine.state.curve import Curve, new_log

BUDGET_BYTES = 320 << 20
_MOST_KEPT = 4096
_MOST_UNDOS = 200
_by_step = attrgetter("step")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    step: int
    episodes: int
    applied: int  # how many of the interventions have been done
    snapshot: Snapshot


@dataclass(frozen=True, eq=False)
class Timeline:
    """One course of events, as far as it has been played."""

    interventions: tuple[Intervention, ...]
    furthest: int
    log: Floats  # its first `bins` rows never change, so other threads may read them
    bins: int
    open_bin: Floats

    def curve(self) -> Curve:
        return Curve.from_log(self.log[: self.bins], self.open_bin)


@dataclass(frozen=True, eq=False)
class _Fork:
    """A timeline that an intervention replaced, with only the rows that its successor lacks."""

    step: int
    applied: int
    shared_bins: int
    timeline: Timeline


class History:
    def __init__(self, origin: Checkpoint, timeline: Timeline) -> None:
        self.origin = origin
        self.timeline = timeline
        self.unchecked: Checkpoint | None = None  # a loaded state that no replay has reached yet
        self._kept: list[Checkpoint] = []
        self._kept_bytes = 0
        self._spacing = 0
        self._recent: deque[Checkpoint] = deque(maxlen=3)  # these make stepping back quick
        self._forks: deque[_Fork] = deque(maxlen=_MOST_UNDOS)

    @property
    def can_undo(self) -> bool:
        return bool(self._forks)

    def copy(self) -> "History":
        copy = History(self.origin, _with_own_log(self.timeline))
        copy.unchecked = self.unchecked
        copy.adopt_checkpoints(self)
        return copy

    def adopt_checkpoints(self, other: "History") -> None:
        self._spacing = max(self._spacing, other._spacing)
        self._keep(sorted([*other._kept, *self._kept], key=_by_step))
        self._recent.extend(other._recent)

    def nearest(self, step: int, before_episode: int) -> Checkpoint:
        """The latest checkpoint that is not past `step`, and has not reached `before_episode`."""
        index = min(
            bisect_right(self._kept, step, key=_by_step),
            bisect_right(self._kept, before_episode - 1, key=attrgetter("episodes")),
        )
        others = chain(self._kept[max(index - 1, 0) : index], self._recent, [self.unchecked])
        usable = [c for c in others if c and c.step <= step and c.episodes < before_episode]
        return max([self.origin, *usable], key=_by_step)

    def offer(self, step: int, least_gap: int, take: Callable[[], Checkpoint]) -> None:
        """Take a checkpoint here, unless one lies within `least_gap` steps behind."""
        if step - self.nearest(step, 2**63).step < least_gap:
            return
        checkpoint = take()
        index = bisect_right(self._kept, step, key=_by_step)
        if step - (self._kept[index - 1] if index else self.origin).step < self._spacing:
            self._recent.append(checkpoint)
            return
        insort(self._kept, checkpoint, key=_by_step)
        self._kept_bytes += checkpoint.snapshot.size
        while len(self._kept) > 2 and (
            self._kept_bytes > BUDGET_BYTES or len(self._kept) > _MOST_KEPT
        ):
            self._thin()

    def branch(self, step: int, applied: int, present: Timeline, amend: bool) -> None:
        """Replace the future with `present`. To `amend` is to redo the last intervention."""
        old = self.timeline
        if not amend:
            lost = replace(old, log=old.log[present.bins : old.bins].copy())
            self._forks.append(_Fork(step, applied, present.bins, lost))
        self.timeline = _with_own_log(present) if present.bins < old.bins else present
        self._forget_after(step, applied)

    def just_forked_at(self, step: int, applied: int) -> bool:
        return self.can_undo and (self._forks[-1].step, self._forks[-1].applied) == (step, applied)

    def undo(self) -> int:
        """Bring back the timeline that the last intervention replaced. Returns where they part."""
        fork = self._forks.pop()
        log = new_log(self.timeline.log[: fork.shared_bins])
        log[fork.shared_bins : fork.timeline.bins] = fork.timeline.log
        self.timeline = replace(fork.timeline, log=log)
        self._forget_after(fork.step, fork.applied)
        return fork.step

    def _forget_after(self, step: int, applied: int) -> None:
        def stands(checkpoint: Checkpoint) -> bool:
            return checkpoint.step <= step and checkpoint.applied <= applied

        self._keep(list(filter(stands, self._kept)))
        self._recent = deque(filter(stands, self._recent), self._recent.maxlen)

    def _thin(self) -> None:
        span = self._kept[-1].step - self.origin.step
        self._spacing = max(int(1.2 * self._spacing), 6 * span // (5 * len(self._kept)), 1)
        kept, last = [], self.origin.step
        for checkpoint in self._kept:
            if checkpoint.step - last >= self._spacing:
                kept.append(checkpoint)
                last = checkpoint.step
        self._keep(kept)

    def _keep(self, checkpoints: list[Checkpoint]) -> None:
        self._kept = checkpoints
        self._kept_bytes = sum(checkpoint.snapshot.size for checkpoint in checkpoints)


def _with_own_log(timeline: Timeline) -> Timeline:
    return replace(timeline, log=new_log(timeline.log[: timeline.bins]))
