"""Finding experiment files."""

from pathlib import Path

from fogwalk import folders
from fogwalk.errors import FogwalkError, suggest


def list_experiments() -> dict[str, Path]:
    """The bundled experiments, then those in the user's experiments folder, by name."""
    found: dict[str, Path] = {}
    for folder in (folders.bundled("experiments"), folders.user("experiments")):
        for path in sorted(folder.glob("[!.]*.toml")):
            found[path.name if path.stem in found else path.stem] = path
    return found


def find_experiment(name_or_path: str | Path) -> Path:
    known = list_experiments()
    path = Path(name_or_path).expanduser()
    if isinstance(name_or_path, str) and name_or_path in known and not path.suffix:
        return known[name_or_path]
    if path.is_file():
        return path.resolve()
    if str(name_or_path) in known:
        return known[str(name_or_path)]
    raise FogwalkError(
        f"There is no experiment or file '{name_or_path}'. {suggest(str(name_or_path), known)} "
        "`fogwalk new experiment FILE` writes one to start from."
    )


def starter_text() -> str:
    return (folders.bundled("assets") / "starter-experiment.toml").read_text(encoding="utf-8")
