"""What each panel of a chart shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from fogwalk.analysis.baselines import Band, band_to_draw, merged_lines
from fogwalk.analysis.metrics import CURVE_MEASURES, TITLES, Measure, Policy
from fogwalk.arrays import Floats
from fogwalk.experiment.plan.model import PlannedTask, Variant, by_group
from fogwalk.experiment.plan.spec import FigureSpec
from fogwalk.experiment.stats.intervals import Estimate, band
from fogwalk.experiment.stats.results import Pool, Results


@dataclass(frozen=True)
class Panel:
    results: Results
    title: str
    tasks: list[PlannedTask]
    variants: list[Variant]
    measure: Measure
    policy: Policy
    pool: Pool = "mean"

    def band(self, variant: Variant) -> Estimate[Floats]:
        return band(self._samples(variant)[:, :-1])

    def final(self, variant: Variant) -> Floats:
        return self._samples(variant)[:, -1]

    def label(self, variant: Variant, name: str = "") -> str:
        """Its name, and how its frozen policy was scored unless that was exactly."""
        name = variant.label(name)
        if not (scoring := self.scoring(variant)):
            return name
        return f"{name[:-1]}, {scoring})" if variant.given_model else f"{name} ({scoring})"

    def scoring(self, variant: Variant) -> str:
        if self.policy == "training" or self.measure not in CURVE_MEASURES:
            return ""
        scoring = self.results.scoring(self.tasks, variant.name, self.policy)
        return "" if scoring == "exact" else scoring

    @cached_property
    def changes(self) -> list[float]:
        """Where along a curve the world changes."""
        return self.results.places_of_changes(self.tasks)

    def lines(self, stage: int | None = None) -> dict[str, float]:
        """For the world that the runs end in, or else as it is after `stage` of its changes."""
        levels = self.results.pooled_levels(self.tasks, self.measure, self.policy, self.pool, stage)
        if self.measure == "total_steps":
            levels.pop("uniform policy", None)  # it would dwarf every bar beside it
        return merged_lines(levels, self.measure)

    def best_possible(self) -> Band | None:
        asked = self.tasks, self.measure, self.policy, self.pool
        return band_to_draw(self.results.best_possible(*asked), self.results.pooled_levels(*asked))

    def marked(self) -> list[float]:
        """The height of every yardstick."""
        stages = [None, *range(len(self.changes))]
        levels = (level for stage in stages for level in self.lines(stage).values())
        return [*levels, *(self.best_possible() or ())]

    def _samples(self, variant: Variant) -> Floats:
        return self.results.pooled(self.tasks, variant.name, self.measure, self.policy, self.pool)


def curve_measure(task: PlannedTask) -> Measure:
    """The task's own measure, or if that is a total, the curve that adds up to it."""
    if task.measure in CURVE_MEASURES:
        return task.measure
    return "goal_rate" if task.measure == "goals" else "mean_steps"


def panel_rows(results: Results, spec: FigureSpec) -> list[list[Panel]]:
    """A row for each measure, and a column for each group of tasks and policy."""
    plan, pool = results.plan, spec.pool or "mean"
    selected = plan.select(spec)
    sets = [selected] if spec.pool else list(by_group(selected).values())
    measures: Iterable[Measure | None] = spec.measures or [None]
    rows = []
    for asked in measures:
        row = []
        for tasks in sets:
            own = curve_measure(tasks[0]) if spec.kind == "curves" else tasks[0].measure
            measure, frozen = asked or own, tasks[0].schedule.policies[1:]
            by_policy = measure in CURVE_MEASURES and bool(frozen)
            policies = (spec.policies or frozen) if by_policy else tasks[0].schedule.policies[:1]
            for policy in policies:
                title = _title(tasks, pool) + (f": {TITLES[policy]}" if by_policy else "")
                variants = plan.variants_on(tasks, spec.agents)
                row.append(Panel(results, title, tasks, variants, measure, policy, pool))
        rows.append(row)
    return rows


def _title(tasks: list[PlannedTask], pool: Pool) -> str:
    if len(tasks) == 1:
        return tasks[0].label
    over = f"{pool} of {len(tasks)} tasks"
    return f"{tasks[0].group}, {over}" if len(by_group(tasks)) == 1 else over.capitalize()
