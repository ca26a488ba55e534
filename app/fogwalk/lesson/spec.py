"""What a lesson file may say."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from fogwalk.config.diagnostics import KeyPath
from fogwalk.config.validation import TomlTable
from fogwalk.engine.run_spec import LARGEST, LONGEST_MEMORY
from fogwalk.lesson.view import MOST_LISTED, Panel, Speed, Step, View
from fogwalk.world.core.source import Kind
from fogwalk.world.core.spec import Chance, Name, Reward

FORMAT = 1
MOST_SCENES = 500
LONGEST_CAPTION = 600  # characters; more would leave a projector no room for the map


def _change_of_speed(pair: list[Any]) -> list[Any]:
    try:
        TypeAdapter(tuple[Step, Speed]).validate_python(tuple(pair), strict=True)
    except ValidationError:
        raise ValueError("Write each as [step, speed], such as [500, 1000]") from None
    return pair


class SceneRun(TomlTable):
    agent: str
    seed: int = Field(default=0, ge=0, le=LARGEST)
    params: dict[str, Any] = Field(default={})
    memory: int = Field(default=0, ge=0, le=LONGEST_MEMORY)
    transfer_from: str | None = None


class WorldKeys(TomlTable):
    """What a scene may change in its world. They are fields of `WorldSource` too."""

    goal: str | None = None
    start: str | None = None
    ends: list[str] = Field(default=[])
    step_limit: int | None = Field(default=None, ge=1)
    observe_start: bool = False
    legend: dict[str, Kind] = Field(default={})
    discount: Chance | None = None
    slip: Chance | None = None
    step_reward: Reward | None = None


class LessonScene(View, WorldKeys):
    """Its runs start in `world`, or come from `save`. Then they go on to the moment to show."""

    title: Name
    caption: str = Field(default="", max_length=LONGEST_CAPTION)
    world: str | None = None
    save: str | None = None
    runs: list[SceneRun] = Field(default=[], max_length=2)
    steer: list[str] = Field(default=[], max_length=MOST_LISTED)
    step: Step | None = None
    episode: Step | None = None
    until: str | None = None
    play: bool = False
    pace: list[Annotated[list[Any], AfterValidator(_change_of_speed)]] = Field(
        default=[], max_length=100
    )
    panels: list[Panel] | None = Field(default=[], max_length=2)


class Lesson(TomlTable):
    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    title: Name
    description: str = Field(default="", max_length=LONGEST_CAPTION)
    scenes: list[LessonScene] = Field(min_length=1, max_length=MOST_SCENES)

    @property
    def agent_names(self) -> list[str]:
        """Of every agent that the file would run."""
        return [run.agent for scene in self.scenes for run in scene.runs]

    @classmethod
    def explain(cls, path: KeyPath, error_type: str) -> str | None:
        if path[-1:] == ("runs",) and error_type == "too_long":
            return "A scene shows one run, or two side by side. Move the others to another scene."
        if path[-1:] == ("caption",) and error_type == "string_too_long":
            return f"A caption may have {LONGEST_CAPTION} characters. Split this scene in two."
        if "runs" in path[-2:] and error_type in ("list_type", "model_type"):
            return 'Write the runs like this: runs = [{ agent = "sarsa" }]'
        return None
