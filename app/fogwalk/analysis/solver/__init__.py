"""Bounds on the best return in a partially observable world."""

from fogwalk.analysis.solver.anytime import Solver, solve
from fogwalk.analysis.solver.bounds import Bounds
from fogwalk.analysis.solver.kept import kept_bounds
from fogwalk.analysis.solver.policy import Policy

__all__ = ["Bounds", "Policy", "Solver", "kept_bounds", "solve"]
