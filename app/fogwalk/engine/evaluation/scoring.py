"""Scoring what an agent does: exactly where that is known, and otherwise by playing it."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from fogwalk.analysis.cancellation import cancelled, cancelled_score
from fogwalk.analysis.history_score import history_score
from fogwalk.analysis.metrics import Score, score_of_trials
from fogwalk.analysis.policy_evaluation import check_horizon, evaluate
from fogwalk.arrays import Floats
from fogwalk.engine.behaviour import Behaviour
from fogwalk.engine.evaluation.rollouts import Rollouts
from fogwalk.engine.evaluation.sandbox import sandbox_of
from fogwalk.engine.kernel_cache import kernel_for
from fogwalk.engine.program import Program
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import Progress
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.state import curve
from fogwalk.errors import FogwalkError
from fogwalk.learning import Agent, AgentSpec, Percept, Rng, Task, roulette
from fogwalk.world import World

_STEPS_IN_ALL, _STEPS_IN_ALL_INTERPRETED = 10**8, 10**6  # a few seconds, if no episode ever ends
_LEAST_CUT, _STEPS_PER_STATE = 1000, 4


class FixedPolicy(Agent):
    """Draws from a table of probabilities."""

    def setup(self, task: Task) -> None:
        self.chances = task.table("observation", "action")

    def act(self, seen: Percept, rng: Rng) -> int:
        return roulette(self.chances[seen.obs], rng)


def known_policy(moment: Moment, greedy: bool) -> Floats | None:
    """The memoryless policy to score, or None if the agent itself must be played."""
    if greedy and moment.greedy_refusal:
        raise FogwalkError(moment.greedy_refusal)
    return moment.policy(greedy) if greedy or moment.can_be_scored_exactly else None


def exact_score(moment: Moment, policy: Floats, horizon: int | None) -> Score | None:
    """None if the run's memory makes that too much work."""
    if histories := moment.program.histories:
        return history_score(moment.world.model, histories, policy, horizon)
    return evaluate(moment.world, policy, horizon)


def fixed(world: World, policy: Floats, memory: int = 0) -> tuple[Simulator, Any, Behaviour]:
    """A simulator that follows `policy`, with its kernel and its behaviour."""
    program, kernel = _fixed_program(world, memory)
    simulator = Simulator(program)
    program.layout.arrays["agent.chances"].view(simulator.memory)[:] = policy
    return simulator, kernel, Behaviour(can_be_frozen=True, is_memoryless=True)


@lru_cache(maxsize=2)
def _fixed_program(world: World, memory: int) -> tuple[Program, Any]:
    program = Program(RunSpec(world, AgentSpec(FixedPolicy), memory=memory))
    kernel = kernel_for(program)
    return program, None if isinstance(kernel, str) else kernel


def played_score(
    simulator: Simulator,
    kernel: Any,
    behaviour: Behaviour,
    rng: Rng,
    trials: int,
    horizon: int | None,
    progress: Progress | None,
) -> Score | None:
    world = simulator.program.world
    if horizon is not None:
        check_horizon(horizon)
    affordable = (_STEPS_IN_ALL if kernel else _STEPS_IN_ALL_INTERPRETED) // trials
    longest = max(affordable, _LEAST_CUT, _STEPS_PER_STATE * world.model.states)
    cut = int(horizon or min(world.step_limit, longest))
    with sandbox_of(simulator, rng) as copy:
        log = Rollouts(copy, kernel, behaviour, cut, progress).play(trials)
    if log is None:
        return None
    steps = log[:, curve.STEPS]
    totals, goals = log[:, [curve.DISCOUNTED, curve.RETURNS]].T, log[:, curve.GOALS]
    # Undiscounted, a total far below the world's least reward can only be what rounding left.
    sizes = np.abs(world.model.outcomes.reward)
    least = np.min(sizes, where=sizes > 0, initial=np.inf)
    values, rewards = cancelled(totals, [[least if world.model.discount == 1 else 0], [least]])
    score = cancelled_score(
        score_of_trials(values, rewards, goals, steps),
        score_of_trials(np.abs(values), np.abs(rewards), goals, steps),
    )
    unfinished = int(((steps == cut) & (log[:, curve.GOALS] == 0)).sum())
    if horizon or not unfinished:
        return score
    why = "the world's step limit" if cut == world.step_limit else "to finish in good time"
    note = (
        f"{unfinished:,} of {trials:,} trials were stopped at step {cut:,} ({why}). "
        "Give a horizon to choose that step."
    )
    return replace(score, notes=(note,), cut_at=cut)
