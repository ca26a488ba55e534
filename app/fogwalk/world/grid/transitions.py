"""What each action does on a grid, for every state at once."""

import numpy as np

from fogwalk.arithmetic import sum_of
from fogwalk.arrays import Floats, Ints
from fogwalk.config.diagnostics import Findings
from fogwalk.world.core import limits
from fogwalk.world.core.model import Outcomes
from fogwalk.world.core.sparse import firsts, spread
from fogwalk.world.core.spec import GridSpec, mean_and_sd
from fogwalk.world.grid.geometry import EIGHT_STEPS, Grid, moved
from fogwalk.world.grid.items import bits_of
from fogwalk.world.grid.motion import Move, action_table

_BLOCKED, _SENT_BACK = 1, 2
_STOPS = ("", ", blocked", ", sent back to the start")
_BLOWN, _PICKED_UP = 1, 2
_EVENTS = ("", ", blown", ", picked up", ", blown, picked up")
_WAY_OF = np.array([[7, 0, 1], [6, -1, 2], [5, 4, 3]])  # by [dy + 1, dx + 1]


def is_blown(kind: str) -> bool:
    """Whether an outcome of this name leaves the agent where the wind carried it."""
    return "blown" in kind and not kind.endswith(_STOPS[_SENT_BACK])


def neighbours(grid: Grid, *, diagonals: bool = False) -> Ints:
    """[place, direction]: the place that a step enters, or -1 if it is blocked.

    The four or eight directions are clockwise from up. Like sight, a diagonal step passes one
    wall's corner, but not between two.
    """
    walls, steps = grid.walls, EIGHT_STEPS[:: 2 - diagonals]
    places = np.arange(walls.size, dtype=np.int32)
    entered = np.empty((len(places), len(steps)), np.int32)
    for way, (dx, dy) in enumerate(steps):
        shore = moved(grid.water, dx, dy, edge=False) & ~grid.water
        blocked = moved(walls, dx, dy, edge=True) | shore
        if dx and dy:
            blocked |= moved(walls, dx, 0, edge=True) & moved(walls, 0, dy, edge=True)
        entered[:, way] = np.where(blocked.ravel(), -1, places + dy * grid.width + dx)
    return entered


def grid_outcomes(spec: GridSpec, grid: Grid, start: Floats, findings: Findings) -> Outcomes | None:
    """None if there would be too many."""
    table = action_table(spec.motion)
    kinds = {"as meant": 0}
    moves: list[Move] = []
    chances, move_kinds, action_begins = [], [], []
    for listed in table.values():
        action_begins.append(len(moves))
        for move in listed:
            if move.chance > 0:
                moves.append(move)
                chances.append(move.chance / sum_of(other.chance for other in listed))
                move_kinds.append(kinds.setdefault(move.kind, len(kinds)))

    state, entered, stop, event = arrivals(grid, moves)
    probability = np.tile(chances, (len(start), 1))
    counts = np.where(stop == _SENT_BACK, np.count_nonzero(start), 1).astype(np.int32)
    kind_index = stop + len(_STOPS) * np.array(move_kinds, np.int16)
    kind_index += event * np.int16(len(_STOPS) * len(kinds))

    terminal = np.flatnonzero(grid.ends.ravel()[grid.state_cell])
    state[terminal], probability[terminal] = terminal[:, None], 1
    kind_index[terminal] = counts[terminal] = 0
    counts[terminal[:, None], action_begins] = 1
    if too_many_outcomes(int(counts.sum()), grid, findings):
        return None

    def entries(by_move: np.ndarray) -> np.ndarray:
        return np.repeat(by_move.ravel(), counts.ravel())

    def paid(by_place: Floats) -> Floats:
        by_move = by_place[entered]
        by_move[terminal] = 0
        return entries(by_move)

    first = firsts(np.add.reduceat(counts, action_begins, axis=1).ravel())
    state, probability = entries(state), entries(probability)
    actions = len(table)
    sent_back, starts = np.flatnonzero(state < 0), np.flatnonzero(start)
    state[sent_back] = np.resize(starts, len(sent_back))
    probability[sent_back] *= start[state[sent_back]]
    if grid.items:  # it keeps what it carries
        origins = np.searchsorted(first[::actions], sent_back, "right") - 1
        state[sent_back] = grid.carrying(state[sent_back], grid.state_load[origins])
    reaches_goal = grid.goal.ravel()[grid.state_cell][state]
    reaches_goal[spread(first[terminal * actions], np.full(len(terminal), actions))[1]] = False
    means, sds = _entry_rewards(spec, grid)
    return Outcomes(
        first=first,
        probability=probability,
        next_state=state,
        reward=paid(means),
        ends=grid.ends.ravel()[grid.state_cell][state],
        reaches_goal=reaches_goal,
        sensor_row=state,
        kind=entries(kind_index),
        kind_names=tuple(
            f"{kind}{event}{stop}".removeprefix("as meant, ")
            for event in _EVENTS[: None if event.any() else 1]
            for kind in kinds
            for stop in _STOPS
        ),
        reward_sd=paid(sds) if sds.any() else None,
    )


def arrivals(grid: Grid, moves: list[Move]) -> tuple[Ints, Ints, Ints, Ints]:
    """[state, move]: the next state (-1 if sent back), the place entered (or -1), what stopped
    the move, and what else happened.
    """
    place, heading, cells = grid.state_place, grid.state_facing, grid.solid.size
    diagonals = grid.has_wind or any(move.way and move.way % 2 for move in moves)
    stepped = neighbours(grid, diagonals=diagonals)
    first_state = grid.first_states.ravel()
    turns, restart = (grid.state_count > 1).ravel(), grid.restart.ravel()
    gives = bits_of(grid.items.item_at).ravel() if grid.items else None
    entered = np.empty((len(moves), len(place)), np.int32)
    state = np.empty_like(entered)
    stop, event = np.zeros(entered.shape, np.int8), np.zeros(entered.shape, np.int8)
    for index, move in enumerate(moves):
        reached, facing = place, (heading + move.turn) & 3
        if move.way is not None:
            ahead = stepped[place, ((2 * heading + move.way) & 7) >> (not diagonals)]
            blocked = ahead < 0
            reached, facing = np.where(blocked, place, ahead), np.where(blocked, heading, facing)
            stop[index] = _BLOCKED * blocked
        if grid.has_wind:
            reached, before = _blown(grid, reached, stepped), reached
            event[index] = _BLOWN * (reached != before)
        entered[index], cell = np.where(reached == place, -1, reached), reached
        if gives is not None:
            cell = reached % cells
            gained = gives[cell] & ~grid.state_load
            reached = reached + gained * cells
            event[index] += _PICKED_UP * (gained > 0)
        stop[index, restart[cell]] = _SENT_BACK
        state[index] = first_state[reached] + facing * turns[cell]
    return state.T, entered.T, stop.T, event.T


def _blown(grid: Grid, reached: Ints, stepped: Ints) -> Ints:
    """By state, where the wind of its own cell leaves an agent that has moved to `reached`."""
    winds = np.array([tile.wind or (0, 0) for tile in grid.tiles], np.int8)
    tile = grid.tile_at.ravel()[grid.state_cell]
    flying = np.flatnonzero(np.count_nonzero(winds, axis=1)[tile])
    reached, left = reached.copy(), winds[tile[flying]]
    while len(flying):
        step = np.sign(left)
        ahead = stepped[reached[flying], _WAY_OF[step[:, 1] + 1, step[:, 0] + 1]]
        reached[flying[ahead >= 0]] = ahead[ahead >= 0]
        goes_on = (ahead >= 0) & (left != step).any(axis=1)
        flying, left = flying[goes_on], (left - step)[goes_on]
    return reached


def _entry_rewards(spec: GridSpec, grid: Grid) -> tuple[Floats, Floats]:
    """By place, the mean and the deviation of what entering pays. Index -1 is entering nothing."""
    means, sds = np.array([mean_and_sd(tile.reward) for tile in grid.tiles]).T
    has_own = np.array([tile.reward is not None for tile in grid.tiles])[grid.tile_at]
    # A goal tile that another goal has replaced is ordinary floor.
    has_own &= ~np.array([tile.goal for tile in grid.tiles])[grid.tile_at] | grid.goal
    if grid.items:  # and so is an item's cell, once that is taken
        has_own = has_own & ((grid.items.item_at < 0) | grid.items.left(np.arange(grid.loads)))
    usual = np.where(grid.goal, spec.goal_reward, spec.step_reward)
    return (
        np.append(np.where(has_own, means[grid.tile_at], usual), spec.step_reward),
        np.append(has_own * sds[grid.tile_at], 0) if sds.any() else sds[:0],
    )


def too_many_outcomes(outcomes: int, grid: Grid, findings: Findings) -> bool:
    if outcomes > limits.OUTCOMES:
        fewer = "keys and pick-ups" if grid.items else "start cells"
        findings.add(
            f"This world has {outcomes:,} outcomes, and the limit is {limits.OUTCOMES:,}. "
            f"Use a smaller map, simpler motion or fewer {fewer}.",
            "map",
        )
    return outcomes > limits.OUTCOMES
