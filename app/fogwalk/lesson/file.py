"""Reading a lesson file. This runs no code, and opens nothing that the file names."""

from itertools import pairwise
from pathlib import Path

from fogwalk.config.spec_file import SpecFile
from fogwalk.config.toml_parse import parse_toml
from fogwalk.errors import FogwalkError
from fogwalk.lesson.spec import FORMAT, Lesson, LessonScene, WorldKeys
from fogwalk.world.build import tidy
from fogwalk.world.load import read_text


class LessonFile(SpecFile[Lesson]):
    def __init__(self, path: Path, text: str | None = None) -> None:
        text = tidy(read_text(path) if text is None else text)
        _check_format(path, text)
        super().__init__(Lesson, path, text)
        for index, scene in enumerate(self.spec.scenes):
            self._check_keys(scene, "scenes", index)
        self.stop_at_mistakes()

    def _check_keys(self, scene: LessonScene, *at: str | int) -> None:
        if (scene.world is None) == (scene.save is None):
            self.mistake("A scene needs either 'world' or 'save'. Give exactly one of them.", *at)
        elif scene.save is None and not scene.runs:
            self.mistake('This scene has no agent. Add: runs = [{ agent = "sarsa" }]', *at)
        elif scene.save is not None:
            fixed: list[tuple[str | int, ...]] = [
                (key,) for key in scene.model_fields_set.intersection(WorldKeys.model_fields)
            ]
            for number, run in enumerate(scene.runs):
                fixed += [("runs", number, key) for key in run.model_fields_set - {"agent"}]
            for key in fixed:
                words = f"A save opens as it was, so '{key[-1]}' cannot apply. Remove it."
                self.mistake(words, *at, *key)
        if scene.step is not None and scene.episode is not None:
            self.mistake("Give either 'step' or 'episode', and remove the other.", *at, "episode")
        if any(earlier[0] >= later[0] for earlier, later in pairwise(scene.pace)):
            self.mistake("The steps of 'pace' must rise. Put them in order.", *at, "pace")


def _check_format(path: Path, text: str) -> None:
    """First, because the keys of a later format would be reported as mistakes."""
    data = parse_toml(text)
    if isinstance(data, dict) and type(number := data.get("format")) is int and number > FORMAT:
        raise FogwalkError(
            f"{path} has format {number}, and this version of Fogwalk reads lessons up to format "
            f"{FORMAT}. Upgrade Fogwalk."
        )
