"""Starting a run with all that the same agent learned in another: `tables_from`."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Ints
from fogwalk.engine.program import set_up
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.run_spec import RunSpec
from fogwalk.engine.state import python_attributes
from fogwalk.engine.state.faults import agent_errors
from fogwalk.engine.state.mute import muted
from fogwalk.engine.transfer.attributes import (
    Attribute,
    are_equal,
    assign,
    attributes_of,
    is_numeric,
)
from fogwalk.engine.transfer.numbering import renumbering
from fogwalk.engine.transfer.relabel_trial import Holding, Holdings
from fogwalk.errors import FogwalkError
from fogwalk.learning import Agent, AgentSpec, Rng
from fogwalk.learning.component import Axis
from fogwalk.learning.tables import copy_renumbered

_MOST_NAMED = 5
_AFRESH = "Starting with fresh tables."


class _Unmatched(Exception):
    """Why an attribute has no sure meaning in the new run."""


class Earlier(NamedTuple):
    moment: Moment
    first: Agent | None = None  # at step 0, if it was saved by code that has been edited since


def continuing(spec: RunSpec, earlier: Moment, given: Mapping[str, Any]) -> RunSpec:
    """With the parameters of `earlier` under those `given`, and its handover if `spec` has none."""
    if not earlier.agent.is_version_of(spec.agent):
        return spec  # which `carry_tables` refuses
    spec = replace(spec, params={**spec.agent.own_params(earlier.params), **given})
    return spec if spec.handover else spec.offered(earlier.learner.task.handover)


def carry_tables(earlier: Earlier, new: Moment, agent: Agent, given: Collection[str]) -> list[str]:
    """Fill `agent`, which `new` shows, but for the parameters `given`. Returns any notices."""
    old = earlier.moment
    _check_match(old, new)
    numbers, blank = renumbering(old, new), _set_up(new, 0)
    fresh = attributes_of(new.learner, blank, new.agent)
    with muted():
        is_done = agent.carry(old.learner, numbers)
        carried, notices = ({}, []) if is_done else _carriable(earlier, new, fresh, numbers, given)
    for path, value in carried.items():
        assign(agent, path, deepcopy(value))
    agent.inherit(old.learner)
    kept = attributes_of(agent, blank, new.agent)
    if dropped := [
        path
        for path in carried
        if path in fresh and path in kept
        if are_equal(kept[path].value, fresh[path].value, new.agent)
        if not are_equal(carried[path], fresh[path].value, new.agent)
    ]:
        owners = list(dict.fromkeys(path.partition(".")[0] for path in dropped))
        if len(owners) > _MOST_NAMED:
            notices.append(f"{new.agent.name} forgot what it had learned, as its `inherit` says.")
        else:
            reason = "because the agent's `inherit` resets that"
            notices.append(f"{_were_not_carried(owners)}, {reason}.")
    if (is_done or carried) and old.world.goal != new.world.goal:
        own = "the goal that the world itself marks"
        was = f"the goal '{old.world.goal}'" if old.world.goal else own
        now = f"'{new.world.goal}'" if new.world.goal else own
        notices.insert(
            0, f"The tables were learned for {was}, and will have to be relearned for {now}."
        )
    return notices


def is_understood(old: Moment) -> bool:
    """Whether all that it learned is known to be amounts, or else observations' plain numbers."""
    holdings = Holdings(old, ["observation"])
    with muted():
        return all(holdings.of(*each) for each in _learned(old, _set_up(old, 0)).items())


def ignores(old: Moment, axis: Axis) -> bool:
    """Whether the numbers of these things play no part in the agent."""
    if any(axis in extent.axes for extent in old.program.layout.arrays.values()):
        return False
    with muted():
        return Holdings(old, [axis]).are_ignored()


def _carriable(
    earlier: Earlier,
    new: Moment,
    fresh: Mapping[str, Attribute],
    numbers: Mapping[Axis, Ints],
    given: Collection[str],
) -> tuple[dict[str, Any], list[str]]:
    """Values for the new agent, by path, and notices of what it does not get."""
    old = earlier.moment
    if "observation" in numbers and (numbers["observation"] < 0).all():
        return {}, [f"{_AFRESH} No observation means the same in {new.world.name} as before."]
    blank, holdings = _set_up(old, 0), Holdings(old, numbers.keys())
    first = attributes_of(blank, blank, old.agent)
    carried, lost, notices = {}, {}, []
    edited = _edited_constants(old, earlier.first, blank) if earlier.first else ()
    for path, learned in _learned(old, blank).items():
        if path in edited:
            notices.append(f"self.{path} has the value that the edited `setup` gives it.")
            continue
        if path in new.params and (path in given or new.params[path] != old.params.get(path)):
            notices.append(
                f"{_were_not_carried([path])}, since it is now set to {new.params[path]}."
            )
            continue
        try:
            value = _renumbered(learned, first.get(path), holdings.of(path, learned), numbers)
            _check_same_kind(path, first.get(path), fresh)
            if learned.axes and path in first and first[path].axes == learned.axes:
                value = _rearranged(value, learned.axes, first[path], fresh[path], numbers)
            carried[path] = _in_new_classes(value, fresh.get(path), old.agent, new.agent)
        except _Unmatched as unmatched:
            lost[path] = learned, str(unmatched)
    if not lost:
        return carried, notices
    missed = holdings.without({path: learned for path, (learned, _) in lost.items()})
    # Tables come first, as the likelier cause.
    named = sorted(lost if missed is None else missed, key=lambda path: not lost[path][0].axes)
    for cause in dict.fromkeys(lost[path][1] for path in named):
        paths = [path for path in named if lost[path][1] == cause]
        notices.append(f"{_were_not_carried(paths)}: {cause}.")
    if missed is None:
        return {}, [" ".join([_AFRESH, *notices, "The other tables may depend on that."])]
    return carried, notices


def _learned(old: Moment, blank: Agent) -> dict[str, Attribute]:
    """What `setup` would not give again: all that has changed since, or was drawn by chance."""
    rested = deepcopy(old.learner, {id(old.learner.task): old.learner.task})
    if old.episode_steps:  # so that no move is left waiting for the next
        with agent_errors(old.agent):
            rested.cut_short(old.seen)
    shown, held, *firsts = (
        attributes_of(agent, blank, old.agent)
        for agent in (old.learner, rested, blank, _set_up(old, 1))
    )
    held |= {path: each for path, each in shown.items() if "observation" in each.axes}
    return {
        path: each
        for path, each in held.items()
        if not all(
            path in one and are_equal(each.value, one[path].value, old.agent) for one in firsts
        )
    }


def _edited_constants(old: Moment, first: Agent, blank: Agent) -> list[str]:
    """What the old run never changed, and the new `setup` does not draw by chance."""
    began, ended, one, other = (
        attributes_of(agent, blank, old.agent)
        for agent in (first, old.learner, blank, _set_up(old, 1))
    )
    return [
        path
        for path in began.keys() & ended.keys() & one.keys() & other.keys()
        if are_equal(began[path].value, ended[path].value, old.agent)
        if are_equal(one[path].value, other[path].value, old.agent)
    ]


def _set_up(moment: Moment, seed: int) -> Agent:
    return set_up(moment.agent, moment.params, moment.learner.task, Rng(seed))


def _renumbered(
    learned: Attribute,
    first: Attribute | None,
    holding: Holding | None,
    numbers: Mapping[Axis, Ints],
) -> Any:
    if holding == "amounts":
        return learned.value
    kinds = holding or " or ".join(numbers)
    if holding is None or first is None or np.shape(first.value) != np.shape(learned.value):
        raise _Unmatched(f"{kinds} numbers have changed, and it may hold the old ones")
    entries = np.array(learned.value, ndmin=1)
    is_number = entries >= 0
    before = entries[is_number]
    if not np.isin(before, np.flatnonzero(numbers[holding] >= 0)).all():
        raise _Unmatched(f"a stored {kinds} no longer exists")
    after = numbers[holding][before.astype(np.int64)]
    is_unwritten = (entries == first.value)[is_number]  # or written with that very number
    if (after != before)[is_unwritten].any() or (after.astype(entries.dtype) != after).any():
        raise _Unmatched(f"{kinds} numbers have changed, and it holds the old ones")
    entries[is_number] = after
    return entries if learned.axes else entries.item()


def _check_same_kind(path: str, first: Attribute | None, fresh: Mapping[str, Attribute]) -> None:
    """The agent's code may have been edited since."""

    def kind(attribute: Attribute | None) -> object:
        if attribute and is_numeric(attribute.value):
            return attribute.axes
        return attribute and type(attribute.value).__name__

    owner = path.rpartition(".")[0]
    has_owner = not owner or any(other.startswith(f"{owner}.") for other in fresh)
    if not has_owner or (first and kind(first) != kind(fresh.get(path))):
        raise _Unmatched("`setup` no longer makes the same kind of thing")


def _rearranged(
    table: NDArray[Any],
    axes: Sequence[Axis],
    first: Attribute,
    fresh: Attribute,
    numbers: Mapping[Axis, Ints],
) -> NDArray[Any]:
    """The fresh table, with each old entry at its thing's new number."""
    target = np.array(fresh.value)
    lengths = zip(axes, first.value.shape, target.shape, strict=True)
    if any(before != after for axis, before, after in lengths if axis not in numbers):
        raise _Unmatched("its size has changed")
    if not np.can_cast(table.dtype, target.dtype, "same_kind"):
        raise _Unmatched("`setup` no longer makes the same kind of thing")
    if set(axes) <= {"index"}:
        return table.astype(target.dtype)  # it may have grown
    copy_renumbered(target, table, axes, numbers)
    return target


def _in_new_classes(value: Any, fresh: Attribute | None, old: AgentSpec, new: AgentSpec) -> Any:
    """An agent's file is run afresh for each run, and its objects should get the new methods."""
    if is_numeric(value) or old.cls is new.cls:
        return value
    try:
        return python_attributes.decode(
            python_attributes.encode(value, old.classes), new.classes, fresh and fresh.value
        )
    except (python_attributes.Unsaveable, AttributeError):
        return value
    except KeyError:
        raise _Unmatched("its class is no longer in the agent's file") from None


def _were_not_carried(paths: Sequence[str]) -> str:
    names = ", ".join(f"self.{path}" for path in paths)
    return f"{names} {'were' if len(paths) > 1 else 'was'} not carried over"


def _check_match(old: Moment, new: Moment) -> None:
    if not old.agent.is_version_of(new.agent):
        raise FogwalkError(
            f"The tables are those of {old.agent.name}, and would mean something else to "
            f"{new.agent.name}. Keep the agent, or start afresh."
        )
    if old.memory != new.memory:
        raise FogwalkError(
            f"The tables were learned with a memory of {old.memory}, so their rows mean nothing "
            f"with a memory of {new.memory}. Keep the memory, or start afresh."
        )
    before, after = old.labels("action"), new.labels("action")
    if set(before) != set(after):
        raise FogwalkError(
            f"The tables were learned with the actions {', '.join(before)}, but {new.world.name} "
            f"has {', '.join(after)}. Start afresh."
        )
