"""Repeating the runs on show over many seeds, by writing them as an experiment file."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import tomlkit

from fogwalk import paths
from fogwalk.engine import Run, RunSpec
from fogwalk.engine.replay.interventions import SetParams
from fogwalk.errors import FogwalkError
from fogwalk.files import free_name, replacing
from fogwalk.window.experiments.mode import Experiments
from fogwalk.window.session.restart import spec_of
from fogwalk.window.ui.commands import Command
from fogwalk.window.workbench import Workbench
from fogwalk.world import WorldSource
from fogwalk.world.formats.endings import FORMATS

SEEDS = 30
_LEAST_STEPS = 10_000
_WORLD_KEYS = {"slip": "motion.slip"}  # where a slider's name is not its key in the file


def repeat_command(bench: Workbench, names: Sequence[str], measure: str) -> Command:
    """`names` tell the runs apart."""

    def repeat() -> None:
        specs = list(map(spec_of, bench.session.views))
        mode = next(mode for mode in bench.modes if isinstance(mode, Experiments))
        running = [spec.agent.path for spec in specs if spec.agent.path]
        write = partial(write_experiment, specs, names, measure)
        bench.session.pause()
        bench.session.ask_all(write, partial(mode.start, allowed=running), label="Preparing")

    tip = f"Run this comparison with {SEEDS} seeds, to see whether the difference is more than luck"
    return Command(f"Repeat over {SEEDS} seeds", "flask", "", repeat, tip)


def write_experiment(
    specs: Sequence[RunSpec], names: Sequence[str], measure: str, runs: Sequence[Run]
) -> Path:
    """`specs` describe the runs as they would start again. A file that was edited is kept."""
    _check_repeatable(specs, runs)
    world, steps = specs[0].world, max(_LEAST_STEPS, *(run.furthest for run in runs))
    source = world.source
    names = names if len(set(names)) == len(names) else [f"{n} {i}" for i, n in enumerate(names, 1)]
    is_by_hand = any(
        not (isinstance(each, SetParams) and each.step == 0)
        for run in runs
        for each in run.interventions
    )
    description = f"The comparison from the window, with {SEEDS} seeds."
    if is_by_hand:
        description += " It has the latest parameters and world from the start, and no steering."
    folder = paths.user("experiments") / "comparisons"
    folder /= sha256(source.text.encode(errors="replace")).hexdigest()[:8]
    keys = {
        "name": f"{' and '.join(names)} in {world.name}",
        "description": description,
        "runs": SEEDS,
        "steps": steps,
        "measure": measure,
        "tasks": [
            {
                "world": _kept(folder / _file_name(source), source.text).name,
                **_options(source),
            }
        ],
        "agents": list(map(_agent_keys, specs, names)),
    }
    stem = re.sub(r"\W+", "-", "-".join(["compare", *(spec.agent.name for spec in specs)]))
    return _kept(folder / f"{stem[:80]}.toml", tomlkit.dumps(keys))


def _check_repeatable(specs: Sequence[RunSpec], runs: Sequence[Run]) -> None:
    if any(spec.handover for spec in specs):
        raise FogwalkError(
            "One run started from what another handed over, and each seed needs a source run of "
            "its own. Write an experiment with a [source] section: New, in Experiments, starts one."
        )
    if len({spec.world.source for spec in specs}) > 1:
        raise FogwalkError("The runs are in different worlds. Compare them in an experiment file.")
    for run in runs:
        replayer = run.replayer_from_start()
        if replayer and replayer.simulator.digest() != Run.from_spec(run.spec).digest():
            raise FogwalkError(
                f"{run.agent.title} started with the tables of an earlier run, which other seeds "
                "would not have. Restart the runs first."
            )


def _file_name(source: WorldSource) -> str:
    """A file's ending decides how it is read."""
    name = Path(source.file_name)
    endings = [ending for ending, format in FORMATS.items() if format == source.format]
    return name.stem + (name.suffix if name.suffix in endings else endings[0])


def _options(source: WorldSource) -> dict[str, Any]:
    def named(place: str | tuple[int, int] | None) -> str | None:
        return f"{place[0]},{place[1]}" if isinstance(place, tuple) else place

    options = {
        "goals": [named(source.goal)] if source.goal else [],
        "start": named(source.start),
        "ends": list(source.ends),
        "step_limit": source.step_limit,
        "observe_start": source.observe_start,
        "legend": _inline(dict(source.legend)),
        "set": _inline({_WORLD_KEYS.get(key, key): each for key, each in source.settings.items()}),
    }
    return {key: value for key, value in options.items() if value}


def _agent_keys(spec: RunSpec, name: str) -> dict[str, Any]:
    agent, usual = spec.agent, spec.agent.checked_params({})
    if agent.path is None and not agent.is_bundled:
        raise FogwalkError(f"{agent.title} is not in a file, so an experiment cannot name it.")
    keys = {
        "name": name,
        "agent": agent.name if agent.is_bundled else f"{agent.path}:{agent.name}",
        "params": _inline({key: each for key, each in spec.params.items() if each != usual[key]}),
        "memory": spec.memory,
    }
    return {key: value for key, value in keys.items() if value}


def _inline(values: Mapping[str, Any]) -> Any:
    (table := tomlkit.inline_table()).update(values)
    return table


def _kept(path: Path, text: str) -> Path:
    """The file that holds this text: `path`, or a new one beside it if that holds another."""
    data = text.encode(errors="replace")
    for known in path.parent.glob(f"*{path.suffix}"):
        if known.stem.startswith(path.stem) and known.read_bytes() == data:
            return known
    with replacing(path := free_name(path)) as file:
        file.write(data)
    return path
