"""Loading an agent's files, and noticing what its code reads."""

import sys

import pytest

import fogwalk as fw
from fogwalk.learning import find_agent
from fogwalk.learning.starter import starter_agent

AGENT = "\nfrom fogwalk.learning import Agent\nclass Mine(Agent): pass\n"


@pytest.fixture
def load(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "path_importer_cache", {})
    return lambda code: find_agent(write("mine.py", code + AGENT))


def value_in(spec):
    return sys.modules[spec.cls.__module__].VALUE


@pytest.mark.parametrize(
    ("helper", "code"),
    [
        ("part.py", "from part import VALUE"),
        ("part.py", "from .part import VALUE"),
        ("kit/__init__.py", "from kit import VALUE"),
        ("kit/part.py", "from kit.part import VALUE"),
        ("part.py", "import importlib; VALUE = importlib.import_module('part').VALUE"),
        ("far/part.py", "import sys; sys.path.insert(0, 'far'); from part import VALUE"),
        ("far/kit/__init__.py", "import sys; sys.path.insert(0, 'far'); from kit import VALUE"),
    ],
)
def test_a_helper_is_read_afresh_and_carried(load, write, helper, code):
    file = write(helper, "VALUE = 1")
    first = load(code)
    assert not first.is_stale()
    file.write_text("VALUE = 2")
    assert first.is_stale() and (value_in(first), value_in(load(code))) == (1, 2)
    file.unlink()
    assert not first.is_stale()  # an editor may be about to put it back
    assert not first.folder.is_current() and value_in(first.bundle().open()) == 1


def test_what_a_method_would_import_later_is_carried(load, write):
    for name in ("a.py", "kit/b.py", "kit/c.py", "unused.py"):
        write(name, "from . import c" if name == "kit/b.py" else "")
    spec = load("def later():\n    import a\n    from kit.b import anything")
    assert spec.folder.sources.keys() == {"mine.py", "a.py", "kit/b.py", "kit/c.py"}


def test_a_file_that_was_looked_for_in_vain_is_noticed_when_it_comes(load, write):
    spec = load("try: import extra\nexcept ImportError: pass")
    assert not spec.is_stale()
    write("extra.py", "")
    assert spec.is_stale()


def test_files_and_variables_that_were_read_are_watched(load, write, monkeypatch):
    code = "import os; VALUE = [open('data.txt').read(), os.environ.get('RATE')]"
    monkeypatch.delenv("RATE", raising=False)
    data = write("data.txt", "1")
    spec = load(code)
    assert spec.folder.inputs.digests().keys() == {str(data), "RATE"}
    assert spec.folder.is_current() and load(code) is spec
    monkeypatch.setenv("RATE", "0.5")
    assert spec.folder.inputs.changed() == "RATE"
    assert not (again := load(code)).is_stale() and again.bundle().digest != spec.bundle().digest
    data.write_text("2")
    assert again.folder.inputs.changed() == str(data)


@pytest.mark.parametrize(
    ("code", "doubt"),
    [
        ("import json, numpy.linalg; from os import path; from math import *", None),
        ("open('log', 'w').close()", None),
        ("import random", "imports random"),
        ("import numpy.random", "imports numpy.random"),
        ("import numpy as np; np.random", "uses numpy.random"),
        ("from os import *", "imports too much of os"),
        ("import os; os.getcwd()", "uses `getcwd`"),
        ("eval('1')", "uses `eval`"),
        ("import os; os.listdir()", "calls os.listdir"),
        ("import os; list(os.environ)", "lists the environment"),
        ("import pickle; pickle.loads(b'crandom\\nRandom\\n.')", "imports random"),
        ("open('log', 'w').close(); open('log').close()", "reads and writes"),
        ("open('log', 'w+').close()", "reads and writes"),
        ("import os; open(os.devnull).close()", "reads"),
        ("import os; open(os.open('mine.py', os.O_RDONLY)).close()", "reads a file descriptor"),
    ],
)
def test_what_cannot_be_watched_raises_a_doubt(load, code, doubt):
    spec = load(code)
    found = spec.folder.inputs.doubt
    assert found.startswith(doubt) if doubt else found is None
    assert (load(code) is spec) == (doubt is None)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "mine.py, line 1: ZeroDivisionError: division by zero\n    1 / 0$"),
        ("import json\njson.loads('')", r"mine.py, line 2: JSONDecodeError: .*\n    json.loads"),
        ("import part", r"part.py, line 2: KeyError\n    raise KeyError$"),
        ("x = 1\nx +", r"mine.py, line 2: SyntaxError: .*\n    x \+$"),
    ],
)
def test_a_mistake_is_shown_at_the_users_own_line(load, write, code, message):
    write("part.py", "x = 1\nraise KeyError")
    with pytest.raises(fw.FogwalkError, match=message):
        load(code)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(fw.FogwalkError, match=r"Cannot read .*absent\.py"):
        find_agent(tmp_path / "absent.py")


@pytest.mark.parametrize(
    ("stem", "name"),
    [("my_own-one", "MyOwnOne"), ("sarsa", "MySarsa")]
    + [(stem, "MyAgent") for stem in ("2nd", "none", "step")],
)
def test_the_starter_is_named_after_its_file_where_it_can_be(stem, name):
    assert f"class {name}(" in starter_agent(stem)
