"""A run's present state, and taking steps from it."""

import json
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from time import perf_counter
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from fogwalk.arithmetic import arithmetic
from fogwalk.arrays import Floats
from fogwalk.engine.program import Block, Program, idle_watch
from fogwalk.engine.state import number_types, python_attributes
from fogwalk.engine.state.aliasing import Shared, check_unshared
from fogwalk.engine.state.env_state import RunState
from fogwalk.engine.state.faults import (
    AgentFault,
    Differs,
    FaultTracer,
    NotANumber,
    agent_errors,
    runs_interpreted,
)
from fogwalk.engine.state.heap import MOST_BYTES, Heap, HeapSlot, Packed, pack
from fogwalk.engine.state.layout import Memory, read_number
from fogwalk.engine.state.packing import Unpackable
from fogwalk.engine.step.loop import StepOptions, begin_episode, take_steps
from fogwalk.engine.step.watchpoints import Watchpoints

# Two entries of `extras` that are the engine's notes, and no attribute of the agent.
_WHY_INTERPRETED = "(interpreted)"
_NOTES = (_WHY_INTERPRETED, number_types.KEY)


class Kernel(NamedTuple):
    take_steps: Callable[..., None]
    names: frozenset[str]  # the attributes that it may read


@dataclass(frozen=True, eq=False)
class Snapshot:
    words: Memory
    extras: bytes  # pickled, and never written to a file
    program: Program | None = None  # that it is a state of, if that may not be the simulator's
    heap: Packed | None = None  # then its containers are here, and not in `extras`

    @property
    def size(self) -> int:
        return self.words.nbytes + len(self.extras) + (self.heap.words.nbytes if self.heap else 0)


class Simulator:
    """`memory` and `extras` are the state; `view` and `editing` show it as objects."""

    def __init__(self, program: Program, snapshot: Snapshot | None = None) -> None:
        self._extras: dict[str, Any] = {}
        self._heap = Heap()
        self._packed: HeapSlot | None = None  # set while the heap has the agent's containers
        self.seconds_checking = 0.0  # how long the last search for NaN took
        self._load((snapshot and snapshot.program) or program)
        if snapshot is None:
            memory, first_extras = program.first_state
            snapshot = Snapshot(memory, self._pickled(first_extras))
        self.restore(snapshot)

    def _load(self, program: Program) -> None:
        self.program, self.layout = program, program.layout
        self.memory: Memory = np.zeros(self.layout.words, np.uint64)
        self._counts = self.memory.view(np.int64)
        self._floats = self.memory.view(np.float64)
        self._steps_word = self.layout.numbers["env.steps"].word
        self._episodes_word = self.layout.numbers["env.episodes"].word

    @property
    def extras(self) -> dict[str, Any]:
        """The agent's attributes that have no place in `memory`, as Python's objects."""
        if self._packed:
            self._extras.update(self._heap.unpack(self._packed))
            self._packed = None
        return self._extras

    def unpacked_extras(self) -> dict[str, Any]:
        """`extras` to look at. The run can go on without packing them again."""
        return self._extras | (self._heap.unpack(self._packed) if self._packed else {})

    @property
    def steps(self) -> int:
        return int(self._counts[self._steps_word])

    @property
    def episodes(self) -> int:
        return int(self._counts[self._episodes_word])

    def number(self, name: str) -> Any:
        """One of the environment's numbers."""
        return read_number(self.memory, self.layout.numbers[f"env.{name}"])

    def snapshot(self) -> Snapshot:
        words = self.memory[: self.layout.state_words].copy()
        heap = self._heap.packed(copy=True) if self._packed else None
        return Snapshot(words, self._pickled(self._extras), self.program, heap)

    def restore(self, snapshot: Snapshot) -> None:
        if snapshot.program and snapshot.program is not self.program:
            self._load(snapshot.program)
        self.memory[: len(snapshot.words)] = snapshot.words
        self._extras = pickle.loads(snapshot.extras) if snapshot.extras else {}
        self._packed = snapshot.heap and self.layout.heap
        if snapshot.heap:
            self._heap.load(snapshot.heap)

    def copy(self) -> "Simulator":
        words = self.memory[: self.layout.state_words]
        heap = self._heap.packed() if self._packed else None
        return Simulator(self.program, Snapshot(words, self._pickled(self._extras), heap=heap))

    def view(self) -> RunState:
        state = self.layout.bind(self.memory)
        vars(state.agent).update(self._attributes, task=self.program.task)
        return state

    @property
    def why_interpreted(self) -> str | None:
        """Set from the step at which compiled code could not give Python's answer."""
        why = self._extras.get(_WHY_INTERPRETED)
        return why if isinstance(why, str) else None

    def leave_kernel(self, symptom: BaseException) -> None:
        """Interpret from here on. It is noted in the state, so that a replay does the same."""
        unforeseen = Differs(f"only compiled code raised {type(symptom).__name__}", None, None)
        cause, file, line = (symptom if isinstance(symptom, Differs) else unforeseen).args
        why = runs_interpreted(self.program.agent, cause, file, line, self.steps + 1)
        self._extras[_WHY_INTERPRETED] = why

    def interpret_like(self, other: "Simulator") -> None:
        if why := other.why_interpreted:
            self.extras[_WHY_INTERPRETED] = why

    @contextmanager
    def editing(self) -> Iterator[RunState]:
        state = self.resumed()
        with agent_errors(self.program.agent), arithmetic(self.program.is_native):
            yield state
            self._store(state)
            self._check_numbers()

    def begin_episode(self, start: int | None = None) -> None:
        """In the state `start`, or else in one drawn as the world says."""
        world, sightings = self.program.dynamics.root, self.program.sightings.root
        with self.editing() as state:
            start = world.starts.draw(0, state.env.rng) if start is None else start
            begin_episode(state, world, sightings, start)

    def cut_episode(self, log: Floats) -> None:
        """End it as the step limit would, if it has begun. `begin_episode` must follow."""
        with self.editing() as state:
            env, sightings = state.env, self.program.sightings.root
            if env.episode_steps:
                seen = sightings.percept(env.state, env.row(), env.observation, env.glance())
                state.agent.cut_short(seen)
                env.end_episode(False, log)
                env.episode_steps = 0

    def take_steps(
        self,
        options: StepOptions,
        log: Floats,
        watch: Block[Watchpoints] | None,
        kernel: Kernel | None,
    ) -> None:
        """Interpreted if `kernel` is None. After an exception the state is not to be trusted."""
        if kernel and self.is_ready_for(kernel):
            self._extras.pop(number_types.KEY, None)
            world, sightings = self.program.dynamics.memory, self.program.sightings.memory
            watchpoints = (watch or idle_watch()).memory
            others = world, sightings, watchpoints, tuple(options), log, self._floats
            with arithmetic(self.program.is_native), self._heap_in_place():
                self.layout.run_compiled(kernel.take_steps, self.memory, *others)
        else:
            with np.errstate(all="ignore"):  # as when compiled; NaN is looked for below
                self._interpret(self.resumed(), options, log, watch or idle_watch())
        began = perf_counter()
        self._check_numbers()
        self.seconds_checking = perf_counter() - began

    def check_room(self) -> None:
        """Compiled, a list that grows at every step would fill any memory within seconds."""
        if self._packed and self._heap.is_full:
            names = " and ".join(f"self.{name}" for name in self._packed.names)
            raise AgentFault(
                f"{self.program.agent.name} stopped at step {self.steps:,}, because it keeps more "
                f"than {MOST_BYTES >> 20} MB in {names}. Keep less, as with "
                "`deque(maxlen=100_000)`, or use a table."
            )

    def dry_run(self, options: StepOptions, log: Floats) -> None:
        """Take steps interpreted, on a copy that is then thrown away."""
        blocks = self.program.dynamics.root, self.program.sightings.root, idle_watch().root
        with np.errstate(all="ignore"), arithmetic(self.program.is_native):
            take_steps(self.copy().resumed(), *blocks, options, log, self._floats)

    def diagnose(self, options: StepOptions, log: Floats, symptom: BaseException) -> str:
        """Say what is wrong with the next step. This spoils the state, so use a copy."""
        state = self.resumed()

        def check() -> None:
            if isinstance(symptom, Shared):
                check_unshared(state)
            elif isinstance(symptom, NotANumber):
                self._extras = self.layout.store(state, self.memory)
                self._check_numbers()

        tracer = FaultTracer(self.program.agent, self.program.task.actions, check)
        return tracer.trace(lambda: self._interpret(state, options, log, idle_watch()), symptom)

    def digest(self) -> str:
        digest = sha256(self.memory[: self.layout.state_words].data)
        for name, value in sorted(self._attributes.items()):
            try:
                form = python_attributes.encode(value, self.program.agent.classes, to_compare=True)
            except python_attributes.Unsaveable:
                text = repr(value)  # a pickle of it would differ from one copy to the next
                form = None if " at 0x" in text else text
            digest.update(json.dumps([name, form]).encode())
        return digest.hexdigest()

    @property
    def _attributes(self) -> dict[str, Any]:
        return {name: value for name, value in self.extras.items() if name not in _NOTES}

    def is_ready_for(self, kernel: Kernel) -> bool:
        """Not if the kernel would read a number, table or method that the agent has replaced.

        Otherwise the agent's containers are now in the heap.
        """
        if self._extras and not self.why_interpreted:
            agent = self.layout.shape.part("agent")
            for name in sorted(kernel.names & self._extras.keys()):
                is_held = agent.heap and name in agent.heap.names
                if (hasattr(agent.cls, name) and not is_held) or name in dict(agent.fields):
                    kind = type(self._extras[name]).__name__
                    cause = f"self.{name} now holds a {kind} that compiled code cannot read"
                    self.leave_kernel(Differs(cause, None, None))
                    break
        if self.layout.heap and not (self._packed or self.why_interpreted):
            self._pack(self.layout.heap)
        return not self.why_interpreted

    def _pack(self, slot: HeapSlot) -> None:
        try:
            self._heap.load(pack(slot, self._extras))
        except Unpackable as cause:
            self.leave_kernel(Differs(str(cause), None, None))
        else:
            self._extras.update(dict.fromkeys(slot.names))  # they keep their order among the rest
            self._packed = slot

    @contextmanager
    def _heap_in_place(self) -> Iterator[None]:
        if not self._packed:
            yield
            return
        from fogwalk.engine.compiler.containers.library import library

        (routines, collect), word = library(), self._packed.word
        self.memory[word] = self._heap.lend(routines)
        try:
            yield
        finally:
            self.memory[word] = 0
            self._heap.tidy(collect)

    def resumed(self) -> RunState:
        """The objects as Python left them, down to the type of each number."""
        state = self.view()
        number_types.restore(self.layout, state, self.extras, self.program.agent.classes)
        return state

    def _store(self, state: RunState) -> None:
        check_unshared(state)
        why, self._extras = self.why_interpreted, self.layout.store(state, self.memory)
        if why:
            self.extras[_WHY_INTERPRETED] = why
        number_types.note(self.layout, state, self.memory, self.extras)

    def _interpret(
        self, state: RunState, options: StepOptions, log: Floats, watch: Block[Watchpoints]
    ) -> None:
        world, sightings = self.program.dynamics.root, self.program.sightings.root
        watchpoints = watch.layout.bind(watch.memory)
        vars(watchpoints)["refresh"] = lambda: self.layout.store(state, self.memory)
        with arithmetic(self.program.is_native):
            take_steps(state, world, sightings, watchpoints, options, log, self._floats)
        self._store(state)
        del vars(watchpoints)["refresh"]
        if watchpoints.count:
            watch.layout.store(watchpoints, watch.memory)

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
            if is_suspect and python_attributes.holds_nan(extent.view(self.memory)):
                return path.split(".")[1]
        extras = self.extras if self._heap.holds_nan else self._extras
        return next(
            (name for name, value in extras.items() if python_attributes.holds_nan(value)),
            None,
        )

    def _pickled(self, attributes: dict[str, Any]) -> bytes:
        try:
            return bytes(cloudpickle.dumps(attributes)) if attributes else b""
        except Exception as error:  # whatever the object's own pickling raises
            if len(attributes) > 1:
                for name, value in attributes.items():
                    self._pickled({name: value})
            raise AgentFault(
                f"{self.program.agent.name}: self.{next(iter(attributes))} cannot be copied "
                f"({error}), so the run could not be rewound. Keep it outside the agent."
            ) from error
