"""Running experiments from the window, and opening their runs."""

from fogwalk.window.experiments.mode import Experiments

__all__ = ["Experiments"]
