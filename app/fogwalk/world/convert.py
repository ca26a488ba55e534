"""Writing a world in another format."""

import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from fogwalk.arguments import as_path
from fogwalk.errors import FogwalkError
from fogwalk.overwrite_guard import exporting
from fogwalk.world.build import options_of, tidy
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.spec import GridSpec
from fogwalk.world.formats.alphabet import tiles_of
from fogwalk.world.formats.cassandra.write import pomdp_text
from fogwalk.world.formats.moving_ai import read_map, with_default_ends
from fogwalk.world.formats.plain_map import read_plain
from fogwalk.world.formats.table_file import read_table_file, table_text
from fogwalk.world.formats.toml_edit import map_literal, with_value
from fogwalk.world.grid.rows import split_rows
from fogwalk.world.world import World


def convert_world(world: World, path: str | Path, *, force: bool = False) -> None:
    """Write a .pomdp, .toml or .tables file, by the path's ending."""
    path = as_path("path", path)
    suffix = path.suffix.lower()
    own, own_text = (
        (".tables", _tables_text) if world.source.format == "tables" else (".toml", toml_text)
    )
    if suffix not in (own, ".pomdp"):
        raise FogwalkError(f"Cannot convert to '{path.name}'. End the name in {own} or .pomdp.")
    if suffix == ".pomdp" and world.changes:
        raise FogwalkError(
            f"{world.name} changes during a run, and a .pomdp file cannot say so. Remove its "
            "[[changes]], or convert it to .toml."
        )
    if world.path and path.exists() and world.path.exists() and path.samefile(world.path):
        raise FogwalkError(f"{path} is the world's own file. Choose another name.")
    pieces = pomdp_text(world) if suffix == ".pomdp" else [own_text(world.source)]
    with exporting(path, str(world.path or world.source.file_name), force) as file:
        file.writelines(piece.encode() for piece in pieces)


def toml_text(source: WorldSource) -> str:
    """A world file that needs no options, for a source that is known to build."""
    if source.format == "pomdp":
        raise FogwalkError(f"{source.file_name} has no map, so it can be written only as .pomdp.")
    text = tidy(source.text)
    tiles = tiles_of(source.legend) if source.format == "toml" else {}
    if source.format in ("text", "csv"):
        data = read_plain(source, text).keys()
        text, tiles = f"map = {map_literal(split_rows(data['map']))}\n", data["legend"]
    for char, tile in tiles.items():
        text = with_value(text, ("legend", char), tile)
    options = options_of(source, on_grid=source.format == "map" or "map" in tomllib.loads(text))
    if source.format == "map":
        text, options = _from_moving_ai(source, options)
    for key, value in options.items():
        text = with_value(text, (key,), value)
    return text


def _tables_text(source: WorldSource) -> str:
    file = read_table_file(source.text)
    written = {key: getattr(file, key) for key in file.model_fields_set}
    return table_text(written | options_of(source, on_grid=False) | source.settings)


def _from_moving_ai(source: WorldSource, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The text, and the keys still to be set in it."""
    data = read_map(tidy(source.text), source.legend)
    spec = with_default_ends(GridSpec.model_validate(data | options))
    rows = split_rows(spec.map)
    keys = options | spec.model_dump(include={"start", "goal"}, exclude_none=True)
    for key, char in (("start", "S"), ("goal", "G")):
        if char in spec.map:  # the legend drew it
            continue
        x, y = keys[key]
        if rows[y][x] == ".":  # anywhere else, a tile would hide the ground's own kind
            rows[y] = rows[y][:x] + char + rows[y][x + 1 :]
            del keys[key]
    text = tomlkit.dumps({"name": Path(source.file_name).stem}) + f"map = {map_literal(rows)}\n"
    for char, tile in data["legend"].items():
        text = with_value(text, ("legend", char), tile)
    return text, keys
