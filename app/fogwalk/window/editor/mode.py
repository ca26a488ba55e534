"""Which world is being edited: the one being watched, unless that would lose edits."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from fogwalk.engine.saves.destination import SUFFIX
from fogwalk.window.editor.document_view import DocumentView
from fogwalk.window.editor.recovery import Recovery, reopened
from fogwalk.window.editor.recovery_file import RecoveryFile
from fogwalk.window.editor.save_prompts import Then, settle_edits
from fogwalk.window.editor.selection import Clipboard
from fogwalk.window.legend_form import Options, with_legend
from fogwalk.window.ui import widgets
from fogwalk.window.ui.commands import Command
from fogwalk.window.ui.dialogs import Question
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Mode, Workbench
from fogwalk.world import WorldSource, list_worlds
from fogwalk.world.edit.document import Document, open_document
from fogwalk.world.edit.draft import Draft
from fogwalk.world.formats.endings import FORMATS
from fogwalk.world.formats.starter import starter_text
from fogwalk.world.stores import store_source

_DRAWN = ("toml", "text", "csv", "map")


class Editor(Mode):
    title = "Edit"
    symbol = "pen-ruler"
    tip = "Draw a world with the mouse"

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.view: DocumentView | None = None
        self._followed: object = None
        self._clipboard = Clipboard()
        self._recovery = Recovery(bench, self._offer_newest)

    @property
    def _document(self) -> Document | None:
        return self.view.document if self.view else None

    def commands(self) -> Sequence[Command]:
        return self.view.commands if self.view else ()

    def draw(self) -> None:
        self._follow_watched_world()
        if self.view:
            self.view.draw(self._draw_opener)
            if not imgui.is_any_item_active():
                self._recovery.follow(self._document)
            return
        with widgets.panel("tiles", (px(248), 0)):
            self._draw_opener()
        widgets.divide("right")
        with widgets.panel("nothing"):
            self._bench.messages.draw_banners(
                imgui.get_content_region_avail().y / 2, lambda cause: cause == "file"
            )
            widgets.placeholder(
                "pen-ruler",
                "There is no map to draw on",
                "Choose a map on the left, or begin a new one. A state graph is edited in a text "
                "editor, and the window follows each save.",
            )

    def poll(self) -> bool:
        self._recovery.follow(self._document)  # during a long stroke too
        return False

    def open_file(self, path: Path) -> bool:
        ending = path.suffix.lower()
        is_map = FORMATS.get(ending, "text") in _DRAWN and ending not in (SUFFIX, ".py")
        is_ours = is_map and self._bench.mode == self.title
        if is_ours:
            self._open_path(path)
        return is_ours

    def before_closing(self, proceed: Callable[[], None]) -> None:
        if self.view is None:
            proceed()
        else:
            settle_edits(self._bench, self.view.document, proceed)

    def close(self) -> None:
        self._recovery.close(self._document)

    def _offer_newest(self) -> None:
        if self._recovery.found:
            self._offer(next(iter(self._recovery.found)))

    def _offer(self, recovery_file: RecoveryFile) -> None:
        edits = self._recovery.found[recovery_file]

        def discard() -> None:
            self._recovery.discard(recovery_file)
            self._offer_newest()

        words = (
            f"Fogwalk closed before your edits to {edits.path or edits.file_name} were saved. "
            "If you cancel, they wait in the editor's list of worlds."
        )
        answers: dict[str, Then] = {
            "Restore edits": partial(self._restore, recovery_file),
            "Delete edits": discard,
        }
        self._bench.dialogs.show(Question("Bring back your unsaved world?", words, answers))

    def _restore(self, recovery_file: RecoveryFile) -> None:
        def show(document: Document, edited: Draft) -> None:
            if recovery_file in self._recovery.found:
                self._show(document)
                self._recovery.restore(recovery_file, document, edited)
                self._bench.mode = self.title

        self._bench.ui_queue.background(
            partial(reopened, self._recovery.found[recovery_file]),
            lambda both: self.before_closing(partial(show, *both)),
            self._bench.report_file_error,
        )

    def _follow_watched_world(self) -> None:
        if (moment := self._bench.session.moment) is None:
            return
        world, document = moment.last_world, self._document
        if (world.path, world.source) == self._followed:
            return
        self._followed = world.path, world.source
        if document and (document.has_unsaved_edits or document.has_written(world.source.text)):
            return
        self._show(Document(world.source, world.path) if world.grid else None)

    def _draw_opener(self) -> None:
        imgui.set_next_item_width(-imgui.FLT_MIN)
        shown = self.view.document.file_name if self.view else "Choose a world"
        with widgets.dropdown(
            "World to edit", shown, "Edit another world, or a new one"
        ) as is_open:
            if not is_open:
                return
            for number, (recovery_file, edits) in enumerate(self._recovery.found.items()):
                imgui.push_id(number)
                if widgets.option(f"Unsaved: {edits.file_name}", tip="Left by an earlier window"):
                    self._offer(recovery_file)
                imgui.pop_id()
            if widgets.option("New map", tip="A small commented world to build on"):
                self._open(_new_map)
            if widgets.option("New store", tip="A generated supermarket, different each time"):
                self._open(_new_store)
            if (moment := self._bench.session.moment) and widgets.option("The world being watched"):
                self._open(partial(Document, moment.world.source, moment.world.path))
            imgui.separator()
            for name, path in list_worlds().items():
                if FORMATS[path.suffix.lower()] in _DRAWN and widgets.option(name):
                    self._open_path(path)

    def _open_path(self, path: Path) -> None:
        def begin(options: Options) -> None:
            self._open(partial(open_document, path, **options))

        with_legend(self._bench, path, begin, must_run=False)

    def _open(self, load: Callable[[], Document]) -> None:
        """Load first and ask afterwards, so that a file that will not open costs no edits."""

        def loaded(document: Document) -> None:
            self._bench.messages.banners.pop("file", None)
            self.before_closing(partial(self._show, document))

        self._bench.ui_queue.background(load, loaded, self._bench.report_file_error)

    def _show(self, document: Document | None) -> None:
        old, self.view = (
            self.view,
            DocumentView(self._bench, document, self._clipboard) if document else None,
        )
        self._recovery.follow(document)
        if old:
            self._bench.ui_queue.post(old.map_view.canvas.picture.release)  # not in mid-frame


def _new_map() -> Document:
    return Document(WorldSource(text=starter_text(), file_name="world.toml"))


def _new_store() -> Document:
    return Document(store_source(random.randrange(1, 10_000)))
