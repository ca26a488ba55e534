"""What can be established, from an agent's code, about how it behaves.

Whatever is not established here is found out by playing the agent, so to give up is always safe.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from fogwalk.engine.behaviour.effects import Effects, Given, Write
from fogwalk.engine.behaviour.formulas import policy_matches_act
from fogwalk.engine.behaviour.syntax import Unreadable
from fogwalk.engine.blueprint import Blueprint
from fogwalk.learning import Agent


@dataclass(frozen=True)
class Behaviour:
    """False means "not known to be so"."""

    follows_policy: bool = False  # at any moment, `policy()` gives the chances that `act` draws by
    can_be_frozen: bool = False  # `learn` only learns: acting loses no memory if it is left out
    is_memoryless: bool = False  # and then nothing that `act` reads ever changes
    acts_on: frozenset[str] = frozenset()  # tables read by observation, with no memory beside them


_known: WeakKeyDictionary[Blueprint, dict[Any, Behaviour]] = WeakKeyDictionary()
_known_by_class: WeakKeyDictionary[type, dict[Any, Behaviour]] = WeakKeyDictionary()


def behaviour_of(agent: Agent, blueprint: Blueprint) -> Behaviour:
    # A class that was not loaded by us may be patched between runs.
    is_fixed = blueprint.agent.folder is not None
    known = (
        _known_by_class.setdefault(type(agent), {})
        if is_fixed
        else _known.setdefault(blueprint, {})
    )
    kinds = [(name, _kind(value)) for name, value in vars(agent).items()]
    key = agent.task.observations, agent.task.actions, *kinds
    if key not in known:
        known[key] = _establish(agent)
    return known[key]


def _kind(value: Any) -> Any:
    if isinstance(value, int | float | str):
        return None
    return type(value), getattr(value, "shape", None), getattr(value, "dtype", None)


def _establish(agent: Agent) -> Behaviour:
    special = ("__getattr__", "__getattribute__", "__setattr__")
    if any(name in vars(cls) for cls in type(agent).__mro__[:-1] for name in special):
        return Behaviour()
    follows_policy = policy_matches_act(agent)
    try:
        act = Effects(agent, "act", Given.SEEN, None)
        begin = Effects(agent, "begin", None)
        learning = Effects(agent, "learn", Given.STEP), Effects(agent, "cut_short", None)
    except Unreadable:
        return Behaviour(follows_policy)
    if agent.has_memory:
        return Behaviour(follows_policy)

    def worst(name: str, *methods: Effects) -> Write:
        return max(method.writes.get(name, Write.NONE) for method in methods)

    def is_memory(name: str, seen: frozenset[str] = frozenset()) -> bool:
        write = worst(name, act, begin, *learning)
        if write is Write.SCHEDULE:
            sources = set().union(*(each.sources[name] for each in (act, begin, *learning)))
            return any(is_memory(source, seen | {name}) for source in sources - seen)
        is_consulted_here = name not in act.reads_elsewhere and worst(name, begin) is Write.NONE
        return write is Write.ANY or not (write is Write.NONE or is_consulted_here)

    # What `act` writes before it reads is part of its formula, and carries nothing forward.
    consulted = {name for name in act.reads if not (follows_policy and name in _written(act))}
    feeds_act = consulted | (begin.reads if consulted & _written(begin) else set())
    can_be_frozen = all(
        worst(name, *learning) is Write.NONE
        or (worst(name, *learning) is Write.LEARNING and not is_memory(name))
        for name in feeds_act
    )
    changes = consulted & (_written(act) | _written(begin))
    acts_on = () if any(map(is_memory, consulted)) else consulted - act.reads_elsewhere
    return Behaviour(
        follows_policy, can_be_frozen, can_be_frozen and not changes, frozenset(acts_on)
    )


def _written(method: Effects) -> set[str]:
    return {name for name, write in method.writes.items() if write is not Write.NONE}
