"""What can be worked out from a world's model: scores, the best possible policies, belief."""

from fogwalk.analysis.baselines import Yardsticks, yardsticks
from fogwalk.analysis.belief import BeliefFilter
from fogwalk.analysis.policy_evaluation import evaluate
from fogwalk.analysis.score import Score

__all__ = ["BeliefFilter", "Score", "Yardsticks", "evaluate", "yardsticks"]
