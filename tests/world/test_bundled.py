import numpy as np
import pytest

from fogwalk import paths
from fogwalk.analysis.policy_evaluation import evaluate
from fogwalk.world import WorldSource, load_world, world_from_source
from tests.world.helpers import (
    assert_sound,
    dense_sensor,
    dense_transitions,
    iterated_value,
    outcomes_of,
)

NAMES = sorted(path.stem for path in paths.bundled("worlds").glob("*.toml"))


@pytest.mark.parametrize("name", NAMES)
def test_each_is_sound_and_can_be_rebuilt_from_its_source(name):
    world = load_world(name)
    assert_sound(world)
    again = world_from_source(WorldSource.model_validate_json(world.source.model_dump_json()))
    assert np.array_equal(again.model.outcomes.next_state, world.model.outcomes.next_state)
    assert world.description and world.source.text.startswith("#")


@pytest.mark.parametrize(
    ("name", "uniform", "visible"),
    [("parr-russell", 0.893032, 1.9), ("grid-4x3", 0.366736, 1.588), ("office", 0.0264849, 0.576)],
)
def test_returns_match_the_reference(name, uniform, visible):
    world = load_world(name)
    assert float(f"{evaluate(world).value:.6g}") == uniform
    assert iterated_value(world.model, 400, np.max) == pytest.approx(visible, abs=5e-4)


def test_office_is_hallway2_outside_the_goal(public_data):
    office, hallway = (
        load_world("office").model,
        load_world(public_data / "pomdp/hallway2.POMDP").model,
    )
    ours = np.r_[:68, [68] * 4, 69:89]  # by their state; we have one goal state for their four
    outside = ours != 68
    merged = dense_transitions(hallway) @ np.eye(89)[ours]
    assert np.allclose(dense_transitions(office)[ours][outside], merged[outside], atol=1e-9)
    # The file cuts each chance to six decimals, and gives the remainder to the last of 16.
    assert np.allclose(dense_sensor(office)[ours], dense_sensor(hallway)[:92, :17], atol=16e-6)


def test_store_paths_match_the_reference_total():
    paths = {
        (store, goal): load_world(store, goal=goal).shortest_path
        for store in ("store-a", "store-b")
        for goal in load_world(store).goals
    }
    assert len(paths) == 30
    assert round(2000 * np.mean(list(paths.values()))) == 60133
    # Nothing is in the way: from 40,28 to 28,1, and from 3,30 to 12,1.
    assert (paths["store-a", "meat"], paths["store-b", "meat"]) == (12 + 27, 9 + 29)


@pytest.mark.parametrize("store", ["store-a", "store-b"])
def test_stores_keep_the_floorplans(public_data, store):
    assert (public_data / f"stores/{store}.txt").read_text() in load_world(store).source.text


def test_cliff_sends_the_agent_back_without_ending():
    cliff = load_world("cliff")
    assert outcomes_of(cliff, "5,2", "down") == {("0,3", -100, False): 1}
    assert iterated_value(cliff.model, 50, np.max) == -13


def test_tiger_has_the_textbook_uniform_value():
    assert evaluate(load_world("tiger")).value == pytest.approx(-91 / 3 / 0.05)
