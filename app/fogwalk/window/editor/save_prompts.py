"""Saving, and making sure that neither edits nor someone else's changes are lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from fogwalk import paths
from fogwalk.errors import FogwalkError
from fogwalk.window.ui.dialogs import Question
from fogwalk.window.workbench import Workbench
from fogwalk.world.edit.document import ChangedOnDiskError, Document

Then = Callable[[], object]


def save(
    bench: Workbench,
    document: Document,
    then: Then | None = None,
    path: Path | None = None,
    *,
    replace: bool = False,
) -> None:
    """Call `then` only once the edits are on disk."""
    try:
        saved = document.save(path, replace=replace)
    except FogwalkError as error:
        is_conflict = isinstance(error, ChangedOnDiskError)
        answers: dict[str, Then] = {
            "Save a copy": lambda: save(bench, document, then, document.free_path()),
            "Save as…": partial(save_as, bench, document, then),
        }
        title = "The file was changed elsewhere" if is_conflict else "Not saved"
        bench.dialogs.show(Question(title, f"{error} Your edits are still here.", answers))
        return
    bench.settings.put_first("recent", saved)
    bench.messages.toast(f"Saved {saved}", "good")
    if then:
        then()


def save_as(bench: Workbench, document: Document, then: Then | None = None) -> None:
    suggested = document.path or document.free_path()
    with bench.reporting():
        paths.user("worlds").mkdir(parents=True, exist_ok=True)
    # The dialog asks before it hands over a file that exists.
    accept = partial(save, bench, document, then, replace=True)
    name = f"{suggested.stem}.toml"
    usual = None if suggested == document.path else bench.settings.folder_for("world")
    folder = usual or suggested.parent
    bench.choose_file("Save the world", [".toml"], accept, name, kind="world", folder=folder)


def settle_edits(bench: Workbench, document: Document, proceed: Then) -> None:
    """Call `proceed` once nothing would be lost by it, or the user has chosen to lose it."""
    if not document.has_unsaved_edits:
        proceed()
        return

    def discard() -> None:
        document.revert()
        proceed()

    answers: dict[str, Then] = {
        "Save edits": partial(save, bench, document, proceed),
        "Discard edits": discard,
    }
    where = f"to {document.path}" if document.path else f"as {document.free_path()}"
    words = f"Your edits to {document.file_name} can be saved {where}."
    bench.dialogs.show(Question("Save the edited world?", words, answers))
