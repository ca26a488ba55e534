"""What can be worked out from a world's model: scores, the best possible policies, belief."""

from fogwalk.analysis.belief import BeliefFilter
from fogwalk.analysis.evaluation import evaluate
from fogwalk.analysis.score import Score
from fogwalk.analysis.yardsticks import Yardsticks, yardsticks

__all__ = ["BeliefFilter", "Score", "Yardsticks", "evaluate", "yardsticks"]
