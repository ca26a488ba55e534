"""Many runs, their statistics, figures and report."""

from fogwalk.experiment.plan.find import list_experiments, starter_text

__all__ = ["list_experiments", "starter_text"]
