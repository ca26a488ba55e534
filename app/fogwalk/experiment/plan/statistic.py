"""The keys that say how many runs' results become one with an interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from fogwalk.config.validation import TomlTable
from fogwalk.errors import FogwalkError

Average = Literal["mean", "median", "iqm"]
Across = Literal["seeds", "stores"]

FEWEST_TO_RESAMPLE = 5  # with fewer seeds or stores, no bootstrap interval is right 95% of the time
_AVERAGES = {"mean": "mean", "median": "median", "iqm": "interquartile mean"}


class StatisticKeys(TomlTable):
    """A figure or claim takes those that it leaves out from the top of the file."""

    average: Average | None = None
    across: Across | None = None


class InStore(Protocol):
    @property
    def store(self) -> int | None: ...


@dataclass(frozen=True)
class Statistic:
    average: Average = "mean"
    across: Across = "seeds"

    def chosen_by(self, keys: StatisticKeys) -> "Statistic":
        return Statistic(keys.average or self.average, keys.across or self.across)

    @property
    def title(self) -> str:
        return _AVERAGES[self.average]

    def stores(self, tasks: Sequence[InStore]) -> list[int]:
        """Each task's store, counted from 0. All are 0 if the interval is only across seeds."""
        seeds = [task.store for task in tasks]
        if self.across == "seeds" or None in seeds:
            return [0] * len(tasks)
        numbers = {seed: number for number, seed in enumerate(dict.fromkeys(seeds))}
        return [numbers[seed] for seed in seeds]

    def wording(self, tasks: Sequence[InStore]) -> str:
        stores = max(self.stores(tasks)) + 1
        across = f"{stores} stores and the seeds" if stores > 1 else "seeds"
        return f"{self.title}, with a 95% interval across {across}"


def check_across(keys: StatisticKeys, tasks: Sequence[InStore]) -> None:
    """For the tasks of a figure or claim that itself asks for an interval across stores."""
    if keys.across == "stores" and not max(Statistic(across="stores").stores(tasks)):
        raise FogwalkError(
            'across = "stores" needs two or more generated `stores`, and no other worlds. List '
            "such `tasks`, or remove `across`."
        )
