"""Turning a figure of the experiment file into SVG, PDF and PNG."""

import io
import logging
import threading
import warnings
from functools import cache
from typing import Any

from fogwalk.experiment.plan.spec import FigureSpec
from fogwalk.experiment.report.tables import Files
from fogwalk.experiment.stats.results import Results
from fogwalk.scene.draw.fonts import font_file

FORMATS = ("svg", "pdf", "png")
_ONE_AT_A_TIME = threading.Lock()  # matplotlib has one style for all of a worker's threads
# Without dates, the same results give the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw_figure(results: Results, spec: FigureSpec) -> Files:
    from matplotlib import style
    from matplotlib.figure import Figure

    from fogwalk.experiment.report import annotations, charts, maps

    painters = {
        "curves": charts.draw_curves,
        "bars": charts.draw_bars,
        "sweep": charts.draw_sweep,
        "maps": maps.draw_maps,
        "heat": maps.draw_heat,
    }
    files = {}
    with (
        _ONE_AT_A_TIME,
        style.context(["default", _style()]),
        warnings.catch_warnings(action="ignore"),
    ):
        figure = Figure(layout="constrained")
        painters[spec.kind](figure, results, spec)
        figure.draw_without_rendering()
        figure.set_layout_engine(None)  # laid out once, for all formats
        annotations.spread_yardstick_labels(figure)
        for ending in FORMATS:
            content = io.BytesIO()
            figure.savefig(content, format=ending, dpi=300, metadata=_METADATA.get(ending))
            files[f"{spec.name}.{ending}"] = content.getvalue()
    return files


@cache
def _style() -> dict[str, Any]:
    from matplotlib import font_manager

    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    japanese = font_file("japanese")
    font_manager.fontManager.addfont(japanese)
    return {
        "font.family": ["DejaVu Sans", font_manager.get_font(japanese).family_name],
        "font.size": 8,
        "text.parse_math": False,  # a $ in a name is a dollar
        "axes.titlesize": 8.5,
        "axes.titlelocation": "left",
        "axes.linewidth": 0.6,
        "axes.edgecolor": "#444444",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "xtick.labelsize": 7,
        "ytick.labelsize": 7,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "grid.color": "#ececec",
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.3,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "svg.hashsalt": "fogwalk",
    }
