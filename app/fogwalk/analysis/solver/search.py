"""The search over beliefs, as a sequence of short slices of work."""

import math
from collections.abc import Generator, Iterator

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from fogwalk.analysis.solver import tasks
from fogwalk.analysis.solver.beliefs import Chance, Children
from fogwalk.analysis.solver.bounds import Interval
from fogwalk.analysis.solver.classes import Partition, classes_of
from fogwalk.analysis.solver.controller import NONE, blind_controller, steer
from fogwalk.analysis.solver.envelope import LANES, empty_envelope
from fogwalk.analysis.solver.loops import Loops
from fogwalk.analysis.solver.lower import Lower
from fogwalk.analysis.solver.memory import Memory
from fogwalk.analysis.solver.points import corners
from fogwalk.analysis.solver.policy import by_model_state
from fogwalk.analysis.solver.process import Process
from fogwalk.analysis.solver.sweeps import Iteration, Kernel
from fogwalk.analysis.solver.tables import ROOT, tables_of
from fogwalk.analysis.solver.tasks import Task
from fogwalk.analysis.solver.trials import Trial
from fogwalk.analysis.solver.upper import Upper
from fogwalk.arrays import Floats, Ints
from fogwalk.world import Model

_SHORTEST_SLICE, _LONGEST_SLICE = 300_000, 3_000_000
_SETTLED = 3e-3  # the first bounds are good enough within this share of their gap
_SINGLE_PRECISION = 1e-5  # of the widest gap at a corner
_SWEEPING = 0.1  # of the work that trials get
_FAR_SIGHTED = 0.985  # a discount above which closing loops pays
_FIRST_LOOPS = 20_000_000  # work
_BYTES_PER_MOVE = 200  # at the peak of setting up


class BeliefSearch:
    def __init__(
        self,
        model: Model,
        process: Process,
        horizon: int | None,
        memory: Memory,
        seed: int,
        kernel: Kernel,
    ) -> None:
        self._kernel, self._memory, self._fading = kernel, memory, process.fading
        self._model_states, self._worst_reward = model.states, min(process.reward.min(), 0)
        memory.check(_BYTES_PER_MOVE * (len(process.weight) + process.reward.size) * (horizon or 1))
        process = (process.unrolled(horizon) if horizon else process).rooted(model)
        process = process.only(breadth_first_order(process.graph(), process.states - 1)[0])
        partition = Task(kind=tasks.PARTITION, partition=Partition.of(process))
        while not kernel(partition, _LONGEST_SLICE):
            pass
        class_of = classes_of(partition.partition)
        order = np.argsort(class_of, kind="stable")
        process = process.only(order)
        self._origin, reward = process.origin, process.reward[1:]
        # A power of two, so that dividing by it is exact, and single precision has the range.
        self._scale = 2.0 ** math.frexp(np.abs(reward).max())[1]

        if horizon:
            steps = min(horizon, 1 / (1 - self._fading)) if self._fading < 1 else horizon
            least, most = np.minimum(reward, 0) * steps, np.maximum(reward, 0) * steps
        else:  # the value of taking the same step for ever
            least = most = reward / (1 - np.minimum(process.going_on[1:], self._fading))
        floors = np.append(least.min(axis=0), least.min()) / self._scale

        with memory.all_or_nothing():
            t, self.rewards_tell = tables_of(process, class_of[order], self._scale, memory)
            self._tables, self._controller = t, blind_controller(t, floors, memory)
            self._envelope = empty_envelope(self._controller, memory)
            self._points = corners(t, most.max() / self._scale, memory)
            children, chance = Children.of(t), Chance.of(seed)
            self._lower = Lower.of(self._envelope, children, self._points.stride)
            upper = Upper.of(self._points, children)
            self._trials = [Trial.of(self._lower, upper, chance, memory) for _ in range(2)]
        self._has_far_future = not horizon and self._fading > _FAR_SIGHTED
        self._floor = floors[-1]
        self._anywhere = float(least.min()), float(most.max())

    @property
    def work(self) -> int:
        return self._tables.work

    @property
    def interval(self) -> Interval:
        lower, upper = self._at_root()
        return Interval(self._scale * lower, self._scale * upper, *self._anywhere)

    @property
    def is_finished(self) -> bool:
        lower, upper = self._at_root()
        return upper - lower <= 1e-13 * abs(upper)

    def slices(self) -> Iterator[None]:
        """The search itself. The bounds are sound at every pause."""
        t, e = self._tables, self._envelope

        def iteration(kind: int, first: int, count: int, values: Floats, way: int) -> Iteration:
            return Iteration(self._kernel, self._sweep(kind, first, first + count), values, way)

        *blind, guided = (
            iteration(tasks.REEVALUATE, each * t.classes, t.classes, vectors, 1)
            for each, vectors in enumerate(self._first_vectors())
        )
        visible = iteration(tasks.VISIBLE, 0, t.states, self._corner_ceilings().max(axis=1), -1)
        visible.task.value = visible.values
        yield from self._settle(visible, *blind)
        yield from self._settle(iteration(tasks.INFORMED, 0, t.states, self._corner_ceilings(), -1))
        by_class = np.add.reduceat(self._corner_ceilings(), t.class_first[:-1])
        steer(self._controller, t.actions, by_class.argmax(axis=1))
        yield from self._settle(guided)

        e.reference = self._corner_ceilings().max(axis=1)
        self._list(0, (t.actions + 1) * t.classes)
        self._points.lower[: t.states] = e.best_corner
        yield from self._tighten(_SINGLE_PRECISION * (e.reference - e.best_corner).max())

    def vectors(self) -> tuple[Floats, Ints]:
        """Those of every node that the root leads to, and the first ones, by the model's states.

        The listed vectors alone would not do: a policy that is greedy over them can be promised a
        value whose successor has been pruned, and never earn it.
        """
        c = self._controller
        alive = np.flatnonzero(c.action[: c.nodes.used] != NONE)
        self._follow(tasks.MARK, alive[c.node_class[alive] == ROOT])
        nodes = alive[(c.is_marked[alive] > 0) & (c.node_class[alive] != ROOT)]
        # Outside its class, a vector promises only what any policy would earn.
        floor = np.full(self._model_states, self._worst_reward / (1 - self._fading))
        return by_model_state(c, nodes, self._scale, self._origin, floor, self._memory.cap)

    def _first_vectors(self) -> Floats:
        t = self._tables
        return self._controller.value[: (t.actions + 1) * t.states].reshape(-1, t.states)

    def _corner_ceilings(self) -> Floats:
        t, p = self._tables, self._points
        return p.q[: t.states * p.stride].reshape(t.states, -1)[:, : t.actions]

    def _at_root(self) -> tuple[float, float]:
        lower = self._envelope.best_corner[ROOT]
        if lower == -math.inf:  # nothing is listed yet
            lower = self._first_vectors()[:, ROOT].max()
        return float(lower), float(self._points.q[ROOT])

    def _gap(self) -> float:
        lower, upper = self._at_root()
        return upper - lower

    def _sweep(self, kind: int, first: int, last: int) -> Task:
        return Task(kind=kind, trial=self._trials[0], first=first, last=last, at=last)

    def _settle(self, *iterations: Iteration) -> Iterator[None]:
        """Repeat until what is left to gain is small beside the gap, which shrinks meanwhile."""
        gap = math.inf
        while 0 < self._gap() < gap / 2:
            gap, tolerance = self._gap(), self._tolerance()
            for iteration in iterations:
                yield from iteration.settle(tolerance, self._fading)
            self._note_anywhere()
            yield

    def _tighten(self, finest_gap: float) -> Iterator[None]:
        t, c, e, kernel = self._tables, self._controller, self._envelope, self._kernel
        lower = Task(kind=tasks.LOWER_TRIALS, trial=self._trials[0])
        upper = Task(kind=tasks.UPPER_TRIALS, trial=self._trials[1])
        points = self._sweep(tasks.POINTS, 0, t.states)
        nodes = self._sweep(tasks.REEVALUATE, 0, c.nodes.used)
        points.tolerance = nodes.tolerance = -1
        collect_at, note_at, close_at, patience = 0, 0, t.work + _FIRST_LOOPS, 1
        while True:
            work = min(max(t.work // 50, _SHORTEST_SLICE), _LONGEST_SLICE)
            e.is_exact = self._gap() < finest_gap
            kernel(lower, work)
            kernel(upper, work)
            points.last, nodes.last = self._points.points.used, c.nodes.used
            kernel(points, int(_SWEEPING * work))
            kernel(nodes, int(_SWEEPING * work))
            self._memory.grow()
            if e.backups > collect_at:
                listed = e.lane_node[: e.blocks.used * LANES]
                self._follow(tasks.COLLECT, listed[listed != NONE], self._lower.usual)
                collect_at = e.backups + c.alive // 2 + 500
            if t.work > close_at and self._has_far_future:
                began = t.work
                patience = 1 if (yield from self._close_loops()) else 3 * patience
                close_at = t.work + patience * max(t.work - began, _FIRST_LOOPS)
            if t.work > note_at:
                self._note_anywhere()
                note_at = t.work + 2000 * t.states * t.actions
            yield

    def _close_loops(self) -> Generator[None, None, bool]:
        """Returns whether that raised the lower bound."""
        c, begin = self._controller, self._controller.values.used
        loops = Loops.of(self._lower, self._floor, 20 + math.isqrt(self._envelope.backups))
        self._kernel(Task(kind=tasks.CLOSE_LOOPS, loops=loops), 0)
        if not loops.count:
            return False
        nodes, values = (loops.first, c.nodes.used), c.value[begin : c.values.used]
        evaluation = Iteration(self._kernel, self._sweep(tasks.REEVALUATE, *nodes), values, 1)
        yield from evaluation.settle(self._tolerance(), self._fading)
        if is_better := bool(values[0] > self._at_root()[0]):
            self._list(*nodes)
        return is_better

    def _list(self, first: int, last: int) -> None:
        self._kernel(self._sweep(tasks.LIST, first, last), 2**60)

    def _tolerance(self) -> float:
        return max(_SETTLED * (1 - self._fading) * self._gap(), 1e-13)

    def _follow(self, kind: int, *roots: Ints) -> None:
        """Mark these nodes and the first ones, and all that they lead to."""
        c, t = self._controller, self._tables
        c.is_marked[: c.nodes.used] = 0
        c.is_marked[: (t.actions + 1) * t.classes] = 1
        for nodes in roots:
            c.is_marked[nodes] = 1
        self._kernel(Task(kind=kind, trial=self._trials[0]), 0)

    def _note_anywhere(self) -> None:
        by_class = np.minimum.reduceat(self._first_vectors(), self._tables.class_first[:-1], axis=1)
        least, most = by_class.max(axis=0).min(), self._corner_ceilings().max()
        self._anywhere = float(self._scale * least), float(self._scale * most)
