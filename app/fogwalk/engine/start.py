"""Bringing a run to step 0, with whatever it takes from an earlier run or from a save."""

from collections.abc import Collection
from pathlib import Path

from fogwalk.engine.program import Program
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.replay.replayer import begin
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.saves.read import MissingAgent, Saved, read_handover, read_save
from fogwalk.engine.simulator import Simulator
from fogwalk.engine.transfer.handover import handover_of
from fogwalk.engine.transfer.warm_start import Earlier, carry_tables
from fogwalk.learning import AgentSpec
from fogwalk.learning.payload import Payload


def start(spec: RunSpec, earlier: Earlier | None, given: Collection[str] = ()) -> Saved:
    """At step 0, with the tables of `earlier`."""
    spec.check_can_start()
    simulator, notices = Simulator(Program(spec)), []
    if earlier:
        blank = begin(simulator).moment()
        with simulator.editing() as state:
            notices = carry_tables(earlier, blank, state.agent, given)
    simulator.begin_episode()
    return Saved(begin(simulator), notices, {})


def as_earlier(source: Saved | Moment | str | Path | None, agent: AgentSpec) -> Earlier | None:
    if isinstance(source, str | Path):
        try:
            source = read_save(Path(source), str(source), None)
        except MissingAgent:
            source = read_save(Path(str(source)), str(source), agent)
    if not isinstance(source, Saved):
        return Earlier(source) if source else None
    replayer = source.replayer
    if not source.is_edited:
        return Earlier(replayer.moment())
    first = Simulator(replayer.simulator.program, replayer.history.origin.snapshot)
    return Earlier(replayer.moment(), first.view().agent)


def as_handover(source: Saved | Payload | str | Path | None) -> Payload | None:
    if isinstance(source, str | Path):
        try:
            source = read_save(Path(source), str(source), None)
        except MissingAgent:
            return read_handover(Path(str(source)))
    return handover_of(source.replayer.moment()) if isinstance(source, Saved) else source
