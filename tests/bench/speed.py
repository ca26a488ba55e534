"""Learning steps per CPU-second, beside the peers, on one core: python -m tests.bench.speed

Needs the `bench` extra. Fogwalk's figures include creating each run, with history on.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

if hasattr(os, "sched_setaffinity"):  # before JAX counts the cores
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import fogwalk as fw
from fogwalk.learning.starter import starter_agent
from fogwalk.world import WorldSource, world_from_source
from tests.bench.peers import gymnasium_peer, jax_peer
from tests.bench.peers import workloads as w

STEPS = {1: 20_000_000, 40: 1_000_000}  # in each run, by the number of seeds


def rate(work):
    """Millions of steps a CPU-second: the median of five spells, after a warm-up."""
    work()
    rates = []
    for _ in range(5):
        steps, began = 0, time.process_time()
        while (spent := time.process_time() - began) < 0.3:
            steps += work()
        rates.append(steps / spent / 1e6)
    return statistics.median(rates)


def fogwalk(world, agent, params=None, seeds=1):
    def work():
        for seed in range(seeds):
            run = fw.Run(world, agent, seed, params)
            run.advance(steps=STEPS[seeds])
            assert run.goals
            assert not run.interpreted_because
        return seeds * STEPS[seeds]

    return rate(work)


def main():
    grid, pomdp = (
        world_from_source(WorldSource(text=text)) for text in (w.grid_file(), w.pomdp_file())
    )
    sarsa = {"traces": "replacing", "trace_decay": w.LAMBDA}
    on_grid = {"alpha": w.GRID_ALPHA, "epsilon": w.EPSILON}
    workloads = {
        "W1": (grid, "q-learning", on_grid | {"initial": 0}),
        "W2": (pomdp, "sarsa", sarsa | {"alpha": w.POMDP_ALPHA, "temperature": w.TAU}),
        "W3": (grid, "sarsa", sarsa | on_grid | {"exploration": "epsilon"}),
    }
    print(f"{'':14}{'Fogwalk':>9}{'JAX':>9}{'ratio':>9}{'Gymnasium':>11}")
    for name, setting in workloads.items():
        for seeds in STEPS:
            ours, theirs = fogwalk(*setting, seeds), rate(jax_peer.prepare(name, seeds))
            plain = f"{rate(gymnasium_peer.prepare(name)):11.2f}" if seeds == 1 else ""
            print(f"{name}, {seeds:2} seeds  {ours:9.1f}{theirs:9.1f}{ours / theirs:9.2f}{plain}")

    with tempfile.TemporaryDirectory() as folder:
        (starter := Path(folder) / "starter.py").write_text(starter_agent("starter"), "utf-8")
        for world, agent in (
            ("store-a", "q-learning"),
            ("office", "onps"),
            ("store-b", "symbol-transfer"),
            ("store-a", starter),
            ("office", "actor-critic"),
            ("store-b", "symbol-planner"),
            ("store-a", "monte-carlo"),
            ("store-a", "double-q"),
            ("store-a", "dyna-q"),
            ("random-walk", "td-prediction"),
        ):
            print(f"{Path(agent).stem} in {world}: {fogwalk(fw.load_world(world), agent):.1f}")


if __name__ == "__main__":
    main()
