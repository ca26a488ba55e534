"""What the shopper has in mind, as pictures and words. None of this is compiled."""

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.formatting import counted
from fogwalk.learning import FLOOR, WALL, CellMap, Matrix, Task
from fogwalk.learning.relations import BAND_STARTS, BANDS, Relations

from ._guess import Guess
from ._store_map import StoreMap

ENTRANCE = "the entrance"
REACH = 48  # the guess is drawn this far beyond what has been seen
USUALLY = (0.2, 0.8)  # the quantiles that "usually" lies between
TELLING = 0.4  # the mean log odds below which a symbol says little about the goal


def status(task: Task, guess: Guess) -> dict[str, str]:
    if not task.handover:
        return {"Relations": "none"}
    return {
        "Relations": f"from {counted(task.handover.maps, 'store')}",
        "They hold here": f"{guess.as_learned + guess.turned:.0%} sure"
        + ", turned" * (guess.turned > max(guess.as_learned, 0.5)),
    }


def pictures(
    task: Task, store: StoreMap, guess: Guess, trust: float
) -> dict[str, CellMap | Matrix]:
    cells, places = store.seen_cells()
    if not len(cells):
        cells, places = np.zeros((1, 2), np.int64), np.zeros(1, np.int64)
    content = store.content[places].astype(np.int64)
    shown: dict[str, CellMap | Matrix] = {
        "Its map": _own_map(task, cells, content),
        "Its guess": _heat_map(task, store, guess, trust, cells, content),
    }
    if guess.goal_row >= 0:
        shown["Relations"] = _relations(task, guess)
    return shown


def _own_map(task: Task, cells: Ints, content: Ints) -> CellMap:
    corner = cells.min(axis=0)
    values = np.full((np.ptp(cells, axis=0) + 1)[::-1], np.nan)
    kinds = np.select(
        [content == FLOOR, content == WALL, content >= 0], [0, 1, content + 2], np.nan
    )
    values[tuple((cells - corner).T[::-1])] = kinds
    names = ("floor", "wall", *task.symbol_names)
    return CellMap(values, names, tuple(corner), "What it has seen.")


def _heat_map(
    task: Task, store: StoreMap, guess: Guess, trust: float, cells: Ints, content: Ints
) -> CellMap:
    corner, end = cells.min(axis=0) - REACH, cells.max(axis=0) + REACH + 1
    x, y = np.arange(corner[0], end[0]), np.arange(corner[1], end[1])[:, None]
    log_weight = guess.log_weight(x, y, trust)
    has_guess = np.ptp(log_weight) > 0
    values = np.exp(log_weight - log_weight.max())
    if store.goal_cells or not has_guess:
        values[:] = np.nan
    values[tuple((cells - corner).T[::-1])] = np.where(content == store.goal, 1, np.nan)
    note = "Where the goal is likely." if store.goal_cells or has_guess else "It could be anywhere."
    return CellMap(values, origin=tuple(corner), note=note)


def _relations(task: Task, guess: Guess) -> Matrix:
    relations: Relations = task.handover
    names = [*relations.names, ENTRANCE]
    rows = [row for row in range(len(names)) if row != guess.goal_row]
    across, down = _shares(relations, guess, rows)
    gap = np.full((len(rows), 1), np.nan)
    starts = list(map(str, BAND_STARTS))
    return Matrix(
        np.hstack([across, gap, down]),
        [names[row] for row in rows],
        [*starts, "", *starts],
        row_label="From",
        column_label="Cells left or right, then up or down",
        marked=[names[row] for row in guess.landmark[: guess.landmarks, 0]],
        note=f"How often {task.goal} lay at each distance, in {counted(relations.maps, 'store')}.",
    )


def _shares(relations: Relations, guess: Guess, rows: list[int]) -> tuple[Floats, Floats]:
    """[row, band]: the goal's distances across and down, the way round that they seem to hold."""
    found = relations.found[rows, guess.goal_row]
    shares = found / np.maximum(found.sum(axis=(1, 2), keepdims=True), 1)
    across, down = shares.sum(axis=1), shares.sum(axis=2)
    return (down, across) if guess.turned > guess.as_learned else (across, down)


def news(
    task: Task, store: StoreMap, guess: Guess, old_store: StoreMap, old_guess: Guess
) -> list[str]:
    """What this step showed, and what the shopper made of it."""
    fresh = store.cells_seen - old_store.cells_seen
    lines = [f"It saw {counted(fresh, 'new cell')}" if fresh else "It saw no new cell"]
    if store.goal_cells and not old_store.goal_cells:
        lines.append(f"{task.goal} came into view")
    elif old_store.goal_cells and not store.goal_cells:
        lines.append(f"What it took for {task.goal} was something else")
    elif not store.goal_cells:
        for symbol in np.flatnonzero((store.cells_of > 0) & (old_store.cells_of == 0)).tolist():
            lines.append(f"{task.symbol_names[symbol]} came into view{_hint(task, guess, symbol)}")
        was, now = (f"{each.as_learned + each.turned:.0%}" for each in (old_guess, guess))
        if was != now and guess.goal_row >= 0:
            lines.append(f"The probability that its relations hold here went from {was} to {now}")
    return lines


def _hint(task: Task, guess: Guess, symbol: int) -> str:
    row, name = int(guess.row_of[symbol]), task.symbol_names[symbol]
    if guess.goal_row < 0 or row < 0:
        return f", but it knows nothing of how {task.goal or 'the goal'} lies from {name}"
    if not guess.is_heeded():
        return ", but it no longer heeds its relations in this store"
    relations: Relations = task.handover
    found = relations.found[row, guess.goal_row]
    if (found * relations.log_odds[row, guess.goal_row]).sum() <= TELLING * found.sum():
        return f", which has said little about {task.goal} in other stores"
    across, down = (_usual(shares[0]) for shares in _shares(relations, guess, [row]))
    return (
        f", and {task.goal} is usually {across} cells left or right of {name}, "
        f"and {down} above or below"
    )


def _usual(shares: Floats) -> str:
    first, last = np.searchsorted(np.cumsum(shares), USUALLY)
    if last >= BANDS - 1:
        return f"{BAND_STARTS[first]} or more"
    return f"{BAND_STARTS[first]} to {BAND_STARTS[last + 1] - 1}"
