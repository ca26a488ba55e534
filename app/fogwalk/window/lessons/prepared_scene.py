"""A scene's runs, made on a thread of their own while the window goes on."""

from collections.abc import Callable
from contextlib import suppress

from fogwalk.engine import Run
from fogwalk.errors import FogwalkError
from fogwalk.lesson.runs import SceneBuilder
from fogwalk.window.platform import clock
from fogwalk.window.session.ui_queue import UiQueue


class PreparedScene:
    """Its runs are never moved. The window gets copies, so a scene comes back at once."""

    def __init__(self, builder: SceneBuilder, ui_queue: UiQueue, then: Callable[[], None]) -> None:
        """`then` is called once it is ready, or has failed."""
        self.scene = builder.scene
        self.step = 0  # how far it has got
        self.error: Exception | None = None
        self._runs: list[Run] | None = None
        self._is_cancelled = False

        def work() -> None:
            try:
                runs = builder.build(self._note)
            except Exception as error:
                runs, self.error = None, error
            spares = [run.copy() for run in runs or () if not run.steps]
            self._runs = runs
            ui_queue.post(then)
            for run in spares:  # so that their first step need not wait for the compiler
                with suppress(FogwalkError):  # the run on show will report it
                    if not self._is_cancelled:
                        run.prepare()

        clock.start(work)

    @property
    def is_ready(self) -> bool:
        return self._runs is not None

    def copies(self) -> list[Run]:
        assert self._runs
        twins = [run.copy() for run in self._runs]
        for twin, run in zip(twins, self._runs, strict=True):
            twin.notices.extend(line for line in run.notices if line not in twin.notices)
        return twins

    def cancel(self) -> None:
        self._is_cancelled = True

    def _note(self, step: int) -> bool:
        self.step = step
        return self._is_cancelled
