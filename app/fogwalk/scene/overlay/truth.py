"""The true values that overlays show and compare with. Finding them is too slow for a frame."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from fogwalk.arrays import Bools, Floats
from fogwalk.engine import Moment
from fogwalk.learning.display_names import display_name
from fogwalk.learning.traces import TRACE_SUFFIX
from fogwalk.scene.overlay.places import appearance
from fogwalk.world import Model, World

_MOST_PAIRS = 1_100_000  # of state and action: a map of 512×512 cells
_TIE = 1e-9  # of the largest value: a smaller difference may be rounding
_OF_OPTIMUM = {"optimal", "optimal-wedges", "optimal-policy", "wrong"}
_optima: WeakKeyDictionary[Model, Floats | None] = WeakKeyDictionary()
_solving = threading.Lock()  # two compared runs ask for the same optimum


@dataclass(frozen=True, eq=False)
class Truth:
    world: World
    optimum: Floats | None = None  # Q* by state and action
    is_unsolved: bool = False  # the optimum was sought, and not found
    policy: Floats | None = None  # by observation and action, as it was at `step`
    policy_values: Floats | None = None
    step: int = 0


def needs(keys: Iterable[str], moment: Moment) -> tuple[bool, bool]:
    """Whether these overlays need the optimum, and whether the value of the agent's policy."""
    wanted = {key for key in keys if not refusal(key, moment)}
    if "error" in wanted:
        wanted.add("policy-values" if predicts(moment) else "optimal")
    return not _OF_OPTIMUM.isdisjoint(wanted), "policy-values" in wanted


def truth_for(keys: Iterable[str], moment: Moment, earlier: Truth | None = None) -> Truth | None:
    """All that these overlays need, if anything. What still holds of `earlier` is not redone."""
    of_optimum, of_policy = needs(keys, moment)
    if not (of_optimum or of_policy):
        return None
    from fogwalk.analysis.state_values import optimal_action_values, policy_values

    world, optimum, values = moment.world, None, None
    if of_optimum:
        with _solving:
            if world.model not in _optima:
                _optima[world.model] = optimal_action_values(world.model)
        optimum = _optima[world.model]
    if (policy := moment.policy() if of_policy else None) is not None:
        if earlier and is_of_policy(earlier, moment):
            values = earlier.policy_values
        else:
            values = policy_values(world.model, policy[appearance(world).likeliest])
    return Truth(world, optimum, of_optimum and optimum is None, policy, values, moment.steps)


def is_of_policy(truth: Truth, moment: Moment) -> bool:
    if truth.world is not moment.world or truth.policy is None:
        return False
    return (policy := moment.policy()) is not None and np.array_equal(truth.policy, policy)


def refusal(key: str, moment: Moment) -> str:
    """Why an overlay of the truth would mean nothing for this run. Empty if it is fine."""
    if key not in _OF_OPTIMUM and key not in ("error", "policy-values"):
        return ""
    model = moment.world.model
    if model.states * model.actions > _MOST_PAIRS:
        return f"This world has more than {_MOST_PAIRS:,} pairs of state and action to solve."
    if key.startswith("optimal"):
        return ""
    if hides_state(moment.world):
        return (
            "The agent does not see the state here, so its values and choices have no true "
            "counterpart in each place."
        )
    if key == "wrong":
        return "" if moment.main_table else "The agent has no table by observation and action."
    if key == "error" and not value_table(moment):
        return "The agent has no table of values, such as one named q or v."
    if key == "error" and not predicts(moment):
        return ""
    if moment.memory or not moment.policy_is_behaviour:
        return "The agent is not known to follow a policy that depends on the state alone."
    return ""


@lru_cache(maxsize=2)
def hides_state(world: World) -> bool:
    """False if each state that the agent acts in has one observation, which is its own."""
    chances, acts = appearance(world).chances, ~world.model.terminal
    if (np.diff(chances.indptr)[acts] > 1).any():
        return True
    return bool(np.bincount(chances.indices[chances.indptr[:-1][acts]]).max(initial=0) > 1)


def holds_values(name: str, moment: Moment) -> bool:
    """Whether a table's name says that it estimates returns, unlike preferences or counts."""
    words = display_name(name, moment.agent.cls)
    return not name.endswith(TRACE_SUFFIX) and bool(re.search(r"\b([QV]\d?|[Vv]alues?)\b", words))


def value_table(moment: Moment) -> str | None:
    """The agent's estimates: its values by observation, or else its main table."""
    names = [name for name, axes in moment.axes.items() if axes == ("observation",)]
    names += filter(None, [moment.main_table])
    return next((name for name in names if holds_values(name, moment)), None)


def predicts(moment: Moment) -> bool:
    """Whether it only evaluates a policy, having no table by which to choose a better one."""
    return not moment.main_table


def rounding(values: Floats) -> float:
    """The largest difference between two of these that still counts as none."""
    return _TIE * float(np.abs(values[np.isfinite(values)]).max(initial=0))


def optimal_choices(optimum: Floats) -> Bools:
    """By state and action, whether it is one of the best."""
    is_best: Bools = optimum >= optimum.max(axis=1, keepdims=True) - rounding(optimum)
    return is_best
