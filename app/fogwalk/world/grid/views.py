"""The view as the observation: each different view that the agent can have is one."""

from dataclasses import dataclass, replace
from itertools import count
from operator import mul

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.config.diagnostics import Findings
from fogwalk.world.core import limits
from fogwalk.world.core.model import Sensor
from fogwalk.world.core.sparse import distinct, entries_of, firsts, owners
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.line_of_sight import FLOOR, UNSEEN, WALL
from fogwalk.world.grid.symbols import Symbols

_MARKS = {FLOOR: ".", WALL: "#", UNSEEN: "?"}
_AGENT, _NEW_ROW, _NOISE_MARK = "@", "/", "*"


@dataclass(frozen=True, eq=False)
class ObservedViews:
    """By observation. Its symbols are `symbols[first[o]:first[o + 1]]`, each listed once."""

    sensor: Sensor
    views: Ints  # flattened
    names: list[str]
    first: Ints
    symbols: Ints


def observed_views(grid: Grid, symbols: Symbols | None, findings: Findings) -> ObservedViews | None:
    """None if there would be too many."""
    cells, facing, sight = grid.state_place, grid.state_facing, grid.sight
    if _too_many(len(cells), grid, "Use a smaller radius or a smaller map.", findings):
        return None
    noise = symbols.fixed_noise if symbols else None
    views = sight.views(cells, facing, grid.things(cells[:0] if noise is None else noise))
    if symbols and symbols.errs:
        bare = sight.views(cells, facing, np.where(grid.walls, WALL, FLOOR).astype(np.int8))
        truths, truth = _numbered(np.hstack([views, bare]))
        readings = len(_readings(symbols, 0)[0])
        ways = [readings ** len(np.unique(each[each >= 0])) for each in truths]
        remedy = "Use a smaller radius, fewer symbols, or no 'mistake' or 'miss'."
        if _too_many(sum(map(mul, ways, np.bincount(truth).tolist())), grid, remedy, findings):
            return None
        misread = [_misread(symbols, *np.split(each, 2)) for each in truths]
        views, chances = (np.concatenate(part) for part in zip(*misread, strict=True))
        counts = np.array(ways)
        first, (_, entries) = firsts(counts[truth]), entries_of(firsts(counts), truth)
        different, observation = _numbered(views)
        sensor = Sensor(first, observation[entries], chances[entries])
    else:
        if symbols:
            views = np.where(views >= 0, symbols.instance_symbol[np.maximum(views, 0)], views)
        different, observation = _numbered(views.astype(np.int16))
        sensor = Sensor(np.arange(len(cells) + 1), observation, np.ones(len(cells)))

    names = _names(different, grid)
    if grid.items and grid.observes_load:
        loads = grid.state_load[owners(sensor.first)]
        pairs, observation = _numbered(np.column_stack([sensor.observation, loads]))
        sensor, different = replace(sensor, observation=observation), different[pairs[:, 0]]
        names = [names[view] + grid.items.suffix(load) for view, load in pairs.tolist()]

    which, place = np.nonzero(different >= 0)
    which, listed = np.divmod(distinct(which * 2**16 + different[which, place]), 2**16)
    return ObservedViews(
        sensor=sensor,
        views=different,
        names=names,
        first=firsts(np.bincount(which, minlength=len(different))),
        symbols=listed,
    )


def _readings(symbols: Symbols, symbol: int) -> tuple[Ints, Floats]:
    """What one instance of a symbol may be seen as, with -1 for nothing, and the chances."""
    kinds = len(symbols.names)
    chances = np.full(kinds + 1, symbols.mistake / max(kinds - 1, 1))
    chances[0], chances[symbol + 1] = symbols.miss, 1 - (symbols.miss + symbols.mistake)
    return np.flatnonzero(chances > 0) - 1, chances[chances > 0]


def _misread(symbols: Symbols, view: Ints, bare: Ints) -> tuple[Ints, Floats]:
    """Every way to see a view of instances, and its chance. `bare` is the view without them."""
    views, chances = view[None].astype(np.int16), np.ones(1)
    for instance in np.unique(view[view >= 0]):
        seen_as, chance = _readings(symbols, symbols.instance_symbol[instance])
        shown, at = np.tile(seen_as, len(views))[:, None], view == instance
        views, chances = views.repeat(len(chance), axis=0), np.outer(chances, chance).ravel()
        views[:, at] = np.where(shown < 0, bare[at], shown)
    return views, chances


def _numbered(views: Ints) -> tuple[Ints, Ints]:
    """The different views in order of first appearance, and each view's number among them."""
    whole = np.ascontiguousarray(views).view(f"V{views[0].nbytes}").ravel()
    _, where, which = np.unique(whole, return_index=True, return_inverse=True)
    order = np.argsort(where)
    return views[where[order]], np.argsort(order)[which].astype(np.int32)


def _names(views: Ints, grid: Grid) -> list[str]:
    """Each view as a small map in one line, such as `#.M/#@M/#.?`."""
    sight = grid.sight
    marks = np.array([*_symbol_marks(grid), *(_MARKS[code] for code in sorted(_MARKS))])
    drawn = marks[views]
    middle = sight.side**2 // 2
    drawn[views[:, middle] == FLOOR, middle] = _AGENT
    within = np.sort(sight.places[0][sight.places[0] >= 0])
    breaks = np.flatnonzero(np.diff(within // sight.side)) + 1
    lines = np.ascontiguousarray(np.insert(drawn[:, within], breaks, _NEW_ROW, axis=1))
    return list(lines.view(f"U{lines.shape[1]}").ravel().tolist())


def _symbol_marks(grid: Grid) -> list[str]:
    """For each symbol and then noise: its character on the map, unless that has another use."""
    own = {
        tile.symbol: char for char, tile in reversed(list(zip(grid.chars, grid.tiles, strict=True)))
    }
    wanted = [*(own[name] for name in grid.symbol_names), _NOISE_MARK]
    taken = {*_MARKS.values(), _AGENT, _NEW_ROW}
    spare = (c for c in map(chr, count(ord("a"))) if c.isalpha() and c not in grid.chars)
    return [next(spare) if c in taken or c in wanted[:at] else c for at, c in enumerate(wanted)]


def _too_many(views: int, grid: Grid, remedy: str, findings: Findings) -> bool:
    if (cells := views * grid.sight.side**2) > limits.VIEW_CELLS:
        findings.add(
            f"To observe the view needs a table of {cells:,} cells, and the limit is "
            f"{limits.VIEW_CELLS:,}. {remedy}",
            "sensors",
            "view",
        )
    return cells > limits.VIEW_CELLS
