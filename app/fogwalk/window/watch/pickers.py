"""The lists of worlds and agents. They are read on another thread each time one is opened."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec, agent_problems, find_agent, list_agents
from fogwalk.window.legend_form import open_world
from fogwalk.window.session.restart import open_agent, switch_world
from fogwalk.window.ui import style, widgets
from fogwalk.window.watch.agent_menu import draw_agents
from fogwalk.window.workbench import Workbench
from fogwalk.world import World, list_worlds, load_world
from fogwalk.world.formats.endings import FORMATS

_LARGEST_PREVIEWED = 40_000  # bytes; a bigger world is built only when it is chosen


@dataclass(frozen=True)
class Listed:
    title: str
    path: Path
    world: World | None


class Pickers:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.worlds: list[Listed] = []
        self.agents: list[AgentSpec] = []
        self._problems: list[str] = []
        self._is_reading = False

    def refresh_on_opening(self) -> None:
        """Call inside a pop-up."""
        if imgui.is_window_appearing() and not self._is_reading:
            self._is_reading = True
            settings = self._bench.settings
            read = partial(_read, settings.recent, settings.agent_files)
            self._bench.ui_queue.background(read, self._receive)
        if not self.agents:
            widgets.spinner()
            self._bench.wants_frame = True

    def draw_worlds(self, present: World) -> None:
        self.refresh_on_opening()
        for listed in self.worlds:
            tip = listed.world.description if listed.world else ""
            chosen = listed.path.name == present.source.file_name
            imgui.push_id(str(listed.path))
            if widgets.option(listed.title, chosen, tip or str(listed.path)):
                self._open_world(listed.path, present.goal, listed.world)
            imgui.pop_id()
        imgui.separator()
        if widgets.option("From a file…"):
            then = self._open_chosen_world
            self._bench.choose_file("Open a world", list(FORMATS), then, kind="world")

    def choose_agent(self, world: World, present: AgentSpec | None) -> AgentSpec | None:
        """Draw the agents, greying out any that cannot run. Returns the one just chosen."""
        self.refresh_on_opening()
        picked = draw_agents(self.agents, world, present)
        for problem in self._problems:
            words = f"{widgets.icon('triangle-exclamation')}  A broken file"
            widgets.text(words, style.theme.warning)
            widgets.tooltip(problem)
        if present:
            imgui.separator()
            if widgets.option(
                "From a Python file…", tip="`fogwalk new agent FILE` writes a starter"
            ):
                then = partial(open_agent, self._bench)
                self._bench.choose_file("Open an agent", [".py"], then, kind="agent")
        return picked

    def _open_world(self, path: Path, goal: str | None, preview: World | None) -> None:
        shared_goal = goal if preview and goal != preview.goal and goal in preview.goals else None
        if preview:
            switch_world(self._bench, partial(load_world, path, goal=shared_goal))
        else:
            open_world(self._bench, path)

    def _open_chosen_world(self, path: Path) -> None:
        remember = partial(self._bench.settings.put_first, "recent", path)
        open_world(self._bench, path, remember)

    def _receive(self, found: tuple[list[Listed], list[AgentSpec], list[str]]) -> None:
        (self.worlds, self.agents, self._problems), self._is_reading = found, False


def _read(
    recent: Sequence[Path], agent_files: Sequence[str]
) -> tuple[list[Listed], list[AgentSpec], list[str]]:
    paths = [*list_worlds().values(), *(p for p in recent if p.suffix.lower() in FORMATS)]
    worlds: list[Listed] = []
    for path in dict.fromkeys(paths):
        with suppress(OSError):
            world = None
            with suppress(FogwalkError):  # choosing it will show what is wrong
                world = load_world(path) if path.stat().st_size < _LARGEST_PREVIEWED else None
            is_distinct = world and all(world.name != other.title for other in worlds)
            worlds.append(Listed(world.name if world and is_distinct else path.name, path, world))
    agents = {agent.name: agent for agent in list_agents()}
    for file in agent_files:
        with suppress(FogwalkError):
            agents.setdefault((agent := find_agent(file)).name, agent)
    return worlds, list(agents.values()), agent_problems()
