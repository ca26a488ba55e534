"""What an agent's memory means: where a copy of it really was, whenever it held each memory."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine.evaluation.rollouts import Rollouts
from fogwalk.engine.evaluation.sandbox import sandbox_of, stream_for
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import Progress
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.state.faults import agent_errors

_STEPS, _FEWEST_STEPS = 6000, 300
_MOST_NUMBERS = 4_000_000
_LEAST_EPISODES = 12  # so that one long episode does not take all the steps


@dataclass(frozen=True, eq=False)
class Recall:
    """A row for each step that a copy of the agent took."""

    step: int  # of the run, when the copy was made
    memories: Floats
    observations: Ints
    states: Ints

    def places(self, memory: Floats, observation: int, states: int) -> Floats | None:
        """By state, its share of the steps with this observation and a memory most like this.

        None if there was no such step. The observation counts apart, since an agent may not put
        it into its memory until it acts.
        """
        rows = np.flatnonzero(self.observations == observation)
        if not len(rows) or memory.shape != self.memories.shape[1:]:
            return None
        distances = np.square(self.memories[rows] - memory).sum(axis=1)
        # Epanechnikov's kernel over the √n nearest. It gives no weight to the farthest of them,
        # so a memory that takes only a few values is not blurred with its neighbours.
        nearest = math.isqrt(len(rows) - 1)
        reach = np.partition(distances, nearest)[nearest]
        weights = np.maximum(reach - distances, 0)
        weights = weights if weights.any() else distances <= reach
        if not 0 < (total := weights.sum()) < math.inf:
            return None
        shares: Floats = np.bincount(self.states[rows], weights, states) / total
        return shares


def recall(
    simulator: Simulator, kernel: Any, moment: Moment, progress: Progress | None
) -> Recall | None:
    """None if the agent gives no `memory_state`, or if `progress` stopped it."""
    if (present := moment.memory_state) is None:
        return None
    wanted = min(_STEPS, max(_FEWEST_STEPS, _MOST_NUMBERS // max(len(present), 1)))
    rows: list[tuple[Floats, int, int]] = []

    def note(copy: Simulator) -> None:
        state = copy.view()
        with agent_errors(moment.agent):
            memory = np.array(state.agent.memory_state(), float).ravel()
            if memory.shape != present.shape:
                raise ValueError("`memory_state` must give the same count of numbers at every step")
        rows.append((memory, state.env.observation, state.env.state))

    def is_over(_: int) -> bool:
        return len(rows) >= wanted or bool(progress and progress(len(rows)))

    horizon = min(moment.world.step_limit, wanted // _LEAST_EPISODES)
    with sandbox_of(simulator, stream_for(simulator)) as copy:
        Rollouts(copy, kernel, moment.behaviour, horizon, is_over, each_step=note).play(wanted)
    if len(rows) < wanted:
        return None
    return Recall(moment.steps, *map(np.array, zip(*rows, strict=True)))
