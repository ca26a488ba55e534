"""Every run's numbers, as CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np

from fogwalk.analysis.metrics import CURVE_MEASURES, TOTALS, Measure
from fogwalk.experiment.plan.model import Arm, Plan
from fogwalk.experiment.stats.results import Results
from fogwalk.formatting import spreadsheet_text

Files = dict[str, bytes]


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    return _encoded([_lines(rows)])


def results_csv(results: Results) -> Files:
    """A row for each run, policy and point along the run."""
    plan = results.plan
    columns, tracked = _Columns(plan), _tracked(plan)
    places = ["seed", "policy", "step", "episode"]
    parts = [_lines([[*columns.heading, *places, *CURVE_MEASURES, "sampled_episodes", *tracked]])]
    parts += [_points(results, arm, columns.of(arm), tracked) for arm in plan.arms.values()]
    return {"results.csv": _encoded(parts)}


def _points(results: Results, arm: Arm, names: list[object], tracked: list[Measure]) -> str:
    """There may be millions, so all of an arm's are formatted at once."""
    curves = results.all_curves(arm)
    extra = np.full((*curves.shape[:3], len(tracked)), np.nan)
    for measure in arm.tracked:  # which are of the first policy, "training"
        extra[:, 0, :, tracked.index(measure)] = results.curves(arm, measure, "training")
    # A point where no episode began may still have a tracked measure.
    has_number = ~np.isnan(curves[..., 0]) | ~np.isnan(extra).all(axis=3)
    runs, policies, marks = np.nonzero(has_number)
    curves, counts = curves[has_number], results.counts(arm)[runs, :, marks]
    seeds, sampled = runs + results.plan.seeds[0], np.nan_to_num(curves[:, -1])
    numbers = np.column_stack([seeds, counts, curves[:, :-1], sampled, extra[has_number]])
    rest = ",%d,%d" + ",%.8g" * len(CURVE_MEASURES) + ",%d" + ",%.8g" * len(tracked)
    patterns = [f"\0%d,{policy}{rest}\n" for policy in arm.task.schedule.policies]
    text = "".join(patterns[policy] for policy in policies.tolist()) % (*numbers.ravel().tolist(),)
    return text.replace(",nan", ",").replace("\0", _lines([names]).removesuffix("\n") + ",")


def runs_csv(results: Results) -> Files:
    """A row for each run."""
    plan = results.plan
    columns, tracked = _Columns(plan), _tracked(plan)
    finals = [f"final_training_{measure}" for measure in CURVE_MEASURES]
    rows: list[list[object]] = [
        [*columns.heading, "seed", "run", *TOTALS, "error", *finals, *tracked]
    ]
    for arm in plan.arms.values():
        names, none = columns.of(arm), np.full(len(plan.seeds), np.nan)
        totals = np.column_stack([results.final(arm, total) for total in TOTALS]).tolist()
        ends = [results.final(arm, name, "training") for name in CURVE_MEASURES]
        ends += [results.final(arm, name) if name in arm.tracked else none for name in tracked]
        for seed, counts, end in zip(plan.seeds, totals, np.transpose(ends).tolist(), strict=True):
            error = results.failures.get((arm.index, seed), "")
            shown = [int(count) if count == count else "" for count in counts]
            rows.append([*names, seed, arm.run_id(seed), *shown, error, *end])
    return {"runs.csv": csv_bytes(rows)}


class _Columns:
    """Those that say which task and agent a row is about."""

    def __init__(self, plan: Plan) -> None:
        self._keys = plan.swept_keys
        self._params = list(dict.fromkeys(key for each in plan.variants for key in each.swept))
        # A world's `goal` or a task's `episodes` may be swept, and is then no result.
        taken = ("task", "store", "goal", "agent", "seed", "step", *CURVE_MEASURES, *TOTALS)
        keys = (f"task_{key}" if key in taken else key for key in self._keys)
        self.heading = [*taken[:4], *keys, *(f"param_{key}" for key in self._params)]

    def of(self, arm: Arm) -> list[object]:
        task, variant = arm.task, arm.variant
        settings = {"memory": variant.memory} | variant.params | variant.swept
        swept = *map(task.swept.get, self._keys), *map(settings.get, self._params)
        return [task.family, task.store, task.goal, variant.name, *swept]


def _tracked(plan: Plan) -> list[Measure]:
    return list(dict.fromkeys(measure for arm in plan.arms.values() for measure in arm.tracked))


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_field, row) for row in rows)
    return text.getvalue()


def _field(item: object) -> object:
    return spreadsheet_text(item) if isinstance(item, str) else "" if item != item else item


def _encoded(parts: Iterable[str]) -> bytes:
    # Without the byte-order mark, Excel garbles Japanese and accented names.
    return "".join(parts).encode("utf-8-sig")
