"""Worlds from Python: a step function is explored from its start, and becomes tables."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from traceback import extract_tb
from typing import Any

import numpy as np

from fogwalk.arguments import check_number, checked, refuse, shown
from fogwalk.config.diagnostics import SUM_TOLERANCE, sums_to_one
from fogwalk.errors import FogwalkError
from fogwalk.world.build import world_from_source
from fogwalk.world.core import limits
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.sparse import firsts
from fogwalk.world.formats.table_file import ENDS, GOAL, GOES_ON, LONGEST_NAME, table_text
from fogwalk.world.state_names import distinct_names, text_of
from fogwalk.world.world import World

StepFunction = Callable[[Any, Any], Iterable[tuple[float, Any, float, bool | str]]]

_IMPOSSIBLE = -1  # in place of the result of an outcome with no chance
_LONGEST_STATE = 20_000  # characters
_ALL_STATES = 100_000_000  # characters
_NUMBERS = (int, float, np.bool_, Real)  # the quickest to recognise first
_ENDINGS = {False: GOES_ON, True: ENDS, "goal": GOAL}
_OUTCOMES = "a list of outcomes, such as [(chance, next_state, reward, ends)]"
_HASHABLE = "Use a tuple in place of a list or an array, and a frozenset in place of a set."


@checked
def build_world(
    start: Any,
    actions: Any,
    step: StepFunction,
    observe: Callable[[Any], Any] | None = None,
    place: Callable[[Any], tuple[float, float] | None] | None = None,
    discount: float = 0.95,
    step_limit: int | None = None,
    *,
    name: str | None = None,
) -> World:
    """The world of all the states that `step` can reach from `start`, a state or {state: chance}.

    `actions` lists names. `step(state, action)` returns [(chance, next_state, reward, ends), ...],
    where `ends` is False, True or "goal". `observe(state)` returns a name or {name: chance};
    without it the agent observes the state. `place(state)` returns the cell (x, y) to draw it in.
    """
    settings = checked_settings(name, discount, step_limit)
    explorer = Explorer(actions, step)
    tables = explorer.tables(start)
    if observe:
        tables |= _observations(explorer.states, observe)
    if place:
        tables["places"] = _places(explorer.states, place, explorer.acting)
    return world_of_tables(settings | tables)


def checked_settings(name: Any, discount: Any, step_limit: Any) -> dict[str, Any]:
    if name is not None and not (isinstance(name, str) and distinct_names([name]) == [name]):
        refuse("name", "one short line of text", name)
    check_number("discount", discount, "a number from 0 to 1", lambda it: 0 <= it <= 1)
    if step_limit is not None:
        wanted, most = f"a whole number from 1 to {limits.STEP_LIMIT:,}", limits.STEP_LIMIT
        check_number("step_limit", step_limit, wanted, lambda it: 1 <= it <= most and it % 1 == 0)
    return {"name": name, "discount": float(discount), "step_limit": step_limit and int(step_limit)}


def world_of_tables(fields: dict[str, Any]) -> World:
    """By way of the file's text, so that a save or a cluster job gets the very same world."""
    source = WorldSource(text=table_text(fields), format="tables", file_name="world.tables")
    return world_from_source(source, fields["name"] or "The world")


class Explorer:
    """Numbers states breadth first, after any `known` ones. Those only ended in come last."""

    def __init__(
        self,
        actions: Any,
        step: StepFunction,
        known: Iterable[Hashable] = (),
        called: str = "step({}, {})",
    ) -> None:
        self._actions, self._step, self._called = _checked_actions(actions), step, called
        self.states: list[Any] = []
        self.acting = 0  # how many of the states `step` was asked about
        self._number: dict[Hashable, int] = {}
        self._ended_in: dict[Hashable, int] = {}  # counted down from -1, until all are known
        self._texts: list[str] = []
        self._characters = 0
        self._result_number: dict[tuple[Any, Any, Any], int] = {}
        self._results: list[tuple[float, float, int]] = []
        self._counts: list[int] = []
        self._next_state: list[int] = []
        self._result: list[int] = []
        for state in known:
            self._add(state)

    def tables(self, start: Any) -> dict[str, Any]:
        """The fields of a .tables file."""
        chances = _chances(start, "`start`", "state")
        starts = [(self._number_of(state), chance) for state, chance in chances]
        self._explore()
        self.acting = len(self.states)
        self._check_sums()
        self._add_endings()
        return {
            "actions": distinct_names(map(text_of, self._actions)),
            "states": distinct_names(self._texts),
            "start_chances": starts,
            "results": self._results,
            "outcome_counts": self._counts,
            "next_state": self._next_state,
            "result": self._result,
        }

    def _explore(self) -> None:
        # This loop runs millions of times, so each distinct result is checked only once.
        number, ended_in, result_number = self._number, self._ended_in, self._result_number
        step, next_states, results = self._step, self._next_state, self._result
        for state in self.states:  # which grows meanwhile
            for action in self._actions:
                count, outcome = 0, None
                try:
                    outcomes = step(state, action)
                    if type(outcomes) is not list:
                        outcomes = _listed(outcomes)
                except Exception as error:
                    raise _failure(self._call(state, action), error) from error
                try:
                    for outcome in outcomes:
                        chance, after, reward, ends = outcome
                        if (result := result_number.get((chance, reward, ends))) is None:
                            result = self._new_result(chance, reward, ends)
                        if result == _IMPOSSIBLE:
                            continue
                        if (to := number.get(after)) is None:
                            to = (
                                ended_in.setdefault(after, ~len(ended_in))
                                if ends
                                else self._add(after)
                            )
                        next_states.append(to)
                        results.append(result)
                        count += 1
                except (TypeError, ValueError):
                    count = 0
                if not count:
                    fault = _fault(outcomes, outcome)
                    raise FogwalkError(f"{self._call(state, action)} {fault}")
                self._counts.append(count)
                if len(results) > limits.IMPORTED_ENTRIES:
                    raise self._endless(f"has over {limits.IMPORTED_ENTRIES:,} outcomes", state)

    def _call(self, state: Any, action: Any) -> str:
        return self._called.format(shown(state), shown(action))

    def _number_of(self, state: Hashable) -> int:
        return self._number[state] if state in self._number else self._add(state)

    def _add(self, state: Hashable) -> int:
        try:
            text = text_of(state)
        except (RecursionError, ValueError):  # nested too deeply, or a number too long to print
            text = None
        except Exception as error:
            raise _failure(f"Printing a {type(state).__name__}", error) from error
        self._characters += len(text or "")
        if text is None or len(text) > _LONGEST_STATE or self._characters > _ALL_STATES:
            raise self._endless("has states that are too large", state)
        if len(self.states) == limits.NAMED_THINGS:
            raise self._endless(f"has over {limits.NAMED_THINGS:,} states", state)
        self._number[state] = len(self.states)
        self.states.append(state)
        self._texts.append(text[: 2 * LONGEST_NAME])
        return len(self.states) - 1

    def _new_result(self, chance: Any, reward: Any, ends: Any) -> int:
        if _result_fault(chance, reward, ends):
            raise ValueError
        number = len(self._results) if float(chance) else _IMPOSSIBLE
        if number != _IMPOSSIBLE:
            self._results.append((min(float(chance), 1), float(reward), _ENDINGS[ends]))
        self._result_number[chance, reward, ends] = number
        return number

    def _check_sums(self) -> None:
        chances = np.array([chance for chance, *_ in self._results])[self._result]
        totals = np.add.reduceat(chances, firsts(np.array(self._counts))[:-1])
        for row in np.flatnonzero(abs(totals - 1) > SUM_TOLERANCE)[:1].tolist():
            state, action = divmod(row, len(self._actions))
            call = self._call(self.states[state], self._actions[action])
            raise FogwalkError(f"The chances from {call} sum to {totals[row]:.6g}. Make that 1.")

    def _add_endings(self) -> None:
        """A state that episodes only end in is not explored: every action stays there."""
        numbers = np.array([*map(self._number_of, self._ended_in), 0])
        after = np.array(self._next_state)
        after[after < 0] = numbers[~after[after < 0]]
        resting = np.arange(self.acting, len(self.states)).repeat(len(self._actions))
        if len(after) + len(resting) > limits.IMPORTED_ENTRIES:
            raise self._endless(f"has over {limits.IMPORTED_ENTRIES:,} outcomes", self.states[-1])
        self._next_state = np.append(after, resting).tolist()
        self._result += [self._new_result(1, 0, True)] * len(resting)
        self._counts += [1] * len(resting)

    def _endless(self, cause: str, latest: Hashable) -> FogwalkError:
        if type(latest).__eq__ is object.__eq__ and latest is not None:
            remedy = f"No two {type(latest).__name__} objects are equal. Use a frozen dataclass."
        else:
            remedy = "If a part of the state can grow for ever, such as a count, give it a limit."
        return FogwalkError(f"This world {cause}. The latest state is {shown(latest)}. {remedy}")


def _checked_actions(actions: Any) -> list[Any]:
    wanted = f'a list of 1 to {limits.ACTIONS} different names, such as ["left", "right"]'
    if isinstance(actions, set | frozenset):
        refuse("actions", "a list, since a set has no fixed order", actions)
    try:
        listed = [] if isinstance(actions, str | bytes) else _listed(iter(actions), limits.ACTIONS)
        is_right = 1 <= len(set(listed)) == len(listed) <= limits.ACTIONS
    except TypeError:
        is_right = False
    return listed if is_right else refuse("actions", wanted, actions)


def _listed(things: Any, most: int = limits.IMPORTED_ENTRIES) -> Any:
    """A generator may never stop. What is not iterable is left for the caller to refuse."""
    if isinstance(things, str | tuple | Mapping) or not isinstance(things, Iterable):
        return things
    return [thing for thing, _ in zip(things, range(most + 1), strict=False)]


def _fault(outcomes: Any, outcome: Any) -> str:
    """What is wrong with a step's outcomes, given the last one that was looked at."""
    if not (isinstance(outcome, Sequence) and len(outcome) == 4):
        return f"returned {shown(outcomes)}. Return {_OUTCOMES}."
    chance, after, reward, ends = outcome
    if fault := _result_fault(chance, reward, ends):
        return f"gave the outcome {shown(outcome)}. In (chance, next_state, reward, ends), {fault}."
    if not _is_hashable(after):
        return f"led to {shown(after)}, which is not hashable. {_HASHABLE}"
    return "has no outcome with a chance above 0. Make the chances sum to 1."


def _result_fault(chance: Any, reward: Any, ends: Any) -> str | None:
    if not _is_chance(chance):
        return "the chance must be a number from 0 to 1"
    if not (_is_within(reward, -limits.REWARD, limits.REWARD)):
        return f"the reward must be a number from -{limits.REWARD:g} to {limits.REWARD:g}"
    if not (_is_hashable(ends) and ends in _ENDINGS):
        return "ends must be False, True or 'goal'"
    return None


def _observations(states: list[Any], observe: Callable[[Any], Any]) -> dict[str, Any]:
    number: dict[Hashable, int] = {}
    rows: dict[tuple[tuple[int, float], ...], int] = {}
    row_of_state, entries = [], 0
    for state in states:
        if (seen := _asked("observe", observe, state)) is None:
            raise FogwalkError(f"{_call('observe', state)} returned None. Return a name.")
        try:
            chances = _chances(seen, "What it returned", "name")
        except FogwalkError as error:
            raise FogwalkError(f"{_call('observe', state)}: {error}") from None
        row = tuple((number.setdefault(name, len(number)), chance) for name, chance in chances)
        entries += 0 if row in rows else len(row)
        row_of_state.append(rows.setdefault(row, len(rows)))
        if len(number) > limits.NAMED_THINGS or entries > limits.IMPORTED_ENTRIES:
            raise FogwalkError("`observe` gives too many observations. Let it tell less apart.")
    names = distinct_names(map(text_of, number))
    return {"observations": names, "sensors": list(rows), "sensor": row_of_state}


def _places(states: list[Any], place: Callable[[Any], Any], acting: int) -> list[Any]:
    places: list[tuple[float, ...] | None] = []
    for number, state in enumerate(states):
        at = _asked("place", place, state)
        if at is None and number >= acting:
            places.append(None)
        elif _is_pair(at):
            places.append(tuple(int(part) if part % 1 == 0 else float(part) for part in at))
        else:
            raise FogwalkError(f"{_call('place', state)} returned {shown(at)}. Return (x, y).")
    return places


def _is_pair(at: Any) -> bool:
    is_two = np.shape(at) == (2,) if isinstance(at, np.ndarray) else isinstance(at, tuple | list)
    return (
        is_two
        and len(at) == 2
        and all(_is_within(part, -limits.REWARD, limits.REWARD) for part in at)
    )


def _chances(given: Any, what: str, kind: str) -> list[tuple[Hashable, float]]:
    """Of one thing, or of {thing: chance}."""
    if not isinstance(given, Mapping):
        if not _is_hashable(given):
            raise FogwalkError(
                f"{what} is {shown(given)}, which is not hashable. Give one {kind}, or "
                f"{{{kind}: chance}}. {_HASHABLE}"
            )
        return [(given, 1.0)]
    if not all(map(_is_chance, given.values())) or not sums_to_one(math.fsum(given.values())):
        raise FogwalkError(f"{what} is {shown(given)}. Give chances from 0 to 1 that sum to 1.")
    return [(thing, min(float(chance), 1)) for thing, chance in given.items() if float(chance)]


def _is_chance(value: Any) -> bool:
    return _is_within(value, 0, 1 + SUM_TOLERANCE)


def _is_within(value: Any, low: float, high: float) -> bool:
    is_number = isinstance(value, _NUMBERS)
    return bool(is_number and low <= value <= high)


def _is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _asked(name: str, function: Callable[[Any], Any], state: Any) -> Any:
    try:
        return function(state)
    except Exception as error:
        raise _failure(_call(name, state), error) from error


def _call(function: str, state: Any) -> str:
    return f"{function}({shown(state)})"


def _failure(call: str, error: Exception) -> FogwalkError:
    ours = str(Path(__file__).parent)
    frames = [at for at in extract_tb(error.__traceback__) if not at.filename.startswith(ours)]
    where = f"{frames[-1].filename}:{frames[-1].lineno}: " if frames else ""
    return FogwalkError(f"{where}{call} raised {type(error).__name__}: {error}")
