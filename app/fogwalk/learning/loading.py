"""Running an agent's file, and the files beside it that it imports, afresh each time.

Each load gets a package of its own, so an edit is never hidden by an earlier import or by cached
bytecode, and two agents can each have a `helpers.py`.
"""

import builtins
import importlib
import itertools
import sys
import traceback
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from fogwalk.errors import FogwalkError

_PREFIX = "_fogwalk_agents_"
_serials = itertools.count()


class Folder(MetaPathFinder, Loader):
    """The source files of one load: read from disk on demand, or carried from another machine."""

    def __init__(self, path: Path, carried: Mapping[str, bytes] | None = None) -> None:
        self.path = path
        self.sources = dict(carried or {})
        self.modules: list[ModuleType] = []
        self.constants = ""  # a digest of the modules' plain data, as it was just after loading
        self._on_disk = carried is None
        self._package = f"{_PREFIX}{next(_serials)}"
        sys.modules[self._package] = module_from_spec(
            ModuleSpec(self._package, None, is_package=True)
        )
        _folders[self._package] = self

    def run(self, file_name: str) -> ModuleType:
        name = f"{self._package}.{Path(file_name).stem.replace('.', '_')}"
        if name in sys.modules:
            return sys.modules[name]
        if not self._has(file_name):
            raise FogwalkError(f"Cannot read {self.path / file_name}. Check the path.")
        module = sys.modules[name] = module_from_spec(ModuleSpec(name, self, origin=file_name))
        try:
            self.exec_module(module)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise FogwalkError(describe_mistake(error, self.path / file_name)) from error
        data = [{k: v for k, v in vars(each).items() if k[:2] != "__"} for each in self.modules]
        self.constants = sha256(repr(_plain(data)).encode()).hexdigest()
        return module

    def has_changed(self) -> bool:
        return self._on_disk and any(
            _read(self.path / name) not in (source, None) for name, source in self.sources.items()
        )

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = "/".join(name.split(".")[1:])
        for file_name in (f"{stem}.py", f"{stem}/__init__.py"):
            if self._has(file_name):
                return ModuleSpec(name, self, origin=file_name, is_package=file_name[:-3] != stem)
        is_carried = any(file_name.startswith(f"{stem}/") for file_name in self.sources)
        if is_carried or (self._on_disk and any((self.path / stem).glob("*.py"))):
            # A folder with no __init__.py, which as in Python gives way to an installed package.
            installed = None if "/" in stem else PathFinder.find_spec(stem)
            return (
                None if installed and installed.origin else ModuleSpec(name, None, is_package=True)
            )
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        file_name = module.__spec__.origin
        module.__file__ = str(self.path / file_name)
        code = compile(self.sources[file_name], module.__file__, "exec", dont_inherit=True)
        vars(module).update(
            __source__=decode_source(self.sources[file_name]),
            __builtins__={**vars(builtins), "__import__": self._import},
        )
        self.modules.append(module)
        exec(code, vars(module))

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        is_library = top in sys.stdlib_module_names or top in ("fogwalk", "numpy")
        if level == 0 and not is_library and self.find_spec(f"{self._package}.{top}"):
            globals, level = {"__package__": self._package}, 1
        return importlib.__import__(name, globals, locals, fromlist or (), level)

    def _has(self, file_name: str) -> bool:
        if self._on_disk and file_name not in self.sources:
            source = _read(self.path / file_name)
            if source is not None:
                self.sources[file_name] = source
        return file_name in self.sources


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folder = _folders.get(name.partition(".")[0])
        return folder.find_spec(name) if folder else None


_folders: dict[str, Folder] = {}
sys.meta_path.append(_Finder())


def describe_mistake(error: BaseException, agent_file: Path | None) -> str:
    """The error, with the innermost line of the user's own code that led to it."""
    if isinstance(error, SyntaxError):
        return point_to(error.filename, error.lineno, error.text, f"SyntaxError: {error.msg}")
    cause = f"{type(error).__name__}: {error}".rstrip(": ")
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if is_agent_code(frame.f_globals, file, agent_file):
            return point_to(file, line, source_line(frame.f_globals, line), cause)
    return point_to(agent_file, None, None, cause)


def is_agent_code(namespace: Mapping[str, Any], file: str, agent_file: Path | None) -> bool:
    module = str(namespace.get("__name__"))
    return module.startswith((_PREFIX, "fogwalk.agents", "__main__")) or file == str(agent_file)


def source_line(namespace: Mapping[str, Any], line: int) -> str | None:
    lines = str(namespace.get("__source__", "")).split("\n")
    return lines[line - 1] if 0 < line <= len(lines) else None


def point_to(file: Path | str | None, line: int | None, text: str | None, cause: str) -> str:
    place = f"{file}, line {line}: " if line else f"{file}: " if file else ""
    return f"{place}{cause}" + (f"\n    {text.strip()}" if text and text.strip() else "")


def _plain(value: Any, depth: int = 0) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.dtype.kind in "fiubU" else None
    if isinstance(value, dict | list | tuple) and depth < 8:
        return [
            _plain(item, depth + 1)
            for item in (value.items() if isinstance(value, dict) else value)
        ]
    return value if isinstance(value, int | float | str) else None


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
