"""What every mode and panel of the window shares."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from fogwalk import paths
from fogwalk.analysis.curve_settings import CurveSettings
from fogwalk.engine import AgentFault, Moment, Run
from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec
from fogwalk.scene.overlay.places import Place, appearance, place_at, place_of
from fogwalk.scene.overlay.registry import chosen_overlays, default_overlays, own_overlays
from fogwalk.scene.overlay.values import tells_state
from fogwalk.window.lessons.open_lesson import OpenLesson
from fogwalk.window.platform import clock
from fogwalk.window.platform.display import Screen
from fogwalk.window.session.driver import Occasion
from fogwalk.window.session.overlay_inputs import OverlayInputs
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Outdated, Session
from fogwalk.window.session.ui_queue import UiQueue
from fogwalk.window.storage import autosave
from fogwalk.window.storage.settings import FileKind, Settings
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.dialogs import Dialogs
from fogwalk.window.ui.file_dialog import FileDialog
from fogwalk.window.ui.notifications import Message, Messages, Offer
from fogwalk.world import World

WATCH = "Watch"
LONG_RUN = 100_000  # steps; the loss of fewer is not worth a word


class Workbench:
    """It is also its session's `driver.Host`."""

    def __init__(self, screen: Screen, settings: Settings) -> None:
        self.screen, self.settings = screen, settings
        self.messages = Messages()
        self.dialogs = Dialogs()
        self.ui_queue = UiQueue(self.report)
        self.session = Session(self.ui_queue, self)
        self.overlay_inputs = OverlayInputs(self.session, self.ui_queue)
        self.modes: list[Mode] = []
        self.mode = WATCH  # the title of the one on show
        self.selected: Place | None = None
        self.overlays: tuple[str, ...] = ()
        self.curve = CurveSettings()
        self.lesson: OpenLesson | None = None
        self.bookmarks: dict[str, int] = {}  # the step of each
        self.is_presenting = False
        self.wants_frame = False  # set it while drawing something that moves by itself
        self.autosaver = autosave.Autosaver(settings)
        self.can_autosave = True

    @property
    def run_title(self) -> str:
        moments = [view.moment for view in self.session.views]
        return autosave.title_of([one.agent.name for one in moments], moments[0].world.name)

    @property
    def eyes(self) -> str:
        """The overlay that is shown in place of the true map, if there is one."""
        return chosen_overlays(self.overlays, self.session.moment).get("eyes", "")

    @property
    def is_told_its_state(self) -> bool:
        return bool(self.session.moment and tells_state(self.session.moment.world))

    @property
    def hides_truth(self) -> bool:
        """Whether a panel that names the true place or symbols would give a secret away."""
        symbols = self.session.moment and self.session.moment.world.symbols
        return bool(self.eyes and (not self.is_told_its_state or (symbols and symbols.errs)))

    def reveal(self) -> None:
        self.overlays = tuple(key for key in self.overlays if key != self.eyes)

    def start(self, make_run: Callable[[], Run], *, play: bool = False) -> None:
        """Watch the run that `make_run` makes on the worker's thread. The present one is kept."""

        def begin() -> None:
            self.mode = WATCH
            if play:
                self.session.play()

        self.session.pause()
        self.session.replace(lambda _: [make_run()], begin)

    def choose_file(
        self,
        title: str,
        endings: Sequence[str],
        then: Callable[[Path], object],
        name: str = "",
        *,
        kind: FileKind = "any",
        folder: Path | None = None,
        appends: bool = False,
    ) -> None:
        """Ask for a file to open, or given a `name` to suggest, for one to write.

        It starts in `folder`, or else where the last file of this `kind` was chosen.
        """

        def chosen(path: Path) -> None:
            self.settings.remember_folder(kind, path.parent)
            then(path)

        latest = (path.parent for path in self.settings.recent if path.suffix.lower() in endings)
        folder = folder or self.settings.folder_for(kind) or next(latest, None)
        self.dialogs.show(
            FileDialog(title, endings, chosen, folder=folder, name=name or None, appends=appends)
        )

    def change_curve(self, **changes: object) -> None:
        self.curve = self.curve.model_copy(update=changes)

    def remember_agent(self, agent: AgentSpec) -> None:
        """Offer an agent that was opened by its path from now on."""
        if agent.path and not agent.is_bundled and agent.path.parent != paths.user("agents"):
            self.settings.put_first("agent_files", f"{agent.path}:{agent.name}")

    def autosave(self, then: Callable[[], object] = lambda: None) -> None:
        """Save now, whether it is due or not."""
        self.autosaver.due_at = 0
        self.session.ask_all(partial(self.keep, occasion="routine"), lambda _: then())

    def autosave_if_due(self) -> None:
        if clock.now() > self.autosaver.due_at and not self.session.has_jobs:
            self.session.ask_all(partial(self.keep, occasion="routine"))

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
            title = "The agent's code failed, so the run is paused"
            self.messages.banners["fault"] = Message(str(error), "bad", title, quotes_file=True)
        elif isinstance(error, FogwalkError):
            self.messages.toast(str(error), "bad")
        elif not isinstance(error, Outdated):
            self.report_bug(error)

    def report_bug(self, error: Exception) -> None:
        words = f"This is a bug in Fogwalk. Your run is safe. {type(error).__name__}: {error}"
        if all(toast.words != words for toast in self.messages.toasts):
            traceback.print_exception(error)
            self.messages.toast(words, "bad")

    def show(self, views: tuple[RunView, ...]) -> None:
        earlier, was = self.session.views, self.session.moment and self.session.moment.world
        if not self.session.take(views):
            if self.selected and self.session.moment and was is not self.session.moment.world:
                self.selected = _same_place(self.selected, self.session.moment.world)
            return
        self.overlay_inputs.keep_only(views)
        for cause in ("fault", "file", "world file"):
            self.messages.banners.pop(cause, None)
        before, now = earlier[0].moment if earlier else None, views[0].moment
        if before is None or before.world is not now.world:
            self.selected = None
        if before is None or before.world.name != now.world.name:
            self.change_curve(measure=None, log_y=None)
        self.change_curve(x=None, y=None)
        if not {view.serial for view in earlier} & {view.serial for view in views}:
            self.bookmarks = {}  # they stay while any run that they mark is on show
        if before is None or default_overlays(before) != default_overlays(now):
            blind = (key for key in self.overlays if key in ("senses", "seen"))
            self.overlays = (*default_overlays(now), *blind)  # a new world stays a secret
        is_kept = self.can_autosave and not self.autosaver.has_passed_over
        if before and before.furthest >= LONG_RUN and not now.steps and is_kept:
            self.messages.toast("The earlier run is kept in the Gallery.")

    def on_break(self, condition: str, detail: str = "") -> None:
        self.messages.toast(f"Paused at the breakpoint “{condition}”. {detail}".strip())

    def keep(self, runs: Sequence[Run], occasion: Occasion) -> None:
        try:
            if self.autosaver.keep(runs, occasion):
                self.can_autosave = True
        except FogwalkError as error:
            is_dear = any(run.furthest >= LONG_RUN or run.interventions for run in runs)
            is_lost = occasion == "replaced" and is_dear
            self.ui_queue.post(partial(self.warn_of_no_autosave, error, list(runs) * is_lost))

    def warn_of_no_autosave(self, error: Exception, lost: Sequence[Run] = ()) -> None:
        words = str(error).replace(
            "Choose another place.", "Save them yourself, or set FOGWALK_HOME."
        )
        warning = Message(words, "warning", "Runs are not being saved automatically")
        if lost:
            warning.offer = "Bring back the last run", partial(self.session.replace, lambda _: lost)
        if self.can_autosave or lost:
            self.messages.banners["autosave"] = warning
        self.can_autosave = False

    def precompute(self, moment: Moment) -> None:
        # These may be slow, or run the agent's own code; each is remembered once worked out.
        world = moment.world
        _ = moment.status, moment.views, moment.curve, moment.behaviour
        _ = own_overlays(moment), tells_state(world)
        _ = world.shortest_path, world.graph and world.graph.positions, appearance(world).chances
        for key in {"policy", "greedy"}.intersection(self.overlays):
            moment.policy(greedy=key == "greedy")


def _same_place(place: Place, world: World) -> Place | None:
    """In a world that has changed, whose states are numbered afresh."""
    if place.cell and world.grid:
        return place_at(world, *place.cell)
    names = world.model.state_names
    return place_of(world, names.index(place.name)) if place.name in names else None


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
