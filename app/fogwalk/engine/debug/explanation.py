"""Why the agent did what it did, for one step."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from fogwalk.arrays import Ints
from fogwalk.engine.behaviour import has_outgrown_explain
from fogwalk.engine.debug.breakpoints import Entry
from fogwalk.engine.debug.own_account import BeliefUpdate, belief_update, own_numbers
from fogwalk.engine.debug.seeing import errors_of_sight
from fogwalk.engine.replay.moment import Moment, Transition
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.formatting import counted, figure, told_apart
from fogwalk.learning import Step
from fogwalk.learning.equation import Equation, Term

MOST_CHANGES = 1000
_CHANGES_IN_TEXT = 8
_NOT_IN_JSON = ("working", "read_from", "option_entries")
_NEGATIVE_TERM = re.compile(r"(?<=[+−×] )−(∞|\d+([,.]\d+)*(e−?\d+)?)")


class Option(NamedTuple):
    action: str
    value: float | None
    probability: float | None


class Change(NamedTuple):
    table: str
    index: tuple[int, ...]  # type: ignore[assignment]
    label: str  # as a breakpoint names the entry
    before: float
    after: float

    def __str__(self) -> str:
        return f"{self.label}: {' to '.join(told_apart(self.before, self.after))}"


@dataclass(frozen=True)
class Explanation:
    step: int
    episode: int  # counting from 1
    state: str
    observation: str
    symbols: list[str]  # those in view when it chose
    table: str | None  # where the options' values come from
    options: list[Option]
    chosen: str  # by the agent
    action: str  # really taken
    manner: Literal["greedy", "explored", "steered", "chosen"]
    outcome: str  # "as meant", "slipped left", …
    reward: float
    next_state: str
    next_observation: str
    ending: Literal["goal", "ended", "timeout"] | None
    changes: list[Change]  # largest first, and at most MOST_CHANGES
    change_count: int
    numbers: dict[str, tuple[float, float]]
    working: list[str | Equation]  # what the agent's `explain` gave
    estimated_from: int = 0  # the times that `act` was asked for the probabilities; 0 if exact
    history: str | None = None  # what it chose by, if the run has a `memory`
    belief: BeliefUpdate | None = None  # if the agent has one of its own
    view: list[list[int]] | None = None  # `seen.view`, if the world has sight
    errors_of_sight: Sequence[str] = ()
    # For each term whose value an earlier step left in a table, the entry as a breakpoint names it.
    read_from: Mapping[Term, str] = field(default_factory=dict)
    option_entries: Sequence[str] = ()  # the same for each of `options`, if they are from `table`

    @property
    def rule(self) -> list[str]:
        """The working as lines of text, with this step's numbers."""
        return [worked_line(line) for line in self.working]

    @property
    def equations(self) -> list[Equation]:
        """Those lines of the working that are also known in symbols."""
        return [line for line in self.working if isinstance(line, Equation)]

    def as_json(self) -> dict[str, Any]:
        options = [option._asdict() for option in self.options]
        changes = [change._asdict() for change in self.changes]
        belief = self.belief and {
            **self.belief._asdict(),
            "states": [state._asdict() for state in self.belief.states],
        }
        plain = {name: value for name, value in vars(self).items() if name not in _NOT_IN_JSON}
        rule = {"rule": self.rule, "equations": [each.as_json() for each in self.equations]}
        return {**plain, **rule, "options": options, "changes": changes, "belief": belief}

    def headline(self) -> str:
        seen = "" if self.observation == self.state else f" (saw {self.observation})"
        outcome = "" if self.outcome == "as meant" else f", {self.outcome}"
        ending = f", {self.ending}" if self.ending else ""
        return (
            f"step {self.step:,}, episode {self.episode:,}: at {self.state}{seen} took "
            f"{self.action} ({self.manner}{outcome}) to {self.next_state}, "
            f"reward {figure(self.reward)}{ending}"
        )

    def __str__(self) -> str:
        form = "about {:.0%}" if self.estimated_from else "{:.1%}"
        options = [
            option.action
            + ("" if option.value is None else f" {figure(option.value)}")
            + ("" if option.probability is None else f" ({form.format(option.probability)})")
            for option in self.options
        ]
        lines = [f"in view: {', '.join(self.symbols)}"] if self.symbols else []
        if self.errors_of_sight:
            lines.append(f"errors of sight: {', '.join(self.errors_of_sight)}")
        if self.history is not None:
            lines.append(f"remembered: {self.history}")
        lines.append(f"options: {', '.join(options)}")
        if self.estimated_from:
            lines.append(f"probabilities estimated by asking `act` {self.estimated_from:,} times")
        lines += self._working_lines()
        lines += _belief_lines(self.belief) if self.belief else []
        lines += map(str, self.changes[:_CHANGES_IN_TEXT])
        if self.change_count > _CHANGES_IN_TEXT:
            lines.append(f"and {self.change_count - _CHANGES_IN_TEXT:,} smaller changes")
        return "\n  ".join([self.headline(), *lines])

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """For IPython and Jupyter."""
        printer.text(str(self))

    def _working_lines(self) -> list[str]:
        """An equation that is used several times is given in symbols only once."""
        lines, given = [], set()
        for line, numbers in zip(self.working, self.rule, strict=True):
            if not isinstance(line, Equation) or line.symbols in given:
                lines.append(numbers)
                continue
            given.add(line.symbols)
            key = "; ".join(f"{term.symbol}: {term.name}" for term in line.key())
            lines += [line.symbols, numbers, *([f"  where {key}"] if key else [])]
        return lines


def worked_line(line: str | Equation) -> str:
    """In numbers, with brackets round a negative one that follows a sign."""
    return _NEGATIVE_TERM.sub(r"(\g<0>)", str(line))


def _belief_lines(update: BeliefUpdate) -> list[str]:
    lines = []
    for state, before, predicted, likelihood, after in update.states[:_CHANGES_IN_TEXT]:
        line = f"belief({state}): {figure(before)} to {figure(after)}"
        if predicted and likelihood is not None and update.evidence:
            line += (
                f" = {figure(predicted)} predicted × {figure(likelihood)} likelihood"
                f" / {figure(update.evidence)}"
            )
        lines.append(line)
    others = update.state_count - len(lines)
    return lines + [f"and {counted(others, 'other state')}"] * (others > 0)


def explain(
    before: Moment,
    after: Moment,
    step: Step,
    chosen: int,
    steered: bool,
    ask: Callable[[], Ints],
    entry: Entry | None = None,
) -> Explanation:
    """`after` is the state once the agent has learnt, before any new episode has begun.

    `ask` counts how often copies of the agent choose each action. `entry` is the one that the
    working should be about, if the agent can say more of it.
    """
    model, grid, move = after.world.model, after.world.grid, after.last(1)[0]
    table, policy = after.acted_on, before.policy() if before.policy_is_behaviour else None
    values = before.table(table)[move.row] if table else None
    shares = None if policy is None else policy[move.row]
    ranking = -1.0 * values if values is not None and before.minimises else values
    faults: list[str] = []
    if (own := own_numbers(before, "action_values", step.seen, faults)) is not None:
        table, values, ranking = None, own, np.where(np.isnan(own), -np.inf, own)
    if shares is None:
        shares = own_numbers(before, "action_probabilities", step.seen, faults)
        if shares is not None and not shares[chosen]:
            faults.append("The agent's `action_probabilities` rule out what its `act` chose.")
            shares = None
    ranking = shares if ranking is None else ranking
    asked = 0
    if shares is None and (asked := int((counts := ask()).sum())):
        shares = counts / asked
    manner: Any = "chosen" if ranking is None else "explored"
    if ranking is not None and ranking[move.action] == ranking.max():
        manner = "greedy"
    known = np.full(model.actions, True) if own is None else own > -np.inf
    changes, change_count = _changes(before, after)
    working = _working(before, after, step, entry)
    read_from = _read_from(before, working, faults)
    return Explanation(
        step=move.step,
        episode=before.episodes + 1,
        state=model.state_names[move.state],
        observation=model.observation_names[move.observation],
        symbols=[after.labels("symbol")[symbol] for symbol in step.seen.symbols],
        table=table,
        options=[
            Option(
                name,
                float(values[action]) if values is not None and known[action] else None,
                None if shares is None else float(shares[action]),
            )
            for action, name in enumerate(model.action_names)
        ],
        chosen=model.action_names[chosen],
        action=model.action_names[move.action],
        manner="steered" if steered else manner,
        outcome=model.outcomes.kind_names[move.kind],
        reward=move.reward,
        next_state=model.state_names[move.next_state],
        next_observation=model.observation_names[move.next_observation],
        ending=_ending(move),
        changes=changes,
        change_count=change_count,
        numbers={name: (before.numbers.get(name, new), new) for name, new in after.numbers.items()},
        belief=belief_update(before, after, move),
        working=[*faults, *working],
        read_from=read_from,
        option_entries=[before.entry_name(table, (move.row, at)) for at in range(model.actions)]
        if table
        else (),
        estimated_from=asked,
        view=step.seen.view.tolist() if grid and grid.has_sight else None,
        errors_of_sight=errors_of_sight(after, move.state, step.seen),
        history=after.labels("observation")[move.row] if after.memory else None,
    )


def _ending(move: Transition) -> Literal["goal", "ended", "timeout"] | None:
    if move.terminated:
        return "goal" if move.reached_goal else "ended"
    return "timeout" if move.truncated else None


def _working(
    before: Moment, after: Moment, step: Step, entry: Entry | None
) -> list[str | Equation]:
    if has_outgrown_explain(after.learner):
        return []
    try:
        with agent_errors(after.agent):
            lines: Any = entry and after.learner.explain_entry(*entry, before.learner)
            lines = lines or after.learner.explain(step, before.learner)
            lines = [lines] if isinstance(lines, str | Equation) else lines
            return [line if isinstance(line, Equation) else str(line) for line in lines]
    except AgentFault as fault:
        return [f"The agent's `explain` failed. {fault}"]


def _read_from(before: Moment, working: list[str | Equation], faults: list[str]) -> dict[Term, str]:
    """Not those that this step itself wrote before it read them. A mistake is added to `faults`."""
    found, values_of = {}, cache(before.table)
    terms = (term for line in working if isinstance(line, Equation) for term in line.terms)
    for term in (term for term in terms if term.entry and isinstance(term.value, float)):
        table, index = term.entry[0], term.entry[1:]
        shape = values_of(table).shape if table in before.axes else ()
        if (
            not shape
            or len(index) != len(shape)
            or not all(0 <= at < n for at, n in zip(index, shape, strict=True))
        ):
            faults.append(f"The agent's `explain` gives {term.entry}, which is no table entry.")
        elif math.isclose(values_of(table)[index], float(term.value or 0), abs_tol=1e-12):
            found[term] = before.entry_name(table, index)
    return found


def _changes(before: Moment, after: Moment) -> tuple[list[Change], int]:
    changes, count = [], 0
    for name in after.axes:
        if name not in before.axes or name not in vars(after.learner):
            continue  # every trace fades at every step, which would bury the rest
        old, new = before.table(name), after.table(name)
        if old.shape != new.shape:
            continue
        changed = np.flatnonzero(old != new)
        count += len(changed)
        with np.errstate(all="ignore"):
            sizes = np.abs(new.flat[changed].astype(float) - old.flat[changed])
        for flat in changed[np.argsort(-sizes, kind="stable")[:MOST_CHANGES]]:
            index = tuple(map(int, np.unravel_index(flat, new.shape)))
            label = after.entry_name(name, index)
            changes.append(Change(name, index, label, float(old[index]), float(new[index])))
    changes.sort(key=lambda change: -abs(change.after - change.before))
    return changes[:MOST_CHANGES], count
