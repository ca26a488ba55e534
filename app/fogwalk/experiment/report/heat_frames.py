"""What a heat figure shows: an agent's table at some steps of its first run."""

from dataclasses import dataclass

from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.figure_layout import variants_shown
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.model import Arm, Plan
from fogwalk.experiment.plan.runs import advance
from fogwalk.experiment.plan.table_probes import table_by_cell


@dataclass(frozen=True)
class HeatFrame:
    step: int
    episode: int
    heat: list[list[float]]


@dataclass(frozen=True)
class Replay:
    frames: list[HeatFrame]
    failure: str = ""


def arm_shown(plan: Plan, spec: FigureSpec) -> Arm:
    (task,) = plan.select(spec)
    (variant,) = variants_shown(plan, [task], spec)
    return plan.arms[task, variant.name]


def replay_key(plan: Plan, spec: FigureSpec) -> str:
    return repr((arm_shown(plan, spec).key, plan.seeds[0], spec.table, spec.at_steps))


def replay_for(plan: Plan, spec: FigureSpec, known: dict[str, Replay]) -> Replay | None:
    """None for other kinds of figure. The run is made again only if it is not `known`."""
    if spec.kind != "heat":
        return None
    if replay := known.get(replay_key(plan, spec)):
        return replay
    arm, last, frames = arm_shown(plan, spec), max(spec.at_steps), []
    assert spec.table
    try:
        run, schedule = arm.start(plan.seeds[0]), arm.task.schedule
        advance(run, schedule.unit, schedule.marks[-1], lambda _: run.steps > last)
        for step in dict.fromkeys([min(step, run.steps) for step in spec.at_steps]):
            run.seek(step)
            heat = table_by_cell(run.moment(), spec.table)
            frames.append(HeatFrame(step, run.episodes + 1, heat.tolist()))
    except FogwalkError as error:
        return Replay([], str(error))
    return Replay(frames)
