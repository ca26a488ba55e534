"""Something to watch while an agent is being compiled."""

from collections.abc import Sequence

from fogwalk.engine import Run
from fogwalk.engine.kernel_trial import TooLong, line_limit
from fogwalk.engine.state.mute import muted
from fogwalk.errors import FogwalkError

_MOST_LINES = 2_000_000  # at a time, so that an endless loop does not hold the GIL for good


class Preview:
    """Interpreted twins of the runs. They are only looked at, and then thrown away.

    The runs themselves take the same steps once they are compiled, and only then print, or report
    a mistake. So no result depends on how long the compiler took.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = [run.copy(interpreted=True) for run in runs]
        self.steps = runs[0].steps
        self.has_ended = False

    def advance(self, steps: int) -> None:
        try:
            with muted(), line_limit([_MOST_LINES]):
                for run in self.runs:
                    run.advance(steps=steps)
            self.steps += steps
        except (FogwalkError, TooLong):
            self.has_ended = True
