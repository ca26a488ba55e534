"""Tying a run's id to the files and variables that a user's agent reads."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from fogwalk.engine.program import set_up
from fogwalk.engine.state.mute import muted
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.runs import world_of
from fogwalk.learning import AgentBundle, AgentSpec, Rng, Task
from fogwalk.learning.dependencies import Inputs
from fogwalk.learning.importer import loaded_folder
from fogwalk.world import WorldSource


def bundle_for(
    agent: AgentSpec, runs: Iterable[tuple[WorldSource, Mapping[str, Any]]]
) -> AgentBundle:
    """Its digest covers what `setup` reads in these worlds, with these parameters."""
    if agent.is_bundled:
        return agent.bundle()
    agent = agent.loaded_afresh()  # so that nothing counts that it read in other runs
    bundle = agent.bundle()
    inputs = _inputs(bundle)
    at_import = inputs.digests()
    for world, params in runs:
        with muted(), suppress(FogwalkError):  # the run itself will report it
            set_up(agent, params, Task(world_of(world), None, agent.cls.given_model), Rng(0))
        if inputs.digests() == at_import:
            return bundle  # most agents read nothing, and their `setup` may be slow
    return replace(bundle, constants=bundle.constants + repr([*inputs.digests().values()]))


@contextmanager
def same_inputs(agents: list[AgentBundle]) -> Iterator[list[str]]:
    """Around a replay. Refuses if what the id covers has changed; afterwards, names the rest."""
    for agent in agents:
        if changed := _inputs(agent).changed():
            raise FogwalkError(
                f"{changed} has changed since the experiment was opened, so this would be a "
                "different run. Open the experiment and run it again."
            )
    yield (notices := [])
    for agent in agents:
        replayed = _inputs(agent.open().bundle())
        others = replayed.digests().keys() - _inputs(agent).digests().keys()
        if cause := f"reads {min(others)}" if others else replayed.doubt:
            notices.append(
                f"{agent.name} {cause}, and a run's id cannot check that. If what it reads has "
                "changed since the experiment ran, this is not the same run."
            )


def _inputs(agent: AgentBundle) -> Inputs:
    """What the load that it was made from has read so far."""
    folder = loaded_folder(agent.package)
    return folder.inputs if folder else Inputs()
