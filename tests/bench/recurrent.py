"""What `recurrent` learns, and how soon: python -m tests.bench.recurrent [FOLDER] [--seeds 1 2 3]

FOLDER holds the public .pomdp files. Without it, only bundled worlds are measured. Times are CPU
seconds of learning, without compiling and scoring.
"""

import argparse
import math
import time
from pathlib import Path

import fogwalk as fw

BUNDLED = ("t-maze", "cheese-maze", "heaven-hell")
FILES = """4x3.95.POMDP cheese.95.POMDP hallway.POMDP heavenhell_3.pomdp loadunload.pomdp
mini-hall2.POMDP network.POMDP paint.95.POMDP shuttle.95.POMDP tiger.95.POMDP tmaze5.POMDP"""


def learn(run, steps):
    began = time.process_time()
    run.advance(steps=steps - run.steps)
    assert not run.interpreted_because
    return time.process_time() - began


def score(run, steps):
    """From about that many steps, in trials that leave out a thousandth of the discounted time."""
    horizon = math.ceil(math.log(1e-3) / math.log(run.world.model.discount))
    return run.score(trials=steps // horizon, horizon=horizon)


def office(seeds):
    world = fw.load_world("office")
    print(f"Compiling, or loading from the cache: {learn(fw.Run(world, 'recurrent'), 1):.1f} s")
    for seed in seeds:
        run, seconds = fw.Run(world, "recurrent", seed), 0.0
        for steps in (500_000, 1_000_000, 3_000_000, 10_000_000):
            seconds += learn(run, steps)
            found = score(run, 4_000_000 if steps == 10_000_000 else 1_000_000)
            print(
                f"office, seed {seed}, {steps:>10,} steps, {seconds:4.1f} s: "
                f"{found.value:.4f} ± {found.error:.4f}",
                flush=True,
            )


def small_world(name, seeds):
    world = fw.load_world(name)
    lower, shares = fw.solve(world, seconds=2).lower, []
    for seed in seeds:
        run = fw.Run(world, "recurrent", seed)
        learn(run, 3_000_000)
        found = score(run, 600_000)
        shares.append(f"{found.value / lower:.1%} ± {found.error / lower:.1%}")
    print(f"{Path(name).name:20} of {lower:8.3f}: {', '.join(shares)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103])
    given = parser.parse_args()
    office(given.seeds)
    files = [given.folder / name for name in FILES.split()] if given.folder else []
    for name in (*files, *BUNDLED):
        small_world(name, given.seeds)


if __name__ == "__main__":
    main()
