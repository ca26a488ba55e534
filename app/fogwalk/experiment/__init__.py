"""Many runs, their statistics, figures and report."""

from typing import TYPE_CHECKING, Any

from fogwalk.experiment.plan.find import list_experiments, starter_text

if TYPE_CHECKING:
    from fogwalk.experiment.runner import run_experiment

__all__ = ["list_experiments", "run_experiment", "starter_text"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that listing experiments does not wait for numba and scipy.
    if name != "run_experiment":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fogwalk.experiment.runner import run_experiment

    return run_experiment
