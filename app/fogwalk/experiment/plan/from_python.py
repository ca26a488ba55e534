"""An experiment given as a dict, which becomes a file like any other."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from fogwalk.arguments import shown
from fogwalk.config.diagnostics import KeyPath
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.load import ExperimentFile, in_python
from fogwalk.world import World

FILE_NAME = "experiment.toml"
_DEEPEST = 16
_LONGEST = 100_000


def file_from(experiment: Mapping[str, Any], out: Path) -> ExperimentFile:
    """It is kept with its results, so that their runs can be opened later."""
    data, out = _plain(experiment, ()), out.resolve()
    if isinstance(folder := data.get("folder", "."), str):
        folder = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111  Path's can raise
        try:
            data["folder"] = Path(os.path.relpath(folder, out)).as_posix()
        except ValueError:  # on another drive
            data["folder"] = str(folder)
    return ExperimentFile(out / FILE_NAME, tomlkit.dumps(data))


def _plain(value: Any, path: KeyPath) -> Any:
    """What TOML can hold. A key whose value is None is left out."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if len(path) < _DEEPEST:
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {k: _plain(v, (*path, k)) for k, v in value.items() if v is not None}
        if isinstance(value, list | tuple | range) and not value[_LONGEST:]:
            return [_plain(each, (*path, index)) for index, each in enumerate(value)]
    remedy = "Give a number, a text, True, False, or a list or dict of those."
    if isinstance(value, World):
        remedy = "Give its name or path; `world.save(path)` writes a file."
    elif isinstance(value, type):
        remedy = (
            "Workers load an agent from its file. Put the class in a .py file, and give the path."
        )
    raise FogwalkError(f"{in_python(path)} cannot be {shown(value)}. {remedy}")
