"""What the window remembers between starts."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from fogwalk import paths
from fogwalk.errors import FogwalkError
from fogwalk.files import replacing
from fogwalk.window.ui import widgets
from fogwalk.world.core.source import Kind

SCALES = (0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)
_MOST_REMEMBERED = 10
_writing = threading.Lock()
FileKind = Literal["any", "save", "world", "agent", "experiment", "lesson", "picture", "numbers"]
_Length = Annotated[int, Field(ge=240, le=16384)]


class LastScene(BaseModel):
    lesson: Path
    number: int = Field(ge=1)
    title: str
    is_on_show: bool


class Settings(BaseModel):
    theme: Literal["dark", "light"] = "dark"
    scale: float = Field(default=1.0, ge=SCALES[0], le=SCALES[-1])
    size: tuple[_Length, _Length] = (1440, 900)
    maximised: bool = False
    recent: tuple[Path, ...] = ()
    agent_files: tuple[str, ...] = ()  # FILE.py:NAME, for agents that the user opened by path
    last_run: Path | None = None
    last_scene: LastScene | None = None  # where the open lesson was when that run was saved
    legend: dict[str, Kind] = {}  # the last answers to what a map's marks mean
    unfolded: tuple[str, ...] = ()  # the sections of the setup panel that are open
    folders: dict[str, Path] = {}  # for each FileKind, where the last such file was chosen

    @classmethod
    def load(cls) -> "Settings":
        """The stored settings, or the defaults where there are none or they are damaged."""
        try:
            return cls.model_validate_json(_file().read_text("utf-8-sig"))
        except (OSError, UnicodeError, ValidationError):
            return cls()

    def change(self, **changes: Any) -> None:
        """Change and store these settings, leaving alone any that another window has stored."""
        for name, value in changes.items():
            setattr(self, name, value)
        # Where nothing can be written, autosave says so; a lost preference is not worth a word.
        with _writing, suppress(FogwalkError), replacing(_file()) as file:
            stored = self.load().model_copy(update=changes)
            file.write(stored.model_dump_json(indent=2).encode())

    def put_first(self, name: Literal["recent", "agent_files"], item: Path | str) -> None:
        if _fits_json(item):
            known = (item, *getattr(self, name), *getattr(self.load(), name))
            self.change(**{name: tuple(dict.fromkeys(known))[:_MOST_REMEMBERED]})

    def remember_run(self, path: Path, scene: LastScene | None) -> None:
        self.change(last_run=path, last_scene=scene if scene and _fits_json(scene.lesson) else None)

    def folder_for(self, kind: FileKind) -> Path | None:
        """Where the last file of this kind was chosen, if that folder is still there."""
        folder = self.folders.get(kind)
        return folder if folder and os.path.isdir(folder) else None  # noqa: PTH112

    def remember_folder(self, kind: FileKind, folder: Path) -> None:
        if _fits_json(folder):
            self.change(folders={**self.folders, **self.load().folders, kind: folder})


def _fits_json(name: Path | str) -> bool:
    return widgets.printable(str(name)) == str(name)


def _file() -> Path:
    return paths.user("settings") / "window.json"
