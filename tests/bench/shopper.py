"""The shopper's speed, and its first goals in harder stores: python -m tests.bench.shopper"""

import time
import tomllib

import numpy as np

import fogwalk as fw
from fogwalk.world import WorldSource, world_from_source
from fogwalk.world.stores import DEPARTMENTS, store_text

TESTED, TOURED = range(1, 11), range(101, 121)
LARGE = (133, 98)
HEADINGS = "[motion]\nheadings = true\n"


def turned(text):
    rows = tomllib.loads(text)["map"].strip()
    return text.replace(rows, "\n".join(map("".join, zip(*rows.split(), strict=True))))


STORES = {
    "as generated": store_text,
    "turned by a quarter": lambda seed: turned(store_text(seed)),
    "slip 0.2": lambda seed: store_text(seed) + "[motion]\nslip = 0.2",
    "miss 0.2, mistake 0.1": lambda seed: store_text(seed) + "miss = 0.2\nmistake = 0.1",
    "cone of 90 degrees": lambda seed: store_text(seed) + "angle = 90\n" + HEADINGS,
    "twice the area": lambda seed: store_text(seed, (60, 44)),
    "ten times the area": lambda seed: store_text(seed, LARGE),
}


def tour(size=None):
    relations = None
    for seed in TOURED:
        world = world_from_source(WorldSource(text=store_text(seed, size)))
        run = fw.Run(world, "shopper", seed, {"survey": True}, transfer_from=relations)
        run.advance(episodes=1)
        relations = run.handover()
    return relations


def errands(text_of):
    sources = (WorldSource(text=text_of(s), goal=g) for s in TESTED for g in DEPARTMENTS.values())
    return list(map(world_from_source, sources))


def first_goals(worlds, relations):
    """The mean steps to the first goal, and the steps for each CPU-second on the way there."""
    steps, seconds = [], 0.0
    for seed, world in enumerate(worlds):
        run = fw.Run(world, "shopper", seed, transfer_from=relations)
        run.prepare()
        began = time.process_time()
        run.advance(episodes=1)
        seconds += time.process_time() - began
        assert run.goals
        steps.append(run.steps)
    return f"{np.mean(steps):9.0f}{sum(steps) / seconds:11,.0f}"


def main():
    relations = tour()
    print(f"{'':26}{'With':>9}{'steps/s':>11}{'Without':>9}{'steps/s':>11}")
    for name, text_of in STORES.items():
        worlds = errands(text_of)
        print(f"{name:26}{first_goals(worlds, relations)}{first_goals(worlds, None)}", flush=True)
    print(f"{'  learned at that size':26}{first_goals(worlds, tour(LARGE))}")


if __name__ == "__main__":
    main()
