"""Deciding whether an agent runs compiled, and getting its kernel."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from fogwalk import learning
from fogwalk.engine.compiler.fingerprint import Fingerprint, Indescribable, fingerprint
from fogwalk.engine.kernel_trial import compare_modes
from fogwalk.engine.program import Program, idle_watch
from fogwalk.engine.simulator import Kernel
from fogwalk.engine.state.faults import AgentFault, Differs, runs_interpreted
from fogwalk.engine.state.layout import Shape
from fogwalk.learning.component import Constant

_SOURCES = [*Path(__file__).parent.rglob("*.py"), *Path(learning.__file__).parent.glob("*.py")]
_ENGINE = sha256(b"".join(path.read_bytes() for path in sorted(_SOURCES))).hexdigest()
_kernels: dict[tuple[Any, ...], Callable[..., None] | str] = {}
_decided: WeakKeyDictionary[Program, Kernel | str] = WeakKeyDictionary()


def kernel_for(program: Program) -> Kernel | str:
    """The compiled step loop, or a line saying why there is none."""
    if program not in _decided:
        _decided[program] = _decide(program)
    return _decided[program]


def _decide(program: Program) -> Kernel | str:
    agent = program.agent
    blocks = program.dynamics, program.sightings, idle_watch()
    shapes = (program.layout.shape, *(block.layout.shape for block in blocks))
    try:
        # A user's code is looked at for every run, since `setup` may have changed its globals.
        code = (_fingerprint_once if agent.is_bundled else _fingerprint)(shapes[0])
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


def _fingerprint(state: Shape) -> Fingerprint:
    return fingerprint(state.part("agent").classes())


_fingerprint_once = cache(_fingerprint)


def _compile(
    program: Program, shapes: tuple[Shape, ...], code: Fingerprint
) -> Callable[..., None] | str:
    from fogwalk.engine.compiler.diagnostics import Uncompilable
    from fogwalk.engine.compiler.kernel import build_kernel

    def trial(function: Callable[..., None]) -> None:
        compare_modes(program, Kernel(function, code.names))

    try:
        return build_kernel(shapes, repr((_ENGINE, code.key, list(map(_outline, shapes)))), trial)
    except Differs as difference:
        return runs_interpreted(program.agent, *difference.args)
    except Uncompilable as obstacle:
        if mistake := obstacle.mistake():
            raise AgentFault(mistake) from None
        return obstacle.describe(program.agent, program.first_state[1])


def _outline(shape: Shape) -> Any:
    """The shape without the names of modules, which differ from one load to the next."""
    fields = [(k, _outline(v) if isinstance(v, Shape) else v) for k, v in shape.fields]
    return shape.cls.__qualname__, shape.path, fields
