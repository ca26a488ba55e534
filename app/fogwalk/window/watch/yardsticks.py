"""The yardsticks of the world on show. They are found on another thread, a little at a time."""

import threading
from functools import partial
from typing import TYPE_CHECKING

from fogwalk.errors import FogwalkError
from fogwalk.window.platform import clock
from fogwalk.window.watch.score import MOST_STATES_SOLVED
from fogwalk.window.workbench import Workbench
from fogwalk.world import World

if TYPE_CHECKING:
    from fogwalk.analysis.baselines import Yardsticks

_SLICES = 25  # of the solver's brief work
_REST = 0.5  # seconds between two slices, so that play keeps most of a single core


class LiveYardsticks:
    def __init__(self, bench: Workbench) -> None:
        self._ui_queue = bench.ui_queue
        self._world: World | None = None
        self._stop: threading.Event | None = None  # of the thread at work
        self._found: Yardsticks | str | None = None

    def want(self, world: World) -> None:
        """Only one thread works at a time, so a new world may have to ask again."""
        if world is self._world:
            return
        if self._stop:
            self._stop.set()
            return
        self._world, self._found, self._stop = world, None, threading.Event()
        self._ui_queue.background(partial(self._find, world, self._stop), self._end, self._fail)

    def of(self, world: World | None) -> "Yardsticks | str | None":
        """Or why there are none. None while they are being computed."""
        return self._found if world is self._world else None

    def _find(self, world: World, stop: threading.Event) -> None:
        if world.model.states > MOST_STATES_SOLVED:
            why = f"This world has over {MOST_STATES_SOLVED:,} states, so use `fogwalk evaluate`."
            return self._post(why)
        # Imported off the drawing thread, since scipy is slow to load.
        from fogwalk.analysis.baselines import yardsticks
        from fogwalk.analysis.best_possible import BRIEF_WORK, BestPossible

        try:
            best = BestPossible(world, world.step_limit, yardsticks(world, world.step_limit))
        except FogwalkError as error:
            return self._post(str(error))
        self._post(best.yardsticks)
        for work in range(BRIEF_WORK, (_SLICES + 1) * BRIEF_WORK, BRIEF_WORK):
            if not best.needs(work):
                continue
            if clock.wait(stop, _REST):
                break
            self._post(best.search(work))
        return None

    def _post(self, found: "Yardsticks | str") -> None:
        self._ui_queue.post(partial(setattr, self, "_found", found))

    def _end(self, _: None) -> None:
        if self._stop and self._stop.is_set():
            self._world = None
        self._stop = None

    def _fail(self, error: Exception) -> None:
        self._end(None)
        self._ui_queue.on_error(error)
