"""Finding and reading world files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fogwalk import paths
from fogwalk.arguments import as_path, checked, is_whole
from fogwalk.config.diagnostics import ParseError
from fogwalk.errors import FogwalkError, suggest
from fogwalk.world.build import tidy, world_from_source
from fogwalk.world.core import limits
from fogwalk.world.core.source import Place, WorldSource
from fogwalk.world.formats import table_file
from fogwalk.world.formats.alphabet import NeedsLegend, checked_legend
from fogwalk.world.formats.endings import FORMATS, format_of, wrong_ending
from fogwalk.world.formats.moving_ai import read_map
from fogwalk.world.formats.plain_map import read_plain
from fogwalk.world.gym_table import environment_world, is_environment, time_limit
from fogwalk.world.t_maze import t_maze_named
from fogwalk.world.world import World

_WANTED = {
    "step_limit": "a whole number",
    "ends": "a list of names",
    "discount": "a number from 0 to 1",
}


def list_worlds() -> dict[str, Path]:
    """Files by name: the bundled ones, then the user's. A user's file never hides a bundled one."""
    found: dict[str, Path] = {}
    for folder in (paths.bundled("worlds"), paths.user("worlds")):
        for path in sorted(folder.glob("[!.]*")):
            if path.suffix.lower() in FORMATS:
                found[tidy(path.name if tidy(path.stem) in found else path.stem)] = path
    return found


def is_bundled(path: Path) -> bool:
    return path.resolve().parent == paths.bundled("worlds").resolve()


def find_world(name_or_path: str | os.PathLike[str]) -> Path:
    path = as_path("world", name_or_path, "a world's name, a path or a Gymnasium environment")
    known, text = list_worlds(), os.fspath(name_or_path)
    if isinstance(name_or_path, str) and tidy(text) in known and not os.path.isfile(text):  # noqa: PTH113
        return known[tidy(text)]
    if os.path.isfile(path):  # noqa: PTH113
        return path
    if os.path.isdir(path):  # noqa: PTH112
        raise FogwalkError(f"'{text}' is a folder. Name a world file in it.")
    raise FogwalkError(f"There is no world or file called '{text}'. {suggest(path.stem, known)}")


def read_text(path: Path) -> str:
    kind = FORMATS.get(path.suffix.lower())
    most = (table_file.MOST_BYTES if kind == "tables" else limits.FILE_BYTES) // 2**20
    try:
        if (size := path.stat().st_size) > most * 2**20:
            raise FogwalkError(
                f"{path} is {size / 2**20:.0f} MB. The most that can be read is {most} MB."
            )
        # Old .pomdp files have comments in all sorts of encodings, and only ASCII outside them.
        errors = "replace" if kind == "pomdp" else "strict"
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FogwalkError(
            f"{path}:{line}: This is not UTF-8 text. Save the file as UTF-8."
        ) from None
    except OSError as error:
        raise FogwalkError(f"Cannot read {path}: {error.strerror}.") from error


@checked
def load_world(
    name_or_path: Any,
    *,
    goal: Place | int | None = None,
    start: Place | int | Mapping[Any, float] | None = None,
    step_limit: int | None = None,
    ends: Sequence[Any] = (),
    observe_start: bool = False,
    discount: float | None = None,
    legend: Mapping[str, str] | Sequence[Any] | None = None,
) -> World:
    """A bundled or user world by name, a world file, or a Gymnasium environment with a table `P`.

    `t-maze-20` is the T-maze with a corridor of 20 cells, and likewise for any length.

    `goal` is a symbol, a cell (x, y) or a state; `start` is a cell or a state; `ends` names more
    cells or states that end an episode. Each replaces what the file says. With `observe_start`, a
    .pomdp file's episodes begin with an observation drawn from O. `legend` says what a map's
    characters stand for, as in {"%": "wall"}: a wall, floor, start, goal, or a cell that ends.
    """
    ends = (ends,) if isinstance(ends, str) else ends
    options: dict[str, Any] = {"goal": goal, "start": start, "step_limit": step_limit, "ends": ends}
    options |= {"discount": discount, "legend": checked_legend(legend)}
    if is_environment(name_or_path):
        options["legend"] = options["legend"] or None
        return _from_environment(name_or_path, options)
    if text := _generated(name_or_path):
        name = f"{name_or_path}.toml"
        return world_from_source(_source(name, text=text, observe_start=observe_start, **options))
    path = find_world(name_or_path)
    source = read_source(path, observe_start=observe_start, **options)
    world = world_from_source(source, path.name if is_bundled(path) else str(path))
    return replace(world, path=path.absolute())


def _from_environment(env: Any, options: dict[str, Any]) -> World:
    """Its states may also be given by number."""
    own = getattr(getattr(env, "unwrapped", env), "world", None)
    if not isinstance(own, World):
        start = None if isinstance(options["start"], str) else options.pop("start")
        world = environment_world(env, options.pop("discount"), start)
    else:
        world = own
        limit = time_limit(env, own.name)
        if limit and limit < own.step_limit and options["step_limit"] is None:
            options["step_limit"] = limit

    def named(place: Any) -> Any:
        is_number = is_whole(place) and 0 <= place < world.model.states
        return world.model.state_names[place] if is_number else place

    if isinstance(options["ends"], list | tuple):
        options["ends"] = [*map(named, options["ends"])] or None
    options |= {key: named(options.get(key)) for key in ("goal", "start")}
    given = {key: value for key, value in options.items() if value is not None}
    return world_from_source(_source(**dict(world.source) | given), world.name) if given else world


def _generated(name: str | os.PathLike[str]) -> str | None:
    """The text of a world that is made from its name, unless the user has a file of that name."""
    if not isinstance(name, str) or os.path.isfile(name) or name in list_worlds():  # noqa: PTH113
        return None
    return t_maze_named(name)


def legend_wanted(path: Path) -> NeedsLegend | None:
    """What to ask about a map whose one problem so far is unknown marks. It builds no world."""
    if format_of(path) not in ("text", "csv", "map"):
        return None
    source = read_source(find_world(path))
    text = tidy(source.text)
    try:
        read_map(text) if source.format == "map" else read_plain(source, text)
    except ParseError as error:
        first, *others = error.args
        if isinstance(first, NeedsLegend) and not (others or wrong_ending(text, source.format)):
            return first
    return None


def read_source(path: Path, **options: Any) -> WorldSource:
    return _source(path.name, format=format_of(path), text=read_text(path), **options)


def _source(file_name: str, **fields: Any) -> WorldSource:
    try:
        return WorldSource(file_name=tidy(file_name), **fields)
    except ValidationError as invalid:
        option = invalid.errors()[0]["loc"][0]
        wanted = _WANTED.get(str(option), "a name or a cell (x, y)")
        raise FogwalkError(f"Give {option} as {wanted}.") from None
