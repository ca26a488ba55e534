"""The contract between an agent and the engine."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from fogwalk.arrays import Floats, Ints
from fogwalk.learning.component import Axis, Component
from fogwalk.learning.equation import Equation
from fogwalk.learning.percept import Percept as Percept
from fogwalk.learning.rng import Rng
from fogwalk.learning.task import Task

# Field(..., json_schema_extra=at_start) marks a parameter that only `setup` reads.
at_start: dict[str, Any] = {"at_start": True}


class Family(StrEnum):
    """The headings that agents are listed under, in the order of a course."""

    PLANNING = "Dynamic programming"
    LEARNING = "Learning from experience"
    HIDDEN_STATE = "Memory and beliefs"
    PROFIT_SHARING = "Profit sharing"
    STORES = "Searching a store"
    BASELINES = "Baselines"
    OWN = "Your own"


class _StepFields(NamedTuple):
    seen: Percept
    action: int
    reward: float
    next: Percept
    terminated: bool  # the episode really ended: nothing follows, so do not bootstrap
    truncated: bool  # the step limit cut it short: `next` still has a value
    reached_goal: bool


class Step(_StepFields):
    """One move. `action` is the one really taken, which differs from `act`'s when steered.

    It unpacks as the seven fields above. The world's discount, `gamma`, is given by keyword.
    """

    gamma: float | None

    def __new__(cls, *fields: Any, gamma: float | None = None, **named: Any) -> Self:
        step = super().__new__(cls, *fields, **named)
        step.gamma = gamma
        return step

    @property
    def discount(self) -> float:
        """What the next value is multiplied by: the world's discount, or 0 if it terminated."""
        if (gamma := getattr(self, "gamma", None)) is None:
            raise ValueError("this Step has no discount. Make it with Step(…, gamma=self.gamma)")
        return 0.0 if self.terminated else float(gamma)

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**{**self._asdict(), **vars(self), **changes})


class AgentParams(BaseModel):
    """An agent's settings. Each becomes an attribute of the agent, a slider and a `--set` key."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True
    )


class Agent(Component):
    """Subclass this, create your state in `setup`, and write `act` and `learn`.

    `begin`, `act`, `learn`, `cut_short` and whatever they call are compiled; the other methods
    are plain Python, and run on a copy. Attributes that start with `_` are saved and rewound like
    the rest, but not shown.
    """

    Params: ClassVar[type[AgentParams]] = AgentParams
    name: ClassVar[str]  # by default the class's name, as `my-agent`
    main_table: ClassVar[str | None] = None  # greedy means greedy in this; by default the first
    display_names: ClassVar[Mapping[str, str]] = {}  # for its attributes: {"h": "Preferences H"}
    has_memory: ClassVar[bool] = False  # never freeze it for a score, whatever its code shows
    only_learns: ClassVar[bool] = False  # `learn` keeps no memory that `act` needs. Not inherited
    suggested: ClassVar[bool] = False  # a candidate for when the user names no agent
    given_model: ClassVar[bool] = False  # it plans with `task.model`, and is labelled so
    needs_symbols: ClassVar[bool] = False
    needs_sight: ClassVar[bool] = False  # it reads `seen.view`
    needs_cell: ClassVar[bool] = False  # it reads `seen.cell`
    needs_state: ClassVar[bool] = False  # each state must have one observation of its own
    needs_rewards_of_zero_or_more: ClassVar[bool] = False
    takes_importance: ClassVar[bool] = False  # through `task.handover`
    # For handing over anything else: the name of the kind that `hand_over` gives, and of the kind
    # that `setup` reads from `task.handover.data`.
    gives_handover: ClassVar[str | None] = None
    takes_handover: ClassVar[str | None] = None

    task: Task  # for the plain-Python methods
    rng: Rng  # the stream that `act` is given, for use anywhere else
    gamma: float  # the world's discount
    actions: int  # how many there are

    if TYPE_CHECKING:
        # Not inherited, and not reserved: an agent may also use these names for its own state.
        title: ClassVar[str]  # for people; by default its name in words, as `My agent`
        family: ClassVar[str]  # the heading that it is listed under: a `Family`, or any text

        def __getattr__(self, parameter: str) -> Any: ...

    def setup(self, task: Task) -> None:
        """Give every attribute its first value. The parameters are already in place."""

    def begin(self, seen: Percept) -> None:
        """An episode starts."""

    def act(self, seen: Percept, rng: Rng) -> int:
        """Choose an action, taking all randomness from `rng`."""
        raise NotImplementedError("an agent needs an `act` method")

    def learn(self, step: Step) -> None:
        """Take in one move."""

    def cut_short(self, seen: Percept) -> None:
        """The step limit, or a user who moved the agent, stopped the episode at `seen`."""

    def policy(self) -> Floats | None:
        """The probability of each action under each observation.

        Scores and explanations use it only where it can be shown to be what `act` does.
        """
        return None

    def action_values(self, seen: Percept) -> Floats | None:
        """Each action's value just before `act(seen)`, if no table's row holds it."""
        return None

    def action_probabilities(self, seen: Percept) -> Floats | None:
        """The probabilities that `act(seen)` would choose by, given all that it remembers."""
        return None

    def belief(self) -> Floats | None:
        """Its own probability for each state, if it was given the model."""
        return None

    def memory_state(self) -> Floats | None:
        """The numbers that hold what it remembers of this episode."""
        return None

    def pictures(self) -> Mapping[str, Any]:
        """What it has in mind, by title, for the window to draw."""
        return {}

    def explain(self, step: Step, before: Self) -> Sequence[str | Equation]:
        """The rule with this step's numbers in it, as equations or lines of text.

        `before` is the agent as it was. `named_terms` gives what the step passed to `name_terms`.
        """
        return []

    def explain_entry(
        self, table: str, index: tuple[int, ...], before: Self
    ) -> Sequence[str | Equation]:
        """Like `explain`, for one of the many entries that a step updates. Empty if it cannot."""
        return []

    def acted_on(self) -> str | None:
        """The table that the last action was read from, if not the main one."""
        return None

    def status(self) -> Mapping[str, str]:
        """A few labelled words for the window, such as the present phase."""
        return {}

    def views(self, steps: int) -> Mapping[str, Floats]:
        """Further overlays by observation and action, derived from the tables."""
        return {}

    def importances(self) -> Mapping[str, float] | None:
        """Importance by symbol name, for another task to start from. Overriding it offers that."""
        return None

    def hand_over(self) -> Any:
        """JSON-like data for another run to start from, or None while there is none."""
        return None

    def carry(self, earlier: Self, numbers: Mapping[Axis, Ints]) -> bool:
        """Copy what `earlier` learned, and return True; or leave that to Fogwalk.

        For each axis that has changed, `numbers[axis][old]` is the new number, or -1 for none.
        """
        return False

    def inherit(self, earlier: Self) -> None:
        """Adjust after the tables of `earlier` were carried into this new run."""
