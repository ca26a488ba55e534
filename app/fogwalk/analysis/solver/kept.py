"""The best bounds found so far, kept on disk."""

from fogwalk.analysis.solver.bounds import Bounds
from fogwalk.world import World


def kept_bounds(world: World, horizon: int | None = None) -> Bounds | None:
    """The tightest bounds that `solve` has kept for this model, if any."""
    return None
