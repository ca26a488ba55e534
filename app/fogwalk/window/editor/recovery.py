"""Keeping unsaved edits on disk as they are made, and bringing back those that were left."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from fogwalk.errors import FogwalkError
from fogwalk.window.editor.recovery_file import Edits, RecoveryFile, abandoned
from fogwalk.window.platform import clock
from fogwalk.window.session.worker import Worker, WorkItem
from fogwalk.window.ui.notifications import Message
from fogwalk.window.workbench import Workbench
from fogwalk.world import WorldSource
from fogwalk.world.edit.document import Document, open_document
from fogwalk.world.edit.draft import Draft

_PATIENCE = 10.0  # seconds that closing waits for the disk


class Recovery:
    """Files are touched only on its worker's thread, so that no frame waits for the disk."""

    def __init__(self, bench: Workbench, on_found: Callable[[], object]) -> None:
        self.found: dict[RecoveryFile, Edits] = {}  # left by earlier windows
        self._bench = bench
        self._worker = Worker(lambda: None)
        self._recovery_file = RecoveryFile()
        self._claimed: dict[RecoveryFile, Edits] = {}
        self._saved: Draft | None = None
        self._wanted: Draft | None = None  # what the recovery file should hold
        self._kept: Draft | None = None  # and what it does

        def claim() -> None:
            self._claimed = abandoned()
            bench.ui_queue.post(partial(self.found.update, self._claimed))
            bench.ui_queue.post(on_found)

        self._do(claim)

    def follow(self, document: Document | None) -> None:
        """Have the recovery file hold the document's edits, or nothing if it has none."""
        if document and document.has_unsaved_edits:
            if document.draft != self._wanted:
                self._wanted = document.draft
                self._do(partial(self._write, document, self._saved, document.draft), "write")
            return
        self._saved = document.draft if document else None
        if self._wanted:
            self._wanted = None
            self._do(self._empty)

    def restore(self, recovery_file: RecoveryFile, document: Document, edited: Draft) -> None:
        """Make the edits again in the document that is being followed, as one step to undo."""
        document.draft, document.cells = edited, edited.cells()
        document.finish_step()
        del self.found[recovery_file]
        self._wanted = edited
        self._do(
            partial(setattr, self, "_recovery_file", recovery_file)
        )  # so they are never off the disk
        self.follow(document)

    def discard(self, recovery_file: RecoveryFile) -> None:
        del self.found[recovery_file]
        self._do(recovery_file.discard)

    def close(self, document: Document | None) -> None:
        if document and document.has_unsaved_edits:
            self._wanted = None  # so that it is written again, in case the last write failed
        self.follow(document)
        done = threading.Event()

        def release() -> None:
            for recovery_file in (self._recovery_file, *self._claimed):
                recovery_file.release()
            done.set()

        self._do(release)
        clock.wait(done, _PATIENCE)
        self._worker.retire()
        if document and document.has_unsaved_edits:
            words = f"Your unsaved edits to {document.file_name} will be offered at the next start."
            if self._kept != document.draft:
                words = f"Your unsaved world could not be kept, so here it is.\n{document.text()}"
            with suppress(OSError):  # after a hang-up there is no terminal
                print(words, file=sys.stderr)

    def _write(self, document: Document, saved: Draft | None, draft: Draft) -> None:
        path = str(document.path.absolute()) if document.path else None
        edits = Edits(document.file_name, path, document.text(saved), document.text(draft))
        try:
            self._recovery_file.write(edits)
        except FogwalkError as error:
            self._bench.ui_queue.post(partial(self._warn, error))
        else:
            self._kept = draft

    def _empty(self) -> None:
        self._recovery_file.discard()
        self._recovery_file, self._kept = RecoveryFile(), None

    def _warn(self, error: Exception) -> None:
        words, title = (
            f"{error} Save often, or set FOGWALK_HOME.",
            "Edits are not being saved automatically",
        )
        self._bench.messages.banners["edits"] = Message(words, "warning", title)

    def _do(self, work: Callable[[], object], slot: str = "") -> None:
        self._worker.submit(WorkItem(lambda _: self._bench.ui_queue.attempt(work), slot=slot))


def reopened(edits: Edits) -> tuple[Document, Draft]:
    """The document as it was last saved, and the draft that it had become.

    If its file has changed since, the document has no file, so saving it makes a new one.
    """
    saved, edited = (
        Document(WorldSource(text=text, file_name=edits.file_name))
        for text in (edits.saved_text, edits.text)
    )
    with suppress(FogwalkError):
        if edits.path and (on_disk := open_document(Path(edits.path))).text() == edits.saved_text:
            saved = on_disk
    return saved, edited.draft
