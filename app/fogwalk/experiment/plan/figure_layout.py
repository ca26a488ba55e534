"""Sorting a figure's agents and tasks into panels, lines and points."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, TypeVar

from fogwalk.analysis.metrics import CURVE_MEASURES, Measure, Policy, has_curve
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.model import Plan, PlannedTask, Variant, choices

T = TypeVar("T")
Setting = dict[str, Any]

OTHER_KEYS = ("goal", "store", "agent")  # which a figure may use like swept ones


@dataclass(frozen=True, eq=False)
class Point:
    """One agent's results on tasks that are averaged together."""

    tasks: list[PlannedTask]
    variant: Variant
    setting: Setting  # its value of each swept key
    baseline: Variant | None = None  # on the same tasks, for a difference

    def is_at(self, setting: Setting) -> bool:
        """An agent that lacks a key is the same at every value of it."""
        return all(self.setting.get(key, value) == value for key, value in setting.items())


@dataclass(frozen=True, eq=False)
class Series:
    """One line, bar or heat map. Its points differ only in the keys on the axes."""

    setting: Setting  # what tells it from the agent's others in the panel
    points: list[Point]

    @property
    def variant(self) -> Variant:
        return self.points[0].variant


@dataclass(frozen=True, eq=False)
class Panel:
    facet: Setting
    measure: Measure
    policy: Policy
    series: list[Series]

    @property
    def points(self) -> list[Point]:
        return [point for series in self.series for point in series.points]

    @property
    def tasks(self) -> list[PlannedTask]:
        """Those of one point."""
        return self.points[0].tasks

    @property
    def baseline(self) -> Variant | None:
        return self.points[0].baseline


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def curve_measure(task: PlannedTask) -> Measure:
    """The task's own measure, or if that is a total, the curve that adds up to it."""
    if has_curve(task.measure):
        return task.measure
    return "goal_rate" if task.measure == "goals" else "mean_steps"


def agent_key(plan: Plan, key: str) -> str:
    """The name of an agent's swept parameter, where a key of the world may have the same."""
    return f"param_{key}" if key in (*plan.swept_keys, *OTHER_KEYS) else key


def agent_setting(plan: Plan, variant: Variant) -> Setting:
    return {agent_key(plan, key): value for key, value in variant.swept.items()}


def variants_shown(plan: Plan, tasks: list[PlannedTask], spec: FigureSpec) -> list[Variant]:
    """An agent that lacks a key of `where` is the same at every value of it."""
    return [
        variant
        for variant in plan.variants_on(tasks, spec.agents)
        if all(
            value in choices(spec.where.get(key, value))
            for key, value in agent_setting(plan, variant).items()
        )
    ]


def is_name(key: str, value: Any) -> bool:
    """A store's seed says nothing of the store, and a sequence has an order of its own."""
    return key == "store" or isinstance(value, str)


def values_of(key: str, points: Iterable[Point]) -> list[Any]:
    """In the file's order, unless they are numbers."""
    values = list(dict.fromkeys(point.setting[key] for point in points if key in point.setting))
    return values if any(is_name(key, value) for value in values) else sorted(values)


class Layout:
    def __init__(self, plan: Plan, spec: FigureSpec) -> None:
        self.plan, self.spec = plan, spec
        self._named = [key for key in OTHER_KEYS if key in (spec.x, spec.y, *(spec.facet or ()))]
        self.task_sets = grouped(plan.select(spec), self._set_of)
        self.points = [
            self._point(tasks, variant)
            for tasks in self.task_sets
            for variant in variants_shown(plan, tasks, spec)
        ]
        self.keys = list(dict.fromkeys(key for point in self.points for key in point.setting))
        self.axes = self._axes()

    def panels(self) -> list[Panel]:
        """A block of them for each measure, with differences after the results they come from."""
        spec, panels = self.spec, []
        for asked, (facet, points) in product(spec.measures or [""], list(self._facets())):
            task = points[0].tasks[0]
            measure = asked or (curve_measure(task) if spec.kind == "curves" else task.measure)
            frozen = task.schedule.policies[1:] if measure in CURVE_MEASURES else ()
            for policy in (spec.policies or frozen) if frozen else task.schedule.policies[:1]:
                for shown in self.with_differences(points):
                    series = self._series(shown, facet)
                    parts = [[each] for each in series] if spec.kind == "grid" else [series]
                    panels += [Panel(facet, measure, policy, part) for part in parts]
        return panels

    def with_differences(self, points: list[Point]) -> list[list[Point]]:
        """The points, unless `agents` leaves the baseline out; then the others' differences."""
        name = self.spec.baseline
        if self.spec.kind == "paired" and not name:
            name = points[-1].variant.name
        if not name:
            return [points]
        others = [each for each in points if name not in (each.variant.name, each.variant.family)]
        if not others:
            raise FogwalkError(f"No other agent is compared with '{name}'. List one in `agents`.")
        differences = [replace(each, baseline=self._partner(each, name)) for each in others]
        return [points, differences] if len(others) < len(points) else [differences]

    def axis_key(self, point: Point) -> str | None:
        """The key that places a point of a sweep. Agents may sweep different parameters."""
        return next((key for key in point.setting if key in self.axes), None)

    def _set_of(self, task: PlannedTask) -> Hashable:
        """Nothing is averaged over a sweep."""
        return self._entry_of(task), *self._setting_of(task).items()

    def _setting_of(self, task: PlannedTask) -> Setting:
        others = {key: getattr(task, key, None) for key in self._named}
        return task.swept | {key: value for key, value in others.items() if value is not None}

    def _point(self, tasks: list[PlannedTask], variant: Variant) -> Point:
        own = agent_setting(self.plan, variant)
        own |= {"agent": variant.family} if "agent" in self._named else {}
        return Point(tasks, variant, self._setting_of(tasks[0]) | own)

    def _axes(self) -> list[str]:
        spec = self.spec
        taken = (spec.x, spec.y, *(spec.facet or ()))
        free = [key for key in self.keys if key not in taken]
        free.sort(key=lambda key: len(values_of(key, self.points)) < 2)
        if spec.kind == "grid":
            rest = iter(free)
            return [key for given in (spec.x, spec.y) if (key := given or next(rest, None))]
        if spec.kind != "sweep":
            return []
        if spec.x:
            return [spec.x]
        firsts = (next((key for key in free if key in each.setting), "") for each in self.points)
        return list(filter(None, dict.fromkeys(firsts)))

    def _facets(self) -> Iterator[tuple[Setting, list[Point]]]:
        keys = [key for key in self.plan.swept_keys if key not in self.axes]
        if self.spec.facet is not None:  # a key with one value still belongs in the title
            fixed = (key for key in keys if len(values_of(key, self.points)) == 1)
            keys = [*fixed, *self.spec.facet]
        for points in grouped(self.points, lambda at: self._entry_of(at.tasks[0])):
            values = {key: each for key in keys if (each := values_of(key, points))}
            for chosen in product(*values.values()):
                facet = dict(zip(values, chosen, strict=True))
                if among := [point for point in points if point.is_at(facet)]:
                    yield facet, among

    def _entry_of(self, task: PlannedTask) -> str:
        return "" if self.spec.pool else task.family

    def _series(self, points: list[Point], facet: Setting) -> list[Series]:
        def rest(point: Point) -> Setting:
            axes = [self.axis_key(point)] if self.spec.kind == "sweep" else self.axes
            return {k: v for k, v in point.setting.items() if k not in facet and k not in axes}

        lines = grouped(points, lambda at: (at.variant.family, *at.setting, *rest(at).items()))
        return [Series(rest(line[0]), line) for line in lines]

    def _partner(self, point: Point, name: str) -> Variant:
        """The baseline with the same value of each parameter that both sweep."""
        found = self.plan.variants_on(point.tasks, [name])
        if len(found) > 1:
            swept = point.variant.swept
            found = [v for v in found if all(swept.get(k, at) == at for k, at in v.swept.items())]
        if not found:
            raise FogwalkError(
                f"The baseline '{name}' has no runs to pair with those of {point.variant.name} on "
                f"'{point.tasks[0].group}'. List the `tasks` and `agents` that it matches."
            )
        if len(found) > 1:
            raise FogwalkError(f"'{name}' is swept. Name one setting, such as '{found[0].name}'.")
        return found[0]
