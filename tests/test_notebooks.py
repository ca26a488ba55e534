"""What a notebook calls on: pictures, pandas tables, and importances given by hand."""

import io
import sys

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import fogwalk as fw

STUDY = {
    "runs": 2,
    "episodes": 10,
    "points": 2,
    "record": ["cumulative_reward"],
    "tasks": [{"name": "007", "world": "grid-4x3"}],
    "agents": [{"name": "NA", "agent": "q-learning"}, {"name": "-Q", "agent": "q-learning"}],
    "figures": [{"name": "final", "kind": "bars"}],
    "claims": [{"text": "It <never> loses", "expect": ["-5 < NA < 5"]}],
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return fw.run_experiment(STUDY, tmp_path_factory.mktemp("study"), jobs=1)


def test_dir_lists_what_can_be_called():
    assert {"Run", "picture", "run_experiment"} <= set(dir(fw))
    assert all(callable(getattr(fw, name)) for name in dir(fw))


def test_a_run_shows_its_present_step_and_is_not_disturbed():
    run = fw.Run("grid-4x3", "q-learning")
    first = run._repr_png_()
    run.advance(steps=50)
    digest, later = run.digest(), run._repr_png_()
    assert later != first
    assert Image.open(io.BytesIO(later)).tobytes() == fw.picture(run).tobytes()
    assert run.digest() == digest


def test_a_picture_needs_no_table_and_no_agent():
    run = fw.Run("tiger", "random")
    assert fw.picture(run, width=300).width == 300
    assert fw.picture(run.world, width=300).width == 300
    with pytest.raises(fw.FogwalkError, match="Did you mean 'visits'"):
        fw.picture(run, "vists")


def test_a_curve_is_a_frame_if_pandas_is_there(monkeypatch):
    (run := fw.Run("grid-4x3", "q-learning")).advance(episodes=5)
    frame = run.curve.to_frame()
    assert (list(frame.episode), frame.steps.sum()) == ([1, 2, 3, 4, 5], run.steps)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(fw.FogwalkError, match="pip install pandas"):
        run.curve.to_frame()


def test_a_reports_frames_keep_names_as_they_were_given(report):
    points, runs, claims = map(report.to_frame, ("results", "runs", "claims"))
    assert (set(points.agent), set(runs.task)) == ({"NA", "-Q"}, {"007"})
    arm = next(iter(report.results.plan.arms.values()))
    curves = report.results.curves(arm, "cumulative_reward", "training")
    assert list(points[points.agent == "NA"].cumulative_reward) == approx(curves.ravel())
    assert list(claims.comparison) == ["-5 < NA", "NA < 5"]
    assert list(claims.high) == [each.effect.high for each in report.claims[0].findings]
    with pytest.raises(fw.FogwalkError, match="'results' or 'runs' or 'claims'"):
        report.to_frame("seeds")


def test_a_report_shows_its_figure_and_verdicts(report):
    html = report._repr_html_()
    assert "data:image/png;base64," in html
    assert "It &lt;never&gt; loses" in html


def test_importances_by_hand_reach_the_agent_and_its_save():
    run = fw.Run("store-b", "symbol-transfer", transfer_from={"meat": np.float32(2), "fish": 0.5})
    for each in (run, fw.Run.from_bytes(run.to_bytes())):
        table = dict(zip(run.world.symbols.names, each.tables["importance"], strict=True))
        assert {name: value for name, value in table.items() if value} == {"meat": 2, "fish": 0.5}


@pytest.mark.parametrize(
    ("world", "given", "message"),
    [
        ("store-b", {"meet": 1}, "Did you mean 'meat'"),
        ("store-b", {"meat": np.nan}, "`meat` must be a number from"),
        ("store-b", {"meat": "high"}, "`meat` must be a number from"),
        ("store-b", {}, "None were given"),
        ("tiger", {"meat": 1}, "has no symbols"),
    ],
)
def test_wrong_importances_are_refused(world, given, message):
    with pytest.raises(fw.FogwalkError, match=message):
        fw.Run(world, "symbol-transfer", transfer_from=given)
