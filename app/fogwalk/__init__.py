"""Fogwalk: a workbench for reinforcement-learning agents that see only part of their world."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fogwalk.errors import FogwalkError

if TYPE_CHECKING:
    from fogwalk.analysis.policy_evaluation import evaluate
    from fogwalk.analysis.solver import solve
    from fogwalk.engine import Run
    from fogwalk.engine.difference import first_difference, first_table_difference
    from fogwalk.experiment.runner import run_experiment
    from fogwalk.scene.export import picture
    from fogwalk.world import load_world
    from fogwalk.world.step_function import build_world

__all__ = [
    "FogwalkError",
    "Run",
    "build_world",
    "evaluate",
    "first_difference",
    "first_table_difference",
    "load_world",
    "picture",
    "run_experiment",
    "solve",
]

_HOMES = {
    "Run": "engine",
    "build_world": "world.step_function",
    "evaluate": "analysis.policy_evaluation",
    "first_difference": "engine.difference",
    "first_table_difference": "engine.difference",
    "load_world": "world",
    "picture": "scene.export",
    "run_experiment": "experiment.runner",
    "solve": "analysis.solver",
}


def __dir__() -> list[str]:
    return list(__all__)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `fogwalk --help` does not wait for numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'fogwalk' has no attribute {name!r}")
    return getattr(import_module(f"fogwalk.{_HOMES[name]}"), name)
