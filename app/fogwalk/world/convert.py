"""Writing a world in another format."""

import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from fogwalk.errors import FogwalkError
from fogwalk.overwrite_guard import exporting
from fogwalk.world.build import options_of, tidy
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.spec import GridSpec
from fogwalk.world.formats.cassandra.write import pomdp_text
from fogwalk.world.formats.moving_ai import read_map, with_default_ends
from fogwalk.world.formats.toml_edit import map_literal, with_value
from fogwalk.world.grid.parse import split_rows
from fogwalk.world.world import World


def convert_world(world: World, path: Path, *, force: bool = False) -> None:
    """Write a .pomdp or a .toml file, by the path's ending."""
    suffix = path.suffix.lower()
    if suffix not in (".pomdp", ".toml"):
        raise FogwalkError(f"Cannot convert to '{path.name}'. End the name in .toml or .pomdp.")
    if world.path and path.exists() and world.path.exists() and path.samefile(world.path):
        raise FogwalkError(f"{path} is the world's own file. Choose another name.")
    pieces = pomdp_text(world) if suffix == ".pomdp" else [toml_text(world.source)]
    with exporting(path, str(world.path or world.source.file_name), force) as file:
        file.writelines(piece.encode() for piece in pieces)


def toml_text(source: WorldSource) -> str:
    """A world file that needs no options, for a source that is known to build."""
    if source.format == "pomdp":
        raise FogwalkError(f"{source.file_name} has no map, so it can be written only as .pomdp.")
    text = tidy(source.text)
    if source.format == "text":
        text = f"map = {map_literal(split_rows(text))}\n"
    options = options_of(source, on_grid=source.format == "map" or "map" in tomllib.loads(text))
    if source.format == "map":
        text, options = _from_moving_ai(source, options)
    for key, value in options.items():
        text = with_value(text, (key,), value)
    return text


def _from_moving_ai(source: WorldSource, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The text, and the keys still to be set in it."""
    data = read_map(tidy(source.text))
    spec = with_default_ends(GridSpec.model_validate(data | options))
    rows, keys = split_rows(spec.map), options | spec.model_dump(include={"start", "goal"})
    for key, char in (("start", "S"), ("goal", "G")):
        x, y = keys[key]
        if rows[y][x] == ".":  # anywhere else, a tile would hide the ground's own kind
            rows[y] = rows[y][:x] + char + rows[y][x + 1 :]
            del keys[key]
    text = tomlkit.dumps({"name": Path(source.file_name).stem}) + f"map = {map_literal(rows)}\n"
    for char, tile in data["legend"].items():
        text = with_value(text, ("legend", char), tile)
    return text, keys
