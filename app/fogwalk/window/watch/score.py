"""The score of the run in focus. It is computed on a copy, so that play is not disturbed."""

import math
import threading
from dataclasses import dataclass
from functools import partial

from imgui_bundle import imgui

from fogwalk.analysis.metrics import CURVE_MEASURES, TITLES, Score, measure_text
from fogwalk.engine import Progress, Run
from fogwalk.errors import FogwalkError
from fogwalk.formatting import figure
from fogwalk.window.platform import clock
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Outdated
from fogwalk.window.ui import style, widgets
from fogwalk.window.watch.captions import run_names
from fogwalk.window.workbench import Workbench

MOST_STATES_SOLVED = 30_000  # beyond this, exact answers would hog a core for minutes
_TRIALS, _TRIALS_INTERPRETED = 1000, 100
_REST = 50  # during play, seconds of rest for each second of scoring
_LEAST_REST = 1.0


@dataclass(frozen=True)
class Reading:
    step: int
    score: Score | None
    problem: str = ""


class ScoreLine:
    def __init__(self, bench: Workbench) -> None:
        self.reading: Reading | None = None
        self._bench, self._session = bench, bench.session
        self._subject: object = None  # the run and its interventions
        self._step: int | None = None  # the last that was asked for
        self._stop: threading.Event | None = None  # of the scoring in hand
        self._rested_at = 0.0

    def poll(self, view: RunView) -> None:
        self._follow(view)
        session, is_playing = self._session, self._session.controls.playing
        if view.moment.steps == self._step or session.has_jobs:
            return
        if not is_playing:
            self.stop()
        if self._stop is None and not (is_playing and clock.now() < self._rested_at):
            self._step, self._stop = view.moment.steps, threading.Event()
            begin, failed = partial(self._begin, self._stop), partial(self._fail, self._stop)
            session.ask(_copied, begin, failed=failed)

    def stop(self) -> None:
        if self._stop:
            self._stop.set()
            self._stop = self._step = None

    def draw(self, view: RunView) -> None:
        self._follow(view)
        words, tip = told(self.reading) if self.reading else ("Computing the score…", "")
        if len(views := self._session.views) > 1:
            words = f"{run_names(views)[views.index(view)]}  ·  {words}"
        is_present = self.reading and self.reading.step == view.moment.steps
        shown = widgets.shortened(words, imgui.get_content_region_avail().x)
        with style.colours(text=style.theme.text if is_present else style.theme.muted):
            imgui.text_unformatted(shown)
        widgets.tooltip(f"{words}\n{tip}" if shown != words else tip)

    def _follow(self, view: RunView) -> None:
        if (subject := (view.serial, view.interventions)) != self._subject:
            self.stop()
            self._subject, self.reading, self._step, self._rested_at = subject, None, None, 0.0

    def _begin(self, stop: threading.Event, copied: tuple[Run, float]) -> None:
        work = partial(self._score, stop, *copied)
        self._bench.ui_queue.background(work, partial(self._take, stop), partial(self._fail, stop))

    def _score(self, stop: threading.Event, copy: Run, owed: float) -> tuple[Reading, float]:
        """On a thread of its own. Also returns the seconds of work that it has not rested for."""
        rested = clock.cpu_time()

        def give_way(_: int) -> bool:
            nonlocal rested
            if self._session.controls.playing:
                clock.wait(stop, _REST * min(clock.cpu_time() - rested, 0.05))
                rested = clock.cpu_time()
            return stop.is_set()

        trials = _TRIALS_INTERPRETED if copy.interpreted_because else _TRIALS
        sampled = copy.world.model.states > MOST_STATES_SOLVED
        try:
            score = copy.score(trials, copy.world.step_limit, progress=give_way, sampled=sampled)
            reading = Reading(copy.steps, score)
        except FogwalkError as error:
            reading = Reading(copy.steps, None, str(error))
        return reading, clock.cpu_time() - rested + owed

    def _take(self, stop: threading.Event, outcome: tuple[Reading, float]) -> None:
        if stop is self._stop:
            self._stop, (self.reading, seconds) = None, outcome
            self._rested_at = clock.now() + max(_LEAST_REST, _REST * seconds)

    def _fail(self, stop: threading.Event, error: Exception) -> None:
        if stop is self._stop:
            self._stop = None
            if isinstance(error, Outdated):
                self._step = None
            else:
                self._bench.report(error)


def _copied(run: Run, _: Progress) -> tuple[Run, float]:
    """A twin, and the seconds that play had to wait for it."""
    began = clock.cpu_time()
    return run.copy(), clock.cpu_time() - began


def told(reading: Reading) -> tuple[str, str]:
    """A line, and more for its tooltip."""
    if (score := reading.score) is None:
        return f"No score at step {reading.step:,}. Point here to see why.", reading.problem
    facts = {
        name: f"{TITLES[name].lower()} {measure_text(name, getattr(score, name))}"
        for name in CURVE_MEASURES
    }
    how = "It is computed from the world's model."
    if not score.is_exact:
        facts["value"] += "" if math.isnan(score.error) else f" ± {figure(score.error, 2)}"
        how = "Each trial is an episode played by a copy of the agent. ± is one standard error."
    parts = [facts["value"], *[facts["goal_rate"]] * bool(score.goal_rate), facts["mean_steps"]]
    about = (
        "The mean result of an episode that the agent begins with this step's tables. It still "
        f"explores. {how}"
    )
    line = f"Score at step {reading.step:,} ({score.method}): {', '.join(parts)}"
    return line, "\n".join([about, *facts.values(), *score.notes])
