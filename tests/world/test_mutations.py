"""However a valid file is damaged, the result is a sound world or a clear error."""

import os
import random
import re

import pytest

from fogwalk.world import InvalidFile, load_world
from fogwalk.world.formats.cassandra.write import pomdp_text
from fogwalk.world.formats.starter import starter_text
from tests.world.helpers import assert_sound, grid_text, world_of
from tests.world.test_graphs import GRAPH
from tests.world.test_moving_ai import map_text
from tests.world.test_pomdp import HEAD

ROUNDS = int(os.environ.get("FOGWALK_MUTATIONS", "250"))
SHOP = grid_text(
    "MM.FF", "..C..", "..S..",
    keys='goal = "meat"\nstart = [2, 2]\nends = ["0,2"]',
    tables='[legend]\nM = { symbol = "meat" }\nF = { symbol = "fish", wall = false }\n'
    "C = { restart = true }\n[sight]\nradius = 3\nnoise_symbols = 2\n[sensors]\nwrong_cell = 0.1",
)  # fmt: skip
SAMPLES = {
    "starter": ("toml", starter_text),
    "shop": ("toml", lambda: SHOP),
    "office": ("toml", lambda: load_world("office").source.text),
    "graph": ("toml", lambda: GRAPH),
    "tiger": ("toml", lambda: load_world("tiger").source.text),
    "bare": ("text", lambda: "#####\n#S..#\n#.#G#\n#####\n"),
    "moving-ai": ("map", lambda: map_text("..@T", ".SW.", "G..O")),
    "entries": ("pomdp", lambda: "".join(pomdp_text(load_world("parr-russell")))),
    "matrices": (
        "pomdp",
        lambda: (
            HEAD
            + "start: .5 .5\nT: * identity\nT: go : a reset\nO: go\n1 0\n.5 .5\nR: go : a\n1 2\n3 4"
        ),
    ),
    "mdp": (
        "pomdp",
        lambda: "states: 2\nactions: a b\nstart: 0\nT: * uniform\nR: a : 0 1 2\nR: b : * : 1 : * 3",
    ),
}
STRANGERS = [
    *("0", "1", "-1", "0.5", "1e999", "1e-320", "nan", "2000000000", "9" * 5000, "true", '""'),
    *("[]", "{}", "[[1]]", "[0, 0]", "2020-01-01", "{ to = 1 }"),
    *("*", ":", "#", "＃", "\n", " ", "\0", "\r", "é", "肉", "²"),
    *("\\", "'''", '"', ",", "=", "G", "S"),
]  # fmt: skip


def mutate(text, dice):
    pieces = re.findall(
        dice.choice([r'"[^"\n]*"|[\w.-]+|\W', r".*\n?", r"(?s).", r"\{.*?\}|\[.*?\]|(?s:.)"]), text
    )
    solid = [index for index, piece in enumerate(pieces) if piece.strip()] or [0]
    at, other = dice.choice(solid), pieces[dice.choice(solid)]
    pieces[at] = dice.choice(
        ["", other, pieces[at] * 2, pieces[at].upper(), *dice.sample(STRANGERS, 3)]
    )
    return "".join(pieces[: at + 1] if dice.random() < 0.03 else pieces) or " "


@pytest.mark.parametrize("sample", SAMPLES)
def test_damaged_files_give_a_world_or_a_clear_error(sample):
    format, make = SAMPLES[sample]
    original = re.sub(r"(?m)^# .*\n|  # .*", "", make())
    world_of(original, format)
    dice, refused = random.Random(sample), 0
    for _ in range(ROUNDS):
        text = original
        for _ in range(dice.randint(1, 2)):
            text = mutate(text, dice)
        try:
            assert_sound(world_of(text, format))
        except InvalidFile as error:
            refused += 1
            assert error.problems and str(error).startswith("world.toml:")
        except Exception as error:
            error.add_note(text[:3000])
            raise
    assert 0 < refused < ROUNDS
