"""How good is good: what chance, and the best possible policies, achieve in a world."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fogwalk.analysis.infinite_horizon import TOLERANCE
from fogwalk.analysis.markov_chain import Situations, situations_of
from fogwalk.analysis.mdp_optimum import best_against_clock, best_stationary
from fogwalk.analysis.memoryless_search import MOST_SITUATIONS, best_memoryless_policy
from fogwalk.analysis.metrics import Score
from fogwalk.analysis.policy_evaluation import evaluate
from fogwalk.formatting import figure
from fogwalk.world import World

_SEARCH_DISCOUNT = 0.999  # stands in for 1, at which a policy's return may not exist
BEST_POSSIBLE = "best possible"


class Band(NamedTuple):
    """A level that is known only to lie between two bounds."""

    lower: float
    upper: float

    def __str__(self) -> str:
        return " to ".join(dict.fromkeys(map(figure, self)))


@dataclass(frozen=True)
class Yardsticks:
    """The two best policies are best by discounted return; by another measure one may do better."""

    uniform: Score
    shortest_path: int | None
    state_visible: Score | None
    best_memoryless: Score | None
    notes: tuple[str, ...]  # why any is missing
    best_possible: Band | None = None  # by discounted return; see `BestPossible`

    def levels(self, measure: str) -> dict[str, float]:
        """Each yardstick's finite level, by name, for one of `Score`'s fields."""
        scores = {
            "uniform policy": self.uniform,
            "best memoryless": self.best_memoryless,
            "state visible": self.state_visible,
        }
        levels = {label: getattr(score, measure) for label, score in scores.items() if score}
        if measure == "mean_steps" and self.shortest_path is not None:
            levels["shortest path"] = float(self.shortest_path)
        return {label: level for label, level in levels.items() if np.isfinite(level)}

    def lines(self, measure: str) -> dict[str, float]:
        """Label → level, for a plot."""
        return merged_lines(self.levels(measure), measure)

    def band(self, measure: str) -> Band | None:
        return self.best_possible if measure == "value" else None

    def band_to_draw(self, measure: str) -> Band | None:
        return band_to_draw(self.band(measure), self.levels(measure))

    def as_json(self) -> dict[str, Any]:
        return {
            name: item.as_json() if isinstance(item, Score) else item
            for name, item in vars(self).items()
        } | {"best_possible": self.best_possible and self.best_possible._asdict()}


def band_to_draw(band: Band | None, levels: dict[str, float]) -> Band | None:
    """None where memory gains nothing, since the line of the best memoryless policy shows it."""
    memoryless = levels.get("best memoryless", math.nan)
    return None if band and math.isclose(band.upper, memoryless, rel_tol=1e-3) else band


def merged_lines(levels: dict[str, float], measure: str) -> dict[str, float]:
    """Yardsticks at one level share a line. The shortest path, when among them, says it all."""
    labels: dict[float, list[str]] = {}
    for label, level in levels.items():
        same = next((other for other in labels if math.isclose(other, level, rel_tol=1e-6)), level)
        labels.setdefault(same, []).append(label)
    lines = {}
    for level, names in labels.items():
        label = "shortest path" if "shortest path" in names else " = ".join(names)
        may_be_beaten = label == "best memoryless" and measure != "value"
        lines[f"{label} (by return)" if may_be_beaten else label] = level
    return lines


_measured: WeakKeyDictionary[World, dict[int | None, Yardsticks]] = WeakKeyDictionary()


def yardsticks(world: World, horizon: int | None = None) -> Yardsticks:
    """The world's yardsticks for episodes cut after `horizon` steps. Remembered once worked out."""
    known = _measured.setdefault(world, {})
    if horizon not in known:
        known[horizon] = _measure(world, horizon)
    return known[horizon]


def _measure(world: World, horizon: int | None) -> Yardsticks:
    uniform = evaluate(world, horizon=horizon)
    situations, discount = situations_of(world.model), world.model.discount
    notes = []
    stationary = cache(partial(best_stationary, situations, discount, horizon))
    against_clock = best_against_clock(situations, discount, horizon)
    visible = against_clock or stationary()
    if visible is None:
        notes.append(
            "The best policy with the state visible was not found: the values did not "
            "converge in time. Give a short horizon."
        )
    memoryless = best = None
    if _observation_gives_state(situations):
        memoryless = stationary()
        if visible and (against_clock or not horizon or discount**horizon <= TOLERANCE):
            best = Band(visible.value, visible.value)
    elif len(situations.start) <= MOST_SITUATIONS:
        policy = best_memoryless_policy(situations, min(discount, _SEARCH_DISCOUNT))
        memoryless = evaluate(world, policy, horizon)
    else:
        notes.append(
            f"The best memoryless policy was not searched for: the world has over "
            f"{MOST_SITUATIONS:,} combinations of state and sensor reading."
        )
    if memoryless and uniform.value > memoryless.value:  # the search knows nothing of the horizon
        memoryless = uniform
    return Yardsticks(uniform, world.shortest_path, visible, memoryless, tuple(notes), best)


def _observation_gives_state(situations: Situations) -> bool:
    situation, observation = situations.sees.nonzero()
    state_seen = np.zeros(situations.sees.shape[1], dtype=np.int64)
    state_seen[observation] = situations.state[situation]
    return bool((state_seen[observation] == situations.state[situation]).all())
