"""Wall-clock seconds for each command, small and large: python -m tests.bench.commands"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from fogwalk.world.stores import store_text

COMMANDS = """
train store-a --steps 1
train store-a --steps 1
train office --agent sarsa --steps 1
--help
list
check store-a
check big.toml
train store-a --episodes 2000 --save small.fogwalk
train big.toml --episodes 2000 --save big.fogwalk
evaluate office
evaluate small.fogwalk
evaluate big.fogwalk
trace small.fogwalk --steps 1000
trace big.fogwalk --steps 1000
render small.fogwalk --out a.png --overlay heat
render big.fogwalk --out b.png --overlay heat
render small.fogwalk --out a.gif
render big.fogwalk --out b.gif
export small.fogwalk --out a.csv
export big.fogwalk --out b.csv
convert store-a --out a.pomdp
convert big.toml --out b.pomdp
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "big.toml").write_text(store_text(7, size=(140, 95)), "utf-8")
        fresh = os.environ | {"FOGWALK_HOME": folder, "FOGWALK_CACHE": folder}
        print("The first and third commands compile; big.toml has ten times a store's area.")
        for line in COMMANDS.strip().splitlines():
            command, began = [sys.executable, "-m", "fogwalk", *line.split()], perf_counter()
            subprocess.run(command, cwd=folder, env=fresh, check=True, capture_output=True)
            print(f"{perf_counter() - began:6.2f}  {line}")


if __name__ == "__main__":
    main()
