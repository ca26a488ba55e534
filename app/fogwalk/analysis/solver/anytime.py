"""A solver that can be stopped and resumed."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Integral
from os import PathLike

from fogwalk.analysis.policy_evaluation import check_horizon
from fogwalk.analysis.solver.bounds import Bounds, Interval
from fogwalk.analysis.solver.kept import Record, digest_of, keep
from fogwalk.analysis.solver.memory import Memory, TooLarge
from fogwalk.analysis.solver.notes import notes_on
from fogwalk.analysis.solver.observed import Undiscounted, ValueIteration, is_observed
from fogwalk.analysis.solver.policy import Policy
from fogwalk.analysis.solver.process import Process
from fogwalk.analysis.solver.search import BeliefSearch
from fogwalk.analysis.solver.sweeps import Kernel
from fogwalk.arguments import check_number, checked
from fogwalk.errors import FogwalkError
from fogwalk.formatting import figure
from fogwalk.world import Model, World, load_world

Source = World | Model | str | PathLike[str]
Progress = Callable[[Bounds], bool | None]
Search = BeliefSearch | ValueIteration | Undiscounted
MEGABYTES = 1000
_TICKS = 1000  # in a unit of work
_TOO_SHORT = 0.1  # with more than this share of the worth left at the horizon


class Solver:
    """Bounds on the best return of an agent that remembers its observations and actions.

    Episodes are cut after `horizon` steps, or else never. `discount` replaces the world's.
    """

    def __init__(
        self,
        world: Source,
        *,
        horizon: int | None = None,
        discount: float | None = None,
        megabytes: float = MEGABYTES,
        seed: int = 0,
    ) -> None:
        if horizon is not None:
            check_horizon(horizon)
        check_number("megabytes", megabytes, "a number from 1", lambda given: given >= 1)
        check_number("seed", seed, "a whole number", lambda given: isinstance(given, Integral))
        world = world if isinstance(world, World | Model) else load_world(world)
        self._world = world if isinstance(world, World) else None
        self._model = world.model if isinstance(world, World) else world
        discount = self._model.discount if discount is None else discount
        check_number("discount", discount, "a number from 0 to 1", lambda given: 0 <= given <= 1)
        self._discount, self._horizon = float(discount), int(horizon) if horizon else None
        self._memory, self._seed = Memory(megabytes * 1e6), int(seed)
        self._searches: dict[int | None, Search] = {}  # by their own horizon
        self._process = Process.of(self._model, self._discount)
        self._slices: dict[Search, Iterator[None]] = {}
        self._is_observed = is_observed(self._model)
        self._can_unroll = True
        self._seconds = 0.0
        self._lock = threading.RLock()

    def advance(
        self,
        seconds: float = 1.0,
        gap: float = 1e-3,
        *,
        work: int | None = None,
        progress: Progress | None = None,
    ) -> Bounds:
        """Search for `seconds` more, or until the bounds are within `gap` of each other.

        `work` replaces the clock, so that the result is the same every time; a unit is about a
        microsecond. `progress` is called every few milliseconds, and stops it by returning True.
        """
        for name, given in {"seconds": seconds, "gap": gap, "work": work or 0}.items():
            check_number(name, given, "a number from 0", lambda given: given >= 0)
        with self._lock:
            if not self._is_observed and not self._searches:
                self._check_reach()
                _kernel()  # compiling is not charged to `seconds`
            until_work = math.inf if work is None else self._work() + work
            until_seconds = self._seconds + seconds if work is None else math.inf
            while True:
                began = time.perf_counter()
                search = self._next_search()
                self._seconds += time.perf_counter() - began
                found = self._interval()
                if progress and progress(self._bounds()):
                    break
                is_spent = self._work() >= until_work or self._seconds >= until_seconds
                if is_spent or search.is_finished or found.gap <= gap:
                    break
                began = time.perf_counter()
                with _uninterrupted():
                    next(self._slices.setdefault(search, search.slices()))
                self._seconds += time.perf_counter() - began
            return self._bounds()

    def keep(self) -> None:
        """Add what has been found to the bounds that `kept_bounds` gives."""
        with self._lock:
            for horizon, search in self._searches.items():
                record = Record(search.interval, self._seconds, self._work(), search.rewards_tell)
                keep(self._model, self._discount, horizon, record)
            if self._searches and self._horizon not in self._searches:
                spent = Record(seconds=self._seconds, work=self._work())
                keep(self._model, self._discount, self._horizon, spent)

    def check_has_policy(self) -> None:
        if self._horizon:
            raise FogwalkError(
                "With a horizon the best action depends on the steps that are left, which alpha "
                "vectors do not hold. Solve without a horizon for a policy."
            )
        if self._process.fading == 1:
            raise FogwalkError(
                "With discount 1, a policy that follows alpha vectors might never finish. "
                "Give a discount below 1 for a policy."
            )

    def _check_reach(self) -> None:
        if not self._horizon and self._process.fading == 1:
            limit = f", such as the step limit of {self._world.step_limit:,}" if self._world else ""
            raise FogwalkError(
                "With discount 1, the best return of episodes that are never cut is out of reach. "
                f"Give a horizon{limit}, or a discount below 1."
            )

    def _next_search(self) -> Search:
        """A far horizon changes little. So it is searched only once it causes most of the gap."""
        horizon, uncut = self._horizon, self._searches.get(None)
        if horizon and self._can_unroll and horizon not in self._searches:
            is_due = self._is_observed or self._discount**horizon > _TOO_SHORT
            if uncut:
                found, own = self._interval(), uncut.interval
                is_due = found.gap > 2 * own.gap + 1e-9 * abs(own.upper)
            try:
                if is_due:
                    self._searches[horizon] = self._new_search(horizon)
            except TooLarge:
                if self._process.fading == 1:
                    raise
                self._can_unroll = False
        if not self._searches:
            self._searches[None] = self._new_search(None)
        return self._searches.get(horizon) or self._searches[None]

    def _new_search(self, horizon: int | None) -> Search:
        model, process = self._model, self._process
        if not self._is_observed:
            return BeliefSearch(model, process, horizon, self._memory, self._seed, _kernel())
        if horizon or process.fading < 1:
            return ValueIteration(model, process, horizon)
        return Undiscounted(model)

    def _interval(self) -> Interval:
        found = Interval()
        for horizon, search in self._searches.items():
            own = search.interval
            if self._horizon and not horizon:
                own = own.cut(self._discount**self._horizon)
            found = found.narrowed(own)
        return found

    def _work(self) -> int:
        return sum(search.work for search in self._searches.values()) // _TICKS

    def _bounds(self) -> Bounds:
        found, horizon = self._interval(), self._horizon
        rewards_tell = any(search.rewards_tell for search in self._searches.values())
        notes = notes_on(self._world, found, self._discount, horizon, rewards_tell)
        cap = f"{figure(self._memory.cap / 1e6)} MB"
        if not self._can_unroll:
            notes += (
                f"Counting the steps to the horizon needs more than {cap}. So the bounds come "
                "from episodes that are never cut, and they cannot meet.",
            )
        if self._memory.is_full:
            notes += (f"The search has filled its {cap}. With more, it would get further.",)
        spent = self._seconds, self._work()
        return Bounds(found.lower, found.upper, *spent, horizon, notes, self._policy)

    def _policy(self) -> Policy:
        self.check_has_policy()
        with self._lock:
            search = self._searches[None]
            assert not isinstance(search, Undiscounted)
            vectors, actions = search.vectors()
        vectors[:, self._model.terminal] = 0
        return Policy(vectors, actions, digest_of(self._model))


@checked
def solve(
    world: Source,
    seconds: float = 1.0,
    gap: float = 1e-3,
    *,
    horizon: int | None = None,
    discount: float | None = None,
    megabytes: float = MEGABYTES,
    seed: int = 0,
    work: int | None = None,
    progress: Progress | None = None,
) -> Bounds:
    """Bounds on the best discounted return; see `Solver`. They are also kept for the yardsticks."""
    solver = Solver(world, horizon=horizon, discount=discount, megabytes=megabytes, seed=seed)
    try:
        return solver.advance(seconds, gap, work=work, progress=progress)
    finally:
        solver.keep()


def _kernel() -> Kernel:
    from fogwalk.analysis.solver.kernel import compiled

    return compiled()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the end of a slice, so that the search can be resumed."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or not callable(handler := signal.getsignal(signal.SIGINT)):
        yield
        return
    heard = []
    signal.signal(signal.SIGINT, lambda *what: heard.append(what))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if heard:
        handler(*heard[0])
