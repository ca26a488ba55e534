"""What an agent is told about its world, and the tables that it makes."""

import numpy as np
import pytest

from fogwalk import load_world
from fogwalk.learning import Handover, Task
from fogwalk.learning.tables import views_of
from tests.runs import SHOP, world_from

TASK = Task(world_from(SHOP), None)


def test_it_describes_the_world():
    source = Handover("meat", {})
    task = Task(world_from("discount = 0.5\n" + SHOP), source)
    assert (task.discount, task.step_limit, task.goal, task.handover) == (0.5, 40, "meat", source)
    assert (task.observations, task.actions) == (len(task.observation_names), 4)
    assert list(task.action_names) == ["up", "right", "down", "left"]
    assert (task.symbols, task.instances) == (4, 5)  # three shelves, and two instances of noise
    assert {"meat", "fish", "bread"} < set(task.symbol_names)
    bare = Task(world_from("S.G"), None)
    assert (bare.symbols, bare.instances, bare.symbol_names) == (0, 0, ())


def test_a_table_has_the_axes_asked_for():
    table = TASK.table("instance", 7, "action", fill=2, dtype=np.int8)
    assert (table.shape, table.axes) == ((5, 7, 4), ("instance", "index", "action"))
    assert table.dtype == np.int8 and (table == 2).all()
    assert TASK.table("action").tolist() == [0, 0, 0, 0]
    with pytest.raises(ValueError, match="Did you mean 'action'"):
        TASK.table("actions")


def test_a_table_keeps_its_axes_only_while_it_keeps_its_shape():
    made = TASK.table("instance", "action")
    assert views_of(np.ones((5, 4)), made)[""].axes == ("instance", "action")
    assert views_of(np.ones((6, 4)), made)[""].axes == ("index", "index")
    assert views_of(np.ones((5, 4)), np.ones((5, 4)))[""].axes == ("index", "index")
    assert views_of(np.ones(3), None)[""].values().tolist() == [1, 1, 1]


@pytest.mark.parametrize("value", [[1.0], np.array(1.0), np.array(["a"]), np.ma.ones(2)])
def test_only_plain_arrays_of_numbers_are_tables(value):
    assert not views_of(value, None)


def test_a_world_is_the_same_under_another_file_name(write):
    one, other, edited = (
        Task(load_world(write(name, text)), None)
        for name, text in [("a.txt", "S.G"), ("b.txt", "S.G"), ("a.txt", "S..G")]
    )
    assert one.has_world_of(other) and not one.has_world_of(edited)


def test_pairs_are_written_for_formulas():
    assert Task(world_from("S.G"), None).pair(1, 1) == "1,0 →"
    tiger = Task(load_world("tiger"), None)
    assert tiger.pair(0, 0) == f"{tiger.observation_names[0]} · listen"
