"""What the drawing thread may know of a run."""

from dataclasses import dataclass

from fogwalk.engine import Moment, Run, RunSpec
from fogwalk.engine.replay.interventions import Intervention


@dataclass(frozen=True, eq=False)
class RunView:
    serial: object  # the same in every view of one run
    moment: Moment
    earliest: int
    needs_replay: bool
    spec: RunSpec
    interventions: tuple[Intervention, ...]
    can_undo: bool
    notices: tuple[str, ...]

    @classmethod
    def of(cls, run: Run, serial: object) -> "RunView":
        return cls(
            serial,
            run.moment(),
            run.earliest,
            run.needs_replay,
            run.spec,
            run.interventions,
            run.can_undo,
            tuple(run.notices),
        )
