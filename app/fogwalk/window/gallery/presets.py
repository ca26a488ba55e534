"""The ready scenes of the gallery, read from the bundled `gallery.toml`."""

import tomllib
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict

from fogwalk import paths
from fogwalk.engine import Run, RunSpec
from fogwalk.engine.saves.read import read_handover
from fogwalk.learning import find_agent
from fogwalk.window.session.restart import taught_in
from fogwalk.world import World, load_world


class ReadyScene(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    watch_for: str
    world: str
    goal: str | None = None
    runs: list[dict[str, Any]]  # the arguments of `_spec`
    seed: int = 0
    overlays: tuple[str, ...] = ()
    pace: list[tuple[int, float]]  # from this step on, this many steps a second
    paused: bool = False  # to be stepped through, with the debugger on show
    see_also: tuple[str, str] | None = None  # the words of a link, and its scene's title

    def make_runs(self) -> list[Run]:
        world = load_world(self.world, goal=self.goal)
        return [Run.from_spec(self._spec(world, **run)) for run in self.runs]

    def _spec(
        self,
        world: World,
        agent: str,
        params: dict[str, Any] | None = None,
        memory: int = 0,
        learned_in: str = "",
        transfer_from: str = "",
    ) -> RunSpec:
        """Its handover may be learned first in a named world, or come from an example save."""
        saved = read_handover(paths.bundled("saves") / transfer_from) if transfer_from else None
        spec = RunSpec(world, find_agent(agent), self.seed, params or {}, saved, memory)
        return taught_in(load_world(learned_in, goal=world.goal), spec) if learned_in else spec


@cache
def ready_scenes() -> list[ReadyScene]:
    text = (paths.bundled("assets") / "gallery.toml").read_text(encoding="utf-8")
    return [ReadyScene(**fields) for fields in tomllib.loads(text)["scene"]]
