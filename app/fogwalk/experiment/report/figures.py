"""Turning a figure of the experiment file into a matplotlib figure, and that into files."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from matplotlib import font_manager, style
from matplotlib.figure import Figure

from fogwalk.experiment.plan.figure_spec import FigureSpec
from fogwalk.experiment.report import annotations, bars, charts, grid, maps
from fogwalk.experiment.report.heat_frames import Replay
from fogwalk.experiment.report.lettering import LABEL, TICK
from fogwalk.experiment.report.sheet import Sheet, fit_titles
from fogwalk.experiment.stats.results import Results
from fogwalk.scene.draw.fonts import font_file

_ONE_AT_A_TIME = threading.RLock()  # matplotlib has one style for all of a process's threads
# Without dates, the same results give the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_CHARTS = {
    "curves": charts.draw_curves,
    "sweep": charts.draw_sweep,
    "paired": charts.draw_paired,
    "bars": bars.draw_bars,
    "grid": grid.draw_grid,
}


class PaperFigure(Figure):
    """It keeps its style when the user saves it, and shows itself in a notebook without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _styled():
            super().savefig(*args, **kwargs)

    def as_bytes(self, ending: str, dpi: int = 300) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format=ending, dpi=dpi, metadata=_METADATA.get(ending))
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png", 130)


def draw_figure(results: Results, spec: FigureSpec, replay: Replay | None = None) -> PaperFigure:
    """A heat figure shows its `replay`."""
    with _styled():
        figure = PaperFigure(layout="constrained")
        if replay:
            maps.draw_heat(figure, results.plan, spec, replay)
        elif spec.kind == "maps":
            maps.draw_maps(figure, results.plan, spec)
        else:
            _CHARTS[spec.kind](Sheet(figure, results, spec))
        figure.set_figheight(spec.size[1] or figure.get_figheight())
        figure.align_ylabels()
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            if fit_titles(figure):
                engine.execute(figure)
        figure.set_layout_engine(None)  # laid out once, for all formats
        annotations.spread_yardstick_labels(figure)
    return figure


@contextmanager
def _styled() -> Iterator[None]:
    with (
        _ONE_AT_A_TIME,
        style.context(["default", _style()]),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


@cache
def _style() -> dict[str, Any]:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    japanese = font_file("japanese")
    font_manager.fontManager.addfont(japanese)
    return {
        "font.family": ["DejaVu Sans", font_manager.get_font(japanese).family_name, "sans-serif"],
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],  # for viewers of an SVG
        "font.size": LABEL,
        "text.parse_math": False,  # a $ in a name is a dollar
        "axes.titlesize": LABEL,
        "axes.titlelocation": "left",
        "axes.linewidth": 0.6,
        "axes.edgecolor": "#444444",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "xtick.labelsize": TICK,
        "ytick.labelsize": TICK,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "grid.color": "#ececec",
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.3,
        "hatch.linewidth": 0.5,
        "axes.titlepad": 4,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "savefig.dpi": 300,
        "svg.fonttype": "none",  # text stays text, to search and to edit
        "svg.hashsalt": "fogwalk",
    }
