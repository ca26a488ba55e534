"""A run's present state, and taking steps from it."""

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from time import perf_counter
from typing import Any

import cloudpickle
import numpy as np

from fogwalk.arrays import Floats
from fogwalk.engine import extras
from fogwalk.engine.blueprint import Block, Blueprint, idle_watch
from fogwalk.engine.faults import AgentFault, Detective, NotANumber, blaming
from fogwalk.engine.layout import Memory, read_number
from fogwalk.engine.loop import Orders, begin_episode, take_steps
from fogwalk.engine.sharing import Shared, check_unshared
from fogwalk.engine.walk import State
from fogwalk.engine.watch import Watch


@dataclass(frozen=True, eq=False)
class Snapshot:
    words: Memory
    extras: bytes  # pickled, and never written to a file

    @property
    def size(self) -> int:
        return self.words.nbytes + len(self.extras)


class Machine:
    """`memory` and `extras` are the state; `view` and `editing` show it as objects."""

    def __init__(self, blueprint: Blueprint, snapshot: Snapshot | None = None) -> None:
        self.blueprint, self.layout = blueprint, blueprint.layout
        self.memory: Memory = np.zeros(self.layout.words, np.uint64)
        self.extras: dict[str, Any] = {}
        self.seconds_checking = 0.0  # how long the last search for NaN took
        self._counts = self.memory.view(np.int64)
        self._floats = self.memory.view(np.float64)
        self._steps_word = self.layout.numbers["walk.steps"].word
        self._episodes_word = self.layout.numbers["walk.episodes"].word
        if snapshot is None:
            memory, first_extras = blueprint.first_state
            snapshot = Snapshot(memory, self._pickled(first_extras))
        self.restore(snapshot)

    @property
    def steps(self) -> int:
        return int(self._counts[self._steps_word])

    @property
    def episodes(self) -> int:
        return int(self._counts[self._episodes_word])

    def number(self, name: str) -> Any:
        """One of the walk's numbers."""
        return read_number(self.memory, self.layout.numbers[f"walk.{name}"])

    def snapshot(self) -> Snapshot:
        return Snapshot(self.memory[: self.layout.state_words].copy(), self._pickled(self.extras))

    def restore(self, snapshot: Snapshot) -> None:
        self.memory[: len(snapshot.words)] = snapshot.words
        self.extras = pickle.loads(snapshot.extras) if snapshot.extras else {}

    def copy(self) -> "Machine":
        words = self.memory[: self.layout.state_words]
        return Machine(self.blueprint, Snapshot(words, self._pickled(self.extras)))

    def view(self) -> State:
        state = self.layout.bind(self.memory)
        vars(state.agent).update(self.extras, task=self.blueprint.task)
        return state

    @contextmanager
    def editing(self) -> Iterator[State]:
        state = self.view()
        with blaming(self.blueprint.agent):
            yield state
            check_unshared(state)
            self.extras = self.layout.store(state, self.memory)
            self._check_numbers()

    def begin_episode(self, start: int | None = None) -> None:
        """In the state `start`, or else in one drawn as the world says."""
        world, sightings = self.blueprint.dynamics.root, self.blueprint.sightings.root
        with self.editing() as state:
            start = world.starts.draw(0, state.walk.rng) if start is None else start
            begin_episode(state, world, sightings, start)

    def take_steps(
        self, orders: Orders, log: Floats, watch: Block[Watch] | None, kernel: Any
    ) -> None:
        """Interpreted if `kernel` is None. After an exception the state is not to be trusted."""
        if kernel:
            world, sightings = self.blueprint.dynamics.memory, self.blueprint.sightings.memory
            probes = (watch or idle_watch()).memory
            kernel(self.memory, world, sightings, probes, tuple(orders), log, self._floats)
        else:
            with np.errstate(all="ignore"):  # as when compiled; NaN is looked for below
                self._interpret(self.view(), orders, log, watch or idle_watch())
        began = perf_counter()
        self._check_numbers()
        self.seconds_checking = perf_counter() - began

    def diagnose(self, orders: Orders, log: Floats, symptom: BaseException) -> str:
        """Say what is wrong with the next step. This spoils the state, so use a copy."""
        state = self.view()

        def check() -> None:
            if isinstance(symptom, Shared):
                check_unshared(state)
            elif isinstance(symptom, NotANumber):
                self.extras = self.layout.store(state, self.memory)
                self._check_numbers()

        detective = Detective(self.blueprint.agent, self.blueprint.task.actions, check)
        return detective.investigate(
            lambda: self._interpret(state, orders, log, idle_watch()), symptom
        )

    def digest(self) -> str:
        digest = sha256(self.memory[: self.layout.state_words].data)
        for name, value in sorted(self.extras.items()):
            try:
                form = extras.encode(value, self.blueprint.agent.classes)
            except extras.Unsaveable:  # a pickle of it would differ from one copy to the next
                text = repr(value)
                form = None if " at 0x" in text else text
            digest.update(json.dumps([name, form]).encode())
        return digest.hexdigest()

    def _interpret(self, state: State, orders: Orders, log: Floats, watch: Block[Watch]) -> None:
        world, sightings = self.blueprint.dynamics.root, self.blueprint.sightings.root
        probes = watch.layout.bind(watch.memory)
        vars(probes)["refresh"] = lambda: self.layout.store(state, self.memory)
        take_steps(state, world, sightings, probes, orders, log, self._floats)
        check_unshared(state)
        self.extras = self.layout.store(state, self.memory)
        del vars(probes)["refresh"]
        if probes.count:
            watch.layout.store(probes, watch.memory)

    def _check_numbers(self) -> None:
        if attribute := self._attribute_with_nan():
            raise NotANumber(attribute)

    def _attribute_with_nan(self) -> str | None:
        for path, number in self.layout.numbers.items():
            if number.kind in ("float", "count", "flag") and path.startswith("agent."):
                value = self._floats.item(number.word)
                if value != value:
                    return path.split(".")[1]
        for path, extent in self.layout.arrays.items():
            is_suspect = extent.dtype.kind == "f" and not extent.is_scratch
            if is_suspect and extras.holds_nan(extent.view(self.memory)):
                return path.split(".")[1]
        return next((name for name, value in self.extras.items() if extras.holds_nan(value)), None)

    def _pickled(self, attributes: dict[str, Any]) -> bytes:
        try:
            return bytes(cloudpickle.dumps(attributes)) if attributes else b""
        except Exception as error:  # whatever the object's own pickling raises
            if len(attributes) > 1:
                for name, value in attributes.items():
                    self._pickled({name: value})
            raise AgentFault(
                f"{self.blueprint.agent.name}: self.{next(iter(attributes))} cannot be copied "
                f"({error}), so the run could not be rewound. Keep it outside the agent."
            ) from error
