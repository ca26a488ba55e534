"""The plot of a table's row over the whole run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from imgui_bundle import imgui, implot

from fogwalk.arrays import Floats
from fogwalk.engine import Progress, Run
from fogwalk.learning import figure
from fogwalk.window import style, widgets
from fogwalk.window.plots import brief, set_axis
from fogwalk.window.session import Query
from fogwalk.window.style import px
from fogwalk.window.views import RunView
from fogwalk.window.workbench import Workbench

_POINTS, _POINTS_IF_LARGE, _LARGE = 160, 24, 200_000
_MOST_LINES = 8
_GROWTH = 1.05  # the plot is made again once the run is this much longer


@dataclass(frozen=True, eq=False)
class Track:
    subject: object
    steps: Floats
    values: Floats  # [point, entry of the row]


class EntryHistory:
    def __init__(self, bench: Workbench) -> None:
        self._session = bench.session
        self._query: Query[Track] = Query(bench.session, "Replaying for the plot")
        self._asked_for: tuple[str, int] | None = None

    def draw(self, view: RunView, table: str, index: tuple[int, ...], names: Sequence[str]) -> None:
        shape = view.moment.tables[table].shape
        if math.prod(shape) >= _LARGE and self._asked_for != (table, index[0]):
            if widgets.button("Plot over the run", "With a table this large it takes a moment"):
                self._asked_for = table, index[0]
            return
        track = self._track(view, table, index[0])
        height = min(max(imgui.get_content_region_avail().y, px(130)), px(260))
        if track is None or len(track.steps) < 2:
            with widgets.panel("No plot", (0, height), scrolls=False):
                if self._session.is_racing and not self._query.is_pending:
                    widgets.note("Pause to plot this over the run.")
                elif self._lacks_past(view) and widgets.button("Rebuild history to plot this"):
                    self._session.rebuild_history()
            return
        chosen = int(np.ravel_multi_index(index[1:], shape[1:])) if index[1:] else 0
        columns = range(len(names)) if len(names) <= _MOST_LINES else [chosen]
        with style.font(size=style.SMALL):
            self._plot(
                track,
                {column: names[column] for column in columns if column < len(names)},
                chosen,
                view,
                height,
            )

    def _lacks_past(self, view: RunView) -> bool:
        # A short run's past is rebuilt unasked, to explain its last step.
        return view.needs_replay and self._session.explanation is None

    def _track(self, view: RunView, table: str, row: int) -> Track | None:
        subject = view.serial, view.interventions, table, row
        points = _POINTS if view.moment.tables[table].size < _LARGE else _POINTS_IF_LARGE

        def replay(run: Run, progress: Progress) -> Track:
            steps, values = run.track(table, (row,), points, progress)
            return Track(
                subject, steps.astype(float), values.reshape(len(steps), -1 if len(steps) else 0)
            )

        if not (self._session.is_racing or self._lacks_past(view)):
            self._query.get((subject, int(math.log(view.moment.furthest + 1, _GROWTH))), replay)
        track = self._query.answer
        return track if track and track.subject == subject else None

    def _plot(
        self, track: Track, lines: dict[int, str], chosen: int, view: RunView, height: float
    ) -> None:
        theme, shown = style.theme, track.values[:, list(lines)]
        if not np.isfinite(shown).any():
            widgets.note("These entries are not finite.")
            return
        flags = implot.Flags_.canvas_only & ~implot.Flags_.no_legend
        if not implot.begin_plot("##History", (-1, height), flags):
            return
        finite, last = shown[np.isfinite(shown)], max(track.steps[-1], view.moment.furthest)
        set_axis(implot.ImAxis_.x1, track.steps[0], last, logarithmic=False, margin=0.03)
        ticks = np.arange(0, last + 1, max(1, float(f"{last / 4:.1g}"))).tolist()
        implot.setup_axis_ticks(implot.ImAxis_.x1, ticks, [brief(tick) for tick in ticks])
        set_axis(implot.ImAxis_.y1, finite.min(), finite.max(), logarithmic=False, margin=0.07)
        beneath = implot.LegendFlags_.outside | implot.LegendFlags_.horizontal
        implot.setup_legend(implot.Location_.south, beneath | implot.LegendFlags_.no_buttons)
        for column, name in lines.items():
            colour = style.rgba(theme.series[column % len(theme.series)])
            spec = implot.Spec(
                line_color=colour, line_weight=style.scale * (2.2 if column == chosen else 1.2)
            )
            label = widgets.literal(widgets.shortened(name, px(240) / len(lines)))
            values = np.ascontiguousarray(track.values[:, column])
            implot.plot_line(f"{label}##{column}", track.steps, values, spec)
        x, top = implot.plot_to_pixels(view.moment.steps, 0).x, implot.get_plot_pos().y
        bottom = top + implot.get_plot_size().y
        implot.get_plot_draw_list().add_line((x, top), (x, bottom), style.packed(theme.text, 0.7))
        if implot.is_plot_hovered():
            nearest = int(abs(track.steps - implot.get_plot_mouse_pos().x).argmin())
            step = int(track.steps[nearest])
            readings = [f"{name} {figure(track.values[nearest, at])}" for at, name in lines.items()]
            widgets.show_tooltip("\n".join([f"Step {step:,}", *readings]), "Click to go there")
            if imgui.is_mouse_clicked(0):
                self._session.seek(step)
        implot.end_plot()
