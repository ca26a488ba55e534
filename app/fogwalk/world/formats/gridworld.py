"""Building a world from a map."""

import numpy as np

from fogwalk.arrays import Bools
from fogwalk.config.diagnostics import Findings
from fogwalk.errors import suggest
from fogwalk.world.core import limits
from fogwalk.world.core.model import Model
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.spec import GridSpec, mean_and_sd
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.line_of_sight import ALL_ROUND
from fogwalk.world.grid.motion import action_marks, action_table, check_motion
from fogwalk.world.grid.names import CellNames
from fogwalk.world.grid.observations import check_sensors, grid_sensor
from fogwalk.world.grid.parse import check_legend, full_legend, lay_out, read_tiles
from fogwalk.world.grid.rows import read_drawing
from fogwalk.world.grid.symbols import Symbols
from fogwalk.world.grid.transitions import grid_outcomes, too_many_outcomes
from fogwalk.world.grid.views import observed_views
from fogwalk.world.shortest_paths import cell_distances, steps_to_goal
from fogwalk.world.world import World, assemble


def grid_world(spec: GridSpec, source: WorldSource, findings: Findings) -> World | None:
    """None if `findings` has been told why there is no world."""
    before = len(findings)
    check_motion(spec.motion, findings)
    check_sensors(spec, findings)
    rules_hold = len(findings) == before
    check_legend(spec, findings)
    legend = full_legend(spec)
    before = len(findings)
    tile_at = read_tiles(spec.map, legend, findings)
    if tile_at is None:
        return None
    misread = len(findings) > before
    before = len(findings)
    grid = lay_out(spec, legend, tile_at, findings)
    check_doors(grid, findings)
    if not check_size(grid, findings):
        return None
    has_ends = len(findings) == before and check_ends(spec, grid, findings, misread=misread)
    before = len(findings)
    check_sight(spec, grid, findings)
    if not (has_ends and rules_hold) or (grid.observes_view and len(findings) > before):
        return None

    start = (start_cells(grid).ravel()[grid.state_cell] & (grid.state_load == 0)).astype(float)
    start /= start.sum()
    outcomes = grid_outcomes(spec, grid, start, findings)
    if outcomes is None:
        return None
    sight, symbols, views = spec.sight, None, None
    if grid.symbol_names or sight.noise_symbols:
        symbols = Symbols(grid, sight.noise_symbols, sight.miss, sight.mistake)
    if not grid.observes_view:
        sensing = grid_sensor(spec.sensors, grid, findings)
    else:
        views = observed_views(grid, symbols, findings)
        sensing = (views.sensor, views.names) if views else None
    if sensing is None:
        return None
    model = Model(
        state_names=CellNames(grid),
        action_names=tuple(action_table(spec.motion)),
        action_marks=action_marks(spec.motion),
        observation_names=sensing[1],
        discount=spec.discount,
        start=start,
        start_sensor_row=np.arange(len(start), dtype=np.int32),
        terminal=grid.ends.ravel()[grid.state_cell],
        outcomes=outcomes,
        sensor=sensing[0],
    )
    goal = ",".join(map(str, spec.goal)) if isinstance(spec.goal, list) else spec.goal
    stranded = np.zeros_like(grid.solid)
    if grid.goal.any() and not grid.is_plain:
        stranded.flat[grid.state_cell[(start > 0) & (steps_to_goal(model) < 0)]] = True
        if not _check_way(grid, stranded, findings):
            return None
    elif grid.goal.any() and not grid.start.any():
        stranded = _walled_off(grid)
    notes = [*_replaced_tiles(grid), *_shut_in(stranded), *_keyless(grid)]
    notes += read_drawing(spec.map, spec.legend).notes
    return assemble(
        spec,
        source,
        model,
        findings,
        goal=goal,
        grid=grid,
        symbols=symbols,
        views=views,
        notes=notes,
    )


def _replaced_tiles(grid: Grid) -> list[str]:
    """A note on each of # S G whose legend entry takes its meaning away without saying so."""
    tiles = {grid.chars[index]: grid.tiles[index] for index in grid.tiles_used}
    return [
        f"The legend's entry for '{char}' replaces its usual meaning, so it is not a {key}. "
        f"Add {key} = true to keep that, or {key} = false if this is meant."
        for char, key in (("#", "wall"), ("S", "start"), ("G", "goal"))
        if char in tiles and not {key, "symbol"} & tiles[char].model_fields_set
    ]


def _keyless(grid: Grid) -> list[str]:
    doors = {grid.tiles[index].door for index in grid.tiles_used} - {None, *grid.items.keys}
    return [
        f"The {door} key is not on the map, so its door never opens."
        for door in sorted(filter(None, doors))
    ]


def _shut_in(stranded: Bools) -> list[str]:
    """A note on any floor that is a start only by default, and has no way to the goal."""
    return [
        f"The map has no start, so episodes also begin on floor that has no way to the goal, "
        f"such as {x},{y}. Mark a start with S, or fill that floor with walls."
        for y, x in np.argwhere(stranded)[:1]
    ]


def start_cells(grid: Grid) -> Bools:
    """A map of where episodes begin."""
    floor = grid.start if grid.start.any() else grid.state_count > 0
    return floor & ~grid.ends & ~grid.items.changeable


def check_doors(grid: Grid, findings: Findings) -> None:
    keys = [tile.key for tile in grid.tiles if tile.key]
    for index in grid.tiles_used:
        if (door := grid.tiles[index].door) and door not in keys:
            remedy = suggest(door, keys) if keys else f'Add a tile with key = "{door}".'
            message = f"No tile is the key '{door}'. {remedy}"
            findings.add(message, "legend", grid.chars[index], "door")


def check_size(grid: Grid, findings: Findings) -> bool:
    """Whether the states and their outcomes will fit. This makes none of them."""
    margin = 2 * int(grid.sight_radius) * grid.has_sight
    room = limits.PLACES // ((grid.width + margin) * (grid.height + margin))
    if grid.loads > room:
        count, most = len(grid.items), room.bit_length() - 1
        states = f"{grid.states:,}" if count < 40 else f"more than 2^{count}"
        findings.add(
            f"Each key and each pick-up doubles the states, and with {count:,} of them there "
            f"would be {states}. A map of this size has room for {most}. Remove {count - most:,}.",
            "map",
        )
        return False
    moves = sum(move.chance > 0 for each in action_table(grid.motion).values() for move in each)
    return not too_many_outcomes(grid.states * moves, grid, findings)


def check_ends(spec: GridSpec, grid: Grid, findings: Findings, *, misread: bool = False) -> bool:
    """Whether there is somewhere to start, something to gain, and a way between them."""
    if (clash := np.argwhere(grid.start & grid.ends)).size:
        y, x = clash[0]
        findings.add_at(f"The start {x},{y} is already at the goal or an ending. Move one.", x, y)
        return False
    if (clash := np.argwhere(grid.start & (grid.items.changeable | grid.solid))).size:
        y, x = clash[0]
        tile = grid.tile_name(grid.tile_at[y, x])
        findings.add_at(f"The start {x},{y} is on the {tile}. Move one.", x, y)
        return False
    if not start_cells(grid).any():
        findings.add("There is nowhere to start. Add some floor (.) or a start (S).", "map")
        return False
    if not grid.goal.any():
        pays = (any(mean_and_sd(grid.tiles[index].reward)) for index in grid.tiles_used)
        has_point = grid.ends.any() or any(pays)
        if not has_point and not misread:
            names = grid.symbol_names
            other = f'add goal = "{names[0]}"' if names else "give a cell such as 3,4 as the goal"
            findings.add(f"The map has no goal. Mark one with G, or {other}.", "map")
        return bool(has_point)
    # On any other map, only the model can tell.
    return not grid.is_plain or _check_way(grid, _walled_off(grid), findings)


def _walled_off(grid: Grid) -> Bools:
    return start_cells(grid) & (cell_distances(grid, grid.goal, towards=True) < 0)


def _check_way(grid: Grid, stranded: Bools, findings: Findings) -> bool:
    if (stranded & grid.start).any() or np.array_equal(stranded, start_cells(grid)):
        (y, x), (start_y, start_x) = np.argwhere(grid.goal)[0], np.argwhere(stranded)[0]
        cause = f"The goal at {x},{y} cannot be reached from the start at {start_x},{start_y}."
        hints = ["no key lies behind its own door"] * bool(grid.items.shut(0).any())
        hints += ["the wind lets a step end on the goal"] * grid.has_wind
        hint = f" Check that {', and that '.join(hints)}." * bool(hints)
        findings.add_at(f"{cause} Open a way between them, or move one.{hint}", x, y)
        return False
    return True


def check_sight(spec: GridSpec, grid: Grid, findings: Findings) -> None:
    noise, floor = (
        spec.sight.noise_symbols,
        np.count_nonzero(grid.state_count * ~grid.items.changeable),
    )
    if noise > floor:
        message = (
            f"There are {noise} noise symbols but only {floor} floor cells. Use {floor} or fewer."
        )
        findings.add(message, "sight", "noise_symbols")
    if spec.sight.angle < ALL_ROUND and not spec.motion.headings:
        message = "A cone of sight needs a way to face. Add headings = true under [motion]."
        findings.add(message, "sight", "angle", on_key=True)
    kinds = len(grid.symbol_names) + bool(noise)
    for key, least, needed in (("miss", 1, "a symbol"), ("mistake", 2, "two different symbols")):
        if getattr(spec.sight, key) and kinds < least:
            message = f"'{key}' needs {needed} on the map. Draw more, or remove this."
            findings.add(message, "sight", key, on_key=True)
    if spec.sight.miss + spec.sight.mistake > 1:
        findings.add("'miss' and 'mistake' sum to more than 1. Lower one.", "sight", "mistake")
    if not kinds:
        return
    lines = (np.count_nonzero(grid.symbol_at >= 0) + noise * bool(grid.items)) * grid.loads
    lines *= grid.sight.lines_per_cell
    if lines > limits.SIGHT_LINES:
        findings.add(
            f"The symbols need {lines:,} lines of sight, and the limit is {limits.SIGHT_LINES:,}. "
            "Use a smaller radius or fewer symbol cells.",
            "sight",
            "radius",
        )
