"""What the drawing thread may know of a run."""

from dataclasses import dataclass

from fogwalk.engine import Moment, Run
from fogwalk.engine.replay.interventions import Intervention
from fogwalk.learning import Handover


@dataclass(frozen=True, eq=False)
class RunView:
    serial: object  # the same in every view of one run
    moment: Moment
    earliest: int
    needs_replay: bool
    handover: Handover | None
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
            run.handover_received,
            run.interventions,
            run.can_undo,
            tuple(run.notices),
        )
