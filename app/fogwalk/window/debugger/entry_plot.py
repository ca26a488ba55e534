"""The plot of a table's row over the whole run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from imgui_bundle import imgui

from fogwalk.arrays import Floats
from fogwalk.engine import Progress, Run
from fogwalk.formatting import figure
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Query
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.plots import plot
from fogwalk.window.ui.style import px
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
        lines = {column: names[column] for column in columns if column < len(names)}
        with style.font(size=style.SMALL):
            self._plot(track, lines, chosen, view, height)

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
        x = Axis([*track.steps, view.moment.furthest], margin=0.03, counts=True)
        with plot("History", x, Axis(shown, margin=0.07), height=height, has_legend=True) as chart:
            if chart is None:
                return
            for column, name in lines.items():
                label = widgets.literal(widgets.shortened(name, px(240) / len(lines)))
                colour = theme.series[column % len(theme.series)]
                weight = style.scale * (2.2 if column == chosen else 1.2)
                values = track.values[:, column]
                chart.line(f"{label}##{column}", track.steps, values, colour, weight=weight)
            now = chart.pixel(x=view.moment.steps)
            chart.draw.add_line((now.x, chart.top_left.y), now, style.packed(theme.text, 0.7))
            if mouse := chart.mouse:
                self._point(track, lines, int(abs(track.steps - mouse[0]).argmin()))

    def _point(self, track: Track, lines: dict[int, str], nearest: int) -> None:
        step = int(track.steps[nearest])
        readings = [f"{name} {figure(track.values[nearest, at])}" for at, name in lines.items()]
        widgets.show_tooltip("\n".join([f"Step {step:,}", *readings]), "Click to go there")
        if imgui.is_mouse_clicked(0):
            self._session.seek(step)
