"""Making new runs from the ones on show, with one thing changed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fogwalk.analysis.history_limits import MemoryTooLong
from fogwalk.engine import Moment, Run, RunSpec
from fogwalk.errors import FogwalkError
from fogwalk.learning import find_agent, list_agents, suggested_agent
from fogwalk.window.session.run_view import RunView
from fogwalk.window.workbench import WATCH, Workbench
from fogwalk.world import World

SOURCE_EPISODES = 2000  # how long the paper's agent learns before it transfers


def spec_of(view: RunView) -> RunSpec:
    """To start the run again, with its parameters as they are now, and its world as edited."""
    return replace(view.spec, world=view.moment.last_world, params=view.moment.params)


def taught_in(world: World, spec: RunSpec) -> RunSpec:
    """With the handover that its agent takes, learned in `world` by an agent that gives it."""
    kind = spec.agent.takes
    teacher = next((each for each in (spec.agent, *list_agents()) if each.gives == kind), None)
    if teacher is None:
        raise FogwalkError(f"No agent in your agents folder hands over {kind}. Put one there.")
    source = Run.from_spec(RunSpec(world, teacher, spec.seed).as_source())
    source.advance(episodes=SOURCE_EPISODES)
    return replace(spec, handover=source.handover())


def restart(
    bench: Workbench,
    alter: Callable[[list[RunSpec]], Sequence[RunSpec]] = list,
    *,
    carry: bool = False,
    then: Callable[[], object] | None = None,
    failed: Callable[[Exception], object] | None = None,
) -> None:
    """Start the runs on show again from step 0, altered; with their tables, if `carry`."""
    views = bench.session.views
    specs = [spec_of(view) for view in views]

    def carried(spec: RunSpec, earlier: Run | Moment) -> Run:
        try:
            return Run.from_spec(spec, earlier)
        except FogwalkError as mismatch:
            fresh = Run.from_spec(spec)
            words = f"Starting with fresh tables. {mismatch}"
            bench.ui_queue.post(partial(bench.messages.toast, words, "warning"))
            return fresh

    def make(earlier: Sequence[Run]) -> list[Run]:
        altered = alter(specs)
        if carry and views:
            # Stuck runs that could not be rescued are gone, but their last moments are not.
            sources: Sequence[Run | Moment] = [view.moment for view in views]
            return list(map(carried, altered, earlier or sources))
        return [Run.from_spec(spec) for spec in altered]

    bench.session.replace(make, then, failed=failed)


def alter_focused(bench: Workbench, alter: Callable[[RunSpec], RunSpec]) -> None:
    """Restart, with only the run in focus altered."""
    focus = bench.session.controls.focus
    restart(bench, lambda old: [alter(one) if i == focus else one for i, one in enumerate(old)])


def open_agent(bench: Workbench, path: Path) -> None:
    """Put the agent in a Python file in place of the one in focus."""
    focus = bench.session.controls.focus

    def alter(specs: list[RunSpec]) -> list[RunSpec]:
        agent = find_agent(path)
        if not specs:
            raise FogwalkError(f"Open a world first, for {agent.title} to run in.")
        return [one.with_agent(agent) if i == focus else one for i, one in enumerate(specs)]

    def begin() -> None:
        bench.mode = WATCH
        bench.remember_agent(bench.session.views[focus].moment.agent)

    restart(bench, alter, then=begin, failed=bench.report_file_error)


def switch_world(
    bench: Workbench,
    load: Callable[[], World],
    *,
    carry: bool = False,
    then: Callable[[], object] | None = None,
) -> None:
    """Watch the present agents in another world, or others in place of any that cannot run."""

    def moved(spec: RunSpec, world: World) -> RunSpec:
        if spec.agent.refusal(world):
            stand_in = suggested_agent(world)
            words = f"{spec.agent.title} cannot run here, so this is {stand_in.title}."
            bench.ui_queue.post(partial(bench.messages.toast, words))
            spec = spec.with_agent(stand_in)
        spec = spec.in_world(world)
        try:
            spec.histories()
        except MemoryTooLong as refusal:
            words = f"A memory of {spec.memory} is too long here, so it is now {refusal.longest}."
            bench.ui_queue.post(partial(bench.messages.toast, words))
            return replace(spec, memory=refusal.longest)
        return spec

    def alter(specs: list[RunSpec]) -> list[RunSpec]:
        world = load()
        return [moved(one, world) for one in specs] or [RunSpec(world, suggested_agent(world))]

    def begin() -> None:
        bench.mode = WATCH
        if then:
            then()

    restart(bench, alter, carry=carry, then=begin, failed=bench.report_file_error)
