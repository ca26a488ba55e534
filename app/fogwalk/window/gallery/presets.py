"""The ready scenes of the gallery, read from the bundled `gallery.toml`."""

import tomllib
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict

from fogwalk import paths
from fogwalk.engine import Run
from fogwalk.window.session.restart import learned_handover
from fogwalk.world import load_world


class Player(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: str
    params: dict[str, Any] = {}
    learned_in: str | None = None  # the world whose importances it starts with


class ReadyScene(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    watch_for: str
    world: str
    runs: list[Player]
    seed: int = 0
    overlays: tuple[str, ...] = ()
    pace: list[tuple[int, float]]  # from this step on, this many steps a second
    paused: bool = False  # to be stepped through, with the debugger on show

    def make_runs(self) -> list[Run]:
        world, runs = load_world(self.world), []
        for player in self.runs:
            source = player.learned_in and load_world(player.learned_in, goal=world.goal)
            handover = learned_handover(source, self.seed) if source else None
            runs.append(Run(world, player.agent, self.seed, player.params, handover))
        return runs


@cache
def ready_scenes() -> list[ReadyScene]:
    text = (paths.bundled("assets") / "gallery.toml").read_text(encoding="utf-8")
    return [ReadyScene(**fields) for fields in tomllib.loads(text)["scene"]]
