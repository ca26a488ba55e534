"""Experiments in a world that changes."""

import pytest

SHUT = "step_limit = 30\nmap = '''\n...G\n.###\n...S\n'''\n"
OPENS = "[[changes]]\nat_step = 3000\nmap = '''\n...G\n.##.\n...S\n'''\n"
TASK = 'runs = 2\npoints = 4\n[[tasks]]\nworld = "opens.toml"\n'
GREEDY = '[score]\nhorizon = 30\n[[agents]]\nagent = "q-learning"\nparams = { epsilon = 0 }\n'
TABLE = '[[figures]]\nname = "table"\nkind = "table"\n'


@pytest.fixture(autouse=True)
def world(write):
    write(SHUT + OPENS, "opens.toml")


@pytest.mark.parametrize(("length", "path"), [("steps = 2000", 8), ("steps = 4000", 2)])
def test_yardsticks_are_those_of_the_world_that_the_runs_end_in(run, length, path):
    results = run(f"{length}\n{TASK}{GREEDY}{TABLE}").results
    (task,) = results.plan.tasks
    assert results.levels(task, "mean_steps", None)["shortest path"] == path
    assert results.levels(task, "mean_steps", None, stage=0)["shortest path"] == 8
    assert results.best_possible([task], "value", None).lower == pytest.approx(0.95 ** (path - 1))


def test_an_unchanged_policy_is_scored_again_in_the_changed_world(run, write):
    write(SHUT + OPENS.replace(".##.", "###."), "opens.toml")
    results = run(f"steps = 4000\n{TASK}{GREEDY}{TABLE}").results
    (arm,) = results.plan.arms.values()
    at = arm.task.schedule.marks.index(3000)
    assert results.curves(arm, "goal_rate", "greedy")[:, at - 1 : at + 1].tolist() == [[1, 0]] * 2


def test_runs_that_end_in_different_worlds_get_no_yardstick_and_losses_are_told(run):
    agents = '[[agents]]\nagent = "random"\n[[agents]]\nagent = "qmdp"\n'
    early = run(f"episodes = 300\n{TASK}{agents}{TABLE}")  # the planner needs only 2,400 steps
    assert not early.results.levels(early.results.plan.tasks[0], "value", None)
    assert "end in different worlds" in early.page.read_text() and not early.notices
    late = run(f"episodes = 400\n{TASK}{agents}{TABLE}", out="late")
    assert late.results.levels(late.results.plan.tasks[0], "mean_steps", None)["shortest path"] == 2
    assert "set up again" in late.notices[0] and "set up again" in late.page.read_text()
