"""What the planners earn, and how fast they act: python -m tests.bench.planners [WORLD…]"""

import sys
from pathlib import Path
from time import process_time

import fogwalk as fw

WORLDS = ["tiger", "parr-russell", "t-maze", "cheese-maze", "heaven-hell", "grid-4x3", "office"]
TRIALS, HORIZON, STEPS = 4000, 250, 20_000


def measure(world, agent):
    fw.Run(fw.load_world(world), agent, params={"work": 1} if agent != "qmdp" else {}).prepare()
    began = process_time()
    run = fw.Run(fw.load_world(world), agent)
    run.prepare()
    planned = process_time()
    run.advance(steps=STEPS)
    step = (process_time() - planned) / STEPS
    score = run.score(trials=TRIALS, horizon=HORIZON)
    promise = dict(run.moment().status).get("Its plan earns", "")
    print(
        f"{Path(world).stem:14} {agent:15} {score.value:8.3f} ± {score.error:.3f}  {promise:18}"
        f"plans in {planned - began:.2f} s, {step * 1e6:.1f} µs a step",
        flush=True,
    )


if __name__ == "__main__":
    for world in sys.argv[1:] or WORLDS:
        for agent in ("qmdp", "belief-planner"):
            measure(world, agent)
