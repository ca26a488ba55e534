"""Finding out what an agent's attributes hold, by trying it under two numberings.

A stored 7 may be a count, or observation 7. So fresh copies of the agent are shown the same short
made-up experience, with its observations numbered in two ways. A count comes out the same, and an
observation's number follows the numbering.
"""

from collections.abc import Collection, Mapping
from copy import copy, deepcopy
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.program import set_up
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.engine.transfer.attributes import (
    Attribute,
    are_equal,
    assign,
    attributes_of,
    is_numeric,
)
from fogwalk.learning import FLOOR, UNSEEN, WALL, Percept, Rng, Step
from fogwalk.learning.component import Axis

Holding = Axis | Literal["amounts"]
Numbering = Mapping[Axis, Ints]  # by a thing's number in the script, the one shown to the agent
Record = list[dict[str, Any]]  # the attributes after `setup`, then twice in each episode

_OBSERVATIONS = 23
# What the first observations become. Their order stays, since agents may sweep in it. So does 0,
# which many start with in place of an observation, and which the script therefore never shows.
_RENUMBERED = (0, 3, 6, 10, 11, 13, 17, 18, 21)
_EPISODES, _STEPS = 9, 12
_ROUNDING = 1e-9
_CHOICES = "its choices"  # recorded as if an attribute, which cannot have this name


class Holdings:
    def __init__(self, old: Moment, renumbered: Collection[Axis]) -> None:
        self._old, self._spec, self._renumbered = old, old.agent, renumbered
        task = old.learner.task
        counts: dict[Axis, int] = {"observation": _OBSERVATIONS, "action": task.actions}
        counts |= {"symbol": task.symbols, "instance": task.instances}
        self._plain = {axis: np.arange(count) for axis, count in counts.items()}
        self._other = self._plain | {axis: np.roll(self._plain[axis], 1) for axis in renumbered}
        if "observation" in renumbered:
            unseen = np.setdiff1d(self._plain["observation"], _RENUMBERED)
            self._other["observation"] = np.append(_RENUMBERED, unseen)

    def of(self, path: str, attribute: Attribute) -> Holding | None:
        """The kind of thing whose numbers it holds, or "amounts". None if that is not known."""
        if not self._renumbered:
            return "amounts"
        plain, _, reseeded = self._series(path)
        is_by_chance = not self._agree(plain, reseeded)
        if self.was_tried(path):
            # Chance could draw the same number under both numberings, and use it as a place.
            found = self._found(path)
            if found and (not is_by_chance or all(map(self._found, self._records[0][-1]))):
                return found
            if not is_by_chance:
                return None
        # Only its content can tell, as with values that are planned in a random order.
        is_by_name = "index" not in attribute.axes
        is_amount = any(map(self._numbers_nothing, [attribute.value, *plain]))
        return "amounts" if is_by_name and is_amount else None

    def are_ignored(self) -> bool:
        """Whether the agent comes out exactly the same under both numberings."""
        try:
            plain, other = (
                self._record(each, 0, as_held=True) for each in (self._plain, self._other)
            )
        except AgentFault:
            return False
        return all(
            one.keys() == two.keys() and self._agree([*one.values()], [two[path] for path in one])
            for one, two in zip(plain, other, strict=True)
        )

    def was_tried(self, path: str) -> bool:
        """Whether the made-up experience, or chance in `setup`, put anything in it."""
        plain, _, reseeded = self._series(path)
        return not self._agree(plain + reseeded, plain[:1] * 2 * len(plain))

    def without(self, lost: Mapping[str, Attribute]) -> list[str] | None:
        """Try setting these afresh between episodes. None if anything else then goes differently.

        Otherwise, those that the agent does not at once overwrite, and so has really lost.
        """
        untried = {path: each.value for path, each in lost.items() if not self.was_tried(path)}
        kept, _, reseeded = self._records
        if not kept or not all(is_numeric(each) and not np.ndim(each) for each in untried.values()):
            return None
        try:
            fresh = {path: reseeded[0].get(path) for path in lost}
            reset = self._record(self._plain, 0, fresh | untried)
        except AgentFault:
            return None
        differing = [
            {path for path in one | other if not self._agree([one.get(path)], [other.get(path)])}
            for one, other in zip(kept, reset, strict=True)
        ]
        if set().union(*differing) - lost.keys():
            return None
        return [path for path in lost if path in differing[2 * (_EPISODES // 2) + 1]]

    def _found(self, path: str) -> Holding | None:
        plain, other, _ = self._series(path)
        if self._agree(plain, other):
            return "amounts"
        if not all(
            is_numeric(each) and np.shape(each) == np.shape(plain[0]) for each in plain + other
        ):
            return None
        before, after = np.array(plain, float), np.array(other, float)
        # What is the same in both must be a mark for "nothing": the first value, or a negative one.
        is_mark = (before == after) & ((before == before[0]) | (before < 0))
        for axis in self._renumbered:
            numbers, held = self._other[axis], before[~is_mark]
            is_in_range = np.isin(held, self._plain[axis]).all()
            if is_in_range and np.array_equal(numbers[held.astype(int)], after[~is_mark]):
                return axis
        return None

    def _numbers_nothing(self, value: Any) -> bool:
        if not is_numeric(value):
            return False
        entries = np.asarray(value)
        if entries.dtype == bool:
            return "action" not in self._renumbered or len(self._plain["action"]) > 2
        return bool((entries != np.floor(entries)).any())

    def _agree(self, one: list[Any], other: list[Any]) -> bool:
        return all(are_equal(*pair, self._spec, _ROUNDING) for pair in zip(one, other, strict=True))

    def _series(self, path: str) -> list[list[Any]]:
        return [[held.get(path) for held in record] for record in self._records]

    @cached_property
    def _records(self) -> list[Record]:
        """Under the plain numbering, under the other, and with another random stream."""
        try:
            tries = (self._plain, 0), (self._other, 0), (self._plain, 1)
            return [self._record(numbering, seed) for numbering, seed in tries]
        except AgentFault:
            return [[], [], []]  # it cannot work in the made-up task, so that shows nothing

    def _record(
        self,
        numbering: Numbering,
        seed: int,
        resets: Mapping[str, Any] | None = None,
        as_held: bool = False,
    ) -> Record:
        """Halfway through, the attributes in `resets` are given those values.

        Tables are put in the script's order, unless they are wanted `as_held`.
        """
        task, rng = copy(self._old.learner.task), Rng(seed)
        names = task.observation_names
        names = [names[at * len(names) // _OBSERVATIONS] for at in range(_OBSERVATIONS)]
        task.observations = _OBSERVATIONS
        task.observation_names = [names[at] for at in np.argsort(numbering["observation"])]
        task.action_names = tuple(task.action_names[at] for at in np.argsort(numbering["action"]))
        task.symbol_names = tuple(task.symbol_names[at] for at in np.argsort(numbering["symbol"]))
        fresh, agent = (set_up(self._spec, self._old.params, task, r) for r in (Rng(seed), rng))
        choices: list[int] = []

        def held() -> dict[str, Any]:
            found = attributes_of(agent, fresh, self._spec)
            order = {} if as_held else numbering
            in_order = {path: _in_script_order(each, order) for path, each in found.items()}
            return in_order | {_CHOICES: list(choices)}

        record = [held()]
        with agent_errors(self._spec), np.errstate(all="ignore"):
            for number, episode in enumerate(_script(self._old, numbering)):
                for path, value in resets.items() if resets and number == _EPISODES // 2 else ():
                    assign(agent, path, deepcopy(value))
                agent.begin(episode[0].seen)
                for at, step in enumerate(episode):
                    choices.append(int(agent.act(step.seen, rng)))
                    agent.learn(step)
                    if step.truncated:
                        agent.cut_short(step.next)
                    if at in (len(episode) // 2, len(episode) - 1):
                        record.append(held())
        return record


def _in_script_order(attribute: Attribute, numbering: Numbering) -> Any:
    value = deepcopy(attribute.value)
    for place, axis in enumerate(attribute.axes):
        value = value.take(numbering[axis], place) if axis in numbering else value
    return value


def _further_senses(old: Moment, symbols: Ints, seed: int) -> dict[str, Any]:
    """A made-up view with these symbols in it, and a cell if the world tells one."""
    dice, grid, side = np.random.default_rng(seed), old.world.grid, old.learner.task.view_size
    view = np.full((side, side), UNSEEN)
    if grid and grid.has_sight:
        view = dice.choice([FLOOR, FLOOR, WALL], view.shape)
        view[side // 2, side // 2] = FLOOR
        view.flat[dice.integers(view.size, size=len(symbols))] = symbols
    if not (grid and grid.tells_cell):
        return {"view": view}
    state = int(dice.integers(old.world.model.states))
    return {"view": view, "cell": grid.position(state), "heading": int(grid.state_facing[state])}


def _script(old: Moment, numbering: Numbering) -> list[list[Step]]:
    """Episodes that reach the goal, end short of it and are cut, in turn."""
    dice, symbols, task = np.random.default_rng(0), old.world.symbols, old.learner.task
    paid = old.world.model.outcomes.reward
    rewards = [float(paid.min()), float(paid.max()), *dice.choice(paid, 4).tolist()]
    kinds = symbols.instance_symbol if symbols else np.zeros(0, np.int32)
    percepts: list[Percept] = []
    for observation in numbering["observation"][1 : len(_RENUMBERED)].tolist():
        in_view = dice.permutation(len(kinds))[: dice.integers(4)]
        further = _further_senses(old, numbering["symbol"][kinds[in_view]], len(percepts))
        in_view = in_view[np.argsort(numbering["instance"][in_view])]
        instances, seen = numbering["instance"][in_view], numbering["symbol"][kinds[in_view]]
        percepts.append(Percept(observation, instances.astype(np.int32), seen.astype(np.int32)))
        vars(percepts[-1]).update(further)
    length, gamma = max(2, min(_STEPS, task.step_limit)), task.discount
    episodes = []
    for number in range(_EPISODES):
        places = [percepts[at] for at in dice.integers(len(percepts), size=length + 1)]
        actions = numbering["action"][dice.integers(task.actions, size=length)].tolist()
        steps = []
        for seen, action, after in zip(places, actions, places[1:], strict=False):
            reward = rewards[dice.integers(len(rewards))]
            steps.append(Step(seen, action, reward, after, False, False, False, gamma=gamma))
        steps[-1] = (
            steps[-1]._replace(terminated=True, reached_goal=True, reward=rewards[1]),
            steps[-1]._replace(terminated=True),
            steps[-1]._replace(truncated=True),
        )[number % 3]
        episodes.append(steps)
    return episodes
