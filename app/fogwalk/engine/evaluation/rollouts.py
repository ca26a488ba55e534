"""Playing episodes on copies of an agent, to see what it does."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.engine.behaviour import Behaviour
from fogwalk.engine.evaluation.sandbox import Sandbox
from fogwalk.engine.replay.replayer import Pace, Progress
from fogwalk.engine.state import curve
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.engine.step.loop import NEVER, StepOptions
from fogwalk.errors import FogwalkError

_COUNTS = (*curve.BIN_FIELDS, "steps", "bins")
_MOST_STEPS, _MOST_STEPS_INTERPRETED = 2 * 10**10, 10**8  # a quarter of an hour or so
_SHARE_TRIED = 200  # one part in this many is played before it is judged too long
_LEAST_CHUNK = 2000  # steps; a large dict is slow to check, and is checked after each chunk
_BATCH = 1024  # episodes; the log has a row for each of at least this many


class _Stopped(Exception):
    pass


class Rollouts:
    def __init__(
        self,
        copy: Sandbox,
        kernel: Any,
        behaviour: Behaviour,
        horizon: int,
        progress: Progress | None,
        each_step: Callable[[Sandbox], None] | None = None,
    ) -> None:
        """`each_step` is shown the copy before each action. It then learns as in a real run."""
        self._each_step = each_step
        self._copy, self._kernel, self._progress = copy, kernel, progress
        learns = bool(each_step) or not behaviour.can_be_frozen
        needs_rewinding = bool(each_step) or not behaviour.is_memoryless
        self._at_once = 1 if needs_rewinding else _BATCH
        self._options = StepOptions(NEVER, horizon=horizon, learns=learns)
        self._pace = Pace()
        self._wanted = self._finished = self._steps = 0

    def play(self, count: int) -> Floats | None:
        """A row for each episode, with the log's columns. None if `progress` stopped it."""
        self._wanted, log = count, np.zeros((count, len(curve.BIN_FIELDS)))
        step, name = self._copy.steps, self._copy.program.agent.name
        try:
            self._leave_episode()
            while self._finished < count:
                rows = log[self._finished :][: self._at_once]
                self._play(rows)
                self._finished += len(rows)
                self._steps += self._copy.steps
        except _Stopped:
            return None
        except AgentFault as fault:
            raise AgentFault(
                f"{name} failed in a trial, on a copy made at step {step:,} to score it. {fault}"
            ) from fault
        return log

    def _leave_episode(self) -> None:
        """End it as the step limit would, which is the one ending that every agent is ready for."""
        copy = self._copy
        if self._options.learns and copy.number("episode_steps"):
            with agent_errors(copy.program.agent):
                last = StepOptions(copy.steps + 1, stops_at_end=True, horizon=1)
                copy.set_number("bins", 0)
                copy.take_steps(last, curve.new_log(), None, None)
        for name in _COUNTS:
            copy.set_number(name, 0)
        copy.set_number("bin_end", 1)
        if self._kernel:
            copy.is_ready_for(self._kernel)  # containers are then packed once for all trials
        copy.mark()

    def _play(self, rows: Floats) -> None:
        copy, rng_state = self._copy, self._copy.rng_state
        try:
            self._play_with(self._kernel, rows)
        except (_Stopped, FogwalkError):
            raise
        except (Exception, SystemExit):
            copy.rng_state = rng_state
            with agent_errors(copy.program.agent):  # interpreted, a mistake has a line
                self._play_with(None, rows)
        if len(rows) > 1:
            rows[1:, : curve.RETURNS] = np.diff(rows[:, : curve.RETURNS], axis=0)

    def _play_with(self, kernel: Any, rows: Floats) -> None:
        copy, count = self._copy, len(rows)
        copy.rewind()
        options = self._options._replace(until_episode=count, stops_at_end=count == 1, begins=True)
        while copy.episodes < count:
            began, start = perf_counter(), copy.steps
            until = start + max(self._pace.steps, _LEAST_CHUNK)
            if self._each_step:
                until = start + (not options.begins)
            copy.take_steps(options._replace(until_step=until), rows, None, kernel)
            self._pace.learn(copy.steps - start, perf_counter() - began, 0.0)
            options = options._replace(begins=False)
            if self._each_step and copy.episodes < count:
                self._each_step(copy)
            self._check_progress(self._finished + copy.episodes, self._steps + copy.steps)
        copy.check_numbers(copy.steps)

    def _check_progress(self, finished: int, steps: int) -> None:
        if self._progress and self._progress(finished):
            raise _Stopped
        most = _MOST_STEPS if self._kernel else _MOST_STEPS_INTERPRETED
        if steps > most / _SHARE_TRIED and steps * self._wanted / (finished + 1) > 2 * most:
            raise FogwalkError(
                f"{self._wanted:,} trials would take too long: {steps:,} steps have finished "
                f"{finished:,}. Ask for fewer trials, or a shorter horizon."
            )
