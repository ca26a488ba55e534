"""Seconds of CPU to load large worlds, each in a new process, with imports and peak memory.

Run it as `python tests/bench/world_loading.py [MORE FILES]`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from fogwalk.world.stores import store_text

MEASURE = """
import resource, sys, time
from fogwalk.errors import FogwalkError
from fogwalk.world import load_world
try:
    world = load_world(sys.argv[1])
    said = f"{world.model.states:,} states, shortest path {world.shortest_path}"
    if world.symbols:
        world.symbols.sightings(world.symbols.noise_floor[: world.symbols.noise_count])
        said += f", {len(world.symbols.instance_symbol)} instances"
except FogwalkError:
    said = "refused"
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(f"{time.process_time():5.2f} s {peak:5.0f} MB  {said}")
"""


def scattered_map(side):
    """A Moving AI map with one cell in five blocked."""
    rows = np.where(np.random.default_rng(0).random((side, side)) < 0.2, "@", ".")
    return f"type octile\nheight {side}\nwidth {side}\nmap\n" + "\n".join(map("".join, rows))


def main():
    open_floor = "\n".join(["S" + "." * 1023, *["." * 1024] * 1022, "." * 1023 + "G"])
    texts = {
        "store.toml": store_text(1),
        "store-13-times.toml": store_text(1, (150, 120)),
        "512.map": scattered_map(512),
        "1024.map": scattered_map(1024),
        "1024-slippery.toml": f"map = '''{open_floor}'''\n[motion]\nslip = 0.2",
        "1024-headings.toml": f"map = '''{open_floor}'''\n[motion]\nheadings = true",
        "largest-dense.mdp": "states: 2236 actions: 1 T: * uniform R: * : * : 0 1",
        "two-billion.mdp": "states: 2000000000 actions: 4",
        "vast-dense.mdp": "states: 400000 actions: 4 T: * uniform",
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_text(text)
        for path in [Path(folder, name) for name in texts] + list(map(Path, sys.argv[1:])):
            result = subprocess.check_output([sys.executable, "-c", MEASURE, path], text=True)
            print(f"{path.name:24} {result}", end="")


if __name__ == "__main__":
    main()
