"""Searching two runs for the first step at which they differ. Every step is compared."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Ints
from fogwalk.engine.debug.recorder import Follower, Recorder
from fogwalk.engine.program import Program
from fogwalk.engine.replay.interventions import ForceAction
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import Progress, Replayer
from fogwalk.engine.state.faults import AgentFault
from fogwalk.engine.state.mute import muted
from fogwalk.engine.step.loop import NEVER
from fogwalk.engine.transfer.numbering import renumbering
from fogwalk.errors import FogwalkError
from fogwalk.formatting import figure
from fogwalk.world import Model

TOLERANCE = 1e-9  # far above what rounding adds up to, and far below any mistake in a rule
_FIRST_STRETCH, _INTERPRETED_STRETCH, _WORTH_A_THREAD = 64, 4096, 50_000  # steps


class MoveDifference(NamedTuple):
    step: int
    moves: tuple[str, str]

    def __str__(self) -> str:
        return f"step {self.step:,}: {self.moves[0]}, but {self.moves[1]}"


class TableDifference(NamedTuple):
    step: int  # 0 if the tables differ from the start
    table: str  # of the first run
    index: tuple[int, ...]  # type: ignore[assignment]
    entry: str  # as a breakpoint names it
    values: tuple[float, float]
    agents: tuple[str, str]

    def __str__(self) -> str:
        shown = ([figure(value, digits) for value in self.values] for digits in range(4, 18))
        one, other = next(pair for pair in shown if pair[0] != pair[1])
        return (
            f"step {self.step:,}: {self.entry} is {one} in {self.agents[0]}, "
            f"but {other} in {self.agents[1]}"
        )


Difference = MoveDifference | TableDifference


class DifferenceSearch:
    """It can be taken further at any time. Its replayers are its own, and start at step 0."""

    found: Difference | None = None

    def __init__(self, first: Replayer, second: Replayer) -> None:
        self._replayers = first, second
        self._alike_until = _alike_until(first, second)
        self._sides: Sequence[Recorder | Follower] = ()
        self._fault: FogwalkError | None = None  # why the search can go no further
        self._stretch = _FIRST_STRETCH
        titles = [each.simulator.program.spec.title for each in self._replayers]
        is_same = titles[0] == titles[1]
        self._names = ("the first run", "the second run") if is_same else (titles[0], titles[1])

    def until(self, limit: int, progress: Progress | None = None) -> Difference | None:
        """The first difference, if it comes by step `limit` and `progress` lets it be found."""
        with muted(), np.errstate(all="ignore"):
            if not self._sides:
                if self._alike_until > min(limit, NEVER - 1):
                    return None
                if not all(each.go(self._alike_until, NEVER, progress) for each in self._replayers):
                    return None
                self._sides = self._begin()
            while not self.found and (steps := min(side.steps for side in self._sides)) < limit:
                if self._fault:
                    raise self._fault
                if progress and progress(steps):
                    return None
                self._search_stretch(steps, limit)
        return self.found if self.found and self.found.step <= limit else None

    def _search_stretch(self, start: int, limit: int) -> None:
        end = min(limit, start + self._stretch, *(side.furthest() for side in self._sides))
        is_compiled = all(each.kernel for each in self._replayers)
        self._stretch = min(2 * self._stretch, NEVER if is_compiled else _INTERPRETED_STRETCH)
        if is_compiled and end - start >= _WORTH_A_THREAD:  # compiled steps do not hold the GIL
            with ThreadPoolExecutor(1) as thread:
                second = thread.submit(_fault_in, self._sides[1], end)
                self._fault = _fault_in(self._sides[0], end) or second.result()
        else:
            faults = [_fault_in(side, end) for side in self._sides]
            self._fault = faults[0] or faults[1]
        if count := min(side.steps for side in self._sides) - start:
            self.found = self._compare(start, count)

    def _begin(self) -> Sequence[Recorder | Follower]:
        raise NotImplementedError

    def _compare(self, start: int, count: int) -> Difference | None:
        raise NotImplementedError


class MoveSearch(DifferenceSearch):
    """For a step that starts elsewhere, takes another action or arrives elsewhere."""

    def _begin(self) -> Sequence[Recorder]:
        self._recorders = [Recorder(each) for each in self._replayers]
        self._numbered = lru_cache(maxsize=1)(_numbered_moves)
        return self._recorders

    def _compare(self, start: int, count: int) -> MoveDifference | None:
        models = [side.moment.world.model for side in self._recorders]
        ours, theirs = (side.outcomes(count) for side in self._recorders)
        our_moves, their_moves = self._numbered(*(side.moment.program for side in self._recorders))
        if our_moves is their_moves and np.array_equal(ours, theirs):
            return None
        if not (differs := our_moves[ours] != their_moves[theirs]).any():
            return None
        at = int(differs.argmax())
        one, other = map(_in_words, self._names, models, (ours[at], theirs[at]))
        return MoveDifference(start + at + 1, (one, other))


class TableSearch(DifferenceSearch):
    """For an entry of the main tables, or of two that have one name; or else of `table`.

    With `same_experience`, the second agent is given the steps of the first run.
    """

    def __init__(
        self,
        first: Replayer,
        second: Replayer,
        table: str | None = None,
        tolerance: float = TOLERANCE,
        same_experience: bool = False,
    ) -> None:
        super().__init__(first, second)
        moments = first.moment(), second.moment()
        self._pairs, self._tolerance = table_pairs(*moments, table), tolerance
        self._follows, self._last_possible = same_experience, NEVER
        if same_experience:
            _check_can_follow(*moments)
            self._alike_until, self._last_possible = 0, min(map(_first_change, self._replayers))

    def until(self, limit: int, progress: Progress | None = None) -> Difference | None:
        found = super().until(min(limit, self._last_possible - 1), progress)
        has_arrived = self._sides and self._sides[0].steps == max(self._last_possible - 1, 0)
        if not found and limit >= self._last_possible and (has_arrived or not self._last_possible):
            raise FogwalkError(
                f"The world, the parameters or the agent's place is changed at step "
                f"{self._last_possible:,}, and two agents cannot share their experience across "
                "that. No entry differs before it."
            )
        return found

    def _begin(self) -> Sequence[Recorder | Follower]:
        (first, second), (ours, theirs) = self._replayers, zip(*self._pairs, strict=True)
        leader = Recorder(first, ours)
        sides = (
            leader,
            (Follower(second, theirs, leader) if self._follows else Recorder(second, theirs)),
        )
        self._sides = sides
        self.found = self._compare_present()
        return sides

    def _search_stretch(self, start: int, limit: int) -> None:
        before = [(each.applied, each.simulator.program) for each in self._replayers]
        super()._search_stretch(start, limit)
        is_changed = before != [(each.applied, each.simulator.program) for each in self._replayers]
        if is_changed and not (self.found or self._fault):  # which may have changed a table
            self.found = self._compare_present()

    def _compare_present(self) -> TableDifference | None:
        first, second = self._sides
        for side in self._sides:
            side.furthest()  # so that it takes in a change of world
        try:
            for ours, theirs in self._pairs:
                _check_alike(first.moment, second.moment, ours, theirs)
        except FogwalkError as refusal:
            self._fault = FogwalkError(f"No entry differs before step {first.steps:,}. {refusal}")
            return None
        tables = [(first.present(a)[None], second.present(b)[None]) for a, b in self._pairs]
        return self._earliest(first.steps, tables)

    def _compare(self, start: int, count: int) -> TableDifference | None:
        first, second = self._sides
        tables = [(first.values(a, count), second.values(b, count)) for a, b in self._pairs]
        return self._earliest(start + 1, tables)

    def _earliest(
        self, first_step: int, tables: Sequence[tuple[NDArray[Any], NDArray[Any]]]
    ) -> TableDifference | None:
        """Each pair of arrays is a table by step. Of one step's differences, the largest."""
        found = []
        for (name, _), (ours, theirs) in zip(self._pairs, tables, strict=True):
            if not (differs := ours != theirs).any():
                continue
            one, other = ours[differs].astype(float), theirs[differs].astype(float)
            size = np.clip(np.maximum(abs(one), abs(other)), 1, np.finfo(float).max)
            gaps = np.zeros(differs.shape)
            gaps[differs] = np.nan_to_num(abs(one - other) / size, nan=np.inf)
            if (by_step := gaps.reshape(len(gaps), -1).max(1) > self._tolerance).any():
                at = int(by_step.argmax())
                index = tuple(map(int, np.unravel_index(gaps[at].argmax(), gaps[at].shape)))
                values = float(ours[at][index]), float(theirs[at][index])
                entry = self._sides[0].moment.entry_name(name, index)
                found.append(
                    TableDifference(first_step + at, name, index, entry, values, self._names)
                )
        return min(found, key=lambda each: each.step, default=None)


def _fault_in(side: Recorder | Follower, end: int) -> AgentFault | None:
    """Play to `end`. A failure must wait, since the runs may well differ before it."""
    try:
        with muted():
            side.play(end)
    except AgentFault as fault:
        return fault
    return None


def table_pairs(first: Moment, second: Moment, table: str | None = None) -> list[tuple[str, str]]:
    """The names of the tables to compare. It refuses those that cannot be compared."""
    if table is None:
        pairs = [(name, name) for name in first.axes if name in second.axes]
        if first.main_table and second.main_table:
            pairs = list(dict.fromkeys([(first.main_table, second.main_table), *pairs]))
    else:
        for moment in (first, second):
            moment.check_entry(table)
        pairs = [(table, table)]
    if not pairs:
        raise FogwalkError(
            f"{first.agent.name} and {second.agent.name} have no table in common. A table is an "
            'array made in `setup`, such as `task.table("observation", "action")`.'
        )
    for ours, theirs in pairs:
        _check_alike(first, second, ours, theirs)
    return pairs


def _check_alike(first: Moment, second: Moment, ours: str, theirs: str) -> None:
    shapes = first.table(ours).shape, second.table(theirs).shape
    if shapes[0] != shapes[1]:
        cause = f"their shapes are {shapes[0]} and {shapes[1]}"
    elif first.memory != second.memory or renumbering(first, second).keys() & {*first.axes[ours]}:
        cause = "the runs' worlds or memories differ, so their entries are for different things"
    else:
        return
    raise FogwalkError(f"The tables '{ours}' and '{theirs}' cannot be compared: {cause}.")


def _check_can_follow(first: Moment, second: Moment) -> None:
    ours, theirs = ((each.world.source, each.state, each.row) for each in (first, second))
    if ours != theirs:
        raise FogwalkError("For the same experience, give both runs the same world and seed.")


def _first_change(replayer: Replayer) -> int:
    """The step of the first thing, other than steering, that is done to the run from outside."""
    done = replayer.history.timeline.interventions
    planned = replayer.simulator.program.spec.world.changes
    steps = [each.step for each in done if not isinstance(each, ForceAction)]
    return min([NEVER, *steps, *(step for step, _ in planned)])


def _alike_until(first: Replayer, second: Replayer) -> int:
    """Runs of one description are the same run, until something is done to only one of them."""
    ours, theirs = first.simulator.program.spec, second.simulator.program.spec
    if not (
        ours.world is theirs.world
        and ours.agent.cls is theirs.agent.cls
        and ours.handover is theirs.handover
        and (ours.params, ours.memory) == (theirs.params, theirs.memory)
        and first.compiles == second.compiles
        and first.simulator.digest() == second.simulator.digest()
    ):
        return 0
    ours_done, theirs_done = (list(each.history.timeline.interventions) for each in (first, second))
    shared = 0
    while ours_done[shared : shared + 1] == theirs_done[shared : shared + 1] != []:
        shared += 1
    return min((each.step for each in ours_done[shared:] + theirs_done[shared:]), default=NEVER)


def _numbered_moves(first: Program, second: Program) -> tuple[Ints, Ints]:
    """For each outcome of each model, a number that stands for the names in its move."""
    ours, theirs = first.world.model, second.world.model
    moves = _moves(ours, np.arange(ours.states), np.arange(ours.actions), ours)
    if ours is theirs:
        return moves, moves
    states = _numbers_in(ours.state_names, theirs.state_names)
    others = _moves(theirs, states, _numbers_in(ours.action_names, theirs.action_names), ours)
    return moves, moves if np.array_equal(moves, others) else others


def _numbers_in(known: Sequence[str], names: Sequence[str]) -> Ints:
    number = {name: at for at, name in enumerate(known)}
    return np.array([number.get(name, -1) for name in names], np.int64)


def _moves(model: Model, states: Ints, actions: Ints, like: Model) -> Ints:
    """In the numbers of `like`, which are −1 for what it lacks."""
    counts = np.diff(model.outcomes.first).astype(np.int64)
    state, action = np.divmod(np.repeat(np.arange(len(counts)), counts), model.actions)
    origin, taken, target = states[state], actions[action], states[model.outcomes.next_state]
    moves = (origin * like.actions + taken) * like.states + target
    return np.where((origin < 0) | (taken < 0) | (target < 0), -1, moves)


def _in_words(name: str, model: Model, outcome: int) -> str:
    row = int(np.searchsorted(model.outcomes.first, outcome, "right")) - 1
    state, action = divmod(row, model.actions)
    target = model.state_names[int(model.outcomes.next_state[outcome])]
    return f"{name} took {model.action_names[action]} from {model.state_names[state]} to {target}"
