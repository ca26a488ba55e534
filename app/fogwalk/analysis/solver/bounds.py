"""What the solver gives: two bounds, and a policy that earns the lower one."""

from dataclasses import dataclass

from fogwalk.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Policy:
    """Alpha vectors. Take the action of the one whose product with the belief is largest."""

    vectors: Floats  # [vector, state]
    actions: Ints  # by vector


@dataclass(frozen=True)
class Bounds:
    """The best discounted return lies between `lower` and `upper`."""

    lower: float
    upper: float
    seconds: float
    notes: tuple[str, ...]
    policy: Policy
