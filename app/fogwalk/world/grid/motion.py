"""The actions on a map, and the ways that each can turn out."""

from typing import NamedTuple

from fogwalk.arithmetic import sum_of
from fogwalk.config.diagnostics import Findings
from fogwalk.world.core import limits
from fogwalk.world.core.spec import TURNS, WAYS, WAYS_AROUND, Motion, MoveSpec

_ARROWS = dict(zip(WAYS, "↑⬈→⬊↓⬋←⬉", strict=True))  # the icon font draws ↗ as a button
_MEANT, _STAYED = "as meant", "stayed put"
_SLACK = 1e-9


class Move(NamedTuple):
    """An agent without a heading moves as if it faced up."""

    chance: float
    way: int | None  # in eighths of a turn, clockwise from straight ahead
    turn: int = 0  # in quarters
    kind: str = _MEANT


def action_table(motion: Motion) -> dict[str, list[Move]]:
    """Each action's outcomes, the intended one first."""
    if motion.actions:
        return {name: _listed(moves) for name, moves in motion.actions.items()}
    noise = motion.noise or {"left": motion.slip / 2, "right": motion.slip / 2}
    meant = 1 - sum_of(noise.values())

    def noisy(way: int) -> list[Move]:
        return [Move(meant if meant > _SLACK or not motion.noise else 0, way)] + [
            Move(chance, None, 0, _STAYED)
            if side == "stay"
            else Move(chance, (way + WAYS_AROUND.index(side)) % 8, 0, _slipped(side))
            for side, chance in noise.items()
        ]

    if motion.headings:
        turns = {"turn right": [Move(1, None, 1)], "turn left": [Move(1, None, 3)]}
        return {"forward": noisy(0), **turns}
    # The diagonals come last, so that the four usual actions keep their numbers.
    return {name: noisy(WAYS.index(name)) for name in WAYS[::2] + WAYS[1::2] * motion.diagonals}


def action_marks(motion: Motion) -> tuple[str, ...]:
    return tuple(
        name if motion.headings else _ARROWS.get(name, name) for name in action_table(motion)
    )


def goes_by_sides(motion: Motion) -> bool:
    """Whether a map's open sides can be trusted to say where the agent cannot go."""
    ways = {move.way for moves in action_table(motion).values() for move in moves}
    is_tabled = bool(motion.noise or (motion.actions and not motion.headings))
    return not is_tabled and not any(way and way % 2 for way in ways)


def check_motion(motion: Motion, findings: Findings) -> None:
    for key in ("slip", "noise", "diagonals") if motion.actions else ():
        if getattr(motion, key):
            message = f"'{key}' does not apply to a table of actions. Remove one."
            findings.add(message, "motion", key)
    if motion.noise and motion.slip:
        message = "'slip' is short for noise to the left and right. Write only one of them."
        findings.add(message, "motion", "slip")
    if (total := sum(motion.noise.values())) > 1 + _SLACK:
        message = f"The chances of the noise sum to {total:.6g}. Lower them to 1 or less."
        findings.add(message, "motion", "noise")
    if motion.diagonals and motion.headings:
        message = (
            "'diagonals' is for an agent without a heading. Remove one, or write your own actions "
            'with moves such as "front-left".'
        )
        findings.add(message, "motion", "diagonals", on_key=True)
    if sum(map(len, motion.actions.values())) > limits.ACTIONS:
        findings.add(
            f"Keep the table of actions to {limits.ACTIONS} outcomes.", "motion", "actions"
        )
    ways = WAYS_AROUND if motion.headings else WAYS
    for name, moves in motion.actions.items():
        path = "motion", "actions", name
        findings.check_sum((move.chance for move in moves), f"'{name}'", *path)
        for index, move in enumerate(moves):
            if move.move not in ("none", *ways):
                remedy = "Choose" if motion.headings else "Add headings = true, or choose"
                findings.add(
                    f"An agent {'with' if motion.headings else 'without'} headings cannot move "
                    f"'{move.move}'. {remedy} from: {', '.join(ways)}.",
                    *(*path, index, "move"),
                )
            elif move.turn != "none" and not motion.headings:
                message = "A turn needs headings = true under [motion]. Add that."
                findings.add(message, *path, index, "turn")


def _listed(moves: list[MoveSpec]) -> list[Move]:
    listed: list[Move] = []
    for move in moves:
        words = WAYS if move.move in WAYS else WAYS_AROUND
        way = None if move.move == "none" else words.index(move.move)
        parts = [_slipped(move.move)] * (way is not None)
        parts += [f"turned {move.turn}"] * (move.turn != "none")
        kind = (" and ".join(parts) or _STAYED) if listed else _MEANT
        listed.append(Move(move.chance, way, TURNS.index(move.turn), kind))
    return listed


def _slipped(side: str) -> str:
    return f"slipped {side.replace('front', 'forward')}"
