from pathlib import Path

import pytest

from fogwalk.experiment.plan.expand import plan_experiment

PEN = "=====\n|P -|\n| =*|\n=====\n"
OPTIONS = "--legend ==wall --legend |=wall --legend -=floor --legend P=start --legend *=goal"


def test_the_option_is_repeated_and_a_save_keeps_it(fogwalk):
    Path("pen.lay").write_text(PEN)
    assert "--legend ==KIND" in fogwalk("check pen.lay", fails=True)
    facts = fogwalk(f"check pen.lay {OPTIONS} --json")
    assert (facts["states"], facts["shortest_path"]) == (5, 3)
    fogwalk(f"train pen.lay {OPTIONS} --agent random --steps 5 --save a.fogwalk")
    Path("pen.lay").unlink()
    assert fogwalk("train a.fogwalk --steps 5 --json")["steps"] == 10
    assert "--legend cannot apply" in fogwalk(f"train a.fogwalk {OPTIONS} --steps 5", fails=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [("P", "write CHAR=KIND"), ("P=wall --legend P=goal", "both"), ("P=begin", "wall, floor")],
)
def test_a_wrong_option_is_explained(fogwalk, options, words):
    assert words in fogwalk(f"check cliff --legend {options}", fails=True)


@pytest.mark.parametrize("world", ["world = 'plan.csv'", 'map = "010\\n000"'])
def test_an_experiment_gives_a_task_a_legend(write, world):
    write("plan.csv", "0,1,0\n0,0,0\n")
    task = f"{world}\nlegend = {{ 0 = 'floor', 1 = 'wall' }}\nstart = '0,0'\ngoals = ['2,0', '1,1']"
    text = f"steps = 10\n[[tasks]]\n{task}\n[[agents]]\nagent = 'random'\n"
    plan = plan_experiment(write("trial.toml", text))
    assert [each.goal for each in plan.tasks] == ["2,0", "1,1"]
