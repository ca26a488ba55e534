"""Running an agent's file, and the user's own modules that it imports, afresh each time.

Each load gets a package of its own, so an edit is never hidden by an earlier import or by cached
bytecode, and two agents can each have a `helpers.py`.
"""

import ast
import builtins
import importlib
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, module_from_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from fogwalk.errors import FogwalkError
from fogwalk.learning.dependencies import LIBRARIES, Inputs, watch
from fogwalk.learning.sorted_set import SET_NAMES, SortSetDisplays
from fogwalk.learning.tracebacks import LOAD_PREFIX, describe_mistake

_INSTALLED = sys.stdlib_module_names | LIBRARIES | {"fogwalk", "__main__"}
_serials = itertools.count()


class AgentImporter(MetaPathFinder, Loader):
    """The source files of one load: read from disk, or carried from another machine.

    `sources` are named as if all lay in `path`. `homes` has the folder that each top-level module
    really lies in. Bundled agents are Fogwalk's own code, and their `inputs` are not watched.
    """

    def __init__(
        self,
        path: Path,
        carried: Mapping[str, bytes] | None = None,
        homes: Mapping[str, Path] | None = None,
        is_bundled: bool = False,
    ) -> None:
        self.path = path
        self.sources = dict(carried or {})
        self.homes = dict(homes or {})
        self.modules: list[ModuleType] = []
        self.constants = ""  # a digest of the data in the modules and their files, once loaded
        self.package = f"{LOAD_PREFIX}{next(_serials)}"
        self.inputs = Inputs() if is_bundled else watch(self.package)
        self._is_carried, self.is_bundled = carried is not None, is_bundled
        self._missing: set[Path] = set()  # files that an import looked for in vain
        self._search_first: list[str] = []  # what this code put at the front of sys.path
        sys.modules[self.package] = module_from_spec(
            ModuleSpec(self.package, None, is_package=True)
        )
        _folders[self.package] = self

    def run(self, file_name: str) -> ModuleType:
        name = f"{self.package}.{Path(file_name).stem.replace('.', '_')}"
        if name in sys.modules:
            return sys.modules[name]
        if not self._has(file_name):
            raise FogwalkError(f"Cannot read {self.path / file_name}. Check the path.")
        module = sys.modules[name] = module_from_spec(ModuleSpec(name, self, origin=file_name))
        search = list(sys.path)
        try:
            self.exec_module(module)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise FogwalkError(describe_mistake(error, self.path / file_name)) from error
        if sys.path[-len(search) :] == search:
            self._search_first = sys.path[: -len(search)]
        if not self.is_bundled:
            self._read_ahead()
        data = [{k: v for k, v in vars(each).items() if k[:2] != "__"} for each in self.modules]
        read = list(self.inputs.digests().values())
        self.constants = sha256(repr(_plain(data) + read).encode()).hexdigest()
        return module

    def has_changed(self) -> bool:
        """Whether anything that this load read is known to differ now.

        A source file that is gone does not count: an editor may be about to put it back.
        """
        if self.inputs.changed():
            return True
        return not self._is_carried and (
            any(_read(self._file(name)) not in (s, None) for name, s in self.sources.copy().items())
            or any(_read(file) is not None for file in self._missing.copy())
        )

    def is_current(self) -> bool:
        """Whether loading again is certain to give the same."""
        return (
            not (self.inputs.doubt or self.has_changed())
            and all(self._file(name).exists() for name in self.sources.copy())
            and all(self._seek(top) == home for top, home in self.homes.copy().items())
        )

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = "/".join(name.split(".")[1:])
        for file_name in (f"{stem}.py", f"{stem}/__init__.py"):
            if self._has(file_name):
                return ModuleSpec(name, self, origin=file_name, is_package=file_name[:-3] != stem)
        is_carried = any(file_name.startswith(f"{stem}/") for file_name in self.sources)
        if is_carried or any(self._file(stem).rglob("*.py")):
            # A folder with no __init__.py, which as in Python gives way to an installed package.
            installed = None if "/" in stem else PathFinder.find_spec(stem)
            return (
                None if installed and installed.origin else ModuleSpec(name, None, is_package=True)
            )
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        file_name = module.__spec__.origin
        module.__file__ = str(self._file(file_name))
        code = self._code(file_name)
        vars(module).update(
            SET_NAMES,
            __source__=decode_source(self.sources[file_name]),
            __builtins__={**vars(builtins), "__import__": self._import},
        )
        self.modules.append(module)
        exec(code, vars(module))

    def _code(self, file_name: str) -> CodeType:
        file = str(self._file(file_name))
        is_installed = self.is_bundled and not self._is_carried
        # Bundled agents have no set displays, so Python's own bytecode for them will do.
        if is_installed and (code := SourceFileLoader(self.package, file).get_code(self.package)):
            return code
        tree = SortSetDisplays().visit(ast.parse(self.sources[file_name], file))
        return compile(tree, file, "exec", dont_inherit=True)

    def get_resource_reader(self, name: str) -> Any:
        return SourceFileLoader(name, str(sys.modules[name].__file__)).get_resource_reader(name)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        if level == 0 and self._claims(name):
            globals, level = {"__package__": self.package}, 1
        module = importlib.__import__(name, globals, locals, fromlist or (), level)
        if module is importlib:  # whose `import_module` would go round us
            module = ModuleType("importlib")
            vars(module).update(vars(importlib), import_module=self._import_module)
        return module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        is_ours = not name.startswith((".", LOAD_PREFIX)) and self._claims(name)
        return importlib.import_module(f"{self.package}.{name}" if is_ours else name, package)

    def _claims(self, name: str) -> bool:
        """Whether a module is the user's own source, beside the agent or anywhere else."""
        top = name.partition(".")[0]
        if top not in _INSTALLED:
            if self.find_spec(f"{self.package}.{top}"):
                return True
            # One that the program has imported is shared, since the program may have changed it.
            if top not in sys.modules and (home := self._seek(top)):
                self.homes[top] = home
                return self.find_spec(f"{self.package}.{top}") is not None
        self.inputs.note_library(name)
        return False

    def _seek(self, top: str) -> Path | None:
        """The folder that Python would find a module in, unless it is installed or compiled."""
        for finder in sys.meta_path:
            search = [*self._search_first, *sys.path] if finder is PathFinder else None
            if spec := finder.find_spec(top, search):
                folders = map(Path, spec.submodule_search_locations or [spec.origin or ""])
                parts = list({folder.absolute() for folder in folders})
                place = parts[0]
                is_source = (
                    len(parts) == 1
                    and place.name in (top, f"{top}.py")
                    and not {"site-packages", "dist-packages"} & set(place.parts)
                    and place.exists()
                    and not any(place.rglob(f"*{EXTENSION_SUFFIXES[-1]}"))
                )
                return place.parent if is_source else None
        return None

    def _read_ahead(self) -> None:
        """Read, but do not run, what any method might import later, so that it can be carried."""
        scanned: set[str] = set()
        while waiting := sorted(self.sources.keys() - scanned):
            scanned.update(waiting)
            for file_name in waiting:
                with suppress(SyntaxError, ValueError):  # reported if it is ever imported
                    self.inputs.note_code(tree := ast.parse(self.sources[file_name]))
                    for name in _imported(tree, ".".join(file_name.split("/")[:-1])):
                        parts = name.split(".")
                        for depth in range(len(parts) if self._claims(name) else 0):
                            self.find_spec(".".join([self.package, *parts[: depth + 1]]))

    def _file(self, name: str) -> Path:
        return self.homes.get(name.partition("/")[0].removesuffix(".py"), self.path) / name

    def _has(self, file_name: str) -> bool:
        if file_name not in self.sources:
            if (source := _read(file := self._file(file_name))) is None:
                self._missing.add(file)
                return False
            self.sources[file_name] = source
            self._missing.discard(file)
            if self._is_carried or self.constants:
                self.inputs.suspect(f"finds {file} only as it runs")
        return True


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """The full name of everything that the code imports, whether a module or a part of one."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                name = "." * node.level + ".".join(filter(None, [node.module, each.name]))
                with suppress(ImportError):  # it climbs out of the agent's folder
                    whole = resolve_name(name, f"{LOAD_PREFIX}.{package}".rstrip("."))
                    yield whole.removeprefix(f"{LOAD_PREFIX}.")


def loaded_folder(package: str) -> AgentImporter | None:
    return _folders.get(package)


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folder = _folders.get(name.partition(".")[0])
        return folder.find_spec(name) if folder else None


_folders: dict[str, AgentImporter] = {}
sys.meta_path.append(_Finder())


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
