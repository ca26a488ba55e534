"""From a lesson's scene to its runs, with every mistake placed at its line of the file."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from fogwalk import paths
from fogwalk.engine import MissingAgent, Progress, Run, RunSpec
from fogwalk.engine.saves.read import read_handover
from fogwalk.engine.stops import Stops, check_condition
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import AgentSpec, find_agent
from fogwalk.learning.agent_file import agent_file
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.saved_view import runs_saved_with
from fogwalk.lesson.spec import WorldKeys
from fogwalk.scene.overlay.places import Place, place_at, place_of
from fogwalk.scene.overlay.registry import check_overlays, chosen_overlays
from fogwalk.world import World, list_worlds, load_world
from fogwalk.world.core.source import SETTINGS
from fogwalk.world.grid.names import parse_cell
from fogwalk.world.settings import with_settings

_SEARCH_LIMIT = 10_000_000  # steps


class SceneBuilder:
    """It runs any Python file that the scene names, so ask the user before using it."""

    def __init__(self, file: LessonFile, index: int) -> None:
        self.scene = file.spec.scenes[index]
        # With mistakes of its own, so that one scene's do not spoil another.
        self._file, self._at = file.saying(file.spec), ("scenes", index)

    def build(self, progress: Progress = lambda _: False) -> list[Run] | None:
        """The runs at the moment to show, or None if `progress` stopped them on the way."""
        runs = self.started()
        if not self._arrive(runs, progress):
            return None
        self.check_view(runs)
        return runs

    def world(self) -> World:
        name, keys = self.scene.world, self.scene.model_dump(include=set(WorldKeys.model_fields))
        assert name is not None
        settings = {key: value for key in SETTINGS if (value := keys.pop(key)) is not None}
        beside, known = self._file.beside(name), list_worlds()
        is_file = os.path.isfile(beside) or (name not in known and Path(name).suffix)  # noqa: PTH113
        with self._checking("world"):
            world = load_world(beside if is_file else known.get(name, name), **keys)
        self._file.stop_at_mistakes()
        for key, value in settings.items():
            with self._checking(key):
                if key not in world.settings:
                    raise FogwalkError(f"{world.name} has no single '{key}' to set. Remove this.")
                world = with_settings(world, {key: value})
        self._file.stop_at_mistakes()
        return world

    def agents(self) -> list[AgentSpec]:
        agents = []
        for index, run in enumerate(self.scene.runs):
            with self._checking("runs", index, "agent"):
                is_file = agent_file(run.agent)
                agents.append(find_agent(self._file.beside(run.agent) if is_file else run.agent))
        self._file.stop_at_mistakes()
        return agents

    def specs(self) -> list[RunSpec]:
        world, specs = self.world(), []
        for index, (run, agent) in enumerate(zip(self.scene.runs, self.agents(), strict=True)):
            params, handover = {}, None
            with self._checking("runs", index, "params"):
                params = agent.checked_params(run.params)
            if run.transfer_from is not None:
                with self._checking("runs", index, "transfer_from"):
                    handover = read_handover(self._save_named(run.transfer_from))
            with self._checking("runs", index):
                specs.append(RunSpec(world, agent, run.seed, params, handover, run.memory))
                specs[-1].check_can_start()
        self._file.stop_at_mistakes()
        return specs

    def started(self) -> list[Run]:
        """At step 0, or as they were saved."""
        runs: list[Run] = []
        if self.scene.save is None:
            for index, spec in enumerate(self.specs()):
                with self._checking("runs", index):
                    runs.append(Run.from_spec(spec))
        else:
            agents = self.agents()
            with self._checking("save"):
                runs = _saved_runs(self._save_named(self.scene.save), agents)
        self._file.stop_at_mistakes()
        return runs

    def check_files(self) -> None:
        """That those it names are there. This alone runs none of them."""
        if self.scene.save is None:
            self.world()
        else:
            with self._checking("save"):
                self._save_named(self.scene.save)
        for index, run in enumerate(self.scene.runs):
            if file := agent_file(str(self._file.beside(run.agent))):
                with self._checking("runs", index, "agent"):
                    _existing(file.path)
        self._file.stop_at_mistakes()

    def check_view(self, runs: list[Run]) -> None:
        scene, moments = self.scene, [run.moment() for run in runs]
        if scene.focus >= len(runs):
            self._mistake("This scene has one run, so the focus can only be 0.", "focus")
        lead = runs[min(scene.focus, len(runs) - 1)]
        with self._checking("overlays"):
            # One that suits only one of two runs is drawn on that one.
            keys = scene.overlays or []
            suited = [{key for key in keys if chosen_overlays([key], each)} for each in moments]
            for moment, own in zip(moments, suited, strict=True):
                elsewhere = set().union(*suited) - own
                check_overlays([key for key in keys if key not in elsewhere], moment)
        if scene.selected is not None:
            with self._checking("selected"):
                place_named(lead.world, scene.selected)
        for key in ("breakpoints", "breakpoints_off"):
            for index, condition in enumerate(getattr(scene, key)):
                with self._checking(key, index):
                    check_condition(condition, runs, lead)
        if scene.until is not None:
            with self._checking("until"):
                check_condition(scene.until, runs, lead)
        actions = lead.world.model.action_names
        for index, action in enumerate(scene.steer):
            if action not in actions:
                words = f"There is no action '{action}'. {suggest(action, actions)}"
                self._mistake(words, "steer", index)
        self._file.stop_at_mistakes()

    def _arrive(self, runs: list[Run], progress: Progress) -> bool:
        scene, is_stopped = self.scene, False
        lead = runs[min(scene.focus, len(runs) - 1)]

        def watching(step: int) -> bool:
            nonlocal is_stopped
            is_stopped = is_stopped or bool(progress(step))
            return is_stopped

        def attempt(move: Callable[[], object], *key: str | int) -> None:
            if not watching(lead.steps):
                with self._checking(*key):
                    move()
                self._file.stop_at_mistakes()

        def search(condition: str) -> None:
            check_condition(condition, runs, lead)
            if not (
                Stops(runs).until(lead, [condition], watching, limit=_SEARCH_LIMIT) or is_stopped
            ):
                raise FogwalkError(
                    f"'{condition}' had not happened by step {lead.steps:,}. Change it, or begin "
                    "the search later with 'step'."
                )

        for index, action in enumerate(scene.steer):
            for run in runs:
                attempt(partial(run.steer, action), "steer", index)
        if scene.step is not None:
            attempt(partial(lead.seek, scene.step, watching), "step")
        if scene.episode is not None:
            attempt(partial(lead.seek_episode, scene.episode, watching), "episode")
        if scene.until is not None:
            attempt(partial(search, scene.until), "until")
        for run in runs:
            if run.steps != lead.steps:
                attempt(partial(run.seek, max(lead.steps, run.earliest), watching), "runs")
        return not is_stopped

    def _save_named(self, name: str) -> Path:
        """Beside the lesson or among the examples, but never in the folder of the command."""
        beside = self._file.beside(name)
        example = paths.bundled("saves") / f"{name.removesuffix('.fogwalk')}.fogwalk"
        is_example = len(Path(name).parts) == 1 and os.path.isfile(example)  # noqa: PTH113
        return example if is_example and not os.path.lexists(beside) else _existing(beside)

    def _checking(self, *key: str | int) -> AbstractContextManager[None]:
        return self._file.checking(*self._at, *key)

    def _mistake(self, message: str, *key: str | int) -> None:
        self._file.mistake(message, *self._at, *key)


def place_named(world: World, name: str) -> Place:
    cell = parse_cell(name)
    return (cell and place_at(world, *cell)) or place_of(world, int(world.states_at(name)[0]))


def _existing(path: Path) -> Path:
    if not os.path.isfile(path):  # noqa: PTH113  Path's can raise
        raise FogwalkError(
            f"There is no file {path}. A lesson must be copied together with the files it names."
        )
    return path


def _saved_runs(path: Path, agents: list[AgentSpec]) -> list[Run]:
    first, second = [*agents, None, None][:2]
    try:
        runs = runs_saved_with(Run.load(path, first), agent=second)
    except MissingAgent as error:
        remedy = 'name it in the scene, with runs = [{ agent = "FILE.py" }]'
        raise FogwalkError(str(error).replace("name it with --agent FILE.py", remedy)) from None
    if len(agents) > len(runs):
        raise FogwalkError("This save holds one run, but 'runs' names two agents. Remove one.")
    return runs
