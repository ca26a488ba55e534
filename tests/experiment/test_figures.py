import io
import re

import numpy as np
import pytest
from PIL import Image

from fogwalk import load_world
from fogwalk.analysis.baselines import yardsticks
from fogwalk.experiment.execute.job import Finished
from fogwalk.experiment.plan.spec import FigureSpec
from fogwalk.experiment.report.figures import draw_figure
from fogwalk.experiment.report.heat_frames import replay_for
from fogwalk.experiment.stats.results import Results

AWKWARD = """
name = "<script>alert(1)</script>"
runs = 2
episodes = 5
points = 3
tasks = [{ name = "=精肉 $x^$", world = "store-a" }]
agents = [
    { name = "$\\\\nope$ 学習", agent = "q-learning", sweep = { alpha = [0.1, 0.5] } },
    { name = "Q", agent = "q-learning" },
]
figures = [
    { name = "曲線", log_x = true, log_y = true, measures = ["mean_steps"] },
    { name = "bars", kind = "bars" },
    { name = "sweep", kind = "sweep" },
    { name = "maps", kind = "maps" },
    { name = "heat", kind = "heat", agents = ["Q"], table = "q", at_steps = [0, 99] },
]
"""


def test_every_kind_is_drawn_and_names_stay_text(run):
    report = run(AWKWARD)
    for figure in report.results.plan.figures:
        stem = report.folder / figure.name
        assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert b"<svg" in stem.with_suffix(".svg").read_bytes()
        picture = Image.open(io.BytesIO(stem.with_suffix(".png").read_bytes()))
        assert picture.width > 1000
        assert len(picture.getcolors(2**24)) > 100
    assert b"IPAex" in (report.folder / "曲線.pdf").read_bytes()

    page = report.page.read_text(encoding="utf-8")
    assert "<script>" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert page.count("<img") == 5
    assert "\n'=精肉" in (report.folder / "results.csv").read_text(encoding="utf-8-sig")


def test_a_log_axis_gives_way_rather_than_hide_negative_results(plan):
    text = """
    runs = 2
    steps = 10
    tasks = [{ world = "cliff" }]
    agents = [{ agent = "random" }]
    figures = [{ name = "f", log_y = true }]
    """
    results = Results(plan(text))
    (arm,) = results.plan.arms.values()
    for level, scale in [(np.nan, "linear"), (-5.0, "linear"), (5.0, "log")]:
        results.add(Finished(0, 0, np.full(arm.width, level)))
        figure = draw_figure(results, results.plan.figures[0])
        assert figure.axes[0].get_yscale() == scale


def test_a_heat_map_gives_its_true_range_and_stops_at_the_runs_end(plan):
    text = """
    steps = 5000
    tasks = [{ world = "cliff" }]
    agents = [{ agent = "sarsa" }]
    figures = [{ name = "f", kind = "heat", table = "q", at_steps = [1_000_000_000_000] }]
    """
    results = Results(plan(text))
    (spec,) = results.plan.figures
    figure = draw_figure(results, spec, replay_for(results.plan, spec, {}))
    assert re.fullmatch(r"Step 5,000, episode \d+\n−\S+ to \S+", figure.axes[0].get_title("left"))


CLIFF = """
runs = 50
episodes = 300
points = 60
measure = "total_reward"
tasks = [{ world = "cliff" }]
agents = [{ agent = "q-learning", params = { alpha = 0.5, initial = 0.0 } }]
figures = [{ name = "table", kind = "table" }]
"""


def test_axes_follow_the_results_and_far_things_are_noted(run):
    report = run(CLIFF)
    figure = report.figure(kind="curves")
    low, high = figure.axes[0].get_ylim()
    assert -250 < low < -60 < -13 < high < 0  # the best policy's −13 is near enough to show
    notes = " ".join(text.get_text() for text in figure.axes[0].texts)
    assert re.search(r"uniform policy\n↓\s−9,5\d\d.*the start reaches −\d\d\d", notes, re.DOTALL)

    figure = report.figure(kind="bars")
    assert -100 < figure.axes[0].get_xlim()[0] < -40
    assert any(text.get_text().startswith("← uniform policy") for text in figure.axes[0].texts)


@pytest.mark.parametrize(
    "levels",
    [(1.7e308, -1.7e308), (1e308, 1e-320), (np.inf, 1), (np.nan, np.nan), (0, 0), (1e-30, 2e-30)],
)
def test_charts_survive_any_numbers(plan, levels):
    text = """
    runs = 2
    steps = 10
    points = 2
    tasks = [{ world = "cliff" }]
    agents = [{ agent = "q-learning", sweep = { alpha = [1e-320, 1] } }]
    """
    results = Results(plan(text))
    results.yardsticks[0, False, 0] = yardsticks(load_world("cliff"), 20)
    for arm, level in zip(results.plan.arms.values(), levels, strict=True):
        for seed in results.plan.seeds:
            results.add(Finished(arm.index, seed, np.full(arm.width, level / (1 + 0.1 * seed))))
    for kind in ("curves", "bars", "sweep"):
        figure = draw_figure(results, FigureSpec(name="f", kind=kind, log_y=True))
        axis = figure.axes[0].xaxis if kind == "bars" else figure.axes[0].yaxis
        ticks = [label.get_text() for label in axis.get_ticklabels() if label.get_text()]
        assert len(set(ticks)) == len(ticks) > 1
        assert max(len(text.get_text()) for text in figure.axes[0].texts) < 60
