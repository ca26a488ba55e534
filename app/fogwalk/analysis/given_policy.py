"""A policy as a user may give it: as probabilities, as action values, or as actions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fogwalk.analysis.markov_chain import situations_of, steps_from
from fogwalk.arguments import is_whole, refuse, shown
from fogwalk.arrays import Floats
from fogwalk.errors import FogwalkError, suggest
from fogwalk.world import Model


def checked_policy(model: Model, policy: ArrayLike | None) -> Floats:
    if policy is None:
        return np.full((model.observations, model.actions), 1 / model.actions)
    table = _table(model, policy, "A policy", "probabilities, such as run.policy()")
    sums = table.sum(axis=1)
    sound = (np.abs(sums - 1) < 1e-5) & (table >= 0).all(axis=1)
    if not sound.all():
        row = int(np.argmin(sound))
        raise FogwalkError(
            f"The policy's row for observation '{model.observation_names[row]}' is "
            f"{table[row].tolist()}. Give probabilities of 0 or more that sum to 1, or give "
            "action values as `q=`."
        )
    return np.asarray(table / sums[:, None])


def greedy_policy(model: Model, q: Any) -> Floats:
    """The best actions share the probability equally, as in `run.policy(greedy=True)`."""
    rows = _in_order(model, q, "q", np.zeros(model.actions)) if isinstance(q, Mapping) else q
    table = _table(model, rows, "A Q table", "numbers")
    if (is_bad := np.isnan(table).any(axis=1)).any():
        name = model.observation_names[int(is_bad.argmax())]
        raise FogwalkError(f"The Q table holds NaN for observation '{name}', so no action is best.")
    is_best = table == table.max(axis=1, keepdims=True)
    return np.asarray(is_best / is_best.sum(axis=1, keepdims=True))


def fixed_policy(model: Model, actions: Any) -> Floats:
    """From an action for each observation."""
    rows = _in_order(model, actions, "actions", 0) if isinstance(actions, Mapping) else actions
    numbers = action_numbers(model, rows, "actions")
    if len(numbers) != model.observations:
        raise FogwalkError(
            f"`actions` needs one action for each of this world's {model.observations:,} "
            f"observations, but has {len(numbers):,}. For actions to take one after another, "
            "use `plan=`."
        )
    return np.asarray(np.eye(model.actions)[numbers])


def action_numbers(model: Model, actions: Any, argument: str) -> list[int]:
    actions = actions.tolist() if hasattr(actions, "tolist") else actions
    if isinstance(actions, str | bytes) or not isinstance(actions, Sequence) or not actions:
        refuse(argument, "a list of actions, by name or number", actions)
    marks = dict(zip(model.action_marks, model.action_names, strict=True))
    named = (marks.get(each, each) if isinstance(each, str) else each for each in actions)
    return [_number(each, model.action_names, "action") for each in named]


def _number(given: Any, names: Sequence[str], kind: str) -> int:
    if isinstance(given, str):
        if given not in names:
            raise FogwalkError(f"There is no {kind} '{given}'. {suggest(given, names)}")
        return names.index(given)
    # A table made by np.zeros holds its actions as floats.
    is_number = is_whole(given) or (isinstance(given, float) and given.is_integer())
    if not is_number or not 0 <= given < len(names):
        raise FogwalkError(
            f"There is no {kind} {shown(given)}. Give its name, such as '{names[0]}', or a number "
            f"from 0 to {len(names) - 1:,}."
        )
    return int(given)


def _in_order(model: Model, given: Mapping[Any, Any], argument: str, unused: Any) -> list[Any]:
    """A dict by observation may leave out those that are never acted on."""
    names = model.observation_names
    rows = {_number(key, names, "observation"): row for key, row in given.items()}
    situations = situations_of(model)
    anywhere = situations.chain(np.ones(situations.rows.shape))
    can_occur = np.isfinite(steps_from(anywhere.moves, anywhere.start > 0))
    if missing := set(np.flatnonzero(can_occur @ situations.sees).tolist()) - rows.keys():
        others = f" and {len(missing) - 1:,} more" * (len(missing) > 1)
        raise FogwalkError(
            f"`{argument}` has nothing for the observation '{names[min(missing)]}'{others}."
        )
    return [rows.get(number, unused) for number in range(len(names))]


def _table(model: Model, given: Any, what: str, of: str) -> Floats:
    shape = (model.observations, model.actions)
    wanted = f"{what} for this world is {shape[0]} observations × {shape[1]} actions"
    try:
        table = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise FogwalkError(f"{wanted} of {of}.") from error
    if table.shape != shape:
        advice = " Give a list of actions as `actions=` or `plan=`." * (table.ndim == 1)
        raise FogwalkError(f"{wanted}, but this one has shape {table.shape}.{advice}")
    return table
