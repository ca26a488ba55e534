"""What went into a run besides its plan. It is reused only if all of that is unchanged."""

import json
import os
import platform
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from fogwalk.errors import FogwalkError
from fogwalk.experiment.execute.job import Finished, Job
from fogwalk.experiment.plan.model import Arm, Plan
from fogwalk.learning import AgentBundle, AgentSpec
from fogwalk.learning.dependencies import LIBRARIES, Inputs
from fogwalk.learning.registry import unpack_afresh

_ARITHMETIC_SETTINGS = ("NPY_", "NUMBA_CPU_", "NUMBA_DISABLE_", "NUMBA_OPT", "OPENBLAS_CORETYPE")


def _software() -> str:
    roots = [Path(str(files(package))) for package in ("fogwalk", "fogwalk.agents")]
    paths = [path for root in roots for path in sorted(root.rglob("*.py"))]
    parts = (
        [sha256(path.read_bytes()).hexdigest() for path in paths if path.is_file()],
        [version(library) for library in sorted(LIBRARIES)],
        sorted(each for each in os.environ.items() if each[0].startswith(_ARITHMETIC_SETTINGS)),
        (sys.version, sys.flags.optimize, platform.machine()),
    )
    return sha256(repr(parts).encode()).hexdigest()


SOFTWARE = _software()  # taken now, while what is on disk is what this process runs


class RecordedRun(NamedTuple):
    finished: Finished
    evidence: str | None = None  # for `holds`; None if there is a doubt, or no result
    doubt: str | None = None


@dataclass(frozen=True, eq=False)
class WatchedJob:
    """A job that also reports what its agents read, as the worker saw it."""

    job: Job
    attempt: str  # new each time that an experiment is started

    def __call__(self) -> list[RecordedRun]:
        unpack_afresh(self.attempt)
        opened = {}
        with suppress(FogwalkError):  # which the job will meet too, and report
            for bundle in own_agents(self.job.arms):
                opened[bundle] = bundle.open()
        arms = {arm.index: arm for arm in self.job.arms}
        return [_with_evidence(each, arms[each.arm], opened) for each in self.job()]


def own_agents(arms: Iterable[Arm]) -> list[AgentBundle]:
    return list(dict.fromkeys(agent for arm in arms for agent in arm.own_agents))


def stale_agent(plan: Plan) -> AgentBundle | None:
    """One that has changed since the plan was made."""
    return next((each for each in own_agents(plan.arms.values()) if each.is_stale()), None)


def holds(evidence: str, arm: Arm) -> bool:
    """Whether a run made here and now would be given all that the recorded one was."""
    with suppress(ValueError, TypeError, AttributeError, OSError):
        software, place, read, variables = json.loads(evidence)
        is_same_place = not read or place == _place(arm)
        return software == SOFTWARE and is_same_place and not Inputs(read, variables).changed()
    return False


def disagreement(evidence: Iterable[str]) -> str | None:
    """A file or variable that was not the same for all of these runs."""
    seen: dict[str, str | None] = {}
    for each in evidence:
        _, _, read, variables = json.loads(each)
        for name, digest in (read | variables).items():
            if seen.setdefault(name, digest) != digest:
                return str(name)
    return None


def _with_evidence(
    finished: Finished, arm: Arm, opened: dict[AgentBundle, AgentSpec]
) -> RecordedRun:
    if isinstance(finished.outcome, str):
        return RecordedRun(finished)
    read, variables = {}, {}
    for bundle in arm.own_agents:
        spec = opened.get(bundle)
        if not (spec and spec.folder) or spec is not bundle.open():
            return RecordedRun(finished, doubt=f"{bundle.name} read something that then changed")
        inputs = spec.folder.inputs
        if inputs.doubt:
            return RecordedRun(finished, doubt=f"{bundle.name} {inputs.doubt}")
        read.update(inputs.files)
        variables.update(inputs.variables)
    place = _place(arm) if read else None
    return RecordedRun(finished, json.dumps([SOFTWARE, place, read, variables], sort_keys=True))


def _place(arm: Arm) -> list[str]:
    """From anywhere else, the same code might read other files."""
    agents = arm.own_agents
    homes = [str(home) for each in agents for _, home in each.homes]
    return [str(Path.cwd()), *(str(each.path) for each in agents), *homes]
