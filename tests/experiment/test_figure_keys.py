"""Figures of made-up results, whose right picture can be worked out by hand."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from fogwalk import FogwalkError
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.plan.check_figures import figure_with
from fogwalk.experiment.report.annotations import yardsticks_of
from fogwalk.experiment.report.figures import PaperFigure, draw_figure
from fogwalk.experiment.report.latex import latex_tables
from fogwalk.experiment.report.latex_text import escaped
from fogwalk.experiment.report.number_format import column_format, tick_labels
from fogwalk.experiment.report.readings import Readings
from fogwalk.experiment.report.result_tables import result_tables
from fogwalk.experiment.report.sheet import Sheet
from fogwalk.experiment.stats.results import Results

STUDY = """
runs = 4
episodes = 50
points = 5
measure = "total_steps"
tasks = [{ world = "cliff", sweep = { "motion.slip" = [0.2, 0], step_limit = [30, 40, 50] } }]
agents = [{ name = "New", agent = "sarsa" }, { name = "Old", agent = "q-learning" }]
"""


def filled(plan, result):
    results = Results(plan)
    for arm in plan.arms.values():
        for seed in plan.seeds:
            results.add(Finished(arm.index, seed, np.full(arm.width, float(result(arm, seed)))))
    return results


@pytest.fixture
def study(plan):
    """Seeds differ far more than agents do. New saves the step limit, but only on dry ground."""

    def steps(arm, seed):
        saved = (-1) ** seed if arm.task.swept["motion.slip"] else arm.task.swept["step_limit"]
        return 700 + 200 * seed - saved * (arm.variant.name == "New")

    return filled(plan(STUDY), steps)


def drawn(results, name=None, **keys):
    return draw_figure(results, figure_with(results.plan, name, keys))


def test_two_swept_keys_open_with_heat_maps_and_the_paired_gain(study):
    new, old, gain = (figure := drawn(study)).axes[:3]
    assert [axes.get_title("left") for axes in (new, old, gain)] == [
        "New",
        "Old",
        "New against Old",
    ]
    assert (new.get_xlabel(), new.get_ylabel()) == ("Slip", "Step limit")
    assert new.collections[0].get_array().tolist() == [[970, 1000], [960, 1000], [950, 1000]]
    assert new.collections[0].get_clim() == old.collections[0].get_clim() == (950, 1000)
    np.testing.assert_allclose(gain.collections[0].get_array()[:, 0], [-0.03, -0.04, -0.05])
    red, _, blue, _ = gain.collections[0].to_rgba(-0.05)
    assert blue > red  # fewer steps are better
    assert [patch.get_x() for patch in gain.patches] == [0.5] * 3  # hatched, where it slips

    svg = ElementTree.fromstring(figure.as_bytes("svg"))
    assert {"Step limit", "970"} <= {each.text for each in svg.iterfind(".//{*}text")}


def test_a_paired_figure_has_each_seed_and_a_narrow_difference(study):
    where = {"motion.slip": 0, "step_limit": 40}
    runs, gaps = drawn(study, kind="paired", where=where, percent=False, y_label="Cost").axes
    assert (runs.get_ylabel(), gaps.get_ylabel()) == ("Cost", "Difference in total steps")
    assert [label.get_text() for label in runs.get_xticklabels()] == ["Old", "New"]
    joined = [line.get_ydata().tolist() for line in runs.lines[:4]]
    assert joined == [[700, 660], [900, 860], [1100, 1060], [1300, 1260]]
    assert gaps.collections[0].get_offsets()[:, 1].tolist() == [-40] * 4
    assert gaps.texts[0].get_text() == "−40\n−40 to −40"


def test_a_percentage_keeps_the_sign_of_the_difference_when_results_are_negative(plan):
    text = STUDY.replace("total_steps", "total_reward")
    results = filled(plan(text), lambda arm, _: -50 if arm.variant.name == "New" else -100)
    spec = figure_with(results.plan, "table", {"percent": True})
    (table,) = result_tables(results, spec)
    cells = table.rows[0][1]
    assert [(c.number, c.is_best) for c in cells] == [
        ("−50", True),
        ("−100", False),
        ("+50%", False),
    ]


def test_the_keys_set_the_size_the_limits_and_the_words(study):
    keys = {"x": "step_limit", "facet": [], "agents": ["New"], "title": "", "y_label": "Cost"}
    labels = {"step_limit": "Patience", "motion": {"slip": "ice"}}
    figure = drawn(study, "sweep", size=(3, 2), y_limits=(0, "auto"), labels=labels, **keys)
    (axes,) = figure.axes
    assert figure.get_size_inches().tolist() == [3, 2]
    assert axes.get_ylim()[0] == 0 < 1000 < axes.get_ylim()[1]
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_title("left")) == (
        "Patience",
        "Cost",
        "",
    )
    assert [text.get_text() for text in figure.legends[0].texts] == ["ice = 0.2", "ice = 0"]
    assert axes.lines[1].get_xydata().tolist() == [[30, 970], [40, 960], [50, 950]]


@pytest.mark.parametrize(
    ("office", "share", "is_shared"), [(12, None, True), (900, None, False), (900, True, True)]
)
def test_worlds_share_a_scale_unless_one_would_be_flattened(plan, office, share, is_shared):
    text = re.sub("tasks = .*", 'tasks = [{ world = "cliff" }, { world = "office" }]', STUDY)
    results = filled(plan(text), lambda arm, _: office if arm.task.family == "office" else 10)
    left, right = drawn(results, kind="bars", share_scales=share).axes
    assert (left.get_xlim() == right.get_xlim()) == is_shared


def test_smoothing_is_a_centred_mean_that_leaves_the_first_point_alone(study):
    arm = next(iter(study.plan.arms.values()))
    study.curves(arm, "mean_steps", "training")[:] = [90, 30, 0, 60, 0]
    readings = Readings(study, [arm.task], "mean_steps", "training")
    assert readings.curve(arm.variant, smooth=3).mean.tolist() == [90, 40, 30, 20, 30]


def test_a_yardstick_follows_a_sweep_and_is_left_out_where_it_would_be_ambiguous(
    study, monkeypatch
):
    def levels(task, *_):
        return {"shortest path": 13, "best memoryless": task.swept["step_limit"]}

    monkeypatch.setattr(study, "levels", levels)

    def marks(**keys):
        spec = figure_with(study.plan, "sweep", {"facet": [], **keys})
        sheet = Sheet(PaperFigure(), study, spec)
        (panel,) = sheet.panels
        found = yardsticks_of(
            sheet, panel, {point: point.setting[spec.x] for point in panel.points}
        )
        return [mark.bounds[:, 0].tolist() for mark in found]

    assert marks(x="step_limit") == [[13, 13, 13], [30, 40, 50]]
    assert marks(x="motion.slip") == [[13, 13]]
    assert marks(x="step_limit", yardsticks=["best memoryless"]) == [[30, 40, 50]]
    assert marks(x="step_limit", yardsticks=False) == []


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ('kind = "grid"\nx = "motion.slop"', "Did you mean 'motion.slip'"),
        ('kind = "grid"\nx = "step_limit"\ny = "step_limit"', "used twice"),
        ('kind = "bars"\nsmooth = 3', "only for the kinds curves"),
        ('kind = "bars"\nbaseline = "old"', "Did you mean 'Old'"),
        ('kind = "bars"\npercent = true', "Name the `baseline`"),
        ("y_limits = [5, 1]", "lower end first"),
        ('size = "a4"', "one-column"),
        ('yardsticks = ["shortest"]', "shortest path"),
        ('labels = { Nwe = "x" }', "no name 'Nwe'"),
        ('measures = ["goals"]', "has no curve"),
    ],
)
def test_a_mistake_is_reported_at_its_key(plan, keys, advice):
    text = f'{STUDY}[[figures]]\nname = "f"\n{keys}'
    with pytest.raises(FogwalkError, match=f"trial.toml:{len(text.splitlines())}:.*{advice}"):
        plan(text)


@pytest.mark.parametrize(
    ("ticks", "options", "labels"),
    [
        ([0, 0.25, 0.5], {}, "0.00 0.25 0.50"),
        ([500, 1000, 1500], {}, "500 1,000 1,500"),
        ([0, 5e5, 1e6, 1.5e6], {}, "0 0.5M 1.0M 1.5M"),
        ([-0.1, 1e-17, 0.1], {"share": True}, "−10% 0% 10%"),
        ([1e3, 1e4, 1e5], {"log": True}, "1,000 10,000 100,000"),
        ([1e5, 2e5, 1e6], {"log": True}, "10⁵ 2×10⁵ 10⁶"),
    ],
)
def test_an_axis_has_one_format(ticks, options, labels):
    assert tick_labels(list(map(float, ticks)), **options) == labels.split()


def test_a_column_has_the_decimals_that_its_intervals_justify():
    values = [0.20951, 0.05477, -1e-9]
    assert list(map(column_format(values), values)) == ["0.2095", "0.0548", "0.0000"]
    assert list(map(column_format(values, [0.02]), values)) == ["0.210", "0.055", "0.000"]
    assert list(map(column_format(values, [0.04]), values)) == ["0.21", "0.05", "0.00"]


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("50% & q_max #1 {$}", r"50\% \& q\_max \#1 \{\$\}"),
        (r"\input{x} ~^", r"\textbackslash{}input\{x\} \textasciitilde{}\textasciicircum{}"),
        ("Sarsa(λ) −1 ± 2", r"Sarsa($\lambda$) $-$1 $\pm$ 2"),
        ("[a]\n\nb--c", "{[}a{]} b-{}-c"),
        ("Cafe\u0301 10⁻¹²", r"Caf\'{e} 10\textsuperscript{$-$12}"),
        ("肉", r"\fogwalkchar{肉}{8089}"),
    ],
)
def test_any_text_is_escaped_for_latex(text, latex):
    assert escaped(text) == latex


def test_a_latex_table_has_a_row_for_each_setting(study):
    spec = figure_with(study.plan, "table", {"caption": "100% A_B", "percent": False})
    text = latex_tables(result_tables(study, spec), spec, "").decode()
    assert r"\caption{100\% A\_B" in text
    assert re.findall(r"\\(\w+)rule", text) == ["top", "mid", "bottom"]
    # Student's t for 4 runs is 3.182, and their standard error is 129.1.
    row = r"0 & 40 & \textbf{\boldmath 960} & $\pm$ 411 & 1,000 & $\pm$ 411 & $-$40.0 &"
    assert row in text
