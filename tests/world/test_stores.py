import numpy as np
import pytest

from fogwalk.errors import FogwalkError
from fogwalk.world import load_world, world_from_source
from fogwalk.world.shortest_paths import cell_distances
from fogwalk.world.stores import store_source, store_text


@pytest.fixture(scope="module")
def stores():
    sources = [store_source(seed) for seed in range(40)]
    return [
        world_from_source(s) for s in sources + [store_source(seed, (36, 28)) for seed in range(10)]
    ]


def test_a_seed_gives_one_layout_of_its_own(stores):
    assert store_text(3) == stores[3].source.text
    assert len({store.grid.tile_at.tobytes() for store in stores}) == len(stores)


def test_every_department_is_there_and_all_floor_can_be_reached(stores):
    for store in stores:
        assert store.goals == load_world("store-a").goals
        grid = store.grid
        grid.ends[:] = False
        assert (cell_distances(grid, grid.start) >= 0).sum() == (~grid.solid).sum()
    for goal in stores[0].goals:
        assert (
            world_from_source(stores[0].source.model_copy(update={"goal": goal})).shortest_path > 0
        )


def test_related_departments_are_nearer_than_others(stores):
    def apart(one, other):
        def middle(grid, name):
            return np.argwhere(grid.symbol_at == grid.symbol_names.index(name)).mean(axis=0)

        return np.mean(
            [np.linalg.norm(middle(s.grid, one) - middle(s.grid, other)) for s in stores]
        )

    assert apart("meat", "fish") < 0.7 * apart("meat", "produce")
    assert apart("meat", "seasoning") < 0.7 * apart("meat", "household")
    assert apart("drinks", "liquor") < 0.7 * apart("drinks", "tofu")


def test_a_large_store_has_hundreds_of_instances():
    assert world_from_source(store_source(1, (150, 110))).grid.instance_at.max() > 150
    with pytest.raises(FogwalkError, match="Choose a size"):
        store_text(1, (5, 5))
