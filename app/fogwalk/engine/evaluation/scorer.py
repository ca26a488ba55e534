"""Scoring a run as it stands: exactly where its policy is known, or else by playing trials."""

from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any

from fogwalk.engine.evaluation.sandbox import stream_for
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import Progress, Replayer
from fogwalk.engine.run_spec import whole_number
from fogwalk.errors import FogwalkError

if TYPE_CHECKING:
    from fogwalk.analysis.metrics import Score

_MOST_TRIALS = 10_000_000
_MOST_BYTES_KEPT = 1 << 20


class Scorer:
    def __init__(self, replayer: Replayer) -> None:
        self._replayer = replayer
        self._kept: tuple[object, Moment] | None = None

    def score(
        self,
        trials: int,
        horizon: int | None,
        greedy: bool,
        progress: Progress | None,
        sampled: bool,
        stream: int,
        kernel: Callable[[], Any],
    ) -> "Score | None":
        """As `Run.score`. `kernel` compiles the agent, so it is called only for trials."""
        from fogwalk.engine.evaluation import scoring  # here, since scipy takes a while

        if not (isinstance(trials, Real) and 1 <= trials <= _MOST_TRIALS and trials % 1 == 0):
            raise FogwalkError(
                f"trials must be a whole number from 1 to {_MOST_TRIALS:,}, not {trials!r}."
            )
        stream, moment = whole_number("stream", stream), self._moment()
        simulator, policy = self._replayer.simulator, scoring.known_policy(moment, greedy)
        exact = None if policy is None or sampled else scoring.exact_score(moment, policy, horizon)
        if exact:
            return exact
        if policy is not None and greedy:
            player = scoring.fixed(moment.world, policy, moment.memory)
        else:
            player = simulator, kernel(), moment.behaviour
        rng = stream_for(simulator, 2 * stream + bool(greedy))
        return scoring.played_score(*player, rng, int(trials), horizon, progress)

    def _moment(self) -> Moment:
        """A small one is kept, since an experiment takes several scores at each step."""
        replayer, simulator = self._replayer, self._replayer.simulator
        place = simulator.steps, replayer.history.timeline.interventions[: replayer.applied]
        if self._kept and self._kept[0] == place:
            return self._kept[1]
        moment = replayer.moment()
        self._kept = (place, moment) if simulator.memory.nbytes < _MOST_BYTES_KEPT else None
        return moment
