"""The last results of an experiment, kept whole so that it can be drawn again without running.

The result cache keeps only runs that are known to come out the same here and now. This keeps all
of them, wherever they ran, and says when that was. It holds only numbers and JSON.
"""

import io
import platform
import zlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict

from fogwalk.analysis.baselines import Yardsticks
from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.plan.figure_layout import grouped
from fogwalk.experiment.plan.model import Claim, Plan
from fogwalk.experiment.report.heat_frames import Replay
from fogwalk.experiment.stats.results import Results
from fogwalk.experiment.stats.verdicts import Judgement, Retrial, judge_claims

RECORD = "last-results.npz"
_LIBRARIES = ("fogwalk", "numpy", "numba", "scipy", "matplotlib", "joblib")
_RUN_IT = "Run the experiment without --redraw."


@dataclass(frozen=True)
class Origin:
    """When, where and with what an experiment was run."""

    finished: str
    machine: str
    versions: dict[str, str]

    @classmethod
    def here(cls) -> "Origin":
        versions = {"Python": platform.python_version()} | {n: version(n) for n in _LIBRARIES}
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        return cls(now, f"{platform.system()} {platform.machine()}", versions)


@dataclass(frozen=True)
class _ArmRecord:
    task: int
    failures: dict[int, str]  # by seed


class Record(BaseModel):
    """All but the runs' rows, which lie beside it under their arms' keys."""

    model_config = ConfigDict(ser_json_inf_nan="constants", defer_build=True)

    origin: Origin
    first_seed: int
    runs: int
    scoring: str | None
    arms: dict[str, _ArmRecord]
    yardsticks: list[tuple[int, bool, int, Yardsticks]]
    notices: list[str]
    retrials: dict[str, tuple[str, tuple[Retrial, ...]]]  # by `_claim_key`, with the firmness
    replays: dict[str, Replay]


def record_bytes(
    results: Results, claims: list[Judgement], replays: dict[str, Replay], origin: Origin
) -> bytes:
    plan, arms = results.plan, results.plan.arms.values()
    tasks = {task: index for index, task in enumerate(plan.tasks)}
    failures: dict[int, dict[int, str]] = {}
    for (index, seed), why in results.failures.items():
        failures.setdefault(index, {})[seed] = why
    record = Record(
        origin=origin,
        first_seed=plan.seeds[0],
        runs=len(plan.seeds),
        scoring=plan.scoring,
        arms={arm.key: _ArmRecord(tasks[arm.task], failures.get(arm.index, {})) for arm in arms},
        yardsticks=[(*key, each) for key, each in sorted(results.yardsticks.items())],
        notices=results.notices,
        retrials={
            _claim_key(plan, claim, judged): (judged.firmness, judged.retrials)
            for claim, judged in zip(plan.claims, claims, strict=True)
            if judged.firmness
        },
        replays=replays,
    )
    text = record.model_dump_json().encode()
    arrays = {arm.key: results.rows(arm) for arm in arms} | {
        "record": np.frombuffer(text, np.uint8)
    }
    np.savez(content := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    return content.getvalue()


class StoredResults:
    def __init__(self, folder: Path) -> None:
        self._path = folder / RECORD
        if not self._path.is_file():
            raise FogwalkError(f"{folder} holds no finished experiment to draw again. {_RUN_IT}")
        try:
            with np.load(self._path, allow_pickle=False) as arrays:
                self.record = Record.model_validate_json(arrays["record"].tobytes())
                self._rows = {key: arrays[key].astype(float) for key in self.record.arms}
        except (
            OSError,
            ValueError,
            TypeError,
            KeyError,
            EOFError,
            MemoryError,
            BadZipFile,
            zlib.error,
        ) as error:
            raise FogwalkError(f"{self._path} is damaged, or cannot be read. {_RUN_IT}") from error

    def check(self, plan: Plan) -> None:
        """Refuses a plan that asks for any run that was not made."""
        record = self.record
        if plan.seeds[0] < record.first_seed or plan.seeds[-1] >= record.first_seed + record.runs:
            last = record.first_seed + record.runs - 1
            raise FogwalkError(
                f"{self._path} has only seeds {record.first_seed} to {last}. {_RUN_IT}"
            )
        for arm in plan.arms.values():
            if arm.key not in self._rows or self._rows[arm.key].shape != (record.runs, arm.width):
                raise FogwalkError(
                    f"{self._path} has no runs of {arm.variant.name} on {arm.task.label}. Since "
                    "they were made, the world, the agent, what is measured or the version of "
                    f"Fogwalk has changed. {_RUN_IT}"
                )

    def restore(self, results: Results) -> list[Judgement]:
        """Fills in `results`, and judges the claims. A verdict that is unchanged stays as firm."""
        plan, record = results.plan, self.record
        self.check(plan)
        for arm in plan.arms.values():
            rows, failures = self._rows[arm.key], record.arms[arm.key].failures
            for seed in plan.seeds:
                results.add(Finished(arm.index, seed, rows[seed - record.first_seed]))
                if seed in failures:
                    results.measured[arm.index, seed - plan.seeds[0]] = False
                    results.add(Finished(arm.index, seed, failures[seed]))
        then = {arm.task: record.arms[arm.key].task for arm in plan.arms.values()}
        by_task = grouped(record.yardsticks, lambda each: each[0])
        known = {each[0][0]: each for each in by_task}
        for index, task in enumerate(plan.tasks):
            for _, frozen, stage, yardsticks in known.get(then[task], ()):
                results.yardsticks[index, frozen, stage] = yardsticks
        results.notices = list(record.notices)
        claims = []
        for claim, judged in zip(plan.claims, judge_claims(results), strict=True):
            firmness, retrials = record.retrials.get(_claim_key(plan, claim, judged), ("", ()))
            claims.append(replace(judged, firmness=firmness, retrials=retrials))
        return claims


def _claim_key(plan: Plan, claim: Claim, judged: Judgement) -> str:
    guesses = [guess.model_dump() for guess in plan.file.spec.guesses]
    found = [(finding.seen, finding.verdict) for finding in judged.findings]
    parts = claim.spec.model_dump(exclude={"text"}), guesses, plan.statistic, plan.seeds, found
    return sha256(repr(parts).encode()).hexdigest()
