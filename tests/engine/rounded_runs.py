"""Runs whose state depends on how each function rounds. The frozen saves were made from them."""

import math
from functools import cache
from hashlib import sha256

import numpy as np

import fogwalk as fw
from fogwalk.world import world_from_source
from fogwalk.world.stores import store_source
from tests.engine.replay_saves import FEATURES
from tests.runs import SHOP, world_from

FOLDER = FEATURES.parent
# Python 3.11 and 3.12 give different sums for these chances.
NOISY_SHOP = SHOP.replace("slip = 0.2", "noise = { left = 0.1, right = 0.2, back = 0.3 }")


@cache
def rounds_as_the_frozen_saves_did():
    """Whether native arithmetic here is that of the computer that made the earlier saves."""
    x, matrices = np.linspace(0.01, 9, 20_000), np.random.default_rng(0).random((20, 12, 12))
    functions = math.exp, math.log, math.cos, math.tanh, lambda each: 0.5**each
    results = [list(map(function, x.tolist())) for function in functions]
    results += [np.exp(-x), np.log(x), matrices @ matrices, sum([0.1, 0.2, 0.3])]
    digest = sha256(b"".join(np.array(each).tobytes() for each in results))
    return digest.hexdigest().startswith("6753b3c7b327c8de")


def rounded_runs(features=FEATURES):
    """By the agent's name."""
    runs = {}

    def add(agent, params=None, world=None, steps=2000, source=None):
        run = fw.Run(world or world_from(NOISY_SHOP), agent, 1, params, runs.get(source))
        run.advance(steps=steps // 2)
        if not (world or params):
            run.change_world(world_from(NOISY_SHOP.replace("#.##.B.#", "#.#..B.#")))
        run.advance(steps=steps // 2)
        runs[run.agent.name] = run

    add(features, steps=1000)
    add("actor-critic", steps=20_000)
    add("sarsa", {"exploration": "softmax", "alpha_half_life": 77}, steps=20_000)
    add("recurrent", {"units": 13, "batch": 20})
    add("qmdp")
    add("belief-planner", {"work": 50_000}, "office", 200)
    add("symbol-importance", steps=20_000)
    add("symbol-transfer", source="symbol-importance")
    add("symbol-planner", source="symbol-importance")
    add("shopper", {"survey": True}, world_from_source(store_source(1)), 3000)
    add("shopper", world=world_from_source(store_source(2)), steps=300, source="shopper")
    return runs
