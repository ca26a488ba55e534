"""Steps for each second of CPU time of agents that use dicts, sets, lists and deques."""

from pathlib import Path
from time import process_time

import fogwalk as fw

AGENTS = "DictDyna", "PairQ", "EpisodeList", "NStep", "Replay", "Curious", "Sweeping"


def speed(run, steps):
    began = process_time()
    run.advance(steps)
    return steps / (process_time() - began)


if __name__ == "__main__":
    for name in AGENTS:
        run = fw.Run("maze", f"{Path(__file__).with_name('students.py')}:{name}")
        run.prepare()
        python = run.copy(interpreted=True)
        slow = speed(python, 3000)
        run.advance(3000)
        assert run.moment().recent == python.moment().recent
        fast = speed(run, 1_000_000)
        assert not run.interpreted_because
        print(f"{name:12} {fast:12,.0f} compiled {slow:8,.0f} interpreted", flush=True)
