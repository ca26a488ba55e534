"""Where bundled files and the user's own files live."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Literal

import platformdirs


def bundled(kind: Literal["worlds", "experiments", "saves", "assets"]) -> Path:
    return Path(str(files(f"fogwalk.bundled.{kind}")))


def save_or_example(path: Path) -> Path:
    """The example save with this name, unless there is a file of that name here."""
    example = bundled("saves") / f"{path.name.removesuffix('.fogwalk')}.fogwalk"
    is_example = len(path.parts) == 1 and not os.path.lexists(path) and os.path.lexists(example)
    return example if is_example else path


def user(kind: Literal["worlds", "agents", "experiments", "saves", "settings"]) -> Path:
    """One of the user's folders, which need not exist yet."""
    return Path(os.environ.get("FOGWALK_HOME") or platformdirs.user_data_dir("fogwalk")) / kind


def cache() -> Path:
    return Path(os.environ.get("FOGWALK_CACHE") or platformdirs.user_cache_dir("fogwalk"))
