import numpy as np
import pytest

from fogwalk.world import WorldSource, build_world


@pytest.fixture
def world_from():
    return lambda text, format="toml": build_world(WorldSource(text=text, format=format))


@pytest.fixture
def random_policy():
    def random_policy(world, seed=0):
        model = world.model
        return np.random.default_rng(seed).dirichlet(np.ones(model.actions), model.observations)

    return random_policy
