"""Following changes to the world's file and the agents' files."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from fogwalk.engine import RunSpec
from fogwalk.errors import FogwalkError
from fogwalk.files import Stamp, stamp_of
from fogwalk.learning import AgentSpec, find_agent
from fogwalk.window.session.restart import restart
from fogwalk.window.ui.notifications import Message
from fogwalk.window.workbench import Workbench
from fogwalk.world import World, list_worlds, load_world
from fogwalk.world.load import read_text


class Reloader:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._world_seen: tuple[World, Stamp] | None = None
        self._file: tuple[World, Path | None] | None = None
        self._agents_seen: object = None
        self._busy = False

    def poll(self) -> None:
        views = self._bench.session.views
        if views and not self._busy:
            self._poll_world(views[0].moment.world)
        if views and not self._busy:
            self._poll_agents([view.moment.agent for view in views])

    def _poll_world(self, world: World) -> None:
        if self._file is None or self._file[0] is not world:
            self._file = world, world.path or self._find_file(world)
        if (path := self._file[1]) is None:
            return
        before, self._world_seen = self._world_seen, (world, stamp_of(path))
        if before == self._world_seen:
            return
        # A new world is read again too, since its file may have changed while it was loading.
        self._busy = True
        failed = partial(self._fail, "world file", f"{path.name} has a problem")
        self._bench.ui_queue.background(
            partial(reloaded, world, path), partial(self._take_world, world), failed
        )

    def _find_file(self, world: World) -> Path | None:
        """A save holds its world's text but no path, so look among the files the user knows."""
        for path in (*self._bench.settings.recent, *list_worlds().values()):
            with suppress(FogwalkError):
                if path.name == world.source.file_name and read_text(path) == world.source.text:
                    return path
        return None

    def _take_world(self, old: World, new: World) -> None:
        self._bench.messages.banners.pop("world file", None)
        moment = self._bench.session.moment
        if new is old or moment is None or moment.world is not old:
            self._busy = False
            return
        failed = partial(self._fail, "world file", "The changed world cannot be used")
        self._reload(new.source.file_name, lambda spec: spec.in_world(new), failed)

    def _poll_agents(self, agents: list[AgentSpec]) -> None:
        stale = [agent for agent in agents if not agent.is_bundled and agent.is_stale()]
        folders = {agent.path.parent for agent in stale if agent.path}
        stamps = {path: stamp_of(path) for folder in folders for path in folder.glob("*.py")}
        before, self._agents_seen = self._agents_seen, (stale, stamps)
        if not stale:
            self._bench.messages.banners.pop("agent file", None)
        elif before != self._agents_seen:
            name = stale[0].name
            failed = partial(self._fail, "agent file", f"{name} has a problem")
            self._reload(name, lambda spec: _renewed(spec) if spec.agent in stale else spec, failed)

    def _reload(
        self, name: str, renew: Callable[[RunSpec], RunSpec], failed: Callable[[Exception], None]
    ) -> None:
        def succeed() -> None:
            self._busy = False
            self._bench.messages.toast(f"Reloaded {name}.", "good")

        self._busy = True
        restart(
            self._bench, lambda old: [*map(renew, old)], carry=True, then=succeed, failed=failed
        )

    def _fail(self, cause: str, title: str, error: Exception) -> None:
        self._busy = False
        if not isinstance(error, FogwalkError):
            raise error
        title += "; the last good version is still running"
        self._bench.messages.banners[cause] = Message(str(error), "bad", title, quotes_file=True)


def reloaded(world: World, path: Path) -> World:
    """The world as its file now has it, with the same options; itself, if nothing changed."""
    source = world.source
    if path.is_file() and read_text(path) == source.text:
        return world
    return load_world(path, **source.model_dump(exclude={"text", "format", "file_name"}))


def _renewed(spec: RunSpec) -> RunSpec:
    """With the agent as its file now has it. Only values that the user chose outlive an edit."""
    old = spec.agent
    try:
        new = find_agent(f"{old.path}:{old.name}")
    except FogwalkError:  # perhaps renamed; if the file is broken, this says so as well
        new = find_agent(str(old.path))
    defaults = old.checked_params({})
    chosen = {k: v for k, v in new.own_params(spec.params).items() if v != defaults[k]}
    return spec.with_agent(new, chosen)
