"""A map being edited, and the file that it came from and is saved to."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fogwalk import paths
from fogwalk.config.diagnostics import Findings, InvalidFile, ParseError
from fogwalk.errors import FogwalkError
from fogwalk.files import replacing
from fogwalk.world.build import tidy, world_from_source
from fogwalk.world.convert import toml_text
from fogwalk.world.core.source import WorldSource
from fogwalk.world.edit.draft import Draft, Editing, checked_spec
from fogwalk.world.formats.alphabet import checked_legend
from fogwalk.world.formats.plain_map import read_plain
from fogwalk.world.grid.parse import check_spaces, full_legend, read_tiles
from fogwalk.world.grid.rows import floor_of
from fogwalk.world.load import is_bundled, list_worlds, read_source


class ChangedOnDiskError(FogwalkError):
    """Saving would overwrite a file that the editor has not seen as it is now."""


def open_document(path: Path, legend: Mapping[str, str] | None = None) -> "Document":
    """Also opens a map that was saved unfinished, say with no way to its goal yet."""
    source = read_source(path, legend=checked_legend(legend))
    try:
        world_from_source(source, str(path))
    except InvalidFile:
        if not _can_be_drawn_on(source):
            raise
    return Document(source, path)


def _can_be_drawn_on(source: WorldSource) -> bool:
    findings = Findings()
    with suppress(FogwalkError, ParseError, ValueError, RecursionError):
        is_plain = source.format in ("text", "csv")
        if source.format == "toml" or (
            is_plain and not read_plain(source, tidy(source.text)).doubt
        ):
            spec = checked_spec(toml_text(source))
            check_spaces(spec, findings)
            return read_tiles(spec.map, full_legend(spec), findings) is not None and not findings
    return False


class Document(Editing):
    def __init__(self, source: WorldSource, path: Path | None = None) -> None:
        """`source` has well-formed keys and rows, and is what `path` held when it was read."""
        # An imported map may have nothing but its options to take a start and a goal from.
        is_imported = source.format in ("map", "csv") or bool(source.legend)
        if not is_imported:
            source = WorldSource(text=source.text, format=source.format, file_name=source.file_name)
        has_keys = source.format not in ("pomdp", "tables")
        super().__init__(toml_text(source) if has_keys else "", source.file_name)
        self.file_name = source.file_name
        self._format = source.format
        if source.format == "text" and not is_imported:
            self._floor = floor_of(tidy(source.text))
        self._path = None if path is None or is_imported or is_bundled(path) else path
        self._text_on_disk = source.text
        self._saved = self.draft

    def source(self, draft: Draft | None = None) -> WorldSource:
        return WorldSource(text=self.text(draft), file_name=f"{Path(self.file_name).stem}.toml")

    def revert(self) -> None:
        """Go back to what was last saved, as a step that can be undone."""
        self.finish_step()
        self.draft, self.cells = self._saved, self._saved.cells()
        self.finish_step()

    @property
    def has_unsaved_edits(self) -> bool:
        return self.draft != self._saved

    @property
    def path(self) -> Path | None:
        """The file that saving replaces. None when saving makes a new file for the user."""
        stays_bare = self._format == "text" and self.draft.settings == self._first.settings
        return self._path if self._format == "toml" or stays_bare else None

    def free_path(self) -> Path:
        """A name in the user's folder that no world has yet."""
        stem, taken = Path(self.file_name).stem, {name.casefold() for name in list_worlds()}
        names = (f"my-{stem}", *(f"my-{stem}-{number}" for number in range(2, len(taken) + 2)))
        name = next(name for name in names if name.casefold() not in taken)
        return paths.user("worlds") / f"{name}.toml"

    def has_written(self, text: str) -> bool:
        """Whether `text` is this document, as it is now or as its file has it."""
        return text in (self._text_on_disk, self.text())

    def save(self, path: Path | None = None, *, replace: bool = False) -> Path:
        """Save in place, or else as a new file. Only `replace` overwrites text not yet seen."""
        self.finish_step()
        path = path or self.path or self.free_path()
        is_own = path == self.path
        if is_bundled(path):
            raise FogwalkError("The bundled worlds cannot be changed. Save it in another folder.")
        if not is_own and path.suffix.lower() != ".toml":
            raise FogwalkError(f"A world is saved as TOML. End the name '{path.name}' in .toml.")
        found = ""
        with suppress(OSError):
            found = path.read_bytes().decode("utf-8-sig", "replace")
        is_as_seen = is_own and found.splitlines() == self._text_on_disk.splitlines()
        if path.exists() and not (is_as_seen or replace):
            cause = "has changed on disk since it was opened" if is_own else "already exists"
            raise ChangedOnDiskError(f"{path} {cause}, so it is left alone.")
        is_bare = is_own and self._format == "text"
        text = "\n".join(self._typed(self.draft)) + "\n" if is_bare else self.text()
        with replacing(path) as file:
            file.write(text.replace("\n", "\r\n" if "\r\n" in found else "\n").encode())
        self._path, self.file_name, self._text_on_disk = path, path.name, text
        self._format, self._saved = "text" if is_bare else "toml", self.draft
        return path
