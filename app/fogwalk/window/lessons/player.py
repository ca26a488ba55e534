"""Opening a lesson, and going from scene to scene."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from pathlib import Path

from fogwalk.engine import Run
from fogwalk.files import Stamp, stamp_of
from fogwalk.learning.agent_file import agent_file
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.runs import SceneBuilder
from fogwalk.lesson.spec import LessonScene
from fogwalk.lesson.view import steps_a_second
from fogwalk.window.experiments.consent import NeedsConsent, ask_consent, check_consent
from fogwalk.window.lessons.open_lesson import OpenLesson
from fogwalk.window.lessons.prepared_scene import PreparedScene
from fogwalk.window.lessons.whole_view import apply_view
from fogwalk.window.platform import clock
from fogwalk.window.storage.settings import LastScene
from fogwalk.window.ui import widgets
from fogwalk.window.ui.dialogs import Dialog
from fogwalk.window.watch import WatchMode
from fogwalk.window.workbench import LONG_RUN, WATCH, Workbench

_WORDS = {"title", "caption"}  # an edit of only these leaves the runs alone
_PATIENCE = 0.25  # seconds before a wait is worth a word


class Player:
    """Scenes are numbered from 1. The one on show stays until the one that is wanted is ready."""

    def __init__(self, bench: Workbench, watch: WatchMode) -> None:
        self._bench, self._watch, self._session = bench, watch, bench.session
        self.file: LessonFile | None = None
        self.allowed: set[Path] = set()  # Python files that the user has agreed to run
        self.agent_files: set[str] = set()  # as the lessons that were allowed name them
        self._stamp: Stamp = None  # of the file, as read
        self._reading: object = None
        self._prepared: dict[int, PreparedScene] = {}
        self._wanted = self._shown = 1
        self._asked_at: float | None = None  # None once the wanted scene has come, or failed
        self._is_installing = False
        self._looks_ahead = True
        self._scene_runs: list[object] = []  # the serials of the runs that the scene put on show
        self._runs_when_asked: list[object] = []

    def open(
        self,
        path: Path,
        number: int = 1,
        then: Callable[[], object] = lambda: None,
        *,
        looks_ahead: bool = True,
    ) -> None:
        """With `looks_ahead`, the next scene is made ready before anybody has pressed Next."""

        def begin(file: LessonFile) -> None:
            self.close()
            self.file = file
            self._shown = min(number, len(file.spec.scenes))
            self._bench.mode = WATCH
            self.go(self._shown)
            self._looks_ahead = looks_ahead
            then()

        self.read(path, begin)

    def resume(self, last: LastScene) -> None:
        """Put the lesson back above the runs on show, which were saved in that scene."""
        serials = self._session.serials

        def begin(file: LessonFile) -> None:
            titles = dict(enumerate((scene.title for scene in file.spec.scenes), 1))
            number = min(titles, key=lambda at: (titles[at] != last.title, abs(at - last.number)))
            self.file, self._shown, self._wanted = file, number, number
            self._scene_runs = serials if last.is_on_show and titles[number] == last.title else []
            self._publish()

        self.read(last.lesson, begin)

    def stop(self) -> None:
        """End the work in the background."""
        self._reading = self._asked_at = None
        self._keep_prepared(())

    def close(self) -> None:
        self.stop()
        self.file, self._scene_runs = None, []
        self._publish()

    def go(self, number: int) -> None:
        self._wanted, self._asked_at, self._looks_ahead = number, clock.now(), True
        self._runs_when_asked = self._session.serials
        failed = {other for other, scene in self._prepared.items() if scene.error}
        self._keep_prepared({number - 1, number, number + 1} - failed)
        self._prepare(number)
        self._show_if_ready()

    def poll(self) -> bool:
        """Returns whether a frame is needed."""
        if self.file and not self._reading and stamp_of(self.file.path) not in (None, self._stamp):
            self.read(self.file.path, self._take_edit)
        is_idle = self._asked_at is None and not (self._is_installing or self._session.is_replacing)
        if is_idle and self._looks_ahead and self._is_on_show:
            self._prepare(self._wanted + 1)
        return self._publish()

    @property
    def _is_on_show(self) -> bool:
        return bool(self._scene_runs) and self._scene_runs == self._session.serials

    def read(self, path: Path, then: Callable[[LessonFile], None]) -> None:
        """Call `then` once the user has agreed to any code that the lesson names."""
        bench = self._bench
        self._reading = reading = object()
        stamp = stamp_of(path)
        if self.file and self.file.path == path:
            self._stamp = stamp  # so that a mistake is reported once for each edit

        def load() -> LessonFile:
            check_consent(file := LessonFile(path), self.allowed)
            return file

        def agree(files: list[Path]) -> None:
            self.allowed.update(files)
            self.read(path, then)

        def arrive(result: LessonFile | Exception) -> None:
            if self._reading is not reading:
                return
            self._reading = None
            if isinstance(result, LessonFile):
                self._stamp = stamp
                own = filter(agent_file, result.spec.agent_names)
                self.agent_files |= {str(result.beside(name)) for name in own}
                bench.messages.banners.pop("file", None)
                then(result)
            elif isinstance(result, NeedsConsent):
                bench.dialogs.show(_Consent(result.files, partial(agree, result.files)))
            else:
                bench.report_file_error(result)

        bench.ui_queue.background(load, arrive, arrive)

    def _take_edit(self, file: LessonFile) -> None:
        """Stay with the same scene, even if it has moved, and show it again only if it changed."""
        assert self.file
        old = _apart_from_words(scene := self.file.spec.scenes[self._shown - 1])
        scenes = dict(enumerate(file.spec.scenes, 1))

        def likeness(number: int) -> tuple[bool, bool, int]:
            other = scenes[number]
            is_same = _apart_from_words(other) == old
            return other.title == scene.title, is_same, -abs(number - self._shown)

        is_waiting = self._asked_at is not None or self._wanted != self._shown
        self.file, self._shown = file, max(scenes, key=likeness)
        self._keep_prepared(())
        if is_waiting:
            self.go(min(self._wanted, len(scenes)))
        elif _apart_from_words(scenes[self._shown]) != old and self._is_on_show:
            self.go(self._shown)
        else:
            self._wanted = self._shown
        self._publish()

    def _prepare(self, number: int) -> None:
        if self.file and number <= len(self.file.spec.scenes) and number not in self._prepared:
            builder, queue = SceneBuilder(self.file, number - 1), self._bench.ui_queue
            self._prepared[number] = PreparedScene(builder, queue, self._show_if_ready)

    def _keep_prepared(self, numbers: Container[int]) -> None:
        for number in [number for number in self._prepared if number not in numbers]:
            self._prepared.pop(number).cancel()

    def _show_if_ready(self) -> None:
        if self._asked_at is not None and not self._is_installing:
            prepared = self._prepared[self._wanted]
            if self._session.serials != self._runs_when_asked:
                self._asked_at, self._wanted = None, self._shown  # the user has turned elsewhere
            elif prepared.error:
                self._asked_at = None
                self._bench.report_file_error(prepared.error)
            elif prepared.is_ready:
                self._asked_at = None
                self._install(prepared, self._wanted)
        self._publish()

    def _install(self, prepared: PreparedScene, number: int) -> None:
        bench, scene, file = self._bench, prepared.scene, self.file

        def make(_: Sequence[Run]) -> list[Run]:
            runs = prepared.copies()
            planned = max([runs[0].furthest, *scene.bookmarks.values(), *dict(scene.pace)])
            bench.autosaver.pass_over(runs, scene.bookmarks, planned + LONG_RUN)
            return runs

        def begin() -> None:
            if self.file and file and self.file.path == file.path:
                self._shown = min(number, len(self.file.spec.scenes))
                self._scene_runs = self._session.serials
            apply_view(bench, self._watch, scene)
            pace = [(0, scene.speed), *scene.pace]
            self._watch.playback.follow_pace([(step, steps_a_second(to)) for step, to in pace])
            if scene.play and scene.breakpoints:  # which hold only once the worker has checked them
                self._session.ask(lambda *_: self._session.serials, play)
            elif scene.play:
                self._session.play()
            finish()

        def play(serials: list[object]) -> None:
            if serials == self._session.serials and not self._is_installing:
                self._session.play()

        def fail(error: Exception) -> None:
            bench.report(error)
            finish()

        def finish() -> None:
            self._is_installing, self._runs_when_asked = False, self._session.serials
            self._show_if_ready()

        self._is_installing = True
        self._session.pause()
        self._session.replace(make, begin, label=f"Setting up “{scene.title}”", failed=fail)

    def _publish(self) -> bool:
        """Tell the other panels. Returns whether there is news."""
        earlier, lesson, last = self._bench.lesson, None, None
        if self.file:
            scenes = self.file.spec.scenes
            lesson = OpenLesson(
                title=self.file.spec.title,
                scene_titles=tuple(scene.title for scene in scenes),
                number=self._shown,
                caption=scenes[self._shown - 1].caption * self._is_on_show,
                is_on_show=self._is_on_show,
                wanted=self._wanted,
                waiting=self._waiting,
                go=self.go,
                close=self.close,
            )
            last = LastScene(
                lesson=self.file.path,
                number=lesson.number,
                title=lesson.scene_title,
                is_on_show=lesson.is_on_show,
            )
        self._bench.lesson, self._bench.autosaver.last_scene = lesson, last
        return lesson != earlier

    @property
    def _waiting(self) -> str:
        is_late = self._asked_at is not None and clock.now() - self._asked_at > _PATIENCE
        is_first = not self._scene_runs and (self._asked_at is not None or self._is_installing)
        if not (is_late or is_first):
            return ""
        step = prepared.step if (prepared := self._prepared.get(self._wanted)) else 0
        return f"Getting scene {self._wanted} ready" + (f": step {step:,}" if step else "…")


class _Consent(Dialog):
    title = "This lesson runs Python code"
    size = (560, 0)

    def __init__(self, files: list[Path], agree: Callable[[], None]) -> None:
        self._files, self._agree = files, agree

    def draw(self) -> None:
        if ask_consent(self._files):
            self.close()
            self._agree()
        widgets.same_line_if_room(widgets.button_width("Cancel"))
        if widgets.button("Cancel", keys="Esc"):
            self.close()


def _apart_from_words(scene: LessonScene) -> object:
    return scene.model_dump(exclude=_WORDS)
