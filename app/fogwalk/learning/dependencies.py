"""What an agent's code takes from outside itself, so that we can tell when that has changed.

Files and environment variables are noted as they are read. Any other way out of the process, and
any library that might take one unseen, is a doubt: what came of the code cannot be vouched for.
"""

import ast
import os
import stat
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from types import FrameType
from typing import Any

from fogwalk.overwrite_guard import digest_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LIBRARIES = _words("llvmlite numba numpy pydantic pydantic_core scipy")
# These reach outside only through `open`, `os.environ`, or the events and names below.
_TRANSPARENT = LIBRARIES | _words(
    """fogwalk __future__ abc array ast base64 bisect bz2 cmath collections configparser contextlib
    copy csv dataclasses decimal enum fractions functools gzip hashlib heapq io itertools json
    logging lzma math numbers operator os pathlib pickle pprint queue re statistics string struct
    sys textwrap tomllib traceback types typing typing_extensions warnings weakref zipfile zlib"""
)
_OPAQUE_EVENTS = _words(
    """builtins.input ctypes.dlopen os.exec os.fork os.listdir os.posix_spawn os.scandir os.spawn
    os.system socket.connect subprocess.Popen"""
)
_OPAQUE_NAMES = _words(
    """access argv cpu_count cwd default_rng environb exists find_agent fstat get_exec_path
    getatime getctime getcwd getenvb getlogin getmtime getpid getsize glob is_dir is_file
    is_symlink isdir isfile islink lexists lstat modules readlink rglob Run samefile stat stdin
    uname urandom"""
)
_EVENTS = _OPAQUE_EVENTS | {"open", "pickle.find_class"}
# What these read, such as a library's own code, is no input of the agent that called them.
_MACHINERY = _words(
    "importlib _frozen_importlib _frozen_importlib_external linecache numba pydantic"
)
_IRREGULAR = "irregular"
_SETTLED_NS = 3 * 10**9  # a file changed this lately may change again within one clock tick


@dataclass
class Inputs:
    """Digests by path or name, with None for what was absent."""

    files: dict[str, str | None] = field(default_factory=dict)
    variables: dict[str, str | None] = field(default_factory=dict)
    doubt: str | None = None  # such as "imports pandas"
    _written: set[str] = field(default_factory=set)

    def digests(self) -> dict[str, str | None]:
        return self.files | self.variables

    def changed(self) -> str | None:
        """The first input that is no longer as it was read."""
        for read, digest in ((self.files, _file_digest), (self.variables, _variable_digest)):
            for name, then in read.copy().items():
                if digest(name) != then:
                    return name
        return None

    def suspect(self, doubt: str) -> None:
        self.doubt = self.doubt or doubt

    def note_library(self, name: str) -> None:
        if name.partition(".")[0] not in _TRANSPARENT or name.startswith("numpy.random"):
            self.suspect(f"imports {name}")

    def note_code(self, tree: ast.AST) -> None:
        """Python announces no event for these, so any mention of them counts."""
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(attr=name) | ast.alias(name=name) if name in _OPAQUE_NAMES:
                    self.suspect(f"uses `{name}`")
                case ast.Name(id="eval" | "exec" as name):
                    self.suspect(f"uses `{name}`")
                case ast.Attribute(value=ast.Name(id="np" | "numpy"), attr="random"):
                    self.suspect("uses numpy.random")
                case ast.ImportFrom(module=str(module), names=names) if module in ("os", "numpy"):
                    if {"*", "random"} & {each.name for each in names}:
                        self.suspect(f"imports too much of {module}")

    def note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note_file(arguments[0], arguments[2])
        elif event == "pickle.find_class":
            if arguments[0] not in ("builtins", "copyreg", "_codecs"):
                self.note_library(arguments[0])
        else:
            self.suspect(f"calls {event}")

    def _note_file(self, file: Any, flags: int) -> None:
        is_read = not flags & os.O_WRONLY
        if isinstance(file, int):  # it was noted when it was opened by name, or else inherited
            if is_read:
                self.suspect("reads a file descriptor")
            return
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
        if path in self._written:
            if is_read or path in self.files:
                self.suspect(f"reads and writes {path}")
                self.files.pop(path, None)
        elif path not in self.files:
            if (digest := _file_digest(path)) == _IRREGULAR:
                self.suspect(f"reads {path}")
            else:
                self.files[path] = digest


def watch(package: str) -> Inputs:
    """From now on, note what the code of this package reads, on whichever thread."""
    _listen()
    return _watched.setdefault(package, Inputs())


_watched: dict[str, Inputs] = {}


@cache
def _listen() -> None:
    class Environment(type(os.environ)):  # type: ignore[misc]
        """Python announces no event for reading a variable."""

        def __getitem__(self, name: str) -> Any:
            if inputs := _reader():
                inputs.variables.setdefault(name, _variable_digest(name))
            return super().__getitem__(name)

        def __iter__(self) -> Iterator[str]:
            if inputs := _reader():
                inputs.suspect("lists the environment")
            return super().__iter__()  # type: ignore[no-any-return]

        def __reduce__(self) -> tuple[Any, ...]:
            return dict, (dict(self),)

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and (inputs := _reader()):
            inputs.note_event(event, arguments)

    os.environ.__class__ = Environment
    sys.addaudithook(hear)


def _reader() -> Inputs | None:
    """The inputs of the agent whose code led to this call, if any did."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        module = str(frame.f_globals.get("__name__"))
        top = module.partition(".")[0]
        if top in _watched:
            return _watched[top]
        if top in _MACHINERY or module in (__name__, "fogwalk.learning.importer"):
            return None
        frame = frame.f_back
    return None


def _variable_digest(name: str) -> str | None:
    """Not the value itself, which may be a secret, and would be kept with the results."""
    value = os.environ.get(name)
    return None if value is None else sha256(os.fsencode(value)).hexdigest()


def _file_digest(path: str) -> str | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return _IRREGULAR
    times = status.st_mtime_ns, status.st_ctime_ns
    if max(times) > time.time_ns() - _SETTLED_NS:
        return digest_of(Path(path))
    return _settled_digest(path, (*times, status.st_size, status.st_ino))


@lru_cache(maxsize=4096)
def _settled_digest(path: str, stamp: tuple[int, ...]) -> str | None:
    return digest_of(Path(path))
