"""What the agent observes on a grid. Sensor row s belongs to state s."""

from collections.abc import Sequence
from itertools import compress, product

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.config.diagnostics import Findings
from fogwalk.world.core import limits
from fogwalk.world.core.model import Sensor
from fogwalk.world.core.sparse import firsts
from fogwalk.world.core.spec import AROUND, COMPASS, GridSpec, Sensors
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.names import CellNames
from fogwalk.world.grid.transitions import neighbours


def check_sensors(spec: GridSpec, findings: Findings) -> None:
    sensors, walls = spec.sensors, spec.sensors.walls
    sides = AROUND if spec.motion.headings else COMPASS
    for index, side in enumerate(walls or []):
        if side not in sides:
            agent = f"An agent {'with' if spec.motion.headings else 'without'} headings"
            message = f"{agent} has no side '{side}'. Choose from: {', '.join(sides)}."
            findings.add(message, "sensors", "walls", index)
        elif side in (walls or [])[:index]:
            findings.add(f"'{side}' is listed twice. Remove one.", "sensors", "walls", index)
    if sensors.view and walls is not None:
        message = "The agent observes either its view or the walls beside it. Remove one."
        findings.add(message, "sensors", "view", on_key=True)
    for key in ("miss", "false_alarm", "wrong_cell") if sensors.view else ():
        if getattr(sensors, key):
            message = f"'{key}' does not apply to the view. Use 'miss' or 'mistake' under [sight]."
            findings.add(message, "sensors", key, on_key=True)
    for key in ("miss", "false_alarm") if walls is None else ("wrong_cell",):
        if getattr(sensors, key) and not sensors.view:
            remedy = "List some under 'walls'" if walls is None else "Remove 'walls'"
            applies = "only to" if walls is None else "only without"
            message = f"'{key}' applies {applies} wall sensors. {remedy}, or remove this."
            findings.add(message, "sensors", key, on_key=True)
    for char, tile in spec.legend.items():
        if tile.seen_as and walls is None:
            message = (
                "'seen_as' replaces what wall sensors report. List some under 'walls' in "
                "[sensors], or remove this."
            )
            findings.add(message, "legend", char, "seen_as", on_key=True)


def grid_sensor(
    sensors: Sensors, grid: Grid, findings: Findings
) -> tuple[Sensor, Sequence[str]] | None:
    """The sensor and the observations' names. None if it would be too large."""
    if sensors.walls is None:
        per_state = 5 if sensors.wrong_cell else 1
    else:
        per_state = 2 ** len(sensors.walls) if sensors.miss or sensors.false_alarm else 1
    states = len(grid.state_cell)
    if states * per_state > limits.SENSOR_ENTRIES:
        findings.add(
            f"The sensors need {states * per_state:,} entries, and the limit is "
            f"{limits.SENSOR_ENTRIES:,}. Use fewer or error-free sensors, or a smaller map.",
            "sensors",
        )
        return None
    if sensors.walls is None:
        seen, chance = _own_cell(sensors.wrong_cell, grid)
        seen = seen if sensors.carried else grid.least(seen)
        return _packed(seen, chance), CellNames(grid, with_loads=sensors.carried)

    seen, chance = _wall_readings(sensors, grid)
    names = list(walls_by_name(sensors.walls))
    signs = np.full(len(grid.tiles), -1)  # by tile, the observation that its `seen_as` names
    for index in grid.tiles_used:
        if sign := grid.tiles[index].seen_as:
            names += [] if sign in names else [sign]
            signs[index] = names.index(sign)
    own = signs[grid.tile_at.ravel()[grid.state_cell]]
    ending = np.flatnonzero(grid.ends.ravel()[grid.state_cell] & (own < 0))
    cells = grid.state_cell[ending]
    endings, which = np.unique(
        np.where(grid.goal.ravel()[cells], -1, grid.tile_at.ravel()[cells]), return_inverse=True
    )
    own[ending] = len(names) + which
    has_own = own >= 0
    seen[has_own], chance[has_own] = own[has_own, None], 0
    chance[has_own, 0] = 1
    for tile in endings:
        name = "goal" if tile < 0 else grid.tile_name(tile)
        names.append(f"{name} ({grid.chars[tile]})" if name in names else name)
    if grid.items and sensors.carried:
        if len(names) * grid.loads > limits.PLACES:
            findings.add(
                f"With what it carries, the agent has {len(names) * grid.loads:,} observations, "
                f"and the limit is {limits.PLACES:,}. Use fewer sensors, keys or pick-ups.",
                "sensors",
            )
            return None
        seen = seen * grid.loads + grid.state_load[:, None]
        suffixes = list(map(grid.items.suffix, range(grid.loads)))
        names = [name + suffix for name in names for suffix in suffixes]
    return _packed(seen, chance), names


def walls_by_name(sides: Sequence[str]) -> dict[str, frozenset[str]]:
    """All that sensors on these sides can report, with the first as the highest bit."""
    found = (list(compress(sides, code)) for code in product((False, True), repeat=len(sides)))
    return {f"wall {'+'.join(walls)}" if walls else "no wall": frozenset(walls) for walls in found}


def _packed(seen: Ints, chance: Floats) -> Sensor:
    possible = chance > 0
    return Sensor(firsts(possible.sum(axis=1)), seen[possible], chance[possible])


def _own_cell(wrong: float, grid: Grid) -> tuple[Ints, Floats]:
    """[state, choice]: observations and their chances. A mistake keeps the true heading."""
    own = np.arange(len(grid.state_cell), dtype=np.int32)[:, None]
    if not wrong:
        return own, np.ones(own.shape)
    near = neighbours(grid)[grid.state_place]
    ordinary = ((grid.first_states >= 0) & ~grid.ends).ravel()
    confusable = (near >= 0) & ordinary[near] & ordinary[grid.state_place][:, None]
    count = confusable.sum(axis=1, keepdims=True)
    mistaken = np.where(confusable, grid.first_states.ravel()[near] + grid.state_facing[:, None], 0)
    chances = [1 - wrong * (count > 0), confusable * wrong / np.maximum(count, 1)]
    return np.hstack([own, mistaken]), np.hstack(chances)


def _wall_readings(sensors: Sensors, grid: Grid) -> tuple[Ints, Floats]:
    """[state, choice]: observations, with the first sensor as the highest bit, and chances."""
    truth = grid.true_walls(np.arange(len(grid.state_cell)))
    code = (truth @ 2 ** np.arange(truth.shape[1])[::-1]).astype(np.int32)
    if not (sensors.miss or sensors.false_alarm):
        return code[:, None], np.ones((len(code), 1))
    one = np.array(
        [[1 - sensors.false_alarm, sensors.false_alarm], [sensors.miss, 1 - sensors.miss]]
    )
    confusion = np.ones((1, 1))
    for _ in range(truth.shape[1]):
        confusion = np.kron(confusion, one)
    return np.tile(np.arange(len(confusion), dtype=np.int32), (len(code), 1)), confusion[code]
