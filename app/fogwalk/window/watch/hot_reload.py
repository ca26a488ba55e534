"""Following changes to the world's file and the agents' files."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from fogwalk.engine import RunSpec
from fogwalk.errors import FogwalkError
from fogwalk.files import Stamp, stamp_of
from fogwalk.learning import AgentSpec, find_agent
from fogwalk.window.session.live_edit import take_saved_file
from fogwalk.window.session.restart import restart
from fogwalk.window.session.session import Outdated
from fogwalk.window.ui.notifications import Message
from fogwalk.window.workbench import Workbench
from fogwalk.world import World, list_worlds, load_world
from fogwalk.world.core.source import SETTINGS
from fogwalk.world.load import read_text


class Reloader:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._world_seen: tuple[object, Path, Stamp] | None = None
        self._file: tuple[object, Path | None] = None, None  # of the run with this serial
        self._agents_seen: object = None
        self._busy = False

    def poll(self) -> None:
        views = self._bench.session.views
        if views and not self._busy:
            self._poll_world(views[0].serial, views[0].moment.last_world)
        if views and not self._busy:
            self._poll_agents([view.moment.agent for view in views])

    def _poll_world(self, serial: object, world: World) -> None:
        """Only saving the file changes the world, so that an edit can be rewound or undone."""
        if self._file[0] is not serial or world.path:
            self._file = serial, world.path or self._find_file(world)
        if (path := self._file[1]) is None:
            return
        before, self._world_seen = self._world_seen, (serial, path, stamp_of(path))
        if before == self._world_seen:
            return
        # It is read for a new run too, since it may have changed while it was loading.
        self._busy = True
        failed = partial(self._fail, "world file", f"{path.name} has a problem")
        self._bench.ui_queue.background(
            partial(reloaded, world, path), partial(self._take_world, serial, world), failed
        )

    def _find_file(self, world: World) -> Path | None:
        """A save holds its world's text but no path, so look among the files the user knows."""
        for path in (*self._bench.settings.recent, *list_worlds().values()):
            with suppress(FogwalkError):
                if path.name == world.source.file_name and read_text(path) == world.source.text:
                    return path
        return None

    def _take_world(self, serial: object, old: World, new: World) -> None:
        self._bench.messages.banners.pop("world file", None)
        if new is old or self._bench.session.views[0].serial is not serial:
            self._busy = False
            return
        failed = partial(self._fail, "world file", "The changed world cannot be used")
        take_saved_file(self._bench, new, partial(self._succeed, new.source.file_name), failed)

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
        self._busy, succeed = True, partial(self._succeed, name)
        restart(
            self._bench, lambda old: [*map(renew, old)], carry=True, then=succeed, failed=failed
        )

    def _succeed(self, name: str) -> None:
        self._busy = False
        self._bench.messages.toast(f"Reloaded {name}.", "good")

    def _fail(self, cause: str, title: str, error: Exception) -> None:
        self._busy = False
        if isinstance(error, Outdated):
            return
        if not isinstance(error, FogwalkError):
            raise error
        title += "; the last good version is still running"
        self._bench.messages.banners[cause] = Message(str(error), "bad", title, quotes_file=True)


def reloaded(world: World, path: Path) -> World:
    """The world as its file now has it, with the same options; itself, if nothing changed."""
    source = world.source
    if path.is_file() and read_text(path) == source.text:
        return world
    return load_world(path, **source.model_dump(exclude={"text", "format", "file_name", *SETTINGS}))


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
