import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from fogwalk.errors import FogwalkError
from fogwalk.world import list_worlds, load_world
from fogwalk.world.core import limits
from fogwalk.world.formats.starter import starter_text
from fogwalk.world.schema import schema_text
from tests.world.helpers import grid_text, world_of

AS_PEOPLE_SAVE = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "indented": lambda text: text.replace("\n", "\n    "),
    "blank lines": lambda text: text.replace("'''", "\n\n'''\n  \n").replace("= \n\n", "= "),
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("habit", AS_PEOPLE_SAVE)
@pytest.mark.parametrize("name", ["store-a", "office", "tiger"])
def test_files_as_people_save_them(tmp_path, name, habit):
    clean, path = load_world(name), tmp_path / "お店 é.TOML"
    path.write_bytes(AS_PEOPLE_SAVE[habit](clean.source.text).encode())
    model = load_world(path).model
    assert list(model.state_names) == list(clean.model.state_names)
    assert np.array_equal(model.outcomes.next_state, clean.model.outcomes.next_state)


def test_names_match_however_their_accents_are_stored():
    text = grid_text("é..S", tables='[legend]\n"é" = { symbol = "パン café" }')
    decomposed = unicodedata.normalize("NFD", text)
    assert world_of(decomposed, goal="パン café").shortest_path == 2
    assert world_of(text, goal=unicodedata.normalize("NFD", "パン café")).shortest_path == 2


@pytest.mark.parametrize("name", ["maze.txt", "maze", "maze.dat"])
def test_a_bare_map_opens_under_any_ending_that_names_no_other_format(tmp_path, name):
    (tmp_path / name).write_text("\n#####\n#S.G#\n#####\n\n")
    world = load_world(tmp_path / name)
    assert (world.name, world.shortest_path) == ("maze", 2)


def test_the_users_worlds_are_listed_but_hide_no_bundled_one(home):
    (home / "worlds").mkdir()
    (home / "worlds" / "mine.txt").write_text("S.G")
    (home / "worlds" / "cliff.toml").write_text("map = 'S.G'")
    assert {"mine", "cliff", "cliff.toml"} <= list_worlds().keys()
    assert (load_world("mine").shortest_path, load_world("cliff").shortest_path) == (2, 13)


def test_files_that_cannot_be_read_say_why(tmp_path):
    (tmp_path / "wide.toml").write_text("map = 'SG'", encoding="utf-16")
    (tmp_path / "model.pomdpx").write_text("<?xml?>")
    with (tmp_path / "huge.toml").open("wb") as file:
        file.truncate(2 * limits.FILE_BYTES)
    cases = {"wide.toml": "as UTF-8", "model.pomdpx": "XML", "huge.toml": "32 MB", "": "folder"}
    for name, words in cases.items():
        with pytest.raises(FogwalkError, match=words):
            load_world(tmp_path / name)
    (tmp_path / "wide.mdp").write_text("states: 1", encoding="utf-16")
    with pytest.raises(FogwalkError, match="as UTF-8"):
        load_world(tmp_path / "wide.mdp")
    with pytest.raises(FogwalkError, match="Did you mean 'office'"):
        load_world("ofice")


def test_an_old_comment_in_another_encoding_does_no_harm(tmp_path):
    (tmp_path / "old.mdp").write_text("# Hervé\nstates: 2 actions: 1 T: 0 uniform", "latin-1")
    assert load_world(tmp_path / "old.mdp").model.states == 2


def test_the_starter_works_with_its_examples_switched_on():
    text = starter_text('A "new" world')
    assert world_of(text).name == 'A "new" world'
    switched_on = re.sub(r"^# (?!headings)(\w+ = )", r"\1", text, flags=re.MULTILINE)
    assert world_of(switched_on).model.observations == 18


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "world.schema.json"
    remedy = "python -m fogwalk.world.schema > docs/world.schema.json"
    assert published.read_text(encoding="utf-8") == schema_text(), remedy


def test_loading_needs_no_compiler():
    code = "import sys, fogwalk.world as w; w.load_world('store-a'); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_manuals_examples_are_worlds():
    manual = (Path(__file__).parents[2] / "docs" / "worlds.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert [world_of(text).shortest_path for text in examples] == [6, 8, 3, 2, 2]
