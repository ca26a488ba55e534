"""Breakpoints as users write them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from itertools import chain

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.engine.debug.own_account import is_written_for_its_act
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.state.faults import AgentFault, agent_errors
from fogwalk.engine.state.layout import Extent
from fogwalk.engine.step import watchpoints
from fogwalk.engine.step.watchpoints import ABOVE, BELOW, CHANGES, EQUAL, Watchpoint
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import Agent
from fogwalk.learning.component import Axis
from fogwalk.learning.tables import is_table

FORMS = (
    "goal · timeout · reward · reward > 0 · episode 100 · explored · action down · at 12,7 · "
    "enter 12,7 · observe NAME · sight fish · td_error > 0.5 · td_error changes · "
    "q(12,7 right) changes · greedy 12,7 changes · explored and reward < 0"
)
BETWEEN_RUNS = ("runs differ", "tables differ")  # conditions that `Stops` deals with
_TESTS = {
    "<": BELOW,
    "<=": BELOW | EQUAL,
    "=": EQUAL,
    "==": EQUAL,
    "!=": BELOW | ABOVE,
    ">=": ABOVE | EQUAL,
    ">": ABOVE,
}
_COMPARISON = re.compile(r"(.+?) ?(<=|>=|==|!=|[<>=≤≥≠]) ?([^ <>=()]+)")
_AND = re.compile(r" and ", re.IGNORECASE)
_SPELLINGS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-"})

Entry = tuple[str, tuple[int, ...]]  # a table, and an index into it


class BreakpointParser:
    """Turns conditions into watchpoints for one run."""

    def __init__(self, moment: Moment) -> None:
        self._moment, self._world, self._layout = moment, moment.world, moment.program.layout

    def parse(self, text: str) -> Watchpoint:
        try:
            return self._parse_all(" ".join(text.split()))
        except FogwalkError as error:
            raise FogwalkError(f"Cannot break on '{text}'. {error}") from None

    def parse_if_possible(self, text: str) -> Watchpoint:
        """One that never fires, if it names what only another of the run's worlds has."""
        try:
            return self.parse(text)
        except FogwalkError:
            return Watchpoint(watchpoints.EPISODE, level=-1)

    def entry(self, text: str) -> Entry | None:
        """The table and index that a name such as `q(12,7 right)` means, if it has that form."""
        if not (parts := re.fullmatch(r"(\w+) ?[(\[](.*)[)\]]", text)):
            return None
        self._moment.check_entry(table := parts[1])
        return table, self._index(table, parts[2].strip())

    def _states_at(self, place: str) -> Ints:
        """None at all, if only an earlier or a later world of the run has that place."""
        try:
            return self._world.states_at(place)
        except FogwalkError:
            planned = (self._moment.program.spec.world.changes, self._world.changes)
            others = (world for _, world in chain(self._moment.changes, *planned))
            for world in (self._moment.program.spec.world, *others):
                with suppress(FogwalkError):
                    return world.states_at(place)[:0]
            raise

    def _parse_all(self, text: str) -> Watchpoint:
        """A name may hold "and" itself, so the first condition is the longest that makes sense."""
        cuts = [(len(text), len(text)), *(each.span() for each in _AND.finditer(text))]
        for end, rest in sorted(cuts, reverse=True):
            try:
                first = self._parse(text[:end])
            except FogwalkError as error:
                failure = error
                continue
            if end == len(text):
                return first
            others = self._parse_all(text[rest:])
            return others._replace(also=(first, *others.also))
        raise failure

    def _parse(self, text: str) -> Watchpoint:
        if text.lower() in BETWEEN_RUNS:
            raise FogwalkError(
                f"`{text}` stands alone, and needs two runs side by side in the window. In Python, "
                "use `first_difference` or `first_table_difference`."
            )
        word, _, rest = text.partition(" ")
        # An agent may have a number that is called `action` or `at`.
        is_test = re.fullmatch(r"changes|[<>=!≤≥≠]=? ?[^ <>=()]+", rest)
        match word.lower(), rest:
            case "goal", "":
                return Watchpoint(watchpoints.GOAL)
            case "timeout", "":
                return Watchpoint(watchpoints.TIMEOUT)
            case "reward", "":
                return Watchpoint(watchpoints.REWARD, _TESTS["!="])
            case "episode", _ if re.fullmatch(r"\d[\d,_]*", rest):
                return Watchpoint(watchpoints.EPISODE, level=float(re.sub(r"\D", "", rest)))
            case "explored", "":
                return self._explored()
            case "action", _ if rest and (rest in self._moment.labels("action") or not is_test):
                return Watchpoint(watchpoints.ACTION, level=self._find("action", rest))
            case "at", _ if rest and not is_test:
                return Watchpoint(watchpoints.ORIGIN, zone=self._zone(rest))
            case "enter", _ if rest:
                return Watchpoint(watchpoints.ZONE, zone=self._zone(rest))
            case "observe", _ if rest:
                return self._observe(rest)
            case "sight", _ if rest:
                return Watchpoint(watchpoints.ZONE, zone=self._in_sight_of(rest))
            case "greedy", _ if rest:
                return self._greedy(rest.removesuffix(" changes"))
        if text.endswith(" changes"):
            return self._value(text.removesuffix(" changes"), CHANGES, 0.0)
        if parts := _COMPARISON.fullmatch(text):
            test, level = _TESTS[parts[2].translate(_SPELLINGS)], _level(parts[3])
            if parts[1] == "reward":
                return Watchpoint(watchpoints.REWARD, test, level)
            return self._value(parts[1], test, level)
        raise FogwalkError(f"A condition looks like one of these: {FORMS}")

    def _zone(self, place: str) -> Bools:
        zone = np.zeros(self._world.model.states, bool)
        zone[self._states_at(place)] = True
        return zone

    def _observe(self, name: str) -> Watchpoint:
        """With a memory, either a whole history or just the present observation."""
        names = self._world.model.observation_names
        if name in names:
            return Watchpoint(watchpoints.OBSERVATION, level=names.index(name))
        if "(" not in name:
            raise FogwalkError(f"There is no observation '{name}'. {suggest(name, names)}")
        return Watchpoint(watchpoints.HISTORY, level=self._find("observation", name))

    def _value(self, subject: str, test: int, level: float) -> Watchpoint:
        if entry := self.entry(subject):
            table, index = entry
            point = self._entry(table, index)
            if point.source == watchpoints.BYTES and test != CHANGES:
                raise FogwalkError(
                    f"'{table}' is not a table of float64, so only `changes` works on it."
                )
            return point._replace(test=test, level=level)
        words = {
            path.removeprefix("agent."): number.word
            for path, number in self._layout.numbers.items()
            if re.fullmatch(r"agent\.\w+", path) and not number.options
        }
        if subject not in words:
            shown = (name for name in words if name[0] != "_")
            raise FogwalkError(f"The agent has no number '{subject}'. {suggest(subject, shown)}")
        return Watchpoint(watchpoints.VALUE, test, level, addresses=[[words[subject]]])

    def _entry(self, table: str, index: tuple[int, ...]) -> Watchpoint:
        words, view = [], self._moment.sources[table][1]
        for array in operands_of(self._moment, table):
            place = (*index, 0)[: len(array.shape)]
            offset = int(np.ravel_multi_index(place, array.shape)) if place else 0
            if array.dtype != np.float64:
                first = 8 * array.start + offset * (size := array.dtype.itemsize)
                return Watchpoint(watchpoints.BYTES, addresses=[range(first, first + size)])
            words.append(array.start + offset)
        return Watchpoint(watchpoints.VALUE, operations=view.operations, addresses=[words])

    def _explored(self) -> Watchpoint:
        moment, table = self._moment, self._main_table("explored")
        if not chooses_by_main_table(moment):
            raise FogwalkError(
                f"`explored` needs an agent that always chooses by one table, and "
                f"{moment.agent.name} may choose by more than '{table}'."
            )
        strides = [
            math.prod(array.shape[1:]) * bool(array.shape) for array in operands_of(moment, table)
        ]
        level = -1.0 if _holds_costs(moment, table) else 1.0
        row = self._row(table, 0, "explored")
        return row._replace(source=watchpoints.EXPLORED, level=level, strides=strides)

    def _main_table(self, word: str) -> str:
        if (table := self._moment.main_table) is None:
            raise FogwalkError(
                f"The agent has no table by observation and action for `{word}` to read."
            )
        return table

    def _greedy(self, place: str) -> Watchpoint:
        table, model = self._main_table("greedy"), self._world.model
        if self._moment.memory or place in model.observation_names:
            observation = self._find("observation", place)
        else:  # what is most often seen there
            sensor, row = model.sensor, model.start_sensor_row[self._world.states_at(place)[0]]
            entries = slice(*sensor.first[row : row + 2])
            observation = sensor.observation[entries][sensor.probability[entries].argmax()]
        return self._row(table, int(observation), "greedy")

    def _row(self, table: str, observation: int, word: str) -> Watchpoint:
        actions = range(self._world.model.actions)
        row = [self._entry(table, (observation, action)) for action in actions]
        if row[0].source == watchpoints.BYTES:
            raise FogwalkError(f"'{table}' is not a table of float64, which `{word}` needs.")
        addresses = [entry.addresses[0] for entry in row]
        return Watchpoint(watchpoints.GREEDY, operations=row[0].operations, addresses=addresses)

    def _index(self, table: str, text: str) -> tuple[int, ...]:
        """Names may hold spaces themselves, so every way of splitting the text is tried."""
        axes, shape = self._moment.axes[table], self._moment.table(table).shape

        def split(words: Sequence[str], axis: int) -> tuple[int, ...]:
            if axis == len(axes) - 1:
                return (self._find(axes[axis], " ".join(words), shape[axis]),)
            failure = FogwalkError(f"Name its {' and '.join(axes)}, with a space between.")
            for cut in range(1, len(words)):
                try:
                    name = " ".join(words[:cut]).rstrip(",")
                    return self._find(axes[axis], name, shape[axis]), *split(words[cut:], axis + 1)
                except FogwalkError as error:
                    failure = error
            raise failure

        return split(text.split(" "), 0)

    def _find(self, axis: Axis, name: str, length: int = 0) -> int:
        if axis == "index":
            if name.isdecimal() and len(name) < 20 and int(name) < length:
                return int(name)
            raise FogwalkError(f"'{name}' is not a position from 0 to {length - 1}.")
        labels, marks = self._moment.labels(axis), self._world.model.action_marks
        if name in labels:
            return labels.index(name)
        if axis == "action" and name in marks:
            return marks.index(name)
        if axis == "observation" and (memory := self._moment.memory):
            raise FogwalkError(
                f"'{name}' is not a history that can occur. With a memory of {memory}, name one "
                f"as the tables do, such as '{labels[self._moment.row]}'."
            )
        raise FogwalkError(f"There is no {axis} '{name}'. {suggest(name, labels)}")

    def _in_sight_of(self, name: str) -> Bools:
        symbol, sightings = self._find("symbol", name), self._moment.program.sightings.root
        so_far = np.concatenate([[0], np.cumsum(sightings.symbols == symbol)])
        return np.diff(so_far[sightings.first]) > 0


def operands_of(moment: Moment, table: str) -> list[Extent]:
    """Where the parts of a table's formula lie in memory. A number is an array with no axes."""
    attribute, view = moment.sources[table]
    arrays, numbers = moment.program.layout.arrays, moment.program.layout.numbers
    paths = [f"agent.{attribute}.{name}".rstrip(".") for name in view.operands]
    if not paths or not all(path in arrays or path in numbers for path in paths):
        raise FogwalkError(f"'{table}' cannot be watched: it is not an array that `setup` made.")
    return [
        arrays.get(path) or Extent(numbers[path].word, (), np.dtype(float), (), False)
        for path in paths
    ]


def chooses_by_main_table(moment: Moment) -> bool:
    """Whether the values that explain each choice are always a row of that table."""
    agent = moment.learner
    has_own = is_written_for_its_act(agent, "action_values")
    return bool(moment.acted_on) and not has_own and type(agent).acted_on is Agent.acted_on


def _holds_costs(moment: Moment, table: str) -> bool:
    """A table of ties does not show that, so the policy is asked about one that rises."""
    if moment.minimises or moment.agent.is_bundled or moment.policy() is None:
        return moment.minimises
    agent = copy(moment.learner)
    if not is_table(values := getattr(agent, table, None)):
        return False
    setattr(agent, table, np.ones_like(values).cumsum(1))
    with suppress(AgentFault), agent_errors(moment.agent), np.errstate(all="ignore"):
        policy = np.asarray(agent.policy())
        return bool((policy[:, 0] > policy[:, -1]).all())
    return False


def _level(text: str) -> float:
    try:
        level = float({"true": "1", "false": "0"}.get(text.lower(), text.translate(_SPELLINGS)))
    except ValueError:
        level = math.nan
    if math.isnan(level):
        raise FogwalkError(f"'{text}' is not a number.")
    return level
