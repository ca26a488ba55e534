"""How much sooner the solver reaches the bounds that SARSOP has after ten seconds.

    python tests/bench/solver.py POMDPSOL MODELS --keep FOLDER

POMDPSOL is SARSOP's program, and MODELS a folder with the public .pomdp files named below.
Both solvers are timed in CPU seconds, with their set-up but without reading the file.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from solver_models import FAMILIES

import fogwalk as fw
from fogwalk.analysis.solver import Solver
from fogwalk.world.convert import convert_world

PUBLIC = (
    "hallway.POMDP",
    "hallway2.POMDP",
    "office",
    "mit.POMDP",
    "tag_avoid.pomdp",
    "rock_sample_5_4.v2.pomdp",
    "auvnavigation2d.pomdp",
    "network.POMDP",
)
SECONDS, GAP = 10, 1e-3
PRINTED = 1e-8  # the precision of SARSOP's figures
# A row of its progress. The time, in the first column, may run into the number of trials.
ROW = re.compile(r"^ (\d+\.\d{,4})\d* *\d+ +\d+ +(\S+) +(\S+) +\S+ +\d+ +\d+ *$", re.MULTILINE)


def model_files(models, folder, seed):
    """By name, a file that both solvers can read."""
    for name in PUBLIC:
        if not (path := folder / f"{name.split('.')[0]}.pomdp").exists():
            convert_world(fw.load_world(name if name == "office" else models / name), path)
        yield path
    path = folder / "hallway-0.999.pomdp"
    path.write_text((folder / "hallway.pomdp").read_text().replace("nt: 0.95", "nt: 0.999"))
    yield path
    for family in FAMILIES:
        if not (path := folder / f"{family.__name__}-{seed}.pomdp").exists():
            path.write_text(family(np.random.default_rng(seed)))
        yield path


def sarsop(program, path):
    """Its last bounds, and when it first had them."""
    if not (log := path.with_suffix(".log")).exists():
        options = ["-p", str(GAP), "--timeout", str(SECONDS), "-o", path.with_suffix(".policy")]
        log.write_bytes(subprocess.check_output([program, path, *options]))
        path.with_suffix(".policy").unlink()
    rows = np.array(ROW.findall(log.read_text()), float)
    return rows[(rows[:, 1:] == rows[-1, 1:]).all(axis=1)][0]


def seconds_to_match(world, lower, upper, seed):
    def has_both(bounds):
        return bounds.lower >= lower - PRINTED * abs(lower) and (
            bounds.upper <= upper + PRINTED * abs(upper)
        )

    began = time.process_time()
    bounds = Solver(world, seed=seed).advance(gap=0, work=SECONDS * 10**6, progress=has_both)
    return time.process_time() - began if has_both(bounds) else np.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pomdpsol", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder that keeps SARSOP's results")
    parser.add_argument("--seed", type=int, default=1, help="of the generated models")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    fw.solve("tiger")  # so that compiling is not timed
    print("| Model | States | SARSOP's bounds | SARSOP | Fogwalk | Sooner by | Slowest repeat |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for path in model_files(given.models, folder, given.seed):
            theirs, lower, upper = sarsop(given.pomdpsol, path)
            world = fw.load_world(path)
            times = [seconds_to_match(world, lower, upper, seed) for seed in range(given.repeats)]
            ours = statistics.median(times)
            print(
                f"| `{path.stem}` | {world.model.states:,} | {lower:.5g} to {upper:.5g} "
                f"| {theirs:.1f} s | {ours:.3f} s | {theirs / ours:.0f}× "
                f"| {theirs / max(times):.0f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
