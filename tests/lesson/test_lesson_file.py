"""Hand-written lessons: what they give, and what is said of their mistakes."""

import json
from pathlib import Path

import pytest

from fogwalk import Run, first_difference, load_world
from fogwalk.config.diagnostics import InvalidFile
from fogwalk.errors import FogwalkError
from fogwalk.lesson.check import check_lesson
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.find import is_lesson
from fogwalk.lesson.runs import SceneBuilder
from fogwalk.world import list_worlds

FIXTURES = Path(__file__).parent / "fixtures"
HEAD = 'title = "T"\n[[scenes]]\ntitle = "S"\n'
MAZE = 'world = "maze"\nruns = [{ agent = "q-learning" }]\n'
LEAVES_A_MARK = "open(__file__ + '.ran', 'w').close()\n"


def runs_of(write, keys, name="lesson.toml"):
    return SceneBuilder(LessonFile(write(name, HEAD + keys)), 0).build()


def test_a_scene_is_the_run_that_python_gives(write):
    keys = """
world = "maze"
start = "0,0"
step_limit = 300
runs = [{ agent = "q-learning", seed = 3, params = { alpha = 0.25 } }, { agent = "q-learning" }]
steer = ["right", "down"]
episode = 4
until = "goal"
"""
    left, right = runs_of(write, keys)
    world = load_world("maze", start="0,0", step_limit=300)
    twins = Run(world, "q-learning", 3, {"alpha": 0.25}), Run(world, "q-learning")
    for twin in twins:
        twin.steer("right")
        twin.steer("down")
    twins[0].advance(episodes=4)
    twins[0].until("goal")
    twins[1].seek(twins[0].steps)
    assert [left.digest(), right.digest()] == [twin.digest() for twin in twins]


def test_paths_are_relative_to_the_file_and_never_to_the_command(write, tmp_path, monkeypatch):
    write("course/maps/hall.txt", "S..G\n")
    write("maps/hall.txt", "S.......G\n")
    write("maze", "SG\n")
    write("only-here.txt", "SG\n")
    monkeypatch.chdir(tmp_path)

    def states(world):
        return runs_of(write, MAZE.replace("maze", world), "course/a.toml")[0].world.model.states

    assert states("maps/hall.txt") == 4
    assert states("maze") == load_world(list_worlds()["maze"]).model.states
    with pytest.raises(InvalidFile, match="no world or file"):
        states("only-here.txt")


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        (MAZE + 'captoin = "x"', 6, "Did you mean 'caption'"),
        (MAZE.replace("maze", "mazes"), 4, "Did you mean 'maze'"),
        (MAZE.replace("q-learning", "qlearning"), 5, "Did you mean 'q-learning'"),
        (MAZE.replace('" }', '", params = { alpha = 7 } }'), 5, "alpha = 7"),
        (MAZE.replace('" }', '", transfer_from = "gone" }'), 5, "There is no file"),
        (MAZE.replace("q-learning", "shopper"), 5, "cannot run on"),
        (MAZE.replace("q-learning", "gone.py"), 5, "There is no file"),
        ('world = "maze"\nruns = ["sarsa"]', 5, 'runs = [{ agent = "sarsa" }]'),
        (MAZE.replace("q-learning", "\\u0000.py"), 5, "no agent called"),
        ('world = "maze"', 2, "no agent"),
        (MAZE + 'save = "x"', 2, "exactly one"),
        ('save = "store-a-learned"\ngoal = "fish"', 5, "'goal' cannot apply"),
        ('save = "gone.fogwalk"', 4, "There is no file"),
        (MAZE + 'overlays = ["wegdes"]', 6, "Did you mean 'wedges'"),
        (MAZE + 'overlays = ["heat", "visits"]', 6, "hide each other"),
        (MAZE + 'breakpoints = [\n"goal",\n"enter 99,99"]', 8, "99"),
        (MAZE + 'selected = "40,1"', 6, "40"),
        (MAZE + 'steer = ["rihgt"]', 6, "Did you mean 'right'"),
        (MAZE + "focus = 1", 6, "one run"),
        (MAZE + "speed = 0", 6, "steps a second"),
        (MAZE + "pace = [[5, 1], [5, 2]]", 6, "must rise"),
        (MAZE + "pace = [[5.5, 1]]", 6, "[step, speed]"),
        (MAZE + "step = 1\nepisode = 1", 7, "either 'step' or 'episode'"),
        (MAZE + "curve = { y = [3, 1] }", 6, "lower one first"),
        (MAZE.replace("maze", "tiger") + "slip = 0.1", 6, "no single 'slip'"),
        (MAZE + f'caption = "{"x" * 601}"', 6, "600 characters"),
    ],
)
def test_a_mistake_is_reported_once_at_its_line(write, keys, line, words):
    with pytest.raises(InvalidFile) as caught:
        check_lesson(LessonFile(write("lesson.toml", HEAD + keys)), run=False)
    [problem] = caught.value.problems
    assert problem.line == line
    assert words in problem.message


def test_check_finds_the_mistakes_of_every_scene_and_runs_no_file_unless_asked(write):
    agent = write("mine.py", LEAVES_A_MARK)
    scenes = [MAZE.replace("q-learning", "mine.py"), MAZE + 'until = "goal"\n', MAZE]
    text = HEAD + '[[scenes]]\ntitle = "S"\n'.join(scenes)
    assert check_lesson(LessonFile(write("a.toml", text)), run=False) == [1, 2]
    with pytest.raises(InvalidFile) as caught:
        check_lesson(LessonFile(write("a.toml", text.replace("maze", "haze"))), run=False)
    assert [problem.line for problem in caught.value.problems] == [4, 8, 13]
    assert not agent.with_suffix(".py.ran").exists()
    with pytest.raises(InvalidFile, match="defines no subclass"):
        check_lesson(LessonFile(write("a.toml", text)), run=True)
    assert agent.with_suffix(".py.ran").exists()


def test_a_moment_that_never_comes_is_a_mistake_and_a_search_can_be_stopped(write):
    file = LessonFile(write("a.toml", HEAD + MAZE + 'until = "reward > 5"'))
    assert SceneBuilder(file, 0).build(lambda step: step > 0) is None
    with pytest.raises(InvalidFile, match="had not happened"):
        SceneBuilder(file, 0).build()


def test_a_scene_can_show_where_two_runs_first_differ(write):
    keys = MAZE.replace("}]", '}, { agent = "q-learning", params = { alpha = 0.4 } }]')
    runs = runs_of(write, keys + 'until = "runs differ"\nbreakpoints = ["tables differ"]')
    assert runs[0].steps == runs[1].steps == first_difference(*runs)


def test_a_later_format_asks_for_an_upgrade(write):
    with pytest.raises(FogwalkError, match=r"format 2.*Upgrade"):
        LessonFile(write("a.toml", "format = 2\nchapters = 3\n" + HEAD + MAZE))


def test_only_a_lesson_is_taken_for_one(write):
    assert is_lesson(write("a.toml", '[[scene]]\ntitle = "misspelt"'))
    assert not any(map(is_lesson, list_worlds().values()))


def test_a_lesson_of_format_1_still_gives_the_same_runs():
    file = LessonFile(FIXTURES / "format-1.toml")
    found = [
        [[run.steps, run.episodes, run.tables["q"].sum()] for run in SceneBuilder(file, at).build()]
        for at in range(len(file.spec.scenes))
    ]
    assert found == json.loads((FIXTURES / "format-1.json").read_text())
