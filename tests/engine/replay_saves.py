"""Replays saves from step 0, and prints the names of those that do not arrive.

It is a script, since the features of the processor can only be switched off as Python starts.
"""

import sys
from pathlib import Path

import fogwalk as fw

FEATURES = Path(__file__).parent / "fixtures" / "arithmetic" / "features.py"


def replays(path):
    run = fw.Run.load(path, FEATURES if path.stem == "features" else None)
    assert run.needs_replay
    run.explain()
    assert not run.interpreted_because
    return run.earliest == 0


if __name__ == "__main__":
    print([path.name for path in map(Path, sys.argv[1:]) if not replays(path)])
