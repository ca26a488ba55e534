"""Breakpoints as users write them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from fogwalk.arrays import Bools, Ints
from fogwalk.engine.replay.moment import Moment
from fogwalk.engine.step import watchpoints
from fogwalk.engine.step.watchpoints import ABOVE, BELOW, CHANGES, EQUAL, Watchpoint
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning.component import Axis

FORMS = (
    "goal · timeout · reward · reward > 0 · episode 100 · enter 12,7 · observe NAME · sight fish · "
    "td_error > 0.5 · td_error changes · q(12,7 right) changes · greedy 12,7 changes"
)
_TESTS = {
    "<": BELOW,
    "<=": BELOW | EQUAL,
    "=": EQUAL,
    "==": EQUAL,
    "!=": BELOW | ABOVE,
    ">=": ABOVE | EQUAL,
    ">": ABOVE,
}
_SPELLINGS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-"})


class BreakpointParser:
    """Turns conditions into watchpoints for one run."""

    def __init__(self, moment: Moment) -> None:
        self._moment, self._world, self._layout = moment, moment.world, moment.program.layout

    def parse(self, text: str) -> Watchpoint:
        try:
            return self._parse(" ".join(text.split()))
        except FogwalkError as error:
            raise FogwalkError(f"Cannot break on '{text}'. {error}") from None

    def parse_if_possible(self, text: str) -> Watchpoint:
        """One that never fires, if it names what only another of the run's worlds has."""
        try:
            return self.parse(text)
        except FogwalkError:
            return Watchpoint(watchpoints.EPISODE, level=-1)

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

    def _parse(self, text: str) -> Watchpoint:
        word, _, rest = text.partition(" ")
        match word.lower(), rest:
            case "goal", "":
                return Watchpoint(watchpoints.GOAL)
            case "timeout", "":
                return Watchpoint(watchpoints.TIMEOUT)
            case "reward", "":
                return Watchpoint(watchpoints.REWARD, _TESTS["!="])
            case "episode", _ if re.fullmatch(r"\d[\d,_]*", rest):
                return Watchpoint(watchpoints.EPISODE, level=float(re.sub(r"\D", "", rest)))
            case "enter", _ if rest:
                zone = np.zeros(self._world.model.states, bool)
                zone[self._states_at(rest)] = True
                return Watchpoint(watchpoints.ZONE, zone=zone)
            case "observe", _ if rest:
                return self._observe(rest)
            case "sight", _ if rest:
                return Watchpoint(watchpoints.ZONE, zone=self._in_sight_of(rest))
            case "greedy", _ if rest:
                return self._greedy(rest.removesuffix(" changes"))
        if text.endswith(" changes"):
            return self._value(text.removesuffix(" changes"), CHANGES, 0.0)
        if parts := re.fullmatch(r"(.+?) ?(<=|>=|==|!=|[<>=≤≥≠]) ?([^ <>=()]+)", text):
            test, level = _TESTS[parts[2].translate(_SPELLINGS)], _level(parts[3])
            if parts[1] == "reward":
                return Watchpoint(watchpoints.REWARD, test, level)
            return self._value(parts[1], test, level)
        raise FogwalkError(f"A condition looks like one of these: {FORMS}")

    def _observe(self, name: str) -> Watchpoint:
        """With a memory, either a whole history or just the present observation."""
        names = self._world.model.observation_names
        if name in names:
            return Watchpoint(watchpoints.OBSERVATION, level=names.index(name))
        if "(" not in name:
            raise FogwalkError(f"There is no observation '{name}'. {suggest(name, names)}")
        return Watchpoint(watchpoints.HISTORY, level=self._find("observation", name))

    def _value(self, subject: str, test: int, level: float) -> Watchpoint:
        if entry := re.fullmatch(r"(\w+) ?[(\[](.*)[)\]]", subject):
            self._moment.check_entry(table := entry[1])
            point = self._entry(table, self._index(table, entry[2].strip()))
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
        attribute, view = self._moment.sources[table]
        arrays, numbers = self._layout.arrays, self._layout.numbers
        paths = [f"agent.{attribute}.{name}".rstrip(".") for name in view.operands]
        if not paths or not all(path in arrays or path in numbers for path in paths):
            raise FogwalkError(
                f"'{table}' cannot be watched: it is not an array that `setup` made."
            )
        words = []
        for path in paths:
            if path in numbers:
                words.append(numbers[path].word)
                continue
            array = arrays[path]
            place = (*index, 0)[: len(array.shape)]
            offset = int(np.ravel_multi_index(place, array.shape))
            if array.dtype != np.float64:
                first = 8 * array.start + offset * (size := array.dtype.itemsize)
                return Watchpoint(watchpoints.BYTES, addresses=[range(first, first + size)])
            words.append(array.start + offset)
        return Watchpoint(watchpoints.VALUE, operations=view.operations, addresses=[words])

    def _greedy(self, place: str) -> Watchpoint:
        table, model = self._moment.main_table, self._world.model
        if table is None:
            raise FogwalkError(
                "The agent has no table by observation and action for `greedy` to read."
            )
        if self._moment.memory or place in model.observation_names:
            observation = self._find("observation", place)
        else:  # what is most often seen there
            sensor, row = model.sensor, model.start_sensor_row[self._world.states_at(place)[0]]
            entries = slice(*sensor.first[row : row + 2])
            observation = sensor.observation[entries][sensor.probability[entries].argmax()]
        row = [self._entry(table, (int(observation), action)) for action in range(model.actions)]
        if row[0].source == watchpoints.BYTES:
            raise FogwalkError(f"'{table}' is not a table of float64, which `greedy` needs.")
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


def _level(text: str) -> float:
    try:
        level = float({"true": "1", "false": "0"}.get(text.lower(), text.translate(_SPELLINGS)))
    except ValueError:
        level = math.nan
    if math.isnan(level):
        raise FogwalkError(f"'{text}' is not a number.")
    return level
