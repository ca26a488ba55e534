"""Play goes on while an agent is being compiled, and that changes no result."""

import threading

import pytest

from fogwalk import Run, compiling
from fogwalk.window.platform import clock

AGENT = """
from fogwalk.learning import Agent

class Mine(Agent):
    def setup(self, task):
        self.steps = 0
    def act(self, seen, rng):
        self.steps += 1
        {line}
        return int(self.task.actions * rng.random())  # `self.task` spares the test a compile
"""


@pytest.fixture
def compiler(monkeypatch):
    """Takes until its `is_done` is set, as if in another process. It has nothing to do at first."""
    is_done, prepare = threading.Event(), Run.prepare

    def slowly(run):
        while not (run._is_prepared or is_done.is_set()):
            clock.wait(is_done, compiling._meanwhile.get()())
        prepare(run)

    is_done.set()
    monkeypatch.setattr(Run, "prepare", slowly)
    yield is_done
    is_done.set()


@pytest.fixture
def window(open_app, compiler):
    window = open_app("maze")
    compiler.clear()
    return window


def play(window, agent="q-learning"):
    old = window.session.serials
    window.session.replace(lambda _: [Run("maze", agent, seed=3)], window.session.play)
    window.wait_for(lambda: window.session.serials != old)


def test_the_run_catches_up_with_what_was_shown(window, compiler, write, capsys):
    play(window, write("mine.py", AGENT.format(line="print(self.steps)")))
    window.wait_for(lambda: window.moment.steps >= 10)
    window.session.pause()
    window.frame(10)
    shown = window.moment
    assert window.session.is_replacing
    assert not capsys.readouterr().out
    compiler.set()
    window.settle()
    assert window.moment is not shown
    assert (window.moment.steps, window.moment.recent) == (shown.steps, shown.recent)
    assert capsys.readouterr().out.split() == [str(step + 1) for step in range(shown.steps)]


def test_the_run_itself_is_compiled_and_a_command_meets_the_step_on_show(window, compiler):
    play(window)
    window.wait_for(lambda: window.moment.steps >= 10)
    met = []
    window.session.act(lambda run, _: (run.steps, run._replayer.compiles), met.append, pause=False)
    window.frame(2)
    shown = window.moment.steps
    window.frame(30)
    compiler.set()
    window.wait_for(lambda: met)
    assert met == [(shown, True)]


def test_a_breakpoint_is_not_passed(window, compiler):
    compiler.set()
    window.app.watch.debugger.breakpoints.add("action down")
    window.settle()
    compiler.clear()
    play(window)
    window.frame(40)
    compiler.set()
    window.wait_for(lambda: not window.session.controls.playing)
    window.settle()
    alone = Run("maze", "q-learning", seed=3)
    alone.until("action down")
    assert window.moment.steps == alone.steps


@pytest.mark.parametrize("line", ["assert self.steps < 4", "while self.steps == 4: pass"])
def test_it_stops_quietly_before_a_mistake_and_gives_way_to_other_runs(window, write, line):
    play(window, write("mine.py", AGENT.format(line=line)))
    window.frame(40)
    assert (window.moment.steps, window.session.controls.playing) == (3, True)
    assert not window.app.bench.messages.banners
    play(window)
    window.wait_for(lambda: window.moment.steps > 3)
