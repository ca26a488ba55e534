"""What every mode and panel of the window shares."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from fogwalk import folders
from fogwalk.engine import AgentFault, Moment, Run
from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec
from fogwalk.scene.overlays import default_overlays
from fogwalk.scene.places import Place
from fogwalk.window import autosave
from fogwalk.window.commands import Command
from fogwalk.window.dialogs import Dialogs
from fogwalk.window.display import Screen
from fogwalk.window.driver import FLAT_OUT
from fogwalk.window.mailbox import Mailbox
from fogwalk.window.messages import Message, Messages, Offer
from fogwalk.window.saving import SavedView
from fogwalk.window.session import Session
from fogwalk.window.settings import Settings

WATCH = "Watch"


class Workbench:
    def __init__(self, screen: Screen, settings: Settings) -> None:
        self.screen, self.settings = screen, settings
        self.messages = Messages()
        self.dialogs = Dialogs()
        self.mailbox = Mailbox(self.report)
        self.session = Session(self.mailbox, self._on_break, self._on_new_runs, self._keep)
        self.modes: list[Mode] = []
        self.mode = WATCH  # the title of the one on show
        self.selected: Place | None = None
        self.overlays: tuple[str, ...] = ()
        self.wants_frame = False  # set it while drawing something that moves by itself
        self._autosaver = autosave.Autosaver(self.saved_view)
        self._could_autosave = True

    @property
    def run_title(self) -> str:
        moments = [view.moment for view in self.session.views]
        return autosave.title_of([one.agent.name for one in moments], moments[0].world.name)

    def start(self, make_run: Callable[[], Run], *, play: bool = False) -> None:
        """Watch the run that `make_run` makes on the worker's thread. The present one is kept."""

        def begin() -> None:
            self.mode = WATCH
            if play:
                self.session.play()

        self.session.pause()
        self.session.replace(lambda _: [make_run()], begin)

    def saved_view(self) -> SavedView:
        controls = self.session.controls
        speed = None if controls.speed == FLAT_OUT else controls.speed
        return SavedView(overlays=self.overlays, speed=speed, focus=controls.focus)

    def restore(self, view: SavedView) -> None:
        self.overlays = view.overlays
        self.session.controls.focus = min(view.focus, len(self.session.views) - 1)
        self.session.set_speed(view.speed or FLAT_OUT)

    def remember_agent(self, agent: AgentSpec) -> None:
        """Offer an agent that was opened by its path from now on."""
        if agent.path and not agent.is_bundled and agent.path.parent != folders.user("agents"):
            self.settings.put_first("agent_files", f"{agent.path}:{agent.name}")

    def autosave(self, then: Callable[[], object] = lambda: None) -> None:
        self._autosaver.due_at = time.monotonic() + autosave.EVERY
        self.session.ask_all(partial(self._keep, closing=False), lambda _: then())

    def autosave_if_due(self) -> None:
        if time.monotonic() > self._autosaver.due_at:
            self.autosave()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.report(error)

    def report_file_error(self, error: Exception, offer: Offer | None = None) -> None:
        """Like `report`, but it stays, and keeps a quoted line of the file lined up."""
        if isinstance(error, FogwalkError):
            quotes = "\n" in str(error)
            self.messages.banners["file"] = Message(str(error), "bad", "Not opened", offer, quotes)
        else:
            self.report(error)

    def report(self, error: Exception) -> None:
        """Tell the user what went wrong, and carry on."""
        if isinstance(error, AgentFault):
            title = "The agent made a mistake, so the run is paused"
            self.messages.banners["fault"] = Message(str(error), "bad", title, quotes_file=True)
        elif isinstance(error, FogwalkError):
            self.messages.toast(str(error), "bad")
        else:
            self.report_bug(error)

    def report_bug(self, error: Exception) -> None:
        words = f"This is a fault in Fogwalk, and your run is safe. {type(error).__name__}: {error}"
        if all(toast.words != words for toast in self.messages.toasts):
            traceback.print_exception(error)
            self.messages.toast(words, "bad")

    def _keep(self, runs: Sequence[Run], closing: bool) -> None:
        """On the worker's thread."""
        try:
            if path := self._autosaver.keep(runs, even_if_new=closing):
                self.settings.change(last_run=path)
                self._autosaver.prune()
                self._could_autosave = True
        except FogwalkError as error:
            if self._could_autosave:
                title = "Runs are not being kept automatically; save any that you need"
                warning = Message(str(error), "warning", title)
                self.mailbox.post(partial(self.messages.banners.update, autosave=warning))
            self._could_autosave = False

    def _on_new_runs(self, before: Moment | None, now: Moment) -> None:
        for cause in ("fault", "file", "scene", "world file"):
            self.messages.banners.pop(cause, None)
        if before is None or before.world is not now.world:
            self.selected = None
        if before is None or before.world.name != now.world.name:
            self.session.controls.breakpoints = ()
            if before is None or bool(before.world.symbols) != bool(now.world.symbols):
                self.overlays = default_overlays(now.world)

    def _on_break(self, condition: str) -> None:
        self.messages.toast(f"Paused at the breakpoint “{condition}”.")


class Mode:
    """One of the tabs of the top bar. It has all the room below the bar."""

    title = ""
    symbol = ""  # an icon's name
    tip = ""

    def draw(self) -> None:
        raise NotImplementedError

    def commands(self) -> Sequence[Command]:
        """Those whose shortcuts work, before the window's own, while this mode is on show."""
        return ()

    def poll(self) -> bool:
        """Called a few times a second, on show or not. Returns whether a frame is needed."""
        return False

    def open_file(self, path: Path) -> bool:
        """Take a file that was opened or dropped, if it is of this mode's kind."""
        return False

    def before_closing(self, proceed: Callable[[], None]) -> None:
        """Call `proceed`, now or after asking about unsaved work, unless the user cancels."""
        proceed()

    def close(self) -> None:
        """Stop whatever is going on in the background."""
