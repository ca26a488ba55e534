"""Building a world from named states."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from fogwalk.arithmetic import sum_of
from fogwalk.config.diagnostics import MOST_SHOWN, Findings
from fogwalk.errors import suggest
from fogwalk.world.core import limits
from fogwalk.world.core.model import Model, Outcomes, Sensor
from fogwalk.world.core.source import WorldSource
from fogwalk.world.core.sparse import entries_of, firsts
from fogwalk.world.core.spec import EVERY_ACTION, GraphSpec, Outcome, StateSpec, mean_and_sd
from fogwalk.world.graph_layout import Graph
from fogwalk.world.world import World, assemble

_ENTRY = np.dtype(
    [
        *(("chance", "f8"), ("to", "i4"), ("reward", "f8"), ("sd", "f8")),
        *(("ends", "?"), ("goal", "?"), ("seen", "i4")),
    ]
)


def named_states(
    text: str, names: Sequence[str], findings: Findings, *path: str | int
) -> list[str]:
    """The state that `text` names, or the several that it lists with commas."""
    listed = [text] if text in names else re.split(r"\s*,\s*", text.strip())
    for name in listed:
        if name not in names:
            findings.add(f"There is no state '{name}'. {suggest(name, names)}", *path)
    return [name for name in listed if name in names]


def graph_world(spec: GraphSpec, source: WorldSource, findings: Findings) -> World | None:
    """None if `findings` has been told why there is no world."""
    before = len(findings)
    reader = _Reader(spec, findings)
    start = spec.start
    if start is None:
        start = {name: 1 / len(reader.acting) for name in reader.acting}
    reader.check_start(start)
    rows = [row for name, state in spec.states.items() for row in reader.rows(name, state)]
    if len(findings) > before:
        return None

    lengths = np.array([len(listed) for listed in reader.lists])
    if lengths[rows].sum() > limits.OUTCOMES:
        findings.add(f"Keep the graph to {limits.OUTCOMES:,} outcomes of actions.", "states")
        return None
    written = np.array([entry for listed in reader.lists for entry in listed], _ENTRY)
    entries = written[entries_of(firsts(lengths), np.array(rows))[1]]
    columns = {field: np.ascontiguousarray(entries[field]) for field in _ENTRY.names or ()}
    start_chance = np.array([start.get(name, 0.0) for name in spec.states])
    seen = [pair for row in reader.sensor_rows for pair in row]
    model = Model(
        state_names=list(spec.states),
        action_names=tuple(spec.actions),
        action_marks=tuple(spec.actions),
        observation_names=list(reader.observations),
        discount=spec.discount,
        start=start_chance / start_chance.sum(),
        start_sensor_row=np.array(list(reader.own_row.values()), np.int32),
        terminal=np.array([name in reader.ending for name in spec.states]),
        outcomes=Outcomes(
            first=firsts(lengths[rows]),
            probability=columns["chance"],
            next_state=columns["to"],
            reward=columns["reward"],
            ends=columns["ends"],
            reaches_goal=columns["goal"],
            sensor_row=columns["seen"],
            kind=np.zeros(len(entries), np.int16),
            kind_names=("as meant",),
            reward_sd=columns["sd"] if columns["sd"].any() else None,
        ),
        sensor=Sensor(
            first=firsts(np.array([len(row) for row in reader.sensor_rows])),
            observation=np.array([observation for observation, _ in seen], np.int32),
            probability=np.array([chance for _, chance in seen]),
        ),
    )
    places = [state.at for state in spec.states.values()]
    graph = Graph(model, np.array(places, float) if all(places) else None)
    notes = [
        f"Entering '{name}' ends the episode, so what is written under its 'on' never happens."
        for name, state in spec.states.items()
        if state.on and (state.ends or state.goal)
    ][:1]
    if model.outcomes.reaches_goal.any() and not (columns["reward"].any() or columns["sd"].any()):
        notes.append("Nothing pays a reward. Unlike a map's, a graph's goal needs reward = 1.")
    return assemble(spec, source, model, findings, goal=spec.goal, graph=graph, notes=notes)


class _Reader:
    """Turns names into numbers, and reports those that are wrong."""

    def __init__(self, spec: GraphSpec, findings: Findings) -> None:
        self._spec, self._findings = spec, findings
        self._index = {name: index for index, name in enumerate(spec.states)}
        names = list(spec.states)
        self._goals = {name for name, state in spec.states.items() if state.goal}
        if spec.goal is not None:
            self._goals = set(named_states(spec.goal, names, findings, "goal"))
        self.ending = self._goals | {
            name for name, state in spec.states.items() if state.ends or state.goal
        }
        for index, text in enumerate(spec.ends):
            self.ending.update(named_states(text, names, findings, "ends", index))
        self.acting = [name for name in names if name not in self.ending]
        self._check_lists()

        self.lists: list[list[tuple[float, int, float, float, bool, bool, int]]] = []
        self.observations = {name: index for index, name in enumerate(spec.observations or [])}
        self.sensor_rows: dict[tuple[tuple[int, float], ...], int] = {}
        self.own_row = {
            name: self._sensor_row(
                {name: 1} if state.seen_as is None else state.seen_as, "states", name, "seen_as"
            )
            for name, state in spec.states.items()
        }

    def check_start(self, start: Mapping[str, float]) -> None:
        if not start:
            self._findings.add(
                "There is nowhere to start. Name a state that does not end.", "start"
            )
            return
        self._findings.check_sum(start.values(), "the start", "start")
        for name in start:
            if self._is_known(name, self._index, "state", "start", name) and name in self.ending:
                self._findings.add(
                    f"The start '{name}' ends the episode. Start elsewhere.", "start", name
                )

    def rows(self, name: str, state: StateSpec) -> list[int]:
        """By action, an index into `lists`."""
        actions, path = self._spec.actions, ("states", name, "on")
        written = {}
        for action, outcomes in state.on.items():
            if action == EVERY_ACTION or self._is_known(action, actions, "action", *path, action):
                written[action] = self._read(outcomes, f"'{action}' in '{name}'", *path, action)
        if name in self.ending:
            self.lists.append([(1.0, self._index[name], 0.0, 0.0, True, False, self.own_row[name])])
            return [len(self.lists) - 1] * len(actions)
        if EVERY_ACTION not in written and (absent := [a for a in actions if a not in written]):
            self._findings.add(
                f"State '{name}' does not say where '{absent[0]}' leads. Add on.{absent[0]} = "
                f'"{name}", or on."*" for all other actions, or ends = true.',
                "states",
                name,
            )
        return [written.get(action, written.get(EVERY_ACTION, 0)) for action in actions]

    def _read(self, outcomes: list[Outcome], what: str, *path: str | int) -> int:
        self._findings.check_sum((outcome.chance for outcome in outcomes), what, *path)
        total = sum_of(outcome.chance for outcome in outcomes)
        entries = []
        for index, outcome in enumerate(outcomes):
            to = outcome.to
            if not self._is_known(to, self._index, "state", *path, index, "to"):
                continue
            seen = self.own_row[to]
            if outcome.seen_as is not None:
                seen = self._sensor_row(outcome.seen_as, *path, index, "seen_as")
            rewards = (outcome.reward, self._spec.states[to].reward, self._spec.step_reward)
            paid = mean_and_sd(next(reward for reward in rewards if reward is not None))
            goal = to in self._goals or (outcome.goal and self._spec.goal is None)
            ends = outcome.ends or outcome.goal or to in self.ending
            if outcome.chance > 0:
                entries.append((outcome.chance / total, self._index[to], *paid, ends, goal, seen))
        self.lists.append(entries)
        return len(self.lists) - 1

    def _sensor_row(self, chances: Mapping[str, float], *path: str | int) -> int:
        self._findings.check_sum(chances.values(), "what is seen", *path)
        for name in chances:
            if self._spec.observations is not None:
                self._is_known(name, self._spec.observations, "observation", *path, name)
            self.observations.setdefault(name, len(self.observations))
        total = sum_of(chances.values())
        row = tuple(
            sorted((self.observations[name], p / total) for name, p in chances.items() if p)
        )
        return self.sensor_rows.setdefault(row, len(self.sensor_rows))

    def _is_known(
        self, name: str, known: Mapping[str, int] | list[str], kind: str, *path: str | int
    ) -> bool:
        if name not in known and len(self._findings) <= MOST_SHOWN:
            self._findings.add(
                f"There is no {kind} '{name}'. {suggest(name, known)}", *path, on_key=True
            )
        elif name not in known:
            self._findings.add(f"There is no {kind} '{name}'.", *path)
        return name in known

    def _check_lists(self) -> None:
        lists = {"actions": self._spec.actions, "observations": self._spec.observations or []}
        for key, names in lists.items():
            first = {name: index for index, name in reversed(list(enumerate(names)))}
            for index, name in enumerate(names):
                if first[name] != index:
                    self._findings.add(f"'{name}' is listed twice. Remove one.", key, index)
        unplaced = [name for name, state in self._spec.states.items() if state.at is None]
        if 0 < len(unplaced) < len(self._spec.states):
            message = f"State '{unplaced[0]}' has no 'at'. Give every state a place, or none."
            self._findings.add(message, "states", unplaced[0])
