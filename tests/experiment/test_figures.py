import io
import re

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from fogwalk.experiment.charts import draw_curves
from fogwalk.experiment.floorplans import draw_heat
from fogwalk.experiment.measuring import Finished
from fogwalk.experiment.results import Results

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
    (cell,) = results.plan.cells.values()
    for level, scale in [(np.nan, "linear"), (-5.0, "linear"), (5.0, "log")]:
        results.add(Finished(0, 0, np.full(cell.width, level)))
        draw_curves(figure := Figure(), results, results.plan.figures[0])
        assert figure.axes[0].get_yscale() == scale


def test_a_heat_map_gives_its_true_range_and_stops_at_the_runs_end(plan):
    text = """
    steps = 5000
    tasks = [{ world = "cliff" }]
    agents = [{ agent = "sarsa" }]
    figures = [{ name = "f", kind = "heat", table = "q", at_steps = [1_000_000_000_000] }]
    """
    results = Results(plan(text))
    draw_heat(figure := Figure(), results, results.plan.figures[0])
    assert re.fullmatch(r"Step 5,000, episode \d+\n−\S+ to \S+", figure.axes[0].get_title())
