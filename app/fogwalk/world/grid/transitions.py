"""What each action does on a grid, for every state at once."""

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.config.diagnostics import Findings
from fogwalk.world.core import limits
from fogwalk.world.core.model import Outcomes
from fogwalk.world.core.sparse import firsts, spread
from fogwalk.world.core.spec import AROUND, COMPASS, TURNS, GridSpec, Motion, MoveSpec
from fogwalk.world.grid.geometry import STEPS, Grid, shifted

COMPASS_MARKS = ("↑", "→", "↓", "←")
_BLOCKED, _SENT_BACK = 1, 2


def action_table(motion: Motion) -> dict[str, list[MoveSpec]]:
    """Each action's outcomes, the intended one first. Compass moves are made as if facing up."""
    if motion.headings and motion.actions:
        return motion.actions

    def slipping(way: int) -> list[MoveSpec]:
        chances = {way: 1 - motion.slip, way - 1: motion.slip / 2, way + 1: motion.slip / 2}
        return [
            MoveSpec.model_validate({"chance": p, "move": AROUND[to % 4]})
            for to, p in chances.items()
        ]

    if motion.headings:
        turns = {"turn right": [MoveSpec(turn="right")], "turn left": [MoveSpec(turn="left")]}
        return {"forward": slipping(0), **turns}
    return {name: slipping(way) for way, name in enumerate(COMPASS)}


def check_motion(motion: Motion, findings: Findings) -> None:
    if motion.actions and not motion.headings:
        message = "A table of actions needs headings = true under [motion]. Add that."
        findings.add(message, "motion", "actions")
    elif motion.actions and motion.slip:
        findings.add("'slip' does not apply to a table of actions. Remove one.", "motion", "slip")
    if sum(map(len, motion.actions.values())) > limits.ACTIONS:
        findings.add(
            f"Keep the table of actions to {limits.ACTIONS} outcomes.", "motion", "actions"
        )
    for name, moves in motion.actions.items():
        findings.check_sum((move.chance for move in moves), f"'{name}'", "motion", "actions", name)


def neighbours(grid: Grid) -> Ints:
    """[flat cell, direction]: the cell that a step enters, or -1 if it is blocked."""
    cells = np.arange(grid.solid.size, dtype=np.int32)
    entered = np.empty((len(cells), 4), np.int32)
    for way, (dx, dy) in enumerate(STEPS):
        shore = shifted(grid.water, way, edge=False) & ~grid.water
        blocked = shifted(grid.solid, way, edge=True) | shore
        entered[:, way] = np.where(blocked.ravel(), -1, cells + dy * grid.width + dx)
    return entered


def grid_outcomes(spec: GridSpec, grid: Grid, start: Floats, findings: Findings) -> Outcomes | None:
    """None if there would be too many."""
    table = action_table(spec.motion)
    kinds = {"as meant": 0}
    moves: list[MoveSpec] = []
    chances, move_kinds, action_begins = [], [], []
    for listed in table.values():
        action_begins.append(len(moves))
        for place, move in enumerate(listed):
            if move.chance > 0:
                moves.append(move)
                chances.append(move.chance / sum(other.chance for other in listed))
                kind = _describe(move, place, tabled=bool(spec.motion.actions))
                move_kinds.append(kinds.setdefault(kind, len(kinds)))
    if _too_many(len(start) * len(moves), findings):
        return None

    state, entered, effect = _arrivals(grid, moves)
    probability = np.tile(chances, (len(start), 1))
    counts = np.where(effect == _SENT_BACK, np.count_nonzero(start), 1).astype(np.int32)
    reward = _entry_rewards(spec, grid)[entered]
    kind_index = effect + 3 * np.array(move_kinds, np.int16)

    terminal = np.flatnonzero(grid.ends.ravel()[grid.state_cell])
    state[terminal], probability[terminal] = terminal[:, None], 1
    reward[terminal] = kind_index[terminal] = counts[terminal] = 0
    counts[terminal[:, None], action_begins] = 1
    if _too_many(int(counts.sum()), findings):
        return None

    def entries(by_move: np.ndarray) -> np.ndarray:
        return np.repeat(by_move.ravel(), counts.ravel())

    first = firsts(np.add.reduceat(counts, action_begins, axis=1).ravel())
    state, probability = entries(state), entries(probability)
    sent_back, starts = np.flatnonzero(state < 0), np.flatnonzero(start)
    state[sent_back] = np.resize(starts, len(sent_back))
    probability[sent_back] *= start[state[sent_back]]
    reaches_goal = grid.goal.ravel()[grid.state_cell][state]
    actions = len(table)
    reaches_goal[spread(first[terminal * actions], np.full(len(terminal), actions))[1]] = False
    return Outcomes(
        first=first,
        probability=probability,
        next_state=state,
        reward=entries(reward),
        ends=grid.ends.ravel()[grid.state_cell][state],
        reaches_goal=reaches_goal,
        sensor_row=state,
        kind=entries(kind_index),
        kind_names=tuple(
            name.removeprefix("as meant, ")
            for kind in kinds
            for name in (kind, f"{kind}, blocked", f"{kind}, sent back to the start")
        ),
    )


def _arrivals(grid: Grid, moves: list[MoveSpec]) -> tuple[Ints, Ints, Ints]:
    """[state, move]: the next state (-1 if sent back), the cell entered (or -1), and the effect."""
    cell, heading = grid.state_cell, grid.state_facing
    stepped = neighbours(grid)
    first_state, state_count = grid.first_state.ravel(), grid.state_count.ravel()
    entered = np.full((len(moves), len(cell)), -1, np.int32)
    state, effect = np.empty_like(entered), np.zeros(entered.shape, np.int8)
    for index, move in enumerate(moves):
        reached, facing = cell, (heading + TURNS.index(move.turn)) & 3
        if move.move != "none":
            entered[index] = stepped[cell, (heading + AROUND.index(move.move)) & 3]
            blocked = entered[index] < 0
            reached = np.where(blocked, cell, entered[index])
            facing = np.where(blocked, heading, facing)
            effect[index] = _BLOCKED * blocked + _SENT_BACK * grid.restart.ravel()[reached]
        state[index] = first_state[reached] + facing * (state_count[reached] > 1)
    return state.T, entered.T, effect.T


def _entry_rewards(spec: GridSpec, grid: Grid) -> Floats:
    """By flat cell, what entering pays. One more entry, for index -1, is for entering nothing."""
    by_tile = np.array([np.nan if tile.reward is None else tile.reward for tile in grid.tiles])
    own = by_tile[grid.tile_at]
    # A goal tile that another goal has replaced is ordinary floor.
    own[np.array([tile.goal for tile in grid.tiles])[grid.tile_at] & ~grid.goal] = np.nan
    usual = np.where(grid.goal, spec.goal_reward, spec.step_reward)
    return np.append(np.where(np.isnan(own), usual, own), spec.step_reward)


def _describe(move: MoveSpec, place: int, *, tabled: bool) -> str:
    if place == 0 or not tabled:
        return ("as meant", "slipped left", "slipped right")[place]
    parts = [f"slipped {move.move.replace('front', 'forward')}"] * (move.move != "none")
    parts += [f"turned {move.turn}"] * (move.turn != "none")
    return " and ".join(parts) or "stayed put"


def _too_many(outcomes: int, findings: Findings) -> bool:
    if outcomes > limits.OUTCOMES:
        findings.add(
            f"This world has {outcomes:,} outcomes, and the limit is {limits.OUTCOMES:,}. "
            "Use a smaller map, simpler motion or fewer start cells.",
            "map",
        )
    return outcomes > limits.OUTCOMES
