"""`[[changes]]` in a world file, and the numbers that sliders set."""

import pytest

from fogwalk import FogwalkError, load_world
from fogwalk.world.settings import settings_of, with_settings, with_settings_of
from tests.runs import world_from

ROOM = "map = '''\nS.#\n..G\n'''\n[motion]\nslip = 0.2\n"


@pytest.mark.parametrize(
    ("name", "step", "paths"),
    [("blocking-maze", 1000, [10, 16]), ("shortcut-maze", 3000, [16, 10])],
)
def test_the_mazes_change_as_in_the_book(name, step, paths):
    world = load_world(name)
    assert [world.at(each).shortest_path for each in (step - 1, step)] == paths
    assert world.at(step).at(0) is world


def test_changes_add_up_and_every_observation_has_one_number():
    changes = "[[changes]]\nat_step = 5\nmap = '''\nS..\n#.G\n'''\n[[changes]]\nat_step = 9\n"
    world = world_from(f"{ROOM}{changes}discount = 0.5\nsensors.wrong_cell = 0.1\n")
    assert settings_of(world.at(9)) == {"discount": 0.5, "slip": 0.2, "step_reward": 0}
    assert world.at(9).grid.solid[1, 0] and world.at(8).model.discount == 0.95
    for model in (world.at(step).model for step in (0, 5, 9)):
        assert list(model.observation_names) == ["0,0", "1,0", "0,1", "1,1", "2,1", "2,0"]
        likeliest = model.sensor_matrix().toarray().argmax(axis=1)
        assert [model.observation_names[at] for at in likeliest] == list(model.state_names)


def test_a_graphs_change_names_only_what_differs():
    world = world_from(
        'actions = ["a", "b"]\nstart = "hall"\n[states]\nhall.on = { a = "left", b = "right" }\n'
        "left = { goal = true, reward = 1 }\nright = { ends = true }\n"
        '[[changes]]\nat_step = 3\nstates.left.reward = 4\nstates.hall.on.b = "left"\n'
    )
    paid = [world.at(step).model.outcomes.reward[:2].tolist() for step in (2, 3)]
    assert paid == [[1, 0], [4, 4]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("at_step = 5\nmap = '''\nS.#\n.?G\n'''", r":11:2: .*\?"),
        ("at_step = 5\nmap = '''\nS#.\n#.G\n'''", r":11:3: .*cannot be reached"),
        ("at_step = 5\ndiscont = 0.5", r":9:1: .*Did you mean 'discount'"),
        ("at_step = 5\ndiscount = 2", r":9:12: 'discount'"),
        ("at_step = 0\ndiscount = 0.5", r":8:11: 'at_step'"),
        ("discount = 0.5", "'at_step' is missing"),
        ("at_step = 5", "changes nothing"),
        ("at_step = 5\nname = 'Other'", "'name' cannot change"),
        ("at_step = 5\nmotion.headings = true", r":9:.*actions cannot change"),
        ("at_step = 5\nsensors.walls = ['up']", r":9:.*senses cannot change"),
        ("at_step = 5\ndiscount = 0\n[[changes]]\nat_step = 5\ndiscount = 1", ":11:.*in order"),
    ],
)
def test_a_mistake_in_a_change_is_placed_there(change, message):
    with pytest.raises(FogwalkError, match=message):
        world_from(f"{ROOM}[[changes]]\n{change}\n")


def test_a_setting_outlives_an_edit_unless_that_is_to_the_same_number():
    tuned = with_settings(world_from(ROOM), {"slip": 0.0, "step_reward": -1.0})
    assert len(tuned.model.outcomes.reward) == 20 and tuned.model.outcomes.reward.min() == -1
    edited = with_settings_of(tuned, world_from(ROOM.replace("0.2", "0.4")), step=0)
    assert settings_of(edited) == {"discount": 0.95, "slip": 0.4, "step_reward": -1}
    assert (
        with_settings(tuned, {"slip": None, "step_reward": None}).source == world_from(ROOM).source
    )


def test_only_the_discount_can_be_set_in_a_world_of_tables(tmp_path):
    (path := tmp_path / "coin.pomdp").write_text(
        "discount: 0.9\nvalues: reward\nstates: 2\nactions: 1\nobservations: 1\n"
        "T: * uniform\nO: * uniform\nR: * : * : * : * 1\n"
    )
    tuned = with_settings(load_world(path), {"discount": 0.5})
    assert (settings_of(tuned), tuned.model.discount) == ({"discount": 0.5}, 0.5)
