"""The bundled lessons are free of mistakes, and the numbers in their captions are true."""

from functools import cache

import numpy as np
import pytest

from fogwalk import Run
from fogwalk.lesson.check import check_lesson
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.find import list_lessons
from fogwalk.lesson.runs import SceneBuilder

UP, RIGHT, DOWN, LEFT = range(4)


@cache
def builders():
    files = map(LessonFile, list_lessons().values())
    made = (SceneBuilder(file, at) for file in files for at in range(len(file.spec.scenes)))
    return {builder.scene.title: builder for builder in made}


def runs_of(title):
    return builders()[title].build()


def by_cell(run, table):
    return dict(zip(run.moment().labels("observation"), run.tables[table], strict=True))


def learned(run):
    return {cell: row.max() for cell, row in by_cell(run, "q").items() if row.max() > 0}


def test_every_scene_can_be_set_up():
    for path in list_lessons().values():
        file = LessonFile(path)
        for number in check_lesson(file, run=False):
            builder = SceneBuilder(file, number - 1)
            builder.check_view(builder.started())


def test_the_planning_captions():
    assert learned(*runs_of("One backup")) == {"2,0": 0.8}
    assert by_cell(*runs_of("From values to actions"), "q")["3,2"].argmax() == LEFT
    q = by_cell(*runs_of("When living hurts"), "q")
    assert (q["2,1"].argmax(), q["3,2"].argmax()) == (RIGHT, UP)


def test_the_bookmarks_of_policy_iteration_mark_its_phases():
    [run], phases = runs_of("Policy iteration"), []
    best = runs_of("From values to actions")[0].policy()
    for step in builders()["Policy iteration"].scene.bookmarks.values():
        run.seek(step)
        phases.append((dict(run.moment().status)["Phase"][:4], np.array_equal(run.policy(), best)))
    assert phases == [("eval", False), ("impr", False), ("eval", False), ("done", True)]


def test_teaching_by_hand_lights_up_only_the_way_that_was_taken():
    [run] = runs_of("Teach it by hand")
    for cells in (["2,0"], ["1,0", "2,0"], ["0,0", "1,0", "2,0"]):
        for action in (UP, UP, RIGHT, RIGHT, RIGHT):
            run.steer(action)
        assert list(learned(run)) == cells
    assert [len(learned(run)) for run in runs_of("One trip, two learners")] == [1, 5]
    assert np.count_nonzero(runs_of("One row, many cells")[0].tables["q"]) == 1


def test_the_bookmarks_of_the_random_walk_are_at_their_episodes():
    [run] = runs_of("Guessing from guesses")
    for name, step in builders()["Guessing from guesses"].scene.bookmarks.items():
        run.seek_episode(int(name.split()[0]))
        assert run.steps == step


def test_sarsa_earns_more_on_the_longer_way():
    q_learning, sarsa = runs_of("The price of exploring")
    assert sarsa.curve.returns[-500:].mean() > q_learning.curve.returns[-500:].mean() + 10
    assert q_learning.score(greedy=True).mean_steps == 13 < sarsa.score(greedy=True).mean_steps


def test_how_often_luck_fools_each_learner():
    def prefers_left(run):
        return run.policy(greedy=True)[0, 0] == 1

    shown = runs_of("Fooled by luck")
    assert list(map(prefers_left, shown)) == [True, False]
    for run, share in zip(shown, (0.8, 0.25), strict=True):
        others = [Run(run.world, run.agent, seed, run.params) for seed in range(200)]
        for other in others:
            other.seek(run.steps)
        assert np.mean(list(map(prefers_left, others))) == pytest.approx(share, abs=0.08)


def test_replay_spreads_value_and_only_the_bonus_finds_the_shortcut():
    without, replaying = (len(learned(run)) for run in runs_of("Learning by replay"))
    assert without < 5 < 30 < replaying
    shortest = []
    for run in runs_of("The world changes"):
        run.seek(6000)
        shortest.append(run.curve.steps.min())
    assert shortest == [16, 10]
