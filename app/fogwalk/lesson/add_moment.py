"""Writing the runs on show, and how they are shown, as the last scene of a lesson."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import thread_time
from typing import Any

import tomlkit
from pydantic_core import to_jsonable_python
from tomlkit.items import Item

from fogwalk.config.toml_parse import parse_toml
from fogwalk.engine import Run, RunSpec
from fogwalk.engine.stops import check_condition
from fogwalk.errors import FogwalkError
from fogwalk.files import free_name, replacing
from fogwalk.lesson.agent_copy import copy_agent
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.find import is_lesson
from fogwalk.lesson.runs import SceneBuilder
from fogwalk.lesson.saved_view import save_runs
from fogwalk.lesson.spec import FORMAT, Lesson, LessonScene, WorldKeys
from fogwalk.lesson.view import View
from fogwalk.overwrite_guard import is_vacant
from fogwalk.scene.overlay.registry import chosen_overlays
from fogwalk.world import list_worlds
from fogwalk.world.build import tidy
from fogwalk.world.load import is_bundled, read_text

_QUICK_REPLAY = 100_000  # steps; a longer run is saved, so that Next need not wait for it
_PATIENCE = 2.0  # CPU seconds; so is the run of an agent that takes longer to replay


def add_moment(path: Path, runs: Sequence[Run], view: View, title: str, caption: str) -> LessonFile:
    """The text that is there stays as it is. Returns the longer lesson.

    Runs that a few plain keys give again exactly are written so. Others go into a save.
    """
    earlier = _text_of(path)
    folder = path.with_name(tidy(f"{path.stem}-files"))  # as its name will be read back
    words = {"title": title, "caption": caption}
    shown = _view_keys(view, runs)

    def lesson_with(keys: dict[str, Any]) -> tuple[str, LessonFile]:
        scene = _scene_text({**words, **keys, **shown})
        text = earlier + (scene.replace("\n", "\r\n") if "\r\n" in earlier else scene)
        return text, LessonFile(path, text.removeprefix("\ufeff"))

    lesson_with({"save": ""})  # so that a refusal leaves no files behind
    agents = [_agent_key(run.spec, folder) for run in runs]
    save = None
    if keys := _plain_keys(runs, agents):
        text, lesson = lesson_with(keys)
    if not (keys and _gives(lesson, runs)):
        stem = re.sub(r"\W+", "-", tidy(title.lower()))[:40].strip("-")
        save = free_name(folder / f"scene-{stem}.fogwalk")
        keys = {"save": f"{folder.name}/{save.name}", "runs": [{"agent": one} for one in agents]}
        text, lesson = lesson_with(keys)
        save_runs(save, runs, view)
    try:
        with replacing(path) as file:
            file.write(text.encode())
    except FogwalkError:
        if save:
            save.unlink(missing_ok=True)
        raise
    return lesson


def _agent_key(spec: RunSpec, folder: Path) -> str:
    agent = spec.agent
    if agent.is_bundled:
        return agent.name
    return f"{copy_agent(spec, folder).relative_to(folder.parent).as_posix()}:{agent.name}"


def _text_of(path: Path) -> str:
    """Byte for byte, ending in a line break. For a new lesson, its first lines."""
    if is_vacant(path):
        return tomlkit.dumps({"format": FORMAT, "title": path.stem.strip() or "My lesson"})
    read_text(path)  # which reports a file that cannot be read
    text = path.read_bytes().decode()
    if not is_lesson(path) and not _is_only_heading(text):
        raise FogwalkError(f"{path} is not a lesson, so it was left alone. Choose another file.")
    if re.search(r"^\s*scenes\s*=", text, re.M):
        raise FogwalkError(f"To add a scene to {path}, begin each of its scenes with [[scenes]].")
    return text if text.endswith("\n") else text + ("\r\n" if "\r\n" in text else "\n")


def _is_only_heading(text: str) -> bool:
    """Whether it is a lesson whose scenes have all been deleted."""
    data = parse_toml(tidy(text.removeprefix("\ufeff")))
    return isinstance(data, dict) and "title" in data and data.keys() <= Lesson.model_fields.keys()


def _plain_keys(runs: Sequence[Run], agents: list[str]) -> dict[str, Any] | None:
    """Those that may give these runs again, on any computer."""
    source = runs[0].spec.world.source
    name = Path(source.file_name).stem
    if not (name in (known := list_worlds()) and is_bundled(known[name])) or any(
        run.interventions or run.spec.handover or run.furthest > _QUICK_REPLAY for run in runs
    ):
        return None
    options = {key: getattr(source, key) for key in WorldKeys.model_fields}
    if any(isinstance(options[key], tuple) for key in ("goal", "start")):
        return None
    options |= {"ends": list(source.ends), "legend": dict(source.legend)}
    entries = []
    for run, agent in zip(runs, agents, strict=True):
        usual = run.agent.checked_params({})
        params = {key: value for key, value in run.spec.params.items() if value != usual[key]}
        if None in params.values():  # which TOML cannot hold
            return None
        entry = {"agent": agent, "seed": run.seed, "params": params, "memory": run.memory}
        entries.append({key: to_jsonable_python(value) for key, value in entry.items() if value})
    changed = WorldKeys(**options).model_dump(exclude_defaults=True)
    return {"world": name, **changed, "runs": entries, "step": runs[0].steps}


def _gives(lesson: LessonFile, runs: Sequence[Run]) -> bool:
    """Whether the last scene is these very runs. Tables that were carried in show up here."""

    def state(run: Run) -> object:
        return run.spec.world.source, run.params, run.earliest, run.digest()

    began = 0.0

    def is_slow(step: int) -> bool:
        nonlocal began
        began = began or (step and thread_time())  # from the first steps on, so after compiling
        return bool(began) and thread_time() - began > _PATIENCE

    try:
        again = SceneBuilder(lesson, len(lesson.spec.scenes) - 1).build(is_slow) or []
    except FogwalkError:
        return False
    return list(map(state, again)) == list(map(state, runs))


def _view_keys(view: View, runs: Sequence[Run]) -> dict[str, Any]:
    """Without defaults, and without what the window still keeps from earlier runs."""

    def applies(condition: str) -> bool:
        with suppress(FogwalkError):
            check_condition(condition, runs, runs[min(view.focus, len(runs) - 1)])
            return True
        return False

    moments = [run.moment() for run in runs]
    keys = view.model_dump(exclude_defaults=True)
    if view.overlays is not None:
        keys["overlays"] = [
            key for key in view.overlays if any(chosen_overlays([key], one) for one in moments)
        ]
    for key in ("breakpoints", "breakpoints_off"):
        keys[key] = list(filter(applies, getattr(view, key)))
    fields = LessonScene.model_fields
    return {key: value for key, value in keys.items() if value != fields[key].default}


def _scene_text(keys: dict[str, Any]) -> str:
    lines = (f"{key} = {_inline(value).as_string()}\n" for key, value in keys.items())
    return "\n[[scenes]]\n" + "".join(lines)


def _inline(value: Any) -> Item:
    """So that a scene is one block of lines, which is easy to move."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    item: Item = tomlkit.item(value)
    return item
