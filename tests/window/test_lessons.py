"""Walking through a lesson in the window, and writing one from it."""

import pytest

from fogwalk import Run
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.saved_view import save_runs
from fogwalk.lesson.view import View
from fogwalk.window.lessons.whole_view import capture_view
from fogwalk.window.storage import autosave

AGENT = """
from fogwalk.learning import Agent
open(__file__ + ".ran", "w").close()

class Mine(Agent):
    def act(self, seen, rng):
        return 0
"""
WHOLE_VIEW = """
overlays = ["wedges", "greedy"]
trail = false
zoom = 2.0
centre = [3.0, 2.0]
selected = "1,2"
speed = "full"
panels = ["debugger"]
tab = "Tables"
curve = { shown = true, measure = "total_reward", x = [1, 50] }
breakpoints = ["goal"]
breakpoints_off = ["enter 0,0"]
bookmarks = { Early = 5 }
"""


def lesson_text(*scenes):
    """A scene is a step, or its own keys."""
    blocks = [
        f'[[scenes]]\ntitle = "Scene {number}"\ncaption = "Caption {number}"\nworld = "maze"\n'
        + ("" if "runs =" in str(keys) else 'runs = [{ agent = "q-learning" }]\n')
        + (keys if isinstance(keys, str) else f"step = {keys}")
        for number, keys in enumerate(scenes, 1)
    ]
    return "\n".join(['title = "Week 1"', *blocks, ""])


def arrive(window, number):
    window.wait_for(lambda: window.shows(f"Caption {number}"))
    window.settle()


def view_of(window):
    return View.model_validate(capture_view(window.bench, window.app.watch).model_dump())


@pytest.fixture
def open_lesson(open_app, write):
    def open_lesson(*scenes, steps=0):
        window = open_app("four-rooms", steps=steps)
        window.path = write("lesson.toml", lesson_text(*scenes))
        window.drop(window.path)
        arrive(window, 1)
        return window

    return open_lesson


def test_next_and_back_show_each_scene_as_it_is_written(open_lesson):
    window = open_lesson(10, 20, 30)
    window.press("ctrl+left")
    window.press(".")
    assert window.moment.steps == 11
    window.click("Next")
    arrive(window, 2)
    assert window.moment.steps == 20
    window.click("Back")
    arrive(window, 1)
    assert window.moment.steps == 10
    for _ in range(5):  # a clicker does not wait
        window.bench.lesson.next()
    arrive(window, 3)
    window.press("ctrl+r")
    window.click("Show the scene")
    arrive(window, 3)
    assert window.moment.steps == 30
    window.click("Close the lesson")
    assert (window.bench.lesson, window.moment.steps) == (None, 30)


def test_a_scene_sets_the_whole_view_a_save_keeps_it_and_the_next_clears_it(open_lesson, tmp_path):
    window = open_lesson("step = 40" + WHOLE_VIEW, 3)
    scene = LessonFile(window.path).spec.scenes[0]
    written = View(**{key: getattr(scene, key) for key in View.model_fields})
    assert view_of(window) == written
    assert window.session.controls.breakpoints == ("goal",)
    window.press("ctrl+s")
    window.fill("File name", "kept")
    window.press("ctrl+right")
    arrive(window, 2)
    assert view_of(window).model_dump(exclude_defaults=True).keys() == {"overlays", "panels"}
    window.drop(tmp_path / "kept.fogwalk")
    assert view_of(window) == written


def test_a_scene_that_plays_stops_at_its_very_first_breakpoint(open_lesson):
    window = open_lesson('play = true\nspeed = "full"\nbreakpoints = ["action up"]\nstep = 1')
    window.wait_for(lambda: window.shows("Paused at the breakpoint"))
    expected = Run("maze", "q-learning")
    expected.seek(1)
    expected.until("action up")
    assert window.moment.steps == expected.steps


def test_a_slow_or_broken_scene_can_be_passed(open_lesson):
    window = open_lesson(10, 10**14, 'overlays = ["smell"]', 40)
    window.press("ctrl+right")
    window.wait_for(lambda: window.shows("Getting scene 2 ready: step"))
    window.press(".")
    assert window.moment.steps == 11
    window.press("ctrl+right")
    window.wait_for(lambda: window.shows("no overlay 'smell'"))
    window.press("ctrl+right")
    arrive(window, 4)
    assert not window.shows("smell")


def test_a_slow_scene_does_not_displace_what_the_user_has_opened_meanwhile(open_lesson):
    window = open_lesson(10, 4_000_000)
    window.press("ctrl+right", settle=False)
    window.press("ctrl+r")
    window.wait_for(lambda: not window.bench.lesson.waiting and window.bench.lesson.wanted == 1)
    assert window.moment.steps == 0


def test_scenes_do_not_crowd_out_kept_runs_but_work_on_one_is_kept(open_lesson):
    window = open_lesson(10, 20, 30, 40, steps=77)
    window.press("ctrl+right")
    arrive(window, 2)
    window.session.intervene(lambda run: run.steer("up"))
    window.press("ctrl+right")
    arrive(window, 3)
    window.press("ctrl+b")
    window.fill("Bookmark name", "Here")
    assert window.bench.bookmarks == {"Here": 30}
    window.press("ctrl+right")
    arrive(window, 4)
    assert sorted(run.steps for run in autosave.kept_runs()) == [21, 30, 77]


def test_bookmarks_lead_to_their_steps(open_lesson):
    window = open_lesson("step = 10\nbookmarks = { Late = 90, Early = 5, Soon = 20 }")
    for keys, step in (("ctrl+.", 20), ("ctrl+.", 90), ("ctrl+.", 90), ("ctrl+,", 20)):
        window.press(keys)
        assert window.moment.steps == step
    window.click("Bookmark Early")
    assert window.moment.steps == 5


def test_bookmarks_stay_until_no_run_that_they_mark_is_left(open_lesson):
    window = open_lesson('step = 10\nbookmarks = { Early = 5 }\npanels = ["setup"]')
    window.choose("Compare with…", "sarsa")
    assert len(window.session.views) == 2 and window.bench.bookmarks == {"Early": 5}
    window.session.replace(lambda runs: runs[1:])
    window.settle()
    assert window.bench.bookmarks == {"Early": 5}
    window.press("ctrl+r")
    assert window.bench.bookmarks == {}


def test_an_edit_of_the_file_shows_at_once(open_lesson):
    window = open_lesson(10, 20)
    window.press(".")
    window.path.write_text(lesson_text(10, 20).replace("Caption 1", "Better words"))
    window.wait_for(lambda: window.shows("Better words"))
    assert window.moment.steps == 11
    window.path.write_text(lesson_text("step = = 15"))
    window.wait_for(lambda: window.shows("lesson.toml:7"))
    window.path.write_text(lesson_text(15))
    window.wait_for(lambda: window.moment.steps == 15 and not window.shows("lesson.toml:7"))


def test_no_python_file_runs_before_a_click_allows_it(open_lesson, write):
    window = open_lesson(10)
    mark = write("mine.py", AGENT).with_suffix(".py.ran")
    own = 'runs = [{ agent = "mine.py" }]'
    for ask in (
        lambda: window.path.write_text(lesson_text(10, own)),
        lambda: window.drop(write("other.toml", lesson_text(own))),
    ):
        window.press("escape")
        ask()
        window.wait_for(lambda: window.shows("This lesson runs Python code"))
        window.press("return")
        window.frame(20)
        assert not mark.exists()
    window.click("Run this code")
    window.wait_for(lambda: window.moment.agent.name == "mine")


def test_work_on_a_scene_opens_again_with_the_version_of_the_agent_that_did_it(open_app, write):
    window = open_app("maze")
    write("a.py", AGENT)
    second = write("b.py", AGENT.replace("return 0", "return 1"))
    scenes = (f'runs = [{{ agent = "{name}" }}]' for name in ("a.py", "b.py"))
    window.drop(write("lesson.toml", lesson_text(*scenes)))
    window.click("Run this code")
    arrive(window, 1)
    window.press("ctrl+right")
    arrive(window, 2)
    window.press("down")
    window.press("ctrl+left")
    arrive(window, 1)
    window.drop(autosave.kept_runs()[0].path)
    assert (window.moment.agent.path, window.moment.steps) == (second, 1)
    assert window.bench.settings.agent_files == ()


def test_the_next_start_is_in_the_same_scene_with_what_was_done_there(open_app, open_lesson):
    window = open_lesson(10, 20, 30)
    window.press("ctrl+right")
    arrive(window, 2)
    window.press("down")
    digest = window.ask(Run.digest)
    arrive(window := open_app(), 2)
    assert window.ask(Run.digest) == digest
    window.click("Next")
    arrive(window, 3)
    arrive(window := open_app(), 3)
    window.click("Close the lesson")
    window = open_app()
    assert (window.bench.lesson, window.moment.steps) == (None, 30)


def test_the_next_start_allows_for_a_lesson_that_was_edited_or_deleted(open_app, open_lesson):
    (window := open_lesson(10, 20)).close()
    path = window.path
    path.write_text(lesson_text(5, 10).replace("Scene 1", "New").replace("Scene 2", "Scene 1"))
    arrive(window := open_app(), 2)
    window.close()
    path.write_text(lesson_text(5).replace("Scene 1", "New"))
    window = open_app()
    window.wait_for(lambda: window.shows("This run is not the one that the scene shows"))
    window.close()
    path.unlink()
    window = open_app()
    assert (window.bench.lesson, window.moment.steps, window.bench.messages.banners) == (
        None,
        10,
        {},
    )


def test_the_next_start_asks_again_before_it_runs_the_lessons_code(open_app, write):
    window, agent = open_app("maze"), write("mine.py", AGENT)
    window.drop(write("lesson.toml", lesson_text('runs = [{ agent = "mine.py" }]')))
    window.click("Run this code")
    arrive(window, 1)
    window.press("down")
    window.close()
    agent.write_text(AGENT + "# not cached")
    (mark := agent.with_suffix(".py.ran")).unlink()
    window = open_app()
    window.wait_for(lambda: window.shows("This lesson runs Python code"))
    window.press("escape")
    assert window.shows("Choose that file") and not window.shows("--agent") and not mark.exists()
    window = open_app()
    window.wait_for(lambda: window.shows("This lesson runs Python code"))
    window.click("Run this code")
    arrive(window, 1)
    assert (window.moment.agent.name, window.moment.steps) == ("mine", 1)
    assert window.bench.settings.agent_files == ()


def test_a_save_of_two_agents_asks_for_each_file_and_names_a_wrong_one(open_app, write, tmp_path):
    files = [write(f"{name}.py", AGENT.replace("Mine", name)) for name in ("One", "Two")]
    write("other.py", AGENT)
    save_runs(tmp_path / "pair.fogwalk", [Run("maze", file) for file in files], View())
    window = open_app("maze")
    window.drop(tmp_path / "pair.fogwalk")
    for name, words in ("other.py", "other.py does not fit"), ("One.py", "'two'"), ("Two.py", ""):
        window.choose("Choose the agent's file…", name)
        window.click("Open")
        assert window.shows(words) and not window.shows("One.py does not fit")
    assert [view.moment.agent.name for view in window.session.views] == ["one", "two"]


def test_adding_a_moment_and_opening_it_again(open_app, tmp_path, write):
    window = open_app("maze", steps=25)
    window.session.intervene(lambda run: run.steer("up"))
    window.press("o")
    window.press("=")
    digest, view = window.ask(Run.digest), view_of(window)
    world = write("world.toml", "map = 'SG'")
    window.press("ctrl+l")
    window.type("Steered")
    window.click("Caption")
    window.type("Caption 1")
    window.click("Add the scene")
    window.fill("File name", "world.toml")
    assert window.shows("is not a lesson")
    window.click("Choose…")
    window.fill("File name", "week")
    window.click("Add the scene")
    assert window.shows("Hand out the folder week-files")
    assert world.read_text() == "map = 'SG'"
    window = open_app("four-rooms")
    window.drop(tmp_path / "week.toml")
    arrive(window, 1)
    assert window.bench.lesson.scene_title == "Steered"
    assert (window.ask(Run.digest), view_of(window)) == (digest, view)


def test_the_first_start_plays_a_scene_and_the_gallery_has_the_others(open_app):
    window = open_app()
    window.wait_for(lambda: window.moment and window.moment.steps > 2)
    assert window.shows("The shopper knows its cell")
    assert window.session.controls.speed == 3
    window.session.act(lambda run, _: run.seek(50), pause=False)
    window.wait_for(lambda: window.session.controls.speed == 8)
    window.choose("Gallery", "Teach it by hand")
    window.wait_for(lambda: window.moment.world.name == "Gridworld")
    assert (window.bench.mode, window.session.controls.playing) == ("Watch", False)
