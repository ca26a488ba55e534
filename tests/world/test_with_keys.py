"""Replacing keys of a world's file."""

import numpy as np
import pytest

from fogwalk import FogwalkError, load_world
from fogwalk.world import WorldSource, world_from_source
from fogwalk.world.with_keys import check_world_key, with_keys

MAP = "map = '''\nS.P\n..G\n'''\n"
PIT = "[legend]\nP = { reward = -1, ends = true }\n"
LATER = "[[changes]]\nat_step = 5\ngoal_reward = 2\n"


def built(text, values=None, **options):
    return world_from_source(with_keys(WorldSource(text=text, **options), values or {}))


def outcomes(world):
    found = world.model.outcomes
    return np.column_stack([found.next_state, found.probability, found.reward]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        MAP + PIT,
        MAP + PIT + "[motion]\nslip = 0.5  # a comment\n",
        MAP + "motion = { slip = 0.5 }\n" + PIT,
        MAP + "motion.diagonals = false\nlegend.P.ends = true\nmotion.slip = 0.5\n",
        MAP + "[legend.P]\nends = true\n[motion]\n[legend.G]\n",
        (MAP + PIT).replace("\n", "\r\n"),
    ],
)
def test_however_a_file_is_laid_out_it_gives_the_world_that_typing_the_keys_would(text):
    typed = built(MAP + "discount = 0.5\n" + PIT.replace("-1", "-7") + "[motion]\nslip = 0.2\n")
    world = built(text, {"motion.slip": 0.2, "legend.P.reward": -7, "discount": 0.5})
    assert (outcomes(world), world.model.discount) == (outcomes(typed), 0.5)
    assert outcomes(world) != outcomes(built(text))


def test_the_file_stays_readable_and_the_options_stay():
    source = with_keys(load_world("store-a", goal="fish").source, {"sight.radius": 5})
    assert "# S is the entrance" in source.text
    assert world_from_source(source).goal == "fish"


def test_a_bare_map_a_full_stop_and_an_entry_of_a_list():
    world = built("S%G\n...", {"legend...reward": -2}, format="text", legend=(("%", "wall"),))
    assert (world.shortest_path, world.model.outcomes.reward.min()) == (4, -2)
    assert built(MAP + PIT + LATER, {"changes.1.at_step": 9}).changes[0][0] == 9


def test_a_table_of_chances_has_only_its_discount():
    text = "discount: 0.9\nvalues: reward\nstates: 2\nactions: 1\nT: 0\nuniform\nR: 0 : * : * 1\n"
    assert built(text, {"discount": 0.5}, format="pomdp").model.discount == 0.5
    with pytest.raises(FogwalkError, match=r"no 'motion\.slip'"):
        built(text, {"motion.slip": 0.5}, format="pomdp")


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("legend.Q.reward", "The map has no 'Q'"),
        ("changes.2.at_step", "a list of 1, counted from 1"),
        ("changes.0.at_step", "a list of 1, counted from 1"),
        ("legend.P.reward.sd", "a single value"),
        ("slip", "Write 'motion.slip'"),
        ("sight.radios", "Did you mean 'sight.radius'"),
    ],
)
def test_a_key_that_the_world_lacks_is_refused(key, words):
    with pytest.raises(FogwalkError, match=words):
        check_world_key(key)
        built(MAP + PIT + LATER, {key: 1})
