import numpy as np
import pytest

from fogwalk.analysis.policy_evaluation import evaluate
from fogwalk.errors import FogwalkError
from fogwalk.world import load_world
from fogwalk.world.convert import convert_world
from tests.world.helpers import dense_sensor, dense_transitions, world_of
from tests.world.test_bundled import NAMES
from tests.world.test_graphs import GRAPH
from tests.world.test_moving_ai import map_text


def converted(world, path):
    convert_world(world, path)
    return load_world(path)


@pytest.mark.parametrize("name", NAMES)
def test_a_bundled_world_keeps_its_value_as_pomdp(tmp_path, name):
    world = load_world(name)
    if world.changes:
        with pytest.raises(FogwalkError, match="changes during a run"):
            convert_world(world, tmp_path / "out.pomdp")
        return
    back = converted(world, tmp_path / "out.pomdp")
    assert evaluate(back).value == pytest.approx(evaluate(world).value, rel=1e-10)
    assert np.allclose(dense_transitions(back.model), dense_transitions(world.model), atol=1e-15)


def test_a_policy_that_looks_keeps_its_value_when_states_must_be_split(tmp_path):
    text = GRAPH.replace("chance = 0.9", 'chance = 0.9, seen_as = "road"')
    text = text.replace("{ home = 0.75, road = 0.25 }", '"home"')
    world = world_of(text)
    back = converted(world, tmp_path / "out.pomdp")
    policy = np.array([[0.9, 0.1], [0.2, 0.8], [0.5, 0.5]])
    with_start = np.vstack([policy, policy[0]])
    assert back.model.states == 5
    assert evaluate(back, with_start).value == pytest.approx(evaluate(world, policy).value)


def test_names_are_made_legal_and_stay_distinct(tmp_path):
    states = "".join(
        f'[states."{name}"]\non."*" = "T"\n' for name in ("肉", "魚", "T", "a b", "a_b")
    )
    back = converted(world_of(f'actions = ["reset", "1"]\n{states}'), tmp_path / "out.pomdp")
    assert list(back.model.state_names) == ["s0", "s1", "sT", "a_b", "a_b_4"]
    assert back.model.action_names == ("areset", "a1")


@pytest.mark.parametrize("name", ["web-ad.POMDP", "bridge-repair.POMDP", "hallway.reset.pomdp"])
def test_an_imported_file_comes_back_the_same(public_data, tmp_path, name):
    world = load_world(public_data / "pomdp" / name)
    back = converted(world, tmp_path / "out.pomdp")
    assert np.allclose(dense_sensor(back.model), dense_sensor(world.model), atol=1e-15)
    assert np.array_equal(back.model.outcomes.reward, world.model.outcomes.reward)


def test_a_moving_ai_map_becomes_toml_with_its_ends_drawn(tmp_path):
    world = world_of(map_text(".GT.", "@..S"), "map", goal=(3, 1), step_limit=50)
    back = converted(world, tmp_path / "out.toml")
    assert "S.T.\n#..~\n" in back.source.text
    assert (back.shortest_path, back.step_limit, back.goal) == (4, 50, "3,1")


def test_options_are_written_into_toml_and_comments_stay(tmp_path):
    world = load_world("store-a", goal="fish")
    back = converted(world, tmp_path / "out.toml")
    assert back.source.text == world.source.text.replace('goal = "meat"', 'goal = "fish"')
    for path, words in ((back.path, "own file"), (tmp_path / "out.png", ".toml or .pomdp")):
        with pytest.raises(FogwalkError, match=words):
            convert_world(back, path)
