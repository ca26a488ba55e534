"""Finding lessons, and telling them from other TOML files."""

import os
import re
from pathlib import Path

from fogwalk import paths
from fogwalk.errors import FogwalkError
from fogwalk.world.load import list_worlds, read_text

# With or without the s, so that a misspelt lesson is not reported as a misspelt world.
_LISTS_SCENES = re.compile(r"""^[ \t]*(\[\[?\s*["']?scenes?["']?\s*\]|scenes\s*=\s*\[)""", re.M)


def list_lessons() -> dict[str, Path]:
    """The bundled ones by name, in the order of a course."""
    files = sorted((paths.bundled("assets") / "lessons").glob("*.toml"))
    return {path.stem.lstrip("0123456789-"): path for path in files}


def is_lesson(path: Path) -> bool:
    if path.suffix.lower() != ".toml":
        return False
    try:
        text = read_text(path)
    except (FogwalkError, ValueError):
        return False  # whoever reads it next says why
    # A world may have a state called `scene`, but no lesson has states.
    return bool(_LISTS_SCENES.search(text)) and not re.search(r"^\s*\[states\b", text, re.M)


def find_lesson(name_or_path: str) -> Path | None:
    """None if it names no lesson. It may then name a world or a save."""
    if os.path.isfile(name_or_path):  # noqa: PTH113  Path's can raise
        return path.absolute() if is_lesson(path := Path(name_or_path)) else None
    return None if name_or_path in list_worlds() else list_lessons().get(name_or_path)


def starter_lesson() -> str:
    return (paths.bundled("assets") / "starter-lesson.toml").read_text(encoding="utf-8")
