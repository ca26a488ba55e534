"""Finding agents by name or path, and what each declares about itself."""

import inspect
import re
import sys
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fogwalk import paths
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning.agent import Agent, AgentParams, Family, Percept, Step
from fogwalk.learning.agent_file import agent_file
from fogwalk.learning.handover import kind_given, kind_taken
from fogwalk.learning.importer import AgentImporter, loaded_folder
from fogwalk.world import World

GIVEN_THE_MODEL = " (given the model)"


@dataclass(frozen=True, eq=False)
class AgentSpec:
    """An agent's class, as it was when its file was read."""

    cls: type[Agent]
    path: Path | None = None
    folder: AgentImporter | None = None
    is_bundled: bool = False

    def __post_init__(self) -> None:
        if not issubclass(self.cls, Agent):
            raise FogwalkError(f"{self.cls.__name__} is no subclass of fogwalk.learning.Agent.")
        where, params = f"{self.path or self.name}: `Params`", self.cls.Params
        if not (isinstance(params, type) and issubclass(params, AgentParams)):
            raise FogwalkError(f"{where} needs a parent. Write `class Params(AgentParams):`.")
        for name, declared in params.model_fields.items():
            if declared.is_required():
                raise FogwalkError(f"{where} gives '{name}' no default. Write `{name}: … = 0.1`.")
            if hasattr(Agent, name) or name in Agent.__annotations__:
                raise FogwalkError(
                    f"{where} has '{name}', which every agent has already. Rename it."
                )

    @cached_property
    def classes(self) -> dict[str, type]:
        """By name, the classes whose instances a save of this agent may hold."""
        modules = {parent.__module__ for parent in self.cls.__mro__[:-1]}
        modules.update(module.__name__ for module in (self.folder.modules if self.folder else ()))
        found = [each for name in modules for each in vars(sys.modules.get(name, sys)).values()]
        own = [each for each in found if isinstance(each, type) and each.__module__ in modules]
        usable = [each for each in own if not issubclass(each, Agent)]
        return {each.__name__: each for each in usable} | {"Step": Step, "Percept": Percept}

    @property
    def name(self) -> str:
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", self.cls.__name__)
        return str(vars(self.cls).get("name", words.lower()))

    @property
    def title(self) -> str:
        """Its name for people, such as "Double Q-learning"."""
        words = re.sub(r"\bq\b", "Q", re.sub(r"[-_]", " ", self.name))
        return self._declared("title") or words[:1].upper() + words[1:]

    @property
    def family(self) -> str:
        """The heading that it is listed under."""
        return self._declared("family") or Family.OWN.value

    def labelled(self, name: str | None = None) -> str:
        """Its name, or the `name` that a run of it has, as it is shown beside other agents."""
        return (name or self.name) + GIVEN_THE_MODEL * self.cls.given_model

    @property
    def summary(self) -> str:
        return " ".join(inspect.cleandoc(self.cls.__doc__ or "").partition("\n\n")[0].split())

    @property
    def gives(self) -> str | None:
        """The kind of payload that it hands over to another run, if any."""
        return kind_given(self.cls)

    @property
    def takes(self) -> str | None:
        return kind_taken(self.cls)

    @property
    def source_digest(self) -> str:
        return _digest(self.folder.sources.items() if self.folder else ())

    def is_stale(self) -> bool:
        """Whether its code, or a file or variable that the code read, has changed since."""
        return self.folder is not None and self.folder.has_changed()

    def loaded_afresh(self) -> "AgentSpec":
        """From its file, as a load that nothing else has used."""
        assert self.path
        folder = AgentImporter(self.path.parent, is_bundled=self.is_bundled)
        return _load(self.name, self.path, folder)

    def is_version_of(self, other: "AgentSpec") -> bool:
        """Whether both are one agent, perhaps before and after an edit that renamed its class."""
        is_same_file = not self.is_bundled and self.path is not None and self.path == other.path
        return self.name == other.name or is_same_file

    def own_params(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Without any that an edit has taken out of its code."""
        return {k: v for k, v in params.items() if k in self.cls.Params.model_fields}

    def refusal(self, world: World) -> str | None:
        """Why this agent cannot run on `world`, if it cannot."""
        if not (need := self._unmet_need(world)):
            return None
        others = ", ".join(spec.name for spec in _bundled() if not spec._unmet_need(world))
        return f"{self.name} cannot run on {world.name}: it {need}. These can: {others}."

    def checked_params(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter's value, with defaults for those not given."""
        fields = self.cls.Params.model_fields
        for key in given:
            if key not in fields:
                raise FogwalkError(f"{self.name} has no parameter '{key}'. {suggest(key, fields)}")
        try:
            return dict(self.cls.Params(**given))
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, problem['loc']))} = {problem['input']!r}: {problem['msg']}"
                for problem in error.errors()
            ]
            raise FogwalkError(f"{self.name}: {'; '.join(problems)}.") from None

    def matters_only_at_start(self, parameter: str) -> bool:
        extra = self.cls.Params.model_fields[parameter].json_schema_extra
        return isinstance(extra, dict) and bool(extra.get("at_start"))

    def bundle(self) -> "AgentBundle":
        """The agent's source, to take to a worker that may not have its files."""
        if not (self.folder and self.path):
            raise FogwalkError(f"{self.name} is not in a file. Put its class in a .py file.")
        folder = self.folder
        sources, homes = tuple(sorted(folder.sources.items())), tuple(sorted(folder.homes.items()))
        return AgentBundle(
            self.name, self.path, sources, homes, self.is_bundled, folder.constants, folder.package
        )

    def _declared(self, attribute: str) -> str:
        """A text that the class itself gives. A subclass is another agent, so it inherits none."""
        text = vars(self.cls).get(attribute)
        return " ".join(text.split()) if isinstance(text, str) else ""

    def _unmet_need(self, world: World) -> str | None:
        if self.cls.needs_symbols and not world.symbols:
            return "needs symbols to look at, and this world has none"
        if self.cls.needs_sight and not (world.grid and world.grid.has_sight):
            return "needs sight, which only a map with symbols or a radius under [sight] has"
        if self.cls.needs_cell and not (world.grid and world.grid.tells_cell):
            return "needs to observe its cell, and this world does not tell it"
        if self.cls.needs_state and world.model.own_observations is None:
            return "needs to see which state it is in, and this world's observations do not tell"
        if self.cls.needs_rewards_of_zero_or_more:
            lowest = world.model.outcomes.reward.min()
            if lowest < 0:
                return f"needs rewards of 0 or more, and this world pays {lowest:g}"
            if world.model.outcomes.reward_sd is not None:
                return "needs rewards of 0 or more, and this world's random ones can be below 0"
        return None


@dataclass(frozen=True)
class AgentBundle:
    name: str
    path: Path
    sources: tuple[tuple[str, bytes], ...]
    homes: tuple[tuple[str, Path], ...]
    is_bundled: bool
    constants: str  # they may have been read from files that are not source
    package: str = field(compare=False)  # of the load that it was made from

    @property
    def digest(self) -> str:
        return _digest([*self.sources, ("", b"" if self.is_bundled else self.constants.encode())])

    def is_stale(self) -> bool:
        """As for the agent that it was made from. Ask only in the process that made it."""
        folder = loaded_folder(self.package)
        return not self.is_bundled and folder is not None and folder.has_changed()

    def open(self) -> AgentSpec:
        with _unpacking:
            spec = _unpacked.get(self)
            if spec is None or spec.is_stale():
                folder = AgentImporter(
                    self.path.parent, dict(self.sources), dict(self.homes), self.is_bundled
                )
                spec = _unpacked[self] = _load(self.name, self.path, folder)
            return spec


_unpacked: dict[AgentBundle, AgentSpec] = {}
_unpacking = threading.RLock()
_occasion = ""


def unpack_afresh(occasion: str) -> None:
    """On each new occasion, users' bundles run again when opened, and so remember nothing."""
    global _occasion
    with _unpacking:
        if occasion != _occasion:
            _occasion = occasion
            for bundle in [each for each in _unpacked if not each.is_bundled]:
                del _unpacked[bundle]


def _digest(sources: Iterable[tuple[str, bytes]]) -> str:
    """The same wherever the files are, whatever they are called and however their lines end."""
    return sha256(repr(sorted(text.splitlines() for _, text in sources)).encode()).hexdigest()


def find_agent(agent: str | Path | AgentSpec | type[Agent]) -> AgentSpec:
    """An agent by name, by class, or by path; `FILE.py:NAME` picks one of several in a file."""
    if isinstance(agent, AgentSpec):
        return agent
    if isinstance(agent, type):
        return AgentSpec(agent)
    if file := agent_file(str(agent)):
        return _from_file(*file)
    if spec := installed_agent(str(agent)):
        return spec
    advice = suggest(str(agent), [spec.name for spec in list_agents()])
    message = f"There is no agent called '{agent}'. {advice}"
    raise FogwalkError("\n".join([message, *agent_problems()]))


def installed_agent(name: str) -> AgentSpec | None:
    """The bundled agent with this name, or else the one in the user's agents folder."""
    likeliest_first = sorted(_bundled_files(), key=lambda path: path.stem != name.replace("-", "_"))
    specs = (spec for path in likeliest_first for spec in _bundled_in(path))
    if bundled := next((spec for spec in specs if spec.name == name), None):
        return bundled
    paths = [spec.path for spec in _installed()[0] if spec.name == name and spec.path]
    return next((spec for path in paths for spec in _current(path) if spec.name == name), None)


def suggested_agent(world: World, transferring: bool = False) -> AgentSpec:
    """For a user who names none: of those that volunteer, the one that uses most of the world."""
    able = [s for s in _bundled() if vars(s.cls).get("suggested") and not s.refusal(world)]
    return max(able, key=lambda s: (bool(s.takes) == transferring, s.cls.needs_symbols))


def list_agents() -> list[AgentSpec]:
    """The bundled agents, then those in the user's agents folder."""
    return [*_bundled(), *_installed()[0]]


def by_family(agents: Iterable[AgentSpec]) -> dict[str, list[AgentSpec]]:
    """Each family's agents by title. The usual families come first, in their own order."""
    families: dict[str, list[AgentSpec]] = {family.value: [] for family in Family}
    for agent in sorted(agents, key=lambda each: each.title.casefold()):
        families.setdefault(agent.family, []).append(agent)
    return {family: members for family, members in families.items() if members}


def agent_problems() -> list[str]:
    """Why any file in the user's agents folder is missing from `list_agents`."""
    return _installed()[1]


def _bundled() -> list[AgentSpec]:
    return [spec for path in _bundled_files() for spec in _bundled_in(path)]


@cache
def _bundled_files() -> list[Path]:
    return sorted(Path(str(files("fogwalk.agents"))).glob("[!_]*.py"))


_bundled_loads: dict[Path, list[AgentSpec]] = {}


def _bundled_in(path: Path) -> list[AgentSpec]:
    """Threads that load it at once all get the same classes."""
    return _bundled_loads.get(path) or _bundled_loads.setdefault(
        path, _agents_in(path, AgentImporter(path.parent, is_bundled=True))
    )


def _installed() -> tuple[list[AgentSpec], list[str]]:
    specs: list[AgentSpec] = []
    problems = []
    for path in sorted(paths.user("agents").glob("[!_.]*.py")):
        try:
            found = _current(path, to_list=True)
        except FogwalkError as error:
            problems.append(str(error))
            continue
        for spec in found:
            if any(spec.name == other.name for other in (*_bundled(), *specs)):
                problems.append(f"{path}: another agent is called '{spec.name}'. Rename it.")
            else:
                specs.append(spec)
    return specs, problems


def _from_file(path: Path, name: str | None) -> AgentSpec:
    specs = _current(path)
    if not specs:
        raise FogwalkError(
            f"{path} defines no subclass of fogwalk.learning.Agent. "
            "`fogwalk new agent FILE` writes one to start from."
        )
    if name:
        specs = [spec for spec in specs if name in (spec.name, spec.cls.__name__)]
        if not specs:
            names = [spec.name for spec in _current(path, to_list=True)]
            raise FogwalkError(f"{path} has no agent called '{name}'. {suggest(name, names)}")
    leaves = [spec for spec in specs if not any(spec.cls in o.cls.__mro__[1:] for o in specs)]
    if len(leaves) > 1:
        names = [spec.name for spec in leaves]
        raise FogwalkError(f"{path} defines {', '.join(names)}. Pick one, as in {path}:{names[0]}")
    return leaves[0]


_loaded: dict[Path, list[AgentSpec]] = {}


def _current(path: Path, to_list: bool = False) -> list[AgentSpec]:
    """An earlier load serves if it is certain to be current, or for a list if it may be."""
    specs = _loaded.get(path, [])
    folder = specs[0].folder if specs and path.exists() else None
    if not folder or (folder.has_changed() if to_list else not folder.is_current()):
        specs = _loaded[path] = _agents_in(path, AgentImporter(path.parent))
    return specs


def _load(name: str, path: Path, folder: AgentImporter) -> AgentSpec:
    return next(each for each in _agents_in(path, folder) if each.name == name)


def _agents_in(path: Path, folder: AgentImporter) -> list[AgentSpec]:
    module = folder.run(path.name)
    return [
        AgentSpec(cls, path, folder, folder.is_bundled)
        for name, cls in vars(module).items()
        if isinstance(cls, type) and issubclass(cls, Agent)
        if cls.__module__ == module.__name__ and not name.startswith("_")
    ]
