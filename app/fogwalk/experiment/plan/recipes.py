"""Everything that makes a run, as plain data that can travel to another machine."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any, Literal

import numpy as np

from fogwalk.engine import Run
from fogwalk.experiment.plan.spec import Control
from fogwalk.learning import AgentBundle, Handover
from fogwalk.world import World, WorldSource, build_world

# A source run has a stream of its own, so its noise symbols do not echo the target's.
SOURCE_SEED_OFFSET = 1_000_000

Unit = Literal["steps", "episodes"]


@lru_cache(maxsize=256)
def world_of(source: WorldSource) -> World:
    return build_world(source)


def advance(run: Run, unit: Unit, until: int, stop: Callable[[int], bool] | None = None) -> None:
    if unit == "steps":
        run.advance(steps=until - run.steps, progress=stop)
    else:
        run.advance(episodes=until - run.episodes, progress=stop)


@dataclass(frozen=True, eq=False)
class Recipe:
    world: WorldSource
    agent: AgentBundle
    params: dict[str, Any]
    source: "Source | None" = None
    control: Control | None = None

    @cached_property
    def digest(self) -> str:
        """Changes with anything that could change a run, but not with where the files lie."""
        world = self.world.model_dump_json(exclude={"file_name"})
        source = self.source and (self.source.recipe.digest, self.source.unit, self.source.length)
        parts = (world, self.agent.name, self.agent.digest, self.params, source, self.control)
        return sha256(repr(parts).encode()).hexdigest()

    def run_id(self, seed: int) -> str:
        return f"{self.digest[:10]}-{seed}"

    def start(self, seed: int, learned: Handover | None = None) -> Run:
        """The run at step 0. `learned` saves running the source task again."""
        handover = None
        if self.source:
            handover = controlled(learned or self.source.learn(seed), self.control, seed)
        return Run(
            world_of(self.world),
            self.agent.open(),
            seed=seed,
            params=self.params,
            transfer_from=handover,
        )


@dataclass(frozen=True, eq=False)
class Source:
    """The task that importances are learned in."""

    recipe: Recipe
    unit: Unit
    length: int

    def learn(self, seed: int) -> Handover:
        run = self.recipe.start(seed + SOURCE_SEED_OFFSET)
        advance(run, self.unit, self.length)
        return run.handover()


def controlled(learned: Handover, control: Control | None, seed: int) -> Handover:
    """The importances as learned, or spoiled in a way that shows which part of them helps."""
    names = list(learned.importance)
    values = np.array([learned.importance[name] for name in names])
    others = np.array([name != learned.goal for name in names])
    if control == "goal-only":
        values[others] = 0
    elif control == "shuffled":
        rng = np.random.default_rng([seed, zlib.crc32(str(learned.goal).encode())])
        values[others] = rng.permutation(values[others])
    elif control == "reversed":
        order = values.argsort(kind="stable")
        values[order] = values[order[::-1]]
    return Handover(learned.goal, dict(zip(names, values.tolist(), strict=True)))
