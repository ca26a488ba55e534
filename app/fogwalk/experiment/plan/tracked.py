"""Which runs record which tracked measures, and whether they can."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fogwalk.analysis.metrics import Measure, Tracked, tracked
from fogwalk.errors import FogwalkError, suggest
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.plan.model import Plan, PlannedTask, Variant
from fogwalk.experiment.plan.table_probes import read_agent

_Wanted = tuple[PlannedTask, Variant, Measure]


def plan_tracking(
    file: ExperimentFile, plan: Plan
) -> dict[tuple[PlannedTask, str], dict[Measure, Tracked]]:
    """By task and agent. They are sorted, so that moving a figure does not lose finished runs."""
    file.stop_at_mistakes()
    found: dict[tuple[PlannedTask, str], dict[Measure, Tracked]] = {}

    def add(task: PlannedTask, variant: Variant, measure: Measure) -> None:
        known = found.setdefault((task, variant.name), {})
        if measure not in known and (kind := tracked(measure)):
            _check(kind, task, variant)
            known[measure] = kind

    for key, wanted in _asked_for(file, plan):
        with file.checking(*key):
            for each in wanted:
                add(*each)
    for number, measure in enumerate(file.spec.record):  # by those runs that have it
        pairs, refusals = list(_on(plan, plan.tasks, [measure])), []
        for each in pairs:
            try:
                add(*each)
            except FogwalkError as refusal:
                refusals.append(refusal)
        if len(refusals) == len(pairs):
            file.mistake(str(refusals[0]), "record", number)
    return defaultdict(dict, {key: dict(sorted(each.items())) for key, each in found.items()})


def _asked_for(
    file: ExperimentFile, plan: Plan
) -> Iterator[tuple[tuple[str | int, ...], Iterator[_Wanted]]]:
    """Each place in the file that names a measure, and the runs that it is about."""
    families = list(dict.fromkeys(task.family for task in plan.tasks))
    for number, (entry, family) in enumerate(zip(file.spec.tasks, families, strict=True)):
        tasks = [task for task in plan.tasks if task.family == family]
        key = ("tasks", number, "measure") if entry.measure else ("measure",)
        yield key, _on(plan, tasks, [tasks[0].measure])
    for number, figure in enumerate(file.spec.figures):
        wanted = _on(plan, plan.select(figure), figure.measures, figure.agents)
        yield ("figures", number, "measures"), wanted
    for number, claim in enumerate(plan.claims):
        terms = [term for each in claim.comparisons for term in (each.left, each.right)]
        names = [term.who for term in terms if term.who and not term.probe]
        if claim.spec.measure and names:
            wanted = _on(plan, plan.select(claim.spec), [claim.spec.measure], names)
            yield ("claims", number, "measure"), wanted


def _on(
    plan: Plan, tasks: list[PlannedTask], measures: Sequence[Measure], agents: Sequence[str] = ()
) -> Iterator[_Wanted]:
    for task in tasks:
        for variant in plan.variants_on([task], agents):
            for measure in measures:
                yield task, variant, measure


def _check(measure: Tracked, task: PlannedTask, variant: Variant) -> None:
    if not variant.trains:
        raise FogwalkError(
            f"This is measured while learning, and {variant.name} has `train = false`. Remove "
            "that, or leave the agent out here."
        )
    if measure.kind == "agent":
        read_agent(variant.preview(task), measure.name, measure.labels)
    elif measure.kind == "action_share":
        _check_share(measure, task)
    elif measure.kind == "regret" and task.schedule.unit != "episodes":
        raise FogwalkError(
            "Regret adds up over episodes, so in a fixed number of steps a slow agent would seem "
            'to have less of it. Give the length in `episodes`, or use "cumulative_reward".'
        )


def _check_share(measure: Tracked, task: PlannedTask) -> None:
    worlds = [task.world_after(changes) for changes in range(len(task.changes) + 1)]
    if measure.action not in (actions := worlds[0].model.action_names):
        advice = suggest(measure.action, actions)
        raise FogwalkError(f"{worlds[0].name} has no action '{measure.action}'. {advice}")
    refusals = []
    for world in worlds if measure.place else ():
        try:
            world.states_at(measure.place)
        except FogwalkError as refusal:
            refusals.append(refusal)
    if len(refusals) == len(worlds):
        raise refusals[0]
