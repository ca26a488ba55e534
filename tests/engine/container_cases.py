"""An agent that does to its containers whatever a case says."""

from textwrap import indent

import fogwalk as fw
from tests.runs import world_from

_HEAD = """\
import heapq
from collections import Counter, defaultdict, deque
from typing import NamedTuple
import numpy as np
from fogwalk.learning import *
class Move(NamedTuple):
    where: int
    gain: float
class Juggler(Agent):
    class Params(AgentParams):
        case: int = -1
    def setup(self, task):
        self.out = 0.0
        self.a, self.b, self.pile = [3, 1], [], []
        self.window, self.line = deque([(1, 0.5)], maxlen=3), deque()
        self.d, self.odd, self.counts = {{(0, 0): 0.5}}, {{True: 1, 2.5: 2}}, Counter()
        self.rows = defaultdict(lambda: np.zeros(task.actions))
        self.groups = defaultdict(list)
        self.s, self.past, self.last = set(), (), None
        self.same = self.a
{setup}
    def note(self, number):
        self.out = (self.out * 3 + number) % 1009
    def act(self, seen, rng):
        case = self.case if self.case >= 0 else rng.below({drawn})
        i, x = rng.below(7), rng.below(9) / 2
"""
ROOM = 'map = """\nS.G\n"""'


def juggler(write, drawn, named=(), setup=""):
    """Each step is one of `drawn`, unless the parameter picks one of `named`."""
    cases = [*drawn, *named]
    text = _HEAD.format(drawn=len(drawn), setup=indent(setup, " " * 8)) + "".join(
        f"        if case == {at}: self.case_{at}(i, x, rng)\n" for at in range(len(cases))
    )
    text += "        return 0\n" + "".join(
        f"    def case_{at}(self, i, x, rng):\n{indent(case, ' ' * 8)}\n"
        for at, case in enumerate(cases)
    )
    path, world = write("juggler.py", text), world_from(ROOM)

    def start(case=None, seed=0):
        return fw.Run(world, path, seed, {"case": cases.index(case)} if case else {})

    return start


def held(run):
    """Its attributes in full, with the order of each dict, and which lists are one."""
    agent = run.moment().learner
    names = "out a b pile window line d odd counts groups s past last".split()  # noqa: SIM905
    found = {name: getattr(agent, name) for name in names}
    orders = [list(found[name]) for name in ("d", "odd", "counts", "groups")]
    rows = [(key, row.tolist()) for key, row in agent.rows.items()]
    return found, orders, rows, [agent.same is each for each in (agent.a, *agent.groups.values())]
