import pytest

from fogwalk import build_world
from fogwalk.scene.graph.bearings import compass_places, named_bearings


@pytest.mark.parametrize(
    ("names", "quarter_turns"),
    [
        ("n s e w", [0, 2, 1, 3]),
        ("N0 S0 E0 W0", [0, 2, 1, 3]),
        ("North South Catch", [0, 2, None]),
        ("go-left move_right stay", [3, 1, None]),
        ("north-east south", [0.5, 2]),
        ("forward left right", []),
        ("listen open-left open-right", []),
        ("n s sample check", []),
        ("left1 left2 right", []),
        ("a b e", []),
    ],
)
def test_actions_have_arrows_only_where_their_names_are_directions(names, quarter_turns):
    assert named_bearings(names.split()) == quarter_turns


def test_states_stand_where_the_named_moves_lead_unless_the_world_wraps_round():
    moves = {"up": -1j, "down": 1j, "left": -1, "right": 1}

    def places(step):
        world = build_world(0j, list(moves), lambda at, to: [(1, step(at, moves[to]), 0, False)])
        return compass_places(world.model, named_bearings(list(moves)))

    corner = places(lambda at, by: at + by if at + by in (0, 1, 1 + 1j) else at)
    assert corner.tolist() == [[0, 0], [1, 0], [1, 1]]
    assert places(lambda at, by: complex((at + by).real % 3)) is None
