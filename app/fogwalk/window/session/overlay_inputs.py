"""What some overlays need beyond a moment. It is fetched on other threads, and may come late."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from fogwalk.engine import Episode, Progress, Run
from fogwalk.engine.evaluation.recall import Recall
from fogwalk.errors import FogwalkError
from fogwalk.scene.overlay.options import DrawOptions
from fogwalk.scene.overlay.subject import subject_of
from fogwalk.scene.overlay.truth import Truth, needs, truth_for
from fogwalk.scene.overlay.values import needs_replay
from fogwalk.window.platform import clock
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Query, Session
from fogwalk.window.session.ui_queue import Latest, UiQueue

_FRESH_FOR = 200  # steps, in which learning changes little of what a memory means
_USABLE_FOR = 20_000  # steps
_FASTEST = 1000  # steps a second; any faster, and a recall would be out of date when it came
_TURN = 0.01  # seconds of playing a copy, and then as many of leaving Python to the frames
_REST = 8  # during play, seconds between two recalls for each second that one took


@dataclass
class _Recalled:
    stop: threading.Event = field(default_factory=threading.Event)
    answer: Recall | None = None
    asked_at: int | None = None  # the step
    world: object = None  # that the answer is about
    is_pending: bool = False
    rested_at: float = 0.0


class OverlayInputs:
    def __init__(self, session: Session, ui_queue: UiQueue) -> None:
        self._session, self._ui_queue = session, ui_queue
        self._episode: Query[tuple[object, Episode]] = Query(session)
        self._recalled: dict[object, _Recalled] = {}  # by a run's serial
        self._truths: dict[object, Latest[object, Truth | None]] = {}

    def options(self, view: RunView, overlays: tuple[str, ...]) -> DrawOptions:
        """Call it on every frame in which these overlays are drawn."""
        wants_episode = view is self._session.view and needs_replay(overlays, view.moment)
        wants_recall = "memory" in overlays and view.moment.memory_state is not None
        return DrawOptions(
            overlays,
            episode=self._whole_episode(view, overlays) if wants_episode else None,
            recall=self._recall(view) if wants_recall else None,
            truth=self._truth(view, overlays),
        )

    def keep_only(self, views: Sequence[RunView]) -> None:
        for serial in self._recalled.keys() - {view.serial for view in views}:
            self._recalled.pop(serial).stop.set()
        for serial in self._truths.keys() - {view.serial for view in views}:
            del self._truths[serial]

    def _truth(self, view: RunView, overlays: tuple[str, ...]) -> Truth | None:
        """The latest that was found. The scene checks which world and policy it is about."""
        moment = view.moment
        of_optimum, of_policy = needs(overlays, moment)
        if not (of_optimum or of_policy):
            return None
        latest = self._truths.setdefault(view.serial, Latest(self._ui_queue))
        key = of_optimum, moment if of_policy else moment.world
        latest.want(key, partial(truth_for, overlays, moment, latest.answer))
        return latest.answer

    def _whole_episode(self, view: RunView, overlays: tuple[str, ...]) -> Episode | None:
        """Perhaps a few steps short, but never that of another episode."""

        def replay(run: Run, _: Progress) -> tuple[object, Episode]:
            episode = run.episode_so_far()
            if "seen" in overlays:  # most of the work is kept, so a frame will not have to do it
                subject_of(run.world, run.moment(), DrawOptions(("seen",), episode=episode))
            return (view.serial, run.world, run.episodes, "seen" in overlays), episode

        answer = self._episode.get((view.moment, "seen" in overlays), replay)
        wanted = view.serial, view.moment.world, view.moment.episodes, "seen" in overlays
        return answer[1] if answer and answer[0] == wanted else None

    def _recall(self, view: RunView) -> Recall | None:
        session, steps = self._session, view.moment.steps
        kept = self._recalled.setdefault(view.serial, _Recalled())
        if kept.world is not view.moment.world:
            kept.stop.set()
            kept = self._recalled[view.serial] = _Recalled(world=view.moment.world)
        is_stale = kept.asked_at is None or abs(steps - kept.asked_at) > _FRESH_FOR
        controls = session.controls
        is_resting = controls.playing and (
            controls.speed > _FASTEST or clock.now() < kept.rested_at
        )
        if is_stale and not (kept.is_pending or is_resting or session.has_jobs):
            kept.asked_at, kept.is_pending, index = steps, True, session.views.index(view)
            session.ask_all(
                lambda runs: runs[index].copy(),
                partial(self._begin, kept),
                failed=partial(self._fail, kept),
            )
        return kept.answer if kept.answer and abs(steps - kept.answer.step) < _USABLE_FOR else None

    def _begin(self, kept: _Recalled, copy: Run) -> None:
        if copy.world is not kept.world:  # it changed while the copy was awaited
            kept.asked_at, kept.is_pending = None, False
            return

        def take(outcome: tuple[Recall | None, float]) -> None:
            kept.answer, seconds = outcome
            kept.is_pending, kept.rested_at = False, clock.now() + _REST * seconds

        self._ui_queue.background(partial(_play, copy, kept.stop), take, partial(self._fail, kept))

    def _fail(self, kept: _Recalled, error: Exception) -> None:
        kept.is_pending, kept.rested_at = False, float("inf")
        # As a plain message: the fault was in a copy, so the run is not paused.
        is_agents = isinstance(error, FogwalkError)
        self._ui_queue.on_error(FogwalkError(str(error)) if is_agents else error)


def _play(copy: Run, stop: threading.Event) -> tuple[Recall | None, float]:
    """On a thread of its own. Also returns the seconds of work."""
    began = rested = clock.cpu_time()

    def give_way(_: int) -> bool:
        nonlocal rested
        if clock.cpu_time() - rested > _TURN:
            clock.wait(stop, _TURN)
            rested = clock.cpu_time()
        return stop.is_set()

    return copy.recall(give_way), clock.cpu_time() - began
