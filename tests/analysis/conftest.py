import numpy as np
import pytest

from fogwalk.world import WorldSource, world_from_source


@pytest.fixture
def world_from():
    return lambda text, format="toml": world_from_source(WorldSource(text=text, format=format))


@pytest.fixture
def random_policy():
    def random_policy(world, seed=0):
        model = world.model
        return np.random.default_rng(seed).dirichlet(np.ones(model.actions), model.observations)

    return random_policy
