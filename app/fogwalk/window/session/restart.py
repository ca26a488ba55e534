"""Making new runs from the ones on show, with one thing changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from fogwalk.engine import Moment, Run
from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec, Handover, find_agent, list_agents, suggested_agent
from fogwalk.window.session.run_view import RunView
from fogwalk.window.workbench import WATCH, Workbench
from fogwalk.world import World

SOURCE_EPISODES = 2000  # how long the paper's agent learns before it transfers


@dataclass(frozen=True)
class Recipe:
    """All that a run needs to start afresh."""

    world: World
    agent: AgentSpec
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)
    handover: Handover | None = None

    @classmethod
    def of(cls, view: RunView) -> "Recipe":
        moment = view.moment
        return cls(moment.world, moment.agent, moment.seed, moment.params, view.handover)

    def in_world(self, world: World) -> "Recipe":
        """Importances come along only while they are for the same goal."""
        applies = self.handover and self.handover.goal == world.goal
        return replace(self, world=world, handover=self.handover if applies else None)

    def with_agent(self, agent: AgentSpec) -> "Recipe":
        handover = self.handover if agent.takes_importance else None
        return replace(self, agent=agent, params={}, handover=handover)

    def run(self, tables_from: Run | Moment | None = None) -> Run:
        return Run(
            self.world,
            self.agent,
            seed=self.seed,
            params=dict(self.params),
            transfer_from=self.handover,
            tables_from=tables_from,
        )


def learned_handover(world: World, seed: int) -> Handover:
    """What an agent that rates symbols has to pass on, once it has learned `world`."""
    teacher = next(agent for agent in list_agents() if agent.gives_importance)
    source = Run(world, teacher, seed=seed)
    source.advance(episodes=SOURCE_EPISODES)
    return source.handover()


def restart(
    bench: Workbench,
    alter: Callable[[list[Recipe]], Sequence[Recipe]] = list,
    *,
    carry: bool = False,
    then: Callable[[], object] | None = None,
    failed: Callable[[Exception], object] | None = None,
) -> None:
    """Start the runs on show again from step 0, altered; with their tables, if `carry`."""
    views = bench.session.views
    recipes = [Recipe.of(view) for view in views]

    def carried(recipe: Recipe, earlier: Run | Moment) -> Run:
        try:
            return recipe.run(earlier)
        except FogwalkError as mismatch:
            fresh = recipe.run()
            words = f"Starting with fresh tables. {mismatch}"
            bench.ui_queue.post(partial(bench.messages.toast, words, "warning"))
            return fresh

    def make(earlier: Sequence[Run]) -> list[Run]:
        altered = alter(recipes)
        if carry and views:
            # Stuck runs that could not be rescued are gone, but their last moments are not.
            sources: Sequence[Run | Moment] = [view.moment for view in views]
            return list(map(carried, altered, earlier or sources))
        return [recipe.run() for recipe in altered]

    bench.session.replace(make, then, failed=failed)


def alter_focused(bench: Workbench, alter: Callable[[Recipe], Recipe]) -> None:
    """Restart, with only the run in focus altered."""
    focus = bench.session.controls.focus
    restart(bench, lambda old: [alter(one) if i == focus else one for i, one in enumerate(old)])


def open_agent(bench: Workbench, path: Path) -> None:
    """Put the agent in a Python file in place of the one in focus."""
    focus = bench.session.controls.focus

    def alter(recipes: list[Recipe]) -> list[Recipe]:
        agent = find_agent(path)
        if not recipes:
            raise FogwalkError(f"Open a world first, for {agent.name} to run in.")
        return [one.with_agent(agent) if i == focus else one for i, one in enumerate(recipes)]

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

    def moved(recipe: Recipe, world: World) -> Recipe:
        if recipe.agent.refusal(world):
            stand_in = suggested_agent(world)
            words = f"{recipe.agent.name} cannot run here, so this is {stand_in.name}."
            bench.ui_queue.post(partial(bench.messages.toast, words))
            recipe = recipe.with_agent(stand_in)
        return recipe.in_world(world)

    def alter(recipes: list[Recipe]) -> list[Recipe]:
        world = load()
        return [moved(one, world) for one in recipes] or [Recipe(world, suggested_agent(world))]

    def begin() -> None:
        bench.mode = WATCH
        if then:
            then()

    restart(bench, alter, carry=carry, then=begin, failed=bench.report_file_error)
