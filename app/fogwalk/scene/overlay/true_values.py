"""The overlays that show the truth, or how far the agent is from it."""

import numpy as np

from fogwalk.arrays import Floats, Ints
from fogwalk.engine import Moment
from fogwalk.learning.display_names import display_name
from fogwalk.scene.overlay.fill import (
    Arrows,
    Fill,
    as_returns,
    bare,
    best_of,
    finite_range,
    span_of,
)
from fogwalk.scene.overlay.places import rows_on_map
from fogwalk.scene.overlay.registry import TRUTHS
from fogwalk.scene.overlay.truth import (
    Truth,
    hides_state,
    is_of_policy,
    optimal_choices,
    predicts,
    rounding,
    value_table,
)

_PENDING = "being worked out…"
_UNSOLVED = "no finite optimum was found; try a lower discount"
_IF_SEEN = "for an agent that could see the state, as this one cannot"


def true_fill(key: str, moment: Moment, truth: Truth | None) -> Fill:
    title, truth = TRUTHS[key].title, _about(moment, truth)
    if key == "policy-values" or (key == "error" and predicts(moment)):
        if truth.policy_values is None:
            return Fill(title, _PENDING, bare)
        step = moment.steps if is_of_policy(truth, moment) else truth.step
        true, symbol, note = truth.policy_values, "Vπ", f"for its policy at step {step:,}"
    elif truth.optimum is None:
        return Fill(title, _UNSOLVED if truth.is_unsolved else _PENDING, bare)
    elif key == "wrong":
        return _wrong(title, moment, truth.optimum)
    else:
        true = truth.optimum if key == "optimal-wedges" else best_of(truth.optimum)
        symbol, note = "V*", _IF_SEEN * hides_state(moment.world)
    if key == "error":
        return _error(title, moment, true, f"{symbol} {note}".strip())
    shown = _rounded(true.reshape(len(true), -1), true)
    shown[moment.world.model.terminal] = np.nan
    fill = as_returns(Fill(title, note, shown.__getitem__, by_action=true.ndim > 1), moment.world)
    return fill.spanning(span_of(shown[~moment.world.model.terminal]))


def true_arrows(moment: Moment, truth: Truth | None) -> Arrows:
    title, truth, model = TRUTHS["optimal-policy"].title, _about(moment, truth), moment.world.model
    if truth.optimum is None:
        note = _UNSOLVED if truth.is_unsolved else _PENDING
        return Arrows(title, note, lambda at: np.zeros((len(at), model.actions)))
    is_best = optimal_choices(truth.optimum)
    chances = is_best / is_best.sum(axis=1, keepdims=True) * ~model.terminal[:, None]
    note = _IF_SEEN if hides_state(moment.world) else "ties are smaller"
    return Arrows(title, note, chances.__getitem__)


def _about(moment: Moment, truth: Truth | None) -> Truth:
    """What was true before a change of world is of no use."""
    return truth if truth and truth.world is moment.world else Truth(moment.world)


def _error(title: str, moment: Moment, true: Floats, true_name: str) -> Fill:
    if (name := value_table(moment) or "") == moment.main_table and moment.minimises:
        return Fill(title, "the agent's table holds costs, which are not values", bare)
    table, states = moment.table(name), np.arange(len(true))
    learned = rows_on_map(moment).average(np.asarray(best_of(table), np.float64), states)
    errors = _rounded(learned - true[:, None], true)
    note = f"{display_name(name, moment.agent.cls)}{', largest entry,' * (table.ndim > 1)}"
    fill = Fill(
        title, f"{note} minus {true_name}", errors.__getitem__, scale="error", is_signed=True
    )
    return fill.spanning(span_of(errors[np.isfinite(errors)]))


def _wrong(title: str, moment: Moment, optimum: Floats) -> Fill:
    """What its best greedy action loses. 0 where it ties a right one with a wrong one."""
    greedy, is_best = moment.policy(greedy=True), optimal_choices(optimum)
    if greedy is None:
        return Fill(title, "this agent does not say how it chooses", bare)
    seen, best = rows_on_map(moment), best_of(optimum)

    def values(states: Ints) -> Floats:
        is_taken = seen.average(greedy, states) > 0
        losses = np.where(is_best[states], 0, best[states, None] - optimum[states])
        least = np.where(is_taken, losses, np.inf).min(axis=1)
        return np.where((is_taken & ~is_best[states]).any(axis=1), least, np.nan)[:, None]

    return Fill(title, "", values, 0, float(np.ptp(finite_range(best))), scale="loss")


def _rounded(values: Floats, true: Floats) -> Floats:
    """Rewards that cancel leave a trace of rounding, which is no value."""
    return np.where(np.abs(values) <= rounding(true), 0.0, values)
