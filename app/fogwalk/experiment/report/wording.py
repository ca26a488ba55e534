"""The words on a figure or table."""

from functools import cached_property
from typing import Any

from fogwalk.analysis.metrics import CURVE_MEASURES, TITLES, Measure, Policy, title_of
from fogwalk.experiment.plan.expand_tasks import without_ending
from fogwalk.experiment.plan.figure_layout import Layout, Point, Setting, agent_key, agent_setting
from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.plan.model import Plan, PlannedTask, Variant
from fogwalk.experiment.plan.task_settings import PARAMS, SOURCE
from fogwalk.formatting import figure
from fogwalk.learning.display_names import display_name, short_name

_KEYS = {
    "sight.miss": "Chance of a miss",
    "sight.mistake": "Chance of a mistake",
    "sight.noise_symbols": "Noise symbols",
    "sensors.miss": "Chance of missing a wall",
    "sensors.false_alarm": "Chance of a false alarm",
    "sensors.wrong_cell": "Chance of a wrong cell",
    "motion.slip": "Slip",
}
_FEWEST_DIGITS, _TYPED_DIGITS, _ALL_DIGITS = 3, 9, 12


def _value_texts(key: str, values: list[Any]) -> list[str]:
    """As short as will tell them apart. A number is rounded only if nobody would have typed it."""
    numbers = {1, *(value for value in values if isinstance(value, int | float))}
    in_full = len({figure(each, _ALL_DIGITS) for each in numbers})
    digits = next(
        digits
        for digits in range(_FEWEST_DIGITS, _ALL_DIGITS + 1)
        if len({figure(each, digits) for each in numbers}) == in_full or digits == _ALL_DIGITS
    )
    stems = [without_ending(str(value)) for value in values]

    def text(value: Any, stem: str) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if not isinstance(value, str):
            whole = figure(value, _ALL_DIGITS)
            return whole if whole == figure(value, _TYPED_DIGITS) else figure(value, digits)
        if key in ("world", "source_world") and stems.count(stem) == 1:
            return stem
        return value.replace(",", "×") if key == "store_size" else value

    return list(map(text, values, stems))


class Wording:
    """The figure's `labels` come before any words of ours."""

    def __init__(self, plan: Plan, spec: FigureSpec) -> None:
        self._plan, self._spec = plan, spec
        self.statistic = plan.statistic.chosen_by(spec)

    def name(self, name: str, otherwise: str = "") -> str:
        return str(self._spec.labels.get(name, otherwise or name))

    def measure(self, measure: Measure) -> str:
        return self.name(measure, title_of(measure))

    def policy(self, policy: Policy, measure: Measure, task: PlannedTask) -> str:
        """Nothing where there is no other that it could be."""
        is_choice = measure in CURVE_MEASURES and len(task.schedule.policies) > 1
        return self.name(policy, TITLES[policy]) if is_choice else ""

    def key(self, key: str) -> str:
        for variant in self._plan.variants:
            for own in variant.swept:
                if agent_key(self._plan, own) == key:
                    return self.name(key, display_name(own, variant.agent.open().cls))
        return self.name(key, _task_key(key))

    def value(self, key: str, value: Any) -> str:
        text = self._swept_values.get(key, {}).get(value, str(value))
        return self.name(value, text) if isinstance(value, str) else text

    @cached_property
    def _swept_values(self) -> dict[str, dict[Any, str]]:
        plan = self._plan
        settings = [task.swept for task in plan.tasks]
        settings += [agent_setting(plan, variant) for variant in plan.variants]
        texts = {}
        for key in {key for setting in settings for key in setting}:
            values = list(dict.fromkeys(each[key] for each in settings if key in each))
            texts[key] = dict(zip(values, _value_texts(key, values), strict=True))
        return texts

    def setting(self, setting: Setting) -> list[str]:
        """Such as "α = 0.1" and "sight radius = 3"."""
        return [self._one_setting(key, value) for key, value in setting.items()]

    def agent(self, variant: Variant, setting: Setting | None = None) -> str:
        """With the swept values that tell it from others: by default, all of its own."""
        own = agent_setting(self._plan, variant)
        setting = own if setting is None else setting
        name = self.name(variant.family)
        if variant.name in self._spec.labels and own.keys() <= setting.keys():
            name, setting = (
                self.name(variant.name),
                {k: setting[k] for k in setting if k not in own},
            )
        return ", ".join([name, *self.setting(setting)])

    def baseline(self, point: Point) -> str:
        assert point.baseline
        is_matched = self._spec.baseline == point.baseline.family
        return self.agent(point.baseline, {} if is_matched else None)

    def difference(self, measure: Measure, *, percent: bool) -> str:
        """The title of an axis of differences."""
        what = self.measure(measure)
        what = what[0].lower() + what[1:] if what[1:2].islower() else what
        return f"{'Change' if percent else 'Difference'} in {what}"

    def tasks(self, tasks: list[PlannedTask], hidden: Setting) -> list[str]:
        """The entry in the file, and which of its stores and goals, unless `hidden` gives those."""
        families = {task.family for task in tasks}
        name = self.name(tasks[0].family) if len(families) == 1 else ""
        if len(tasks) > 1:
            over = "sum" if self._spec.pool == "sum" else self.statistic.title
            return [name, f"{over} of {len(tasks):,} tasks"]
        if hidden.keys() & {"goal", "store"}:
            return [name]
        return [name, self.name(tasks[0].detail)]

    def title(self, parts: list[str]) -> str:
        """It begins with a capital, unless that would change a name or a symbol."""
        text, plan = ", ".join(parts), self._plan
        names = [name for task in plan.tasks for name in (task.family, task.detail, task.goal)]
        names += [*(variant.family for variant in plan.variants), *self._spec.labels.values()]
        is_name = text.startswith(tuple(filter(None, names)))
        return (
            text
            if is_name or not text[:2].isalpha() or not text[:2].isascii()
            else text[0].upper() + text[1:]
        )

    def method(self) -> str:
        """How the figure's numbers were found: a sentence or two for its caption."""
        plan, spec = self._plan, self._spec
        kinds = dict.fromkeys(map(self.statistic.wording, Layout(plan, spec).task_sets))
        words = (
            f"Each result is the {', or the '.join(kinds)}. There are {len(plan.seeds):,} seeds."
        )
        words = words if len(plan.seeds) > 1 else "There is only one seed."
        if spec.baseline or spec.kind == "paired":
            words += " Differences pair the runs that have the same seed."
        if spec.kind == "paired":
            words += " A small dot is one seed, and the black dot is the result of them all."
        if spec.smooth > 1:
            words += f" Each run is smoothed over {spec.smooth // 2 * 2 + 1} points."
        return words

    def _one_setting(self, key: str, value: Any) -> str:
        if key in ("goal", "agent"):
            return self.value(key, value)
        if key == "store":
            return f"store {value}"
        words = self.key(key)
        words = words if key in self._spec.labels else short_name(words)
        return f"{words} = {self.value(key, value)}"


def _task_key(key: str) -> str:
    if key.startswith(SOURCE):
        return f"Source: {short_name(_task_key(key.removeprefix(SOURCE)))}"
    return _KEYS.get(key) or display_name(key.removeprefix(PARAMS).replace(".", "_"))
