"""Making sure that a replay arrives where the run did."""

from contextlib import suppress
from dataclasses import replace
from time import perf_counter

from fogwalk.engine.program import USE_THE_RUNS_STREAM
from fogwalk.engine.replay.replayer import Progress, Replayer
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.state.faults import AgentFault
from fogwalk.engine.state.mute import muted

_TRIAL_STEPS = 300
_TRIAL_SECONDS = 0.2
_ROUND_TRIP_EVERY = 25


def check_repeatable(replayer: Replayer) -> None:
    """Try a few steps twice: an interpreted agent may be random in ways its code hides."""
    here, deadline = replayer.checkpoint(), perf_counter() + _TRIAL_SECONDS
    first, second = replayer.alone(here), replayer.alone(here)
    differs = False
    with muted(), suppress(AgentFault):  # the run itself will report any fault, at its step
        first.go(here.step + _TRIAL_STEPS, progress=lambda _: perf_counter() > deadline)
        for step in range(here.step, first.simulator.steps, _ROUND_TRIP_EVERY):
            second.go(step)
            second.restore(second.checkpoint())
        second.go(first.simulator.steps)
        differs = first.simulator.digest() != second.simulator.digest()
    if differs:
        raise AgentFault(
            f"{replayer.simulator.program.agent.name} gave different results when the same steps "
            "were run twice. It uses other random numbers, the clock, a global variable or the "
            "order of a set, " + USE_THE_RUNS_STREAM
        )


def rebuild_history(replayer: Replayer, progress: Progress | None) -> bool | None:
    """Replay a loaded run from its start. Whether that led to the saved state; None if stopped."""
    history, program = replayer.history, replayer.simulator.program
    saved = history.unchecked
    assert saved
    replay = replayer.alone(history.origin)
    interventions = history.timeline.interventions[: saved.applied]
    replay.history.timeline = replace(replay.history.timeline, interventions=interventions)
    try:
        if not replay.go(saved.step, progress=progress):
            return None
        arrived = replay.simulator.digest() == Simulator(program, saved.snapshot).digest()
    except AgentFault:
        arrived = False
    history.unchecked = None
    if arrived:
        history.adopt_checkpoints(replay.history)
    else:
        history.origin = saved
    return arrived
