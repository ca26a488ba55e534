"""How often a 95% interval holds the true average, on simulated results.

python -m tests.bench.intervals
"""

from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
from scipy import stats

from fogwalk.experiment.plan.statistic import Statistic
from fogwalk.experiment.stats.averaging import Averaging

REPEATS = {"mean": 10_000, "median": 300, "iqm": 300}
TRUTHS = {"mean": np.mean, "median": np.median, "iqm": lambda each: stats.trim_mean(each, 0.25)}
SHAPES = {
    "normal": lambda luck: luck,
    "skewed": np.exp,
    "some fail": lambda luck: 0.1 * luck - 5 * (luck < -0.84),  # one run in five
}
# The deviation of a store's luck, a seed's luck and the rest.
SOURCES = {"runs": (0, 0, 1), "stores": (0.8, 0, 0.6), "seeds": (0, 0.8, 0.6), "all": (0.58,) * 3}


def draw(rng, shape, source, stores, seeds, repeats):
    """[store, seed, repeat]"""
    sizes = (stores, 1), (1, seeds), (stores, seeds)
    parts = zip(SOURCES[source], sizes, strict=True)
    return SHAPES[shape](sum(rng.normal(0, spread, (*size, repeats)) for spread, size in parts))


@cache
def true_average(average, shape, source):
    return TRUTHS[average](draw(np.random.default_rng(0), shape, source, 1, 1, 400_000).ravel())


def coverage(average, across, shape, source, stores, seeds, repeats):
    rng, truth = np.random.default_rng(1), true_average(average, shape, source)
    tasks = [SimpleNamespace(store=store) for store in range(stores)]
    samples = draw(rng, shape, source, stores, seeds, repeats)
    band = Averaging(Statistic(average, across), tasks).band(samples)
    return np.mean((band.low <= truth) & (truth <= band.high))


def main():
    designs = [
        ("seeds", ["runs"], [(1, 5), (1, 10), (1, 30)]),
        ("seeds", ["runs", "seeds"], [(8, 5), (8, 20)]),
        ("stores", list(SOURCES), [(5, 5), (5, 20), (20, 5)]),
        ("seeds", ["stores"], [(5, 20)]),  # what is lost by leaving the stores out
    ]
    for (across, sources, sizes), average, shape in product(designs, TRUTHS, SHAPES):
        found = [
            coverage(average, across, shape, source, *size, REPEATS[average])
            for source, size in product(sources, sizes)
        ]
        print(
            f"across {across}, luck of {'/'.join(sources)}, {sizes}, {average}, {shape}:",
            f"lowest {min(found):.1%}, mean {np.mean(found):.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
