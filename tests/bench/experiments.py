"""Time and peak memory of the bundled experiments, and exact scoring on large worlds.

    python tests/bench/experiments.py [NAME ...]

Run it twice: the first time may include compiling.
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from fogwalk.analysis.baselines import yardsticks
from fogwalk.analysis.policy_evaluation import evaluate
from fogwalk.world import WorldSource, world_from_source

FOGWALK = [sys.executable, "-c", "from fogwalk.cli import main; main()"]


def time_experiment(name):
    """Memory is the sum of every process's resident set, which counts shared pages twice."""
    with tempfile.TemporaryDirectory() as folder:
        began, peak, cpu_before = time.perf_counter(), 0, children_cpu()
        command = psutil.Popen(
            [*FOGWALK, "experiment", name, "--out", folder], stdout=subprocess.DEVNULL
        )
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [command, *command.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.1)
        assert command.returncode == 0
        wall, cpu = time.perf_counter() - began, children_cpu() - cpu_before
        print(f"{name}: {wall:.1f} s, {cpu:.1f} CPU-s, {peak / 2**20:.0f} MB")


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_scoring(side):
    rows = ["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"]
    world = world_from_source(WorldSource(text="\n".join(rows), format="text"))
    for work in (evaluate, yardsticks):
        began = time.process_time()
        work(world)
        print(f"{work.__name__}, open {side}×{side} map: {time.process_time() - began:.2f} CPU-s")


if __name__ == "__main__":
    for experiment in sys.argv[1:] or ("profit-sharing", "symbol-transfer"):
        time_experiment(experiment)
    for map_side in () if sys.argv[1:] else (64, 512):
        time_scoring(map_side)
