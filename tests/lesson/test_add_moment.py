"""A moment that is added to a lesson comes back exactly, also in another folder."""

import shutil

import pytest

from fogwalk import Run, load_world
from fogwalk.errors import FogwalkError
from fogwalk.lesson.add_moment import add_moment
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.runs import SceneBuilder
from fogwalk.lesson.saved_view import view_saved_with
from fogwalk.lesson.view import View
from fogwalk.world.settings import with_settings

AGENT = """
from pathlib import Path
from fogwalk.learning import Agent
from habits import TURN

class Mine(Agent):
    def setup(self, task):
        self.way = TURN + int({source}.read_text())
        self.log = []  # which keeps it from being compiled

    def act(self, seen, rng):
        return self.way

    def learn(self, step):
        self.log.append(step.reward)
"""


def at(step, world="maze", agent="q-learning", **options):
    run = Run(world, agent, **options)
    run.seek(step)
    return run


def handed_out(tmp_path, index=-1):
    """The runs of a scene, once the lesson's folder has moved and all else is gone."""
    shutil.move(tmp_path / "course", tmp_path / "student")
    shutil.rmtree(tmp_path / "own", ignore_errors=True)
    file = LessonFile(tmp_path / "student" / "week 1.toml")
    return SceneBuilder(file, range(len(file.spec.scenes))[index]).build()


def add(tmp_path, *runs, view=None, title="A/B?", caption=""):
    lesson = add_moment(tmp_path / "course" / "week 1.toml", runs, view or View(), title, caption)
    return lesson.spec.scenes[-1]


def test_plain_runs_are_a_few_keys_that_can_be_edited(tmp_path):
    world = with_settings(load_world("maze", start="0,0"), {"slip": 0.25})
    runs = at(70, world, seed=4, params={"alpha": 0.3}), at(70, world)
    view = View(overlays=["wedges:q", "traces"], zoom=2.5, breakpoints=["goal", "enter 77,7"])
    add(tmp_path, *runs, view=view, caption='Say "δ"\\\nagain')
    assert [path.name for path in (tmp_path / "course").iterdir()] == ["week 1.toml"]
    scene = LessonFile(tmp_path / "course" / "week 1.toml").spec.scenes[0]
    assert (scene.world, scene.start, scene.slip, scene.step) == ("maze", "0,0", 0.25, 70)
    assert (scene.runs[0].params, scene.caption) == ({"alpha": 0.3}, 'Say "δ"\\\nagain')
    assert (scene.overlays, scene.zoom, scene.breakpoints) == (["wedges:q"], 2.5, ["goal"])
    assert [run.digest() for run in handed_out(tmp_path)] == [run.digest() for run in runs]


def meddled(write):
    run = at(20)
    run.steer("down")
    run.set_params(epsilon=0.7)
    run.change_world(with_settings(run.world, {"slip": 0.5}))
    run.advance(steps=30)
    run.move("0,0")
    run.seek(40)  # so that one intervention lies ahead
    return run


@pytest.mark.parametrize(
    "make",
    [
        meddled,
        lambda write: at(30, tables_from=at(5000)),
        lambda write: at(30, write("own/hall.txt", "S...G")),
        lambda write: at(30, write("own/maze.toml", "map = 'S...G'")),  # a bundled world's name
        lambda write: at(200_000),
    ],
)
def test_any_other_run_comes_back_from_a_save_with_its_past_and_future(tmp_path, write, make):
    run = make(write)
    assert add(tmp_path, run).save
    [again] = handed_out(tmp_path)
    for step in (run.steps, run.steps + 100, 25):
        run.seek(step)
        again.seek(step)
        assert again.digest() == run.digest()


def test_two_versions_of_an_own_agent_travel_with_their_modules_and_data(tmp_path, write):
    write("own/way.txt", "1")
    agent = write("own/mine.py", AGENT.format(source='(Path(__file__).parent / "way.txt")'))
    runs = []
    for turn in (0, 1):
        write("own/habits.py", f"TURN = {turn}")
        runs.append(at(3, agent=agent))
    add(tmp_path, runs[0])
    for run in runs:
        run.steer("up")
    add(tmp_path, *runs)
    assert len(list(tmp_path.glob("course/*/mine-*"))) == 2
    assert runs[0].digest() != runs[1].digest()
    assert [run.digest() for run in handed_out(tmp_path)] == [run.digest() for run in runs]


@pytest.mark.parametrize("place", ["elsewhere/way.txt", "own/way.txt"])
def test_an_agent_that_could_not_travel_is_refused(tmp_path, write, place):
    write("own/habits.py", "TURN = 0")
    agent = write("own/mine.py", AGENT.format(source=f"Path({str(write(place, '1'))!r})"))
    with pytest.raises(FogwalkError, match=r"another computer|not the same agent"):
        add(tmp_path, at(3, agent=agent))
    assert not [path for path in tmp_path.glob("course/**/*") if path.is_file()]


def test_what_was_in_the_file_stays_byte_for_byte(tmp_path):
    (path := tmp_path / "course" / "week 1.toml").parent.mkdir()
    path.write_bytes(earlier := '\ufeff# 第1回\r\ntitle   = "Mine"  # no scenes yet'.encode())
    for count in (1, 2):
        add(tmp_path, at(count))
        assert path.read_bytes().startswith(earlier)
        earlier = path.read_bytes()
    assert earlier.count(b"\n") == earlier.count(b"\r\n")
    assert [scene.step for scene in LessonFile(path).spec.scenes] == [1, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("map = 'SG'", "not a lesson"),
        ('title = "T"\n[[scenes]]\ntitel = "S"', "week 1.toml:3"),
        ('title = "T"\nscenes = [{ title = "S", save = "x" }]', r"\[\[scenes\]\]"),
    ],
)
def test_a_file_that_cannot_take_a_scene_is_left_alone(tmp_path, write, text, words):
    path = write("course/week 1.toml", text)
    with pytest.raises(FogwalkError, match=words):
        add(tmp_path, meddled(write))
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], text)


@pytest.mark.parametrize(
    ("saved", "view"),
    [
        (
            b'{"overlays":["heat"],"speed":null,"focus":1}',
            View(overlays=["heat"], speed="full", focus=1),
        ),
        (b'{"speed":20.0,"tab":"Dreams","smell":true,"zoom":2}', View(speed=20, zoom=2)),
        (b"[1]", None),
        (b"\xff", None),
    ],
)
def test_the_view_of_an_older_or_a_newer_save_is_read_as_far_as_it_can_be(saved, view):
    run = at(0)
    run.attachments["view.json"] = saved
    assert view_saved_with(run) == view
