"""What the solver gives: two bounds, and a policy that earns the lower one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from fogwalk.analysis.solver.policy import Policy
from fogwalk.errors import FogwalkError


class Interval(NamedTuple):
    """Bounds on the best return from the start, and on the best from any other belief."""

    lower: float = -math.inf
    upper: float = math.inf
    least: float = -math.inf
    most: float = math.inf

    @property
    def gap(self) -> float:
        return self.upper - self.lower

    def narrowed(self, other: "Interval") -> "Interval":
        lower, upper = max(self.lower, other.lower), min(self.upper, other.upper)
        least, most = max(self.least, other.least), min(self.most, other.most)
        return Interval(lower, max(lower, upper), least, most)  # they may cross by rounding

    def cut(self, worth: float) -> "Interval":
        """For episodes that are cut at a step where a reward is still `worth` this much.

        The best uncut policy loses at most `most` there. The best cut one could go on for `least`.
        """
        if worth == 0:
            return Interval(self.lower, self.upper)
        return Interval(
            self.lower - worth * max(self.most, 0), self.upper - worth * min(self.least, 0)
        )


@dataclass(frozen=True)
class Bounds:
    """The best expected discounted return is at least `lower`, and at most `upper`."""

    lower: float
    upper: float
    seconds: float
    work: int
    horizon: int | None
    notes: tuple[str, ...]
    find_policy: Callable[[], Policy] | None = field(default=None, repr=False, compare=False)

    @property
    def gap(self) -> float:
        return self.upper - self.lower

    @cached_property
    def policy(self) -> Policy:
        """It is built when first read, from all that the solver has found by then."""
        if self.find_policy is None:
            raise FogwalkError("These bounds were kept without their policy. Solve again for one.")
        policy = self.find_policy()
        vars(self)["find_policy"] = None  # so that the solver's memory can go
        return policy

    def as_json(self) -> dict[str, Any]:
        names = "lower", "upper", "gap", "seconds", "work", "horizon", "notes"
        return {name: getattr(self, name) for name in names}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"find_policy": None}
