"""What can be established, from an agent's code, about how it behaves.

Whatever is not established here is found out by playing the agent, so to give up is always safe.
"""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from fogwalk.engine.behaviour.effects import Effects, Given, Write
from fogwalk.engine.behaviour.formulas import agreement_of_act_and_policy
from fogwalk.engine.behaviour.syntax import Unreadable, method_of
from fogwalk.engine.program import Program
from fogwalk.learning import Agent


@dataclass(frozen=True)
class Behaviour:
    """False means "not known to be so"."""

    follows_policy: bool = False  # at any moment, `policy()` gives the chances that `act` draws by
    can_be_frozen: bool = False  # `learn` only learns: acting loses no memory if it is left out
    is_memoryless: bool = False  # and then nothing that `act` reads ever changes
    acts_on: frozenset[str] = frozenset()  # tables read by observation, with no memory beside them
    ignores: frozenset[str] = frozenset()  # the attributes that `act` never reads
    chances: frozenset[str] = frozenset()  # it follows its policy only while these are from 0 to 1


_LEARNING = {"learn": Given.STEP, "cut_short": None}  # and what each is handed
_by_run: WeakKeyDictionary[Program, dict[Any, Behaviour]] = WeakKeyDictionary()
_by_class: WeakKeyDictionary[type, dict[Any, Behaviour]] = WeakKeyDictionary()


def behaviour_of(agent: Agent, program: Program) -> Behaviour:
    if program.agent.folder:
        known = _by_class.setdefault(type(agent), {})
    else:  # a class that was not loaded by us may be patched between runs
        known = _by_run.setdefault(program, {})
    kinds = [(name, _kind(value)) for name, value in vars(agent).items()]
    numbers = {name: value for name, value in vars(agent).items() if isinstance(value, int | float)}
    off = frozenset(name for name in agent.Params.model_fields if numbers.get(name) == 0)
    key = agent.task.observations, agent.task.actions, off, *kinds
    if key not in known:
        known[key] = _establish(agent, off)
    holds = all(0 <= getattr(agent, name) <= 1 for name in known[key].chances)
    return known[key] if holds else replace(known[key], follows_policy=False)


def has_outgrown_explain(agent: Agent) -> bool:
    """Whether `explain` was written for a parent's `learn`, whose work this one may not do."""
    home = next(cls for cls in type(agent).__mro__ if "explain" in vars(cls))
    explained, learn = getattr(home, "learn", None), method_of(agent, "learn")
    if explained in (learn, Agent.learn, None):
        return False
    try:
        theirs, ours = (_written(Effects(agent, each, Given.STEP)) for each in (explained, learn))
    except Unreadable:
        return "super" not in getattr(getattr(learn, "__code__", None), "co_names", ())
    return not theirs <= ours


def _kind(value: Any) -> Any:
    if isinstance(value, int | float | str):
        return None
    return type(value), getattr(value, "shape", None), getattr(value, "dtype", None)


def _establish(agent: Agent, off: frozenset[str]) -> Behaviour:
    special = ("__getattr__", "__getattribute__", "__setattr__")
    if any(name in vars(cls) for cls in type(agent).__mro__[:-1] for name in special):
        return Behaviour()
    agreement = agreement_of_act_and_policy(agent)
    basis = Behaviour(True, chances=frozenset(agreement.chances)) if agreement else Behaviour()
    try:
        act = Effects(agent, method_of(agent, "act"), Given.SEEN, None, off=off)
        begin = Effects(agent, method_of(agent, "begin"), None, off=off)
        # An agent may vouch for a `learn` that is too free to be read, as one that plans is.
        unvouched = {} if vars(type(agent)).get("only_learns") else _LEARNING
        learning = [Effects(agent, method_of(agent, m), of, off=off) for m, of in unvouched.items()]
    except Unreadable:
        return basis
    if changed := off & set().union(*map(_written, (act, begin, *learning))):
        return _establish(agent, off - changed)
    basis = replace(basis, ignores=frozenset(vars(agent).keys() - act.reads))
    if agent.has_memory:
        return basis

    def worst(name: str, *methods: Effects) -> Write:
        return max((method.writes.get(name, Write.NONE) for method in methods), default=Write.NONE)

    def is_memory(name: str, seen: frozenset[str] = frozenset()) -> bool:
        write = worst(name, act, begin, *learning)
        if write is Write.SCHEDULE:
            sources = set().union(*(each.sources[name] for each in (act, begin, *learning)))
            return any(is_memory(source, seen | {name}) for source in sources - seen)
        is_consulted_here = name not in act.reads_elsewhere and worst(name, begin) is Write.NONE
        return write is Write.ANY or not (write is Write.NONE or is_consulted_here)

    consulted = agreement.attributes if agreement else act.reads
    feeds_act = consulted | (begin.reads if consulted & _written(begin) else set())
    can_be_frozen = all(
        worst(name, *learning) is Write.NONE
        or (worst(name, *learning) is Write.LEARNING and not is_memory(name))
        for name in feeds_act
    )
    changes = consulted & (_written(act) | _written(begin))
    acts_on = () if any(map(is_memory, consulted)) else consulted - act.reads_elsewhere
    return replace(
        basis,
        can_be_frozen=can_be_frozen,
        is_memoryless=can_be_frozen and not changes,
        acts_on=frozenset(acts_on),
    )


def _written(method: Effects) -> set[str]:
    return {name for name, write in method.writes.items() if write is not Write.NONE}
