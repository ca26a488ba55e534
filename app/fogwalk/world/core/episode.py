"""What the agent has done and sensed in the episode that is under way."""

from collections.abc import Callable
from typing import NamedTuple

from fogwalk.arrays import Floats, Ints


class Episode(NamedTuple):
    """`observations` and `states` also have an entry for the time before the first action."""

    actions: Ints
    rewards: Floats
    observations: Ints
    states: Ints  # hidden from the agent, but they settle which symbols it had in view
    noise_cells: Ints
    began_by_hand: bool
    is_whole: bool  # otherwise these are only its latest steps
    # Where sight errs: the instances that it noticed after so many steps, and what settled that.
    noticed: Callable[[int], Ints] | None = None
    first_glance: int = 0
