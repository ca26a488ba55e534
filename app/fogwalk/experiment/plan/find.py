"""Finding experiment files."""

import os
from pathlib import Path

from fogwalk import paths
from fogwalk.errors import FogwalkError, suggest


def list_experiments() -> dict[str, Path]:
    """The bundled experiments, then those in the user's experiments folder, by name."""
    found: dict[str, Path] = {}
    for folder in (paths.bundled("experiments"), paths.user("experiments")):
        for path in sorted(folder.glob("[!.]*.toml")):
            found[path.name if path.stem in found else path.stem] = path
    return found


def find_experiment(name_or_path: str | Path) -> Path:
    known, text = list_experiments(), str(name_or_path)
    # Path's own methods raise on an unknown ~user or a name that is too long.
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    is_plain_name = isinstance(name_or_path, str) and text in known and not path.suffix
    if os.path.isfile(path) and not is_plain_name:  # noqa: PTH113
        return path.resolve()
    if text in known:
        return known[text]
    raise FogwalkError(
        f"There is no experiment or file '{text}'. {suggest(text, known)} "
        "`fogwalk new experiment FILE` writes one to start from."
    )


def starter_text() -> str:
    return (paths.bundled("assets") / "starter-experiment.toml").read_text(encoding="utf-8")
