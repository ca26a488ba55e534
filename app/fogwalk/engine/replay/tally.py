"""Counting the actions that a run takes. A run that is not given a tally pays nothing for it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.engine.program import Block
from fogwalk.engine.replay.replayer import Replayer, Watch
from fogwalk.engine.step.watchpoints import Watchpoints
from fogwalk.errors import FogwalkError
from fogwalk.world import World


class ActionTally(Watch):
    """For `Run.advance`. Each of `places` is a cell or a state's name, or "" for everywhere."""

    def __init__(self, places: Sequence[str], actions: int) -> None:
        super().__init__(lambda _: ())
        self._places = places
        self._in_earlier_worlds: Ints = np.zeros((len(places), actions), np.int64)

    @property
    def counts(self) -> Ints:
        """[place, action]"""
        return self._in_earlier_worlds + (self._made[1].root.tally if self._made else 0)

    def block(self, replayer: Replayer) -> Block[Watchpoints]:
        program = replayer.simulator.program
        if not self._made or self._made[0] is not program:
            self._in_earlier_worlds = self.counts
            zones = np.array([_zone(program.world, place) for place in self._places])
            points = Watchpoints([], program.task.actions, tallied=zones)
            self._made = program, Block(points, writeable=True)
        return self._made[1]


def _zone(world: World, place: str) -> Bools:
    zone = np.full(world.model.states, not place)
    with suppress(FogwalkError):  # only another of the run's worlds has that place
        zone[world.states_at(place) if place else []] = True
    return zone
