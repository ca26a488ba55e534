"""Deciding whether an agent runs compiled, and getting its kernel."""

from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from fogwalk.engine.compiler.fingerprint import Fingerprint, Indescribable
from fogwalk.engine.compiler.keys import agent_fingerprint, kernel_key
from fogwalk.engine.kernel_trial import compare_modes
from fogwalk.engine.program import Program, idle_watch
from fogwalk.engine.simulator import Kernel
from fogwalk.engine.state.faults import AgentFault, Differs, runs_interpreted
from fogwalk.engine.state.layout import Shape
from fogwalk.learning.component import Constant

_kernels: dict[tuple[Any, ...], Callable[..., None] | str] = {}
_decided: WeakKeyDictionary[Program, Kernel | str] = WeakKeyDictionary()


def kernel_for(program: Program) -> Kernel | str:
    """The compiled step loop, or a line saying why there is none."""
    if program not in _decided:
        _decided[program] = _decide(program)
    return _decided[program]


def _decide(program: Program) -> Kernel | str:
    agent = program.agent
    if program.is_native and program.layout.heap:  # compiled, a last digit might differ
        cause = "so did the version that saved this run, and a new run may compile"
        return runs_interpreted(agent, cause, None, None)
    blocks = program.dynamics, program.sightings, idle_watch()
    shapes = (program.layout.shape, *(block.layout.shape for block in blocks))
    try:
        # A user's code is looked at for every run, since `setup` may have changed its globals.
        code = (_fingerprint_once if agent.is_bundled else agent_fingerprint)(shapes[0])
    except Indescribable as obstacle:
        return runs_interpreted(agent, obstacle.cause, obstacle.file, obstacle.line)
    if "view" in code.names:
        shapes = (*shapes[:2], _with_view(shapes[2]), *shapes[3:])
    if (shapes, code.key) not in _kernels:
        _kernels[shapes, code.key] = _compile(program, shapes, code)
    function = _kernels[shapes, code.key]
    return function if isinstance(function, str) else Kernel(function, code.names)


def _with_view(sightings: Shape) -> Shape:
    """Compiled code works out each percept's view only if it finds this mark."""
    return sightings._replace(fields=(*sightings.fields, ("view_is_read", Constant(1))))


_fingerprint_once = cache(agent_fingerprint)


def _compile(
    program: Program, shapes: tuple[Shape, ...], code: Fingerprint
) -> Callable[..., None] | str:
    from fogwalk.engine.compiler.diagnostics import Uncompilable
    from fogwalk.engine.compiler.kernel import Recipe
    from fogwalk.machine_code import kept_or_built

    def trial(function: Callable[..., None]) -> None:
        compare_modes(program, Kernel(function, code.names))

    key, recipe, agent = kernel_key(shapes, code), Recipe(shapes, code), program.agent
    try:
        function: Callable[..., None] = kept_or_built(
            key, recipe, trial, may_be_edited=bool(agent.path) and not agent.is_bundled
        )
    except Differs as difference:
        return runs_interpreted(agent, *difference.args)
    except Uncompilable as obstacle:
        if mistake := obstacle.mistake():
            raise AgentFault(mistake) from None
        return obstacle.describe(agent, program.first_state[1])
    return function
