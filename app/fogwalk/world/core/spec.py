"""What a world file may say. The descriptions here become the JSON Schema."""

from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, TypeAdapter, WrapValidator

from fogwalk.config.diagnostics import KeyPath
from fogwalk.config.validation import TomlTable
from fogwalk.formatting import figure, signed
from fogwalk.world.core import limits

COMPASS = ("up", "right", "down", "left")
AROUND = ("front", "right", "back", "left")
Way = Literal["up", "up-right", "right", "down-right", "down", "down-left", "left", "up-left"]
WayAround = Literal[
    "front", "front-right", "right", "back-right", "back", "back-left", "left", "front-left"
]
Astray = Literal[
    "left", "right", "back", "stay", "front-left", "front-right", "back-left", "back-right"
]
WAYS: tuple[str, ...] = get_args(Way)
WAYS_AROUND: tuple[str, ...] = get_args(WayAround)
TURNS = ("none", "right", "around", "left")
EVERY_ACTION = "*"
_WRONG_SHAPE = ("string_type", "list_type", "too_short", "too_long", "int_type")


def _printable(name: str) -> str:
    if not name.strip() or any(letter < " " for letter in name):
        raise ValueError("A name must be one line of text, and not blank")
    return name


def _as_chances(value: Any) -> Any:
    """One name is certain, and the names in a list are equally likely."""
    names = [value] if isinstance(value, str) else value
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: names.count(name) / len(names) for name in dict.fromkeys(names)}
    return value


def _as_outcomes(value: Any) -> Any:
    chances = _as_chances(value)
    if not isinstance(chances, dict):
        return value
    if isinstance(chances.get("to"), str):
        return [chances]
    return [{"to": state, "chance": chance} for state, chance in chances.items()]


Name = Annotated[str, Field(max_length=200), AfterValidator(_printable)]
Chance = Annotated[float, Field(ge=0, le=1)]
Reward = Annotated[float, Field(ge=-limits.REWARD, le=limits.REWARD)]
Cell = Annotated[list[int], Field(min_length=2, max_length=2)]
Chances = Annotated[
    dict[Name, Chance],
    BeforeValidator(_as_chances, json_schema_input_type=str | list[str] | dict[str, Chance]),
]


class Normal(TomlTable):
    """A reward that is drawn from a normal distribution each time it is paid."""

    mean: Reward = Field(description="Its mean")
    sd: float = Field(ge=0, le=limits.REWARD, description="Its standard deviation")


@cache
def _plain_reward() -> TypeAdapter[float]:
    return TypeAdapter(Reward, config={"strict": True, "allow_inf_nan": False})


def _as_payment(value: Any, _: Any) -> Normal | float:
    """The value's form says which is meant, so that a mistake gets one message and not two."""
    if isinstance(value, dict | Normal):
        return Normal.model_validate(value)
    return _plain_reward().validate_python(value)


def mean_and_sd(reward: Normal | float | None) -> tuple[float, float]:
    return (reward.mean, reward.sd) if isinstance(reward, Normal) else (reward or 0.0, 0.0)


def _key_name(name: str) -> str:
    if {"+", "@"} & set(name) or name != name.strip():
        raise ValueError("A key's name cannot hold + or @, or begin or end with a space")
    return name


Payment = Annotated[Normal | Reward, WrapValidator(_as_payment)]
KeyName = Annotated[Name, AfterValidator(_key_name)]
Push = Annotated[int, Field(ge=-limits.WIND, le=limits.WIND)]


class Tile(TomlTable):
    """What one character of the map stands for."""

    name: Name | None = Field(default=None, description="A label for legends")
    colour: str | None = Field(
        default=None, pattern="^#[0-9a-fA-F]{6}$", description="Such as #3366cc"
    )
    symbol: Name | None = Field(default=None, description="The symbol, or department, seen here")
    wall: bool | None = Field(
        default=None, description="Blocks moves and sight. Symbols do by default"
    )
    start: bool = Field(default=False, description="Episodes may start here")
    goal: bool = Field(default=False, description="Entering reaches the goal and ends the episode")
    reward: Payment | None = Field(
        default=None, description="Paid on entering, in place of step_reward"
    )
    once: bool = Field(default=False, description="A pick-up: it pays once in an episode")
    key: KeyName | None = Field(default=None, description="Entering picks up the key of this name")
    door: KeyName | None = Field(default=None, description="A wall until this key is held")
    wind: Annotated[list[Push], Field(min_length=2, max_length=2)] | None = Field(
        default=None, description="A step from here is then pushed by [x, y], with y downwards"
    )
    ends: bool = Field(
        default=False, description="Entering ends the episode without reaching the goal"
    )
    restart: bool = Field(default=False, description="Entering sends the agent back to a start")
    water: bool = Field(default=False, description="Can be entered only from other water")
    seen_as: Name | None = Field(
        default=None, description="What the agent observes here, in place of the walls"
    )

    @property
    def solid(self) -> bool:
        is_shelf = self.symbol is not None and not (self.is_item or self.door or self.wind)
        return is_shelf if self.wall is None else self.wall

    @property
    def is_item(self) -> bool:
        return self.once or self.key is not None

    @property
    def pays(self) -> float:
        """The mean of its own reward."""
        return mean_and_sd(self.reward)[0]

    @property
    def reward_text(self) -> str:
        """Such as "+2" or "−0.1 ± 1". Empty if it pays nothing."""
        mean, sd = mean_and_sd(self.reward)
        return (signed(mean) + f" ± {figure(sd)}" * bool(sd)) * bool(mean or sd)


STANDARD_TILES = {
    ".": Tile(name="floor"),
    "#": Tile(name="wall", wall=True),
    "S": Tile(name="start", start=True),
    "G": Tile(name="goal", goal=True),
}


class MoveSpec(TomlTable):
    """One way an action can turn out."""

    chance: Chance = Field(default=1.0, description="The probability of this outcome")
    move: Literal["none", Way, WayAround] = Field(
        default="none",
        description="The neighbouring cell moved to; with headings, from the old one",
    )
    turn: Literal["none", "right", "around", "left"] = Field(
        default="none", description="The turn made"
    )


class Motion(TomlTable):
    """How the agent moves."""

    slip: Chance = Field(default=0.0, description="The chance of going sideways, half to each side")
    noise: dict[Astray, Chance] = Field(
        default={}, description="The chance of each other way to go, seen along the intended move"
    )
    diagonals: bool = Field(default=False, description="Adds the four diagonal moves")
    headings: bool = Field(default=False, description="The agent faces a way, and turns")
    actions: dict[Name, list[MoveSpec]] = Field(
        default={}, description="Your own actions: the outcomes of each, the intended one first"
    )


class Sensors(TomlTable):
    """What the agent observes: its cell, unless `walls` or `view` is given."""

    walls: list[Literal["up", "right", "down", "left", "front", "back"]] | None = Field(
        default=None, description="The sides on which the agent senses walls"
    )
    view: bool = Field(default=False, description="Observe the field of view in place of the cell")
    miss: Chance = Field(default=0.0, description="The chance that a sensor overlooks a wall")
    false_alarm: Chance = Field(
        default=0.0, description="The chance that a sensor reports a wall that is not there"
    )
    wrong_cell: Chance = Field(
        default=0.0, description="The chance of observing a neighbouring cell"
    )
    carried: bool = Field(
        default=True, description="The agent also observes which keys and pick-ups it has"
    )


class SightSpec(TomlTable):
    """What the agent sees. A map has sight if it has symbols, or any of these keys."""

    radius: float = Field(
        default=3.0, ge=0, le=limits.RADIUS, description="How far the agent sees, in cells"
    )
    angle: float = Field(
        default=360.0, gt=0, le=360, description="With headings: the cone's width, in degrees"
    )
    miss: Chance = Field(default=0.0, description="The chance of overlooking a symbol in view")
    mistake: Chance = Field(default=0.0, description="The chance of taking a symbol for another")
    noise_symbols: int = Field(
        default=0,
        ge=0,
        le=limits.NOISE_SYMBOLS,
        description="Meaningless symbols, placed by the seed",
    )


class ChangeSpec(TomlTable):
    """A change during a run. Any other key replaces the same key of the file, from then on."""

    model_config = ConfigDict(extra="allow")

    at_step: int = Field(ge=1, le=2**62, description="How many steps of the run come before it")


class Common(TomlTable):
    dispensable = (
        *("name", "description", "colour", "discount", "step_limit", "step_reward", "goal_reward"),
        *(
            "slip",
            "miss",
            "false_alarm",
            "wrong_cell",
            "radius",
            "angle",
            "mistake",
            "noise_symbols",
        ),
    )

    name: Name | None = Field(default=None, description="The title. By default, the file's name")
    description: str = Field(default="", description="A sentence or two for menus")
    discount: Chance = Field(default=0.95, description="How much a reward one step later is worth")
    step_limit: int | None = Field(
        default=None,
        ge=1,
        le=limits.STEP_LIMIT,
        description="Episodes are cut after this many steps",
    )
    step_reward: Reward = Field(default=0.0, description="Paid on steps that earn no other reward")
    ends: list[str] = Field(
        default=[], description='More cells ("3,4") or states that end an episode'
    )
    changes: list[ChangeSpec] = Field(
        default=[], max_length=1000, description="How the world changes under the agent, in order"
    )

    @classmethod
    def explain(cls, path: KeyPath, error_type: str) -> str | None:
        match path:
            case ("legend", _, "wind", *_) if error_type in _WRONG_SHAPE:
                return "'wind' is two whole numbers, [x, y]. For one cell upwards, write [0, -1]."
            case ("motion", "noise", side) if error_type == "literal_error":
                sides = ", ".join(get_args(Astray))
                return f"Noise is seen along the intended move, so not '{side}'. Use: {sides}."
            case ("legend", _, "reward") if error_type == "float_type":
                return "'reward' is a number, without quotes, or a table { mean = 0, sd = 1 }."
            case ("legend", str(key)) if len(key) > 1:
                return f"'{key}' stands under [legend]. Move it above the first [section]."
            case ("goal" | "start" as key,) if error_type in _WRONG_SHAPE:
                return f"'{key}' is not a place. Write a cell as [x, y], or a name in quotes."
        return None


class GridSpec(Common):
    """A world drawn as a map."""

    map: str = Field(description="Rows of characters: # wall, . floor, S start, G goal")
    legend: dict[str, Tile] = Field(default={}, description="What other characters stand for")
    start: str | Cell | None = Field(
        default=None, description="A cell [x, y], in place of the start tiles"
    )
    goal: str | Cell | None = Field(
        default=None, description="A symbol's name or a cell [x, y], in place of the goal tiles"
    )
    goal_reward: Reward = Field(
        default=1.0, description="Paid at a goal that has no reward of its own"
    )
    motion: Motion = Field(default_factory=Motion)
    sensors: Sensors = Field(default_factory=Sensors)
    sight: SightSpec = Field(default_factory=SightSpec)


class Outcome(TomlTable):
    """One way an action can turn out in a state graph."""

    to: Name = Field(description="The next state")
    chance: Chance = Field(default=1.0, description="The probability of this outcome")
    reward: Payment | None = Field(
        default=None, description="Paid in place of the next state's reward"
    )
    seen_as: Chances | None = Field(
        default=None, description="Observed in place of the next state's own"
    )
    ends: bool = Field(default=False, description="Ends the episode without reaching the goal")
    goal: bool = Field(default=False, description="Reaches the goal and ends the episode")


Outcomes = Annotated[
    list[Outcome],
    BeforeValidator(
        _as_outcomes,
        json_schema_input_type=str | list[str] | dict[str, Chance] | Outcome | list[Outcome],
    ),
]


class StateSpec(TomlTable):
    """One state of a graph."""

    on: dict[str, Outcomes] = Field(
        default={}, description='Where each action leads; "*" stands for all other actions'
    )
    seen_as: Chances | None = Field(
        default=None, description="What is observed. By default, its name"
    )
    reward: Payment | None = Field(
        default=None, description="Paid on entering, in place of step_reward"
    )
    ends: bool = Field(
        default=False, description="Entering ends the episode without reaching the goal"
    )
    goal: bool = Field(default=False, description="Entering reaches the goal and ends the episode")
    at: Annotated[list[Reward], Field(min_length=2, max_length=2)] | None = Field(
        default=None, description="Where to draw it: [x, y], with y downwards"
    )


class GraphSpec(Common):
    """A world written as named states, actions and observations."""

    actions: list[Name] = Field(min_length=1, max_length=limits.ACTIONS, description="Their names")
    states: dict[Name, StateSpec] = Field(min_length=1, description="One table for each state")
    observations: list[Name] | None = Field(
        default=None, description="Their names, in order. By default, all that the states mention"
    )
    start: Chances | None = Field(
        default=None, description="By default, any state that does not end"
    )
    goal: str | None = Field(default=None, description="A state, in place of those marked as goals")
