"""Saying where the bounds are for something other than what a run's agent meets."""

import math

from fogwalk.analysis.solver.bounds import Interval
from fogwalk.analysis.solver.observed import is_observed
from fogwalk.formatting import told_apart
from fogwalk.world import World

_SHOWS = 1e-4  # a smaller share of a return is not seen in four digits


def notes_on(
    world: World | None, found: Interval, discount: float, horizon: int | None, rewards_tell: bool
) -> tuple[str, ...]:
    notes = []
    if world and not horizon:
        cut = found.cut(discount**world.step_limit)
        slack = max(found.lower - cut.lower, cut.upper - found.upper)
        if slack > _SHOWS * max(abs(found.lower), abs(found.upper)):
            between = "is from {} to {}".format(*told_apart(cut.lower, cut.upper))
            notes.append(
                f"These bounds are for episodes that are never cut. A run cuts them after "
                f"{world.step_limit:,} steps, and then the best return "
                f"{between if math.isfinite(slack) else 'may differ'}. Give a horizon of "
                f"{world.step_limit:,} to solve for that."
            )
    clues = ["rewards"] * rewards_tell
    if world and world.sees_more_than_it_observes and not is_observed(world.model):
        clues.append("field of view")
    if clues:
        notes.append(
            f"The upper bound is for agents that act on their observations. Here the "
            f"{' and the '.join(clues)} can tell more, so an agent that uses them may exceed it."
        )
    return tuple(notes)
