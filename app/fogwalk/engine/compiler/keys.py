"""The key that a kernel is kept under. It changes whenever anything in the kernel might."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from fogwalk.engine.compiler.fingerprint import Fingerprint, fingerprint
from fogwalk.engine.state.layout import Shape

_PATTERNS = "engine/**/*.py", "learning/*.py", "arithmetic.py", "machine_code.py"
_SOURCES = sorted(path for each in _PATTERNS for path in Path(__file__).parents[2].glob(each))
TOOLKIT = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()


def agent_fingerprint(state: Shape) -> Fingerprint:
    return fingerprint(state.part("agent").classes())


def kernel_key(shapes: tuple[Shape, ...], code: Fingerprint) -> str:
    return repr((TOOLKIT, code.key, list(map(_outline, shapes))))


def _outline(shape: Shape) -> Any:
    """The shape without the names of modules, which differ from one load to the next."""
    fields = [(k, _outline(v) if isinstance(v, Shape) else v) for k, v in shape.fields]
    return shape.cls.__qualname__, shape.path, fields
