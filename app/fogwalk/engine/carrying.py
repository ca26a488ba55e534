"""Taking what one run learned into another: whole tables, or symbol importances."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fogwalk.arrays import Ints
from fogwalk.engine.faults import blaming
from fogwalk.engine.moment import TRACE_SUFFIX, Moment
from fogwalk.errors import FogwalkError
from fogwalk.learning import Agent, AgentSpec, Handover, list_agents
from fogwalk.learning.component import Axis
from fogwalk.learning.traces import Traced
from fogwalk.world import World


def handover_of(source: Moment) -> Handover:
    agent, world = source.agent, source.world
    with blaming(agent):
        given = source.learner.importances()
        importance = given and {str(name): float(value) for name, value in given.items()}
    if importance is None:
        givers = ", ".join(spec.name for spec in list_agents() if spec.gives_importance)
        raise FogwalkError(f"{agent.name} learns no symbol importances. Transfer from: {givers}.")
    if not source.goals:
        raise FogwalkError(
            f"The source run has not reached its goal in {world.name} in {source.steps:,} steps, "
            "so it has nothing to hand over. Train it for longer."
        )
    return Handover(world.goal, importance)


def check_handover(handover: Handover, world: World, agent: AgentSpec) -> None:
    if not agent.takes_importance:
        takers = ", ".join(spec.name for spec in list_agents() if spec.takes_importance)
        raise FogwalkError(f"{agent.name} has no use for symbol importances. These do: {takers}.")
    if handover.goal != world.goal:
        raise FogwalkError(
            f"The importances were learned for the goal '{handover.goal}', but the goal in "
            f"{world.name} is '{world.goal}'. Give both runs the same goal."
        )
    if not (world.symbols and set(world.symbols.names) & set(handover.importance)):
        raise FogwalkError(f"{world.name} has none of the source's symbols, so nothing transfers.")


def carry_tables(old: Moment, new: Moment, agent: Agent) -> list[str]:
    """Fill `agent`, which `new` shows, from `old`. Returns what the user should be told."""
    _check_match(old, new)
    notices = []
    if old.world.goal != new.world.goal:
        notices.append(
            f"The tables were learned for the goal '{old.world.goal}', "
            f"and will have to be relearned for '{new.world.goal}'."
        )
    for name, axes in old.axes.items():
        if name.endswith(TRACE_SUFFIX) and not hasattr(old.learner, name):
            continue
        target = getattr(agent, name, None)
        values = target.shaped(target.settled) if isinstance(target, Traced) else target
        if values is None or new.axes.get(name) != axes or not _copy(old, new, name, values):
            notices.append(f"The table '{name}' was not carried over: its entries no longer match.")
    for name, learned in old.collections.items():
        fresh = getattr(agent, name, None)
        if isinstance(learned, list) and not fresh:
            continue  # a list that starts empty is a record of steps, not a table
        if _is_same_world(old, new) and type(fresh) is type(learned):
            setattr(agent, name, deepcopy(learned))
        else:
            notices.append(
                f"self.{name} was not carried over: only a table has names to match by. "
                "Make it with `task.table`."
            )
    agent.inherit(old.learner)
    return notices


def _is_same_world(old: Moment, new: Moment) -> bool:
    return old.world is new.world or old.world.source == new.world.source


def _check_match(old: Moment, new: Moment) -> None:
    # A file that is being edited may rename its class.
    is_same_file = not old.agent.is_bundled and old.agent.path and old.agent.path == new.agent.path
    if old.agent.name != new.agent.name and not is_same_file:
        raise FogwalkError(
            f"The tables are those of {old.agent.name}, and would mean something else to "
            f"{new.agent.name}. Keep the agent, or start afresh."
        )
    before, after = old.labels("action"), new.labels("action")
    if set(before) != set(after):
        raise FogwalkError(
            f"The tables were learned with the actions {', '.join(before)}, but {new.world.name} "
            f"has {', '.join(after)}. Start afresh."
        )


def _copy(old: Moment, new: Moment, name: str, target: NDArray[Any]) -> bool:
    source, axes = old.table(name), old.axes[name]
    pairs = [
        _matches(old, new, axis, lengths)
        for axis, *lengths in zip(axes, source.shape, target.shape, strict=True)
    ]
    if not all(len(sources) for sources, _ in pairs):
        return False
    sources, targets = zip(*pairs, strict=True)
    target[np.ix_(*targets)] = source[np.ix_(*sources)]
    return True


def _matches(old: Moment, new: Moment, axis: Axis, lengths: Sequence[int]) -> tuple[Ints, Ints]:
    """Positions along one axis that mean the same thing in both runs."""
    is_same_world = _is_same_world(old, new)
    if is_same_world or axis in ("index", "instance"):
        # Bare positions have no names to match by, so they hold only where nothing has moved.
        stays = is_same_world and lengths[0] == lengths[1]
        same = np.arange(
            lengths[0] if stays and (axis != "instance" or old.seed == new.seed) else 0
        )
        return same, same
    place = {label: at for at, label in enumerate(old.labels(axis))}
    found = np.array([place.get(label, -1) for label in new.labels(axis)], np.int64)
    return found[found >= 0], np.flatnonzero(found >= 0)
