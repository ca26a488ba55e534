"""Breakpoints as users write them."""

import math
import re
from collections.abc import Sequence

import numpy as np

from fogwalk.arrays import Bools
from fogwalk.engine.program import Program
from fogwalk.engine.replay.moment import TRACE_SUFFIX, Moment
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


class Conditions:
    """Turns conditions into probes for one run."""

    def __init__(self, program: Program, moment: Moment) -> None:
        self._program, self._moment = program, moment
        self._world, self._layout = program.world, program.layout

    def probe(self, text: str) -> Watchpoint:
        try:
            return self._parse(" ".join(text.split()))
        except FogwalkError as error:
            raise FogwalkError(f"Cannot break on '{text}'. {error}") from None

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
                zone[self._world.states_at(rest)] = True
                return Watchpoint(watchpoints.ZONE, zone=zone)
            case "observe", _ if rest:
                return Watchpoint(watchpoints.OBSERVATION, level=self._find("observation", rest))
            case "sight", _ if rest:
                return Watchpoint(
                    watchpoints.ZONE, zone=self._in_sight_of(self._find("symbol", rest))
                )
            case "greedy", _ if rest:
                return self._greedy(rest.removesuffix(" changes"))
        if text.endswith(" changes"):
            return self._value(text.removesuffix(" changes"), CHANGES, 0.0)
        if parts := re.fullmatch(r"(.+?) ?(<=|>=|==|!=|[<>=≤≥≠]) ?([^ <>=()]+)", text):
            test, level = _TESTS[parts[2].translate(_SPELLINGS)], _level(parts[3])
            is_reward = parts[1] == "reward"
            return (
                Watchpoint(watchpoints.REWARD, test, level)
                if is_reward
                else self._value(parts[1], test, level)
            )
        raise FogwalkError(f"A condition looks like one of these: {FORMS}")

    def _value(self, subject: str, test: int, level: float) -> Watchpoint:
        if entry := re.fullmatch(r"(\w+) ?[(\[](.*)[)\]]", subject):
            self._moment.check_entry(table := entry[1])
            probe = self._entry(table, self._index(table, entry[2].strip()))
            if probe.source == watchpoints.PACKED and test != CHANGES:
                raise FogwalkError(
                    f"'{table}' does not hold floats, so only `changes` works on it."
                )
            return probe._replace(test=test, level=level)
        words = {
            path.removeprefix("agent."): number.word
            for path, number in self._layout.numbers.items()
            if re.fullmatch(r"agent\.\w+", path) and not number.options
        }
        if subject not in words:
            shown = (name for name in words if name[0] != "_")
            raise FogwalkError(f"The agent has no number '{subject}'. {suggest(subject, shown)}")
        return Watchpoint(watchpoints.PLAIN, test, level, (words[subject],))

    def _entry(self, table: str, index: tuple[int, ...]) -> Watchpoint:
        arrays, numbers = self._layout.arrays, self._layout.numbers
        flat = int(np.ravel_multi_index(index, self._moment.table(table).shape))
        if extent := arrays.get(f"agent.{table}"):
            if extent.dtype == np.float64:
                return Watchpoint(watchpoints.PLAIN, words=(extent.start + flat,))
            word, byte = divmod(flat * extent.dtype.itemsize, 8)
            return Watchpoint(
                watchpoints.PACKED, words=(extent.start + word, byte, extent.dtype.itemsize)
            )
        path = f"agent.{table}" if f"agent.{table}.weight" in arrays else None
        owner = path or f"agent.{table.removesuffix(TRACE_SUFFIX)}"
        if f"{owner}.weight" not in arrays:
            raise FogwalkError(f"Only tables made in `setup` can be watched, and '{table}' is not.")
        weight = arrays[f"{owner}.weight"].start + flat
        if not path:
            return Watchpoint(watchpoints.TRACE, words=(weight, numbers[f"{owner}.fade"].word))
        settled, since = arrays[f"{path}.settled"].start, arrays[f"{path}.since"].start
        words = settled + flat, weight, numbers[f"{path}.total"].word, since + index[0]
        return Watchpoint(watchpoints.TRACED, words=words)

    def _greedy(self, place: str) -> Watchpoint:
        table, model = self._moment.main_table, self._world.model
        if table is None:
            raise FogwalkError("The agent has no table by observation and action to be greedy in.")
        if place in model.observation_names:
            observation = model.observation_names.index(place)
        else:  # what is most often seen there
            row = model.start_sensor_row[self._world.states_at(place)[0]]
            entries = slice(*model.sensor.first[row : row + 2])
            observation = model.sensor.observation[entries][
                model.sensor.probability[entries].argmax()
            ]
        probe = self._entry(table, (int(observation), 0))
        if probe.source == watchpoints.PACKED:
            raise FogwalkError(f"'{table}' does not hold floats.")
        is_traced = probe.source == watchpoints.TRACED
        return probe._replace(
            source=watchpoints.GREEDY_TRACED if is_traced else watchpoints.GREEDY_PLAIN
        )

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
        raise FogwalkError(f"There is no {axis} '{name}'. {suggest(name, labels)}")

    def _in_sight_of(self, symbol: int) -> Bools:
        sightings = self._program.sightings.root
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
