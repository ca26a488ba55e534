"""Seeking, breakpoints, saves and a long run: python -m tests.bench.time_travel [MINUTES]"""

import random
import resource
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

from fogwalk.agents.q_learning import QLearning

import fogwalk as fw
from fogwalk.engine.export import export_tables
from fogwalk.world import WorldSource, world_from_source


def milliseconds(action, *arguments, **options):
    began = perf_counter()
    action(*arguments, **options)
    return 1000 * (perf_counter() - began)


def open_floor(side):
    rows = ["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"]
    return world_from_source(WorldSource(text="\n".join(rows), format="text"))


def seeking(run):
    dice, seeks, backs, explains = random.Random(0), [], [], []
    for _ in range(30):
        seeks.append(milliseconds(run.seek, dice.randrange(9, run.furthest)))
        backs += [milliseconds(run.seek, run.steps - 1) for _ in range(3)]
        explains.append(milliseconds(run.explain))
    return (
        f"worst of 30: seek {max(seeks):.0f} ms, step back {max(backs):.0f} ms, "
        f"explain {max(explains):.0f} ms"
    )


def saving(run):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.fogwalk"
        save, load = milliseconds(run.save, path), milliseconds(fw.Run.load, path)
        export = milliseconds(export_tables, run, path.with_suffix(".csv"))
    return f"save {save:.0f} ms, load {load:.0f} ms, CSV {export:.0f} ms"


def breakpoints():
    def speed(advance):
        run = fw.Run("store-a", "q-learning")
        run.prepare()
        elapsed = milliseconds(advance, run)
        assert run.steps == 50_000_000
        return run.steps / elapsed

    free = speed(lambda run: run.advance(steps=50_000_000))
    for condition in ("reward > 5", "episode 999999999", "td_error > 5", "q(40,28 up) > 5"):
        share = speed(lambda run, c=condition: run.until(c, limit=50_000_000)) / free
        print(f"with the breakpoint '{condition}': {share:.0%} of full speed")


def first_difference():
    """Two agents with different code, so that every step has to be compared."""

    class Late(QLearning):
        def setup(self, task):
            super().setup(task)
            self.count = 0

        def act(self, seen, rng):
            self.count += 1
            return (super().act(seen, rng) + (self.count == 50_000_000)) % self.actions

    runs = [fw.Run("store-a", agent) for agent in (QLearning, Late)]
    for run in runs:
        run.prepare()
    began, used = perf_counter(), process_time()
    step = fw.first_difference(*runs)
    print(
        f"first difference at step {step:,}: {perf_counter() - began:.2f} s, "
        f"{process_time() - used:.2f} s of processor time"
    )


def long_run(minutes):
    run, end = fw.Run("parr-russell", "onps"), perf_counter() + 60 * minutes
    run.advance(steps=2**60, progress=lambda _: perf_counter() > end)
    curve = milliseconds(lambda: run.moment().curve)
    print(f"parr-russell for {minutes:g} min: {run.steps:,} steps, {run.episodes:,} episodes")
    print(f"  curve of {len(run.curve):,} points in {curve:.1f} ms; {seeking(run)}")
    print(f"  peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def main():
    if sys.argv[1:]:
        long_run(float(sys.argv[1]))
        return
    for label, world, agent in (
        ("store-b", "store-b", "symbol-transfer"),
        ("office", "office", "sarsa"),
        ("512×512", open_floor(512), "q-learning"),
    ):
        run = fw.Run(world, agent)
        run.advance(steps=100_000_000)
        print(f"{agent} in {label} after 100M steps: {seeking(run)}; {saving(run)}")
    breakpoints()
    first_difference()


if __name__ == "__main__":
    main()
