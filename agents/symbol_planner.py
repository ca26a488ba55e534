"""Planning on a learned model, with transferred symbols saying where to explore.

A change of value is passed backwards through a first-in first-out queue of observations.
"""

import math
from typing import Self

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.learning import (
    Agent,
    AgentParams,
    Component,
    Equation,
    Family,
    Field,
    Percept,
    Rng,
    Step,
    Task,
    Term,
    at_start,
    best,
    epsilon_greedy,
    epsilon_greedy_policy,
    figure,
    name_terms,
    named_terms,
    portable,
)

GOAL, DEAD_END = -1, -2  # results of a move, besides an observation
MOST_RESULTS = 6  # remembered for each move
CLOSE_HINT = 1.0  # with the most important symbol in view
SEARCH_HINT = 30.0  # the least anywhere else
FARTHEST = 40.0
RETRY_COST = 50.0  # in steps, for each earlier try
TOLERANCE = 0.05  # a change of fewer steps than this is not passed on


class Experience(Component):
    """Where each move has led and how often, and for each observation the moves that lead to it."""

    def __init__(self, task: Task) -> None:
        self.tries = task.table("observation", "action")
        self.result = task.table("observation", "action", MOST_RESULTS, dtype=np.int32)
        self.count = task.table("observation", "action", MOST_RESULTS)
        self.has_slipped = False
        # Linked lists: `first_way[obs]` starts the ways into `obs`, and 0 ends them.
        ways = 1 + self.result.size
        self.first_way = task.table("observation", dtype=np.int32)
        self.next_way = task.table(ways, dtype=np.int32)
        self.way_from = task.table(ways, dtype=np.int32)
        self.ways = 0

    def record(self, obs: int, action: int, result: int) -> None:
        for slot in range(MOST_RESULTS):
            if self.count[obs, action, slot] == 0:
                self.result[obs, action, slot] = result
                self.has_slipped |= slot > 0
                if result >= 0:
                    self.ways += 1
                    self.way_from[self.ways] = obs
                    self.next_way[self.ways] = self.first_way[result]
                    self.first_way[result] = self.ways
            if self.result[obs, action, slot] == result:
                self.count[obs, action, slot] += 1
                self.tries[obs, action] += 1
                return


class Queue(Component):
    """Observations in the order they were added, each at most once."""

    def __init__(self, task: Task) -> None:
        self.ring = task.table("observation", dtype=np.int32)
        self.holds = task.table("observation", dtype=bool)
        self.head = self.length = 0

    def add(self, obs: int) -> None:
        if not self.holds[obs]:
            self.holds[obs] = True
            self.ring[(self.head + self.length) % len(self.ring)] = obs
            self.length += 1

    def take(self) -> int:
        obs = int(self.ring[self.head])
        self.holds[obs] = False
        self.head, self.length = (self.head + 1) % len(self.ring), self.length - 1
        return obs


class SymbolPlanner(Agent):
    """Maps the store as it goes, and explores first where the symbols hint that the goal is near.

    Its values are minus the expected steps to the goal. A move that it has not tried is priced at
    one step plus the hint for the place. Without a source, every place has the same hint.
    """

    title = "Symbol planner"
    family = Family.STORES
    needs_symbols = True
    takes_importance = True

    class Params(AgentParams):
        epsilon: float = Field(0.02, ge=0, le=1, description="Chance of a random action")
        decay: float = Field(
            -0.2,
            ge=-5,
            lt=0,
            title="Decay λ",
            description="The source's λ",
            json_schema_extra=at_start,
        )
        trust: float = Field(0.2, ge=0, le=10, description="Hint for each step of guessed distance")
        turn_cost: float = Field(2.0, ge=0, le=50, description="Added to untried moves that turn")
        backups: int = Field(1000, ge=1, le=100_000, description="Most places replanned in a step")

    def setup(self, task: Task) -> None:
        self.q = task.table("observation", "action")
        self.hint = task.table("observation")  # 0 until the first visit
        self.distance = task.table("symbol")  # guessed steps from the symbol to the goal
        self.knows_goal = False
        self.replanned = 0
        self._guess_distances()
        self._heading = task.table("observation", fill=-1)  # the action that first led there
        self._value = task.table("observation")
        self._experience = Experience(task)
        self._stale = Queue(task)

    def _guess_distances(self) -> None:
        """Importance falls off as exp(λ · distance), so its logarithm gives the distance back."""
        importance = self.task.handover.importance if self.task.handover else {}
        top = max(importance.values(), default=0.0)
        self.distance[:] = [
            min(FARTHEST, portable.log(importance[name] / top) / self.decay)
            if importance.get(name, 0.0) > 0
            else FARTHEST
            for name in self.task.symbol_names
        ]

    def begin(self, seen: Percept) -> None:
        self._arrive(seen, -1, SEARCH_HINT + self.trust * FARTHEST)

    def act(self, seen: Percept, rng: Rng) -> int:
        return epsilon_greedy(self.q[seen.obs], self.epsilon, rng)

    def learn(self, step: Step) -> None:
        result = step.next.obs
        if step.terminated:
            result = GOAL if step.reached_goal else DEAD_END
        else:
            self._arrive(step.next, step.action, self.hint[step.seen.obs])
        self._experience.record(step.seen.obs, step.action, result)
        if step.reached_goal and not self.knows_goal:
            self.knows_goal = True
            for obs in range(len(self.hint)):
                if self.hint[obs] > 0:
                    self._stale.add(obs)
        self._replan(step.seen.obs)
        self.replanned = 1
        while self._stale.length > 0 and self.replanned < self.backups:
            self._replan(self._stale.take())
            self.replanned += 1

    def _arrive(self, seen: Percept, action: int, hint_nearby: float) -> None:
        if self.hint[seen.obs] > 0:
            return
        nearest = FARTHEST
        for symbol in seen.symbols:
            nearest = min(nearest, self.distance[symbol])
        hint = SEARCH_HINT + self.trust * nearest if nearest > 0 else CLOSE_HINT
        self.hint[seen.obs] = hint if len(seen.symbols) else max(hint_nearby, SEARCH_HINT)
        self._heading[seen.obs] = action
        self._replan(seen.obs)

    def _replan(self, obs: int) -> None:
        for action in range(self.actions):
            expected, hoped = self._expected(obs, action), self._hoped(obs, action)
            self.q[obs, action] = max(expected, hoped)
            name_terms(pair=(obs, action), prices=(expected, hoped))
        value = best(self.q[obs])
        if abs(value - self._value[obs]) > TOLERANCE:
            self._value[obs] = value
            way = self._experience.first_way[obs]
            while way:
                self._stale.add(self._experience.way_from[way])
                way = self._experience.next_way[way]

    def _expected(self, obs: int, action: int) -> float:
        """The move's value by what it has led to so far."""
        known = self._experience
        total = 0.0
        for slot in range(MOST_RESULTS):
            count, result = known.count[obs, action, slot], known.result[obs, action, slot]
            if count == 0:
                break
            if result != GOAL:
                total += count * (self._value[result] if result >= 0 else -len(self.hint))
        return (
            float(total / known.tries[obs, action] - 1) if known.tries[obs, action] else -math.inf
        )

    def _hoped(self, obs: int, action: int) -> float:
        """Its value if it leads somewhere new. Where moves slip, one try does not settle that."""
        tries = self._experience.tries[obs, action]
        if tries > 0 and self.knows_goal and not self._experience.has_slipped:
            return -math.inf
        hint = self.hint[obs]
        if self.knows_goal:
            hint = 3 + hint / 10  # exploring is now for short cuts, of which symbols say little
        elif hint > CLOSE_HINT and action != self._heading[obs]:
            hint += self.turn_cost  # a straight line brings the most into view
        return float(-1 - hint - RETRY_COST * tries)

    def policy(self) -> Floats:
        return epsilon_greedy_policy(self.q, self.epsilon)

    def status(self) -> dict[str, str]:
        return {"Phase": "looking for short cuts" if self.knows_goal else "looking for the goal"}

    def inherit(self, earlier: Self) -> None:
        # Its plans rest on its own record of moves, which an edit to the map makes false.
        if not self.task.has_world_of(earlier.task):
            self.setup(self.task)

    def explain(self, step: Step, before: Self) -> list[str | Equation]:
        pair = step.seen.obs, step.action
        tries, name = int(before._experience.tries[pair]), self.task.pair(*pair)
        basis = f"from {tries:,} earlier tries" if tries else "untried: priced by its hint"
        lines: list[str | Equation] = [
            f"Price of {name} = {figure(-before.q[pair])} steps ({basis})"
        ]
        if self.hint[step.next.obs] != before.hint[step.next.obs]:
            place = self.task.observation_names[step.next.obs]
            lines.append(f"First visit to {place}: its hint is {figure(self.hint[step.next.obs])}")
        for expected, hoped in [terms for at, terms in named_terms("pair", "prices") if at == pair][
            -1:
        ]:
            lines.append(
                Equation(
                    "price(S, A) ← min(known, hoped)",
                    Term("known", "steps to the goal by where it has led", -expected),
                    Term("hoped", "steps if it leads somewhere new", -hoped),
                    result=-self.q[pair],
                    name="expected steps to the goal",
                    at=name,
                )
            )
        return [*lines, f"Replanned {self.replanned:,} places; it is now {figure(-self.q[pair])}"]
