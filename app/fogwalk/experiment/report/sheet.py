"""What all charts share: their size, the places and titles of their panels, and the legend."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fogwalk.arrays import Floats
from fogwalk.experiment.plan.figure_layout import Layout, Panel, Point, Series, values_of
from fogwalk.experiment.plan.figure_spec import WIDTHS, FigureSpec
from fogwalk.experiment.report.lettering import LABEL, TICK, TITLE, inches, wrapped
from fogwalk.experiment.report.readings import Readings
from fogwalk.experiment.report.wording import Wording
from fogwalk.experiment.stats.results import Results
from fogwalk.learning.registry import GIVEN_THE_MODEL
from fogwalk.scene.draw.theme import load_theme

Limits = tuple[float | None, float | None]  # as the user gave them

LONE_WIDTH = 5.0  # inches, for one panel: it fits a page that has one column
_TALLEST = 60
_MOST_COLUMNS = 4
_LINE_HEIGHT = 0.16
_TITLE_GAP = 0.12  # or two titles side by side would read as one
# For print without colour, and so that lines which coincide all show.
_DASHES = ("-", (0, (5, 1.2)), (0, (1.2, 1)), (0, (5, 1, 1.2, 1)), (0, (2.6, 2.2)))
_MARKERS = "osD^vP"


@dataclass(eq=False)
class Frame:
    """A panel in its place, with the results that have been drawn in it."""

    axes: Axes
    panel: Panel
    row: int
    column: int
    values: list[Floats] = field(default_factory=list)
    means: list[Floats] = field(default_factory=list)  # those that an axis must not leave out
    settled: list[Floats] = field(default_factory=list)  # those after the start of a curve
    levels: list[float] = field(default_factory=list)  # of its yardsticks
    has_names: bool = False  # along its x axis, so that nothing lies between two places


class Sheet:
    def __init__(self, fig: Figure, results: Results, spec: FigureSpec) -> None:
        self.fig, self.results, self.spec = fig, results, spec
        self.layout, self.words = Layout(results.plan, spec), Wording(results.plan, spec)
        self.panels = self.layout.panels()
        self.columns = min(spec.columns or self._usual_columns(), len(self.panels))
        self.rows = math.ceil(len(self.panels) / self.columns)
        self.width: float = spec.size[0] or self._usual_width()
        self.frames: list[Frame] = []
        self.plot_width = max((self.width - 1.1) / self.columns - 0.2, 0.5)  # roughly
        self.plot_height = 0.0
        series = [each for panel in self.panels for each in panel.series]
        # A panel's one agent is named in its title, and its lines only by their settings.
        self._titles_name_agents = all(each.setting for each in series) and (
            "agent" in (spec.facet or ()) or len({each.variant.family for each in series}) == 1
        )
        self._scorings: dict[object, dict[str, None]] = defaultdict(dict)
        for panel in self.panels:
            for each in panel.series:
                method = self.readings(panel, each.points[0]).scoring(each.variant)
                if method not in ("while learning", "not scored"):
                    self._scorings[self._identity(each)] |= dict.fromkeys(method.split(" or "))
        self._styles = self._style_numbers()

    def arrange(self, row_height: float) -> list[Frame]:
        titles = [
            list(dict.fromkeys(filter(None, self._title_parts(panel)))) for panel in self.panels
        ]
        common = [part for part in titles[0] if all(part in each for each in titles)]
        heading = self.words.title(common) if self.spec.title is None else self.spec.title
        grid = self.fig.add_gridspec(self.rows, self.columns)
        room = (self.width - 0.55) / self.columns - 0.1
        for number, (panel, parts) in enumerate(zip(self.panels, titles, strict=True)):
            row, column = divmod(number, self.columns)
            axes = self.fig.add_subplot(grid[row, column])
            own = self.words.title([part for part in parts if part not in common])
            axes.set_title(wrapped(own if len(titles) > 1 else heading, room, LABEL))
            self.frames.append(Frame(axes, panel, row, column))
        lines = max(len(frame.axes.get_title("left").splitlines()) for frame in self.frames)
        self.fig.set_size_inches(self.width, self.rows * (row_height + _LINE_HEIGHT * lines) + 0.4)
        self.grow(add_heading(self.fig, heading) if len(titles) > 1 else 0)
        self.plot_height = (self.spec.size[1] or math.inf) / self.rows - 0.7
        self.plot_height = max(min(self.plot_height, row_height), 0.8)
        return self.frames

    def grow(self, height: float) -> None:
        self.fig.set_figheight(min(self.fig.get_figheight() + height, _TALLEST))

    def beside(self, frame: Frame, right: int = 0, down: int = 0) -> Frame | None:
        place = frame.row + down, frame.column + right
        return next((each for each in self.frames if (each.row, each.column) == place), None)

    def readings(self, panel: Panel, point: Point | None = None) -> Readings:
        tasks = point.tasks if point else panel.tasks
        return Readings.of(self.results, self.spec, tasks, panel.measure, panel.policy)

    def is_in_percent(self, panel: Panel) -> bool:
        return self.readings(panel).is_in_percent(panel.points[0])

    def limits_for(self, panel: Panel, given: Limits) -> Limits:
        return given if self._is_meant(panel) else (None, None)

    def results_title(self, panel: Panel) -> str:
        if panel.baseline is None:
            return self.words.measure(panel.measure)
        percent = self.readings(panel).percent
        return self.words.difference(panel.measure, percent=percent)

    def label(self, series: Series, *, scoring: bool = True) -> str:
        """Its name, and whatever makes its results unlike the others'."""
        notes = [GIVEN_THE_MODEL.strip(" ()")] * series.variant.given_model
        if scoring and (methods := self._scorings[self._identity(series)]).keys() - {"exact"}:
            notes.append(" or ".join(methods))
        name = self.words.agent(series.variant, series.setting)
        if self._titles_name_agents and self.spec.kind != "grid":
            name = name.removeprefix(f"{self.words.agent(series.variant, {})}, ")
        return f"{name} ({', '.join(notes)})" if notes else name

    def style(self, series: Series) -> dict[str, Any]:
        number, colours = self._styles[self._identity(series)], load_theme("light").series
        dashes = _DASHES[number % len(_DASHES)]
        return {"color": colours[number % len(colours)].hex, "linestyle": dashes}

    def marker(self, series: Series) -> str:
        return _MARKERS[self._styles[self._identity(series)] % len(_MARKERS)]

    def label_x_axes(self, titles: list[str]) -> None:
        """One for each frame. A title is left to the panel below, if that has the same."""
        title_of = dict(zip(self.frames, titles, strict=True))
        for frame, title in title_of.items():
            if not ((below := self.beside(frame, down=1)) and title_of[below] == title):
                is_meant = self.spec.kind != "bars" or self._is_meant(frame.panel)
                given = self.spec.x_label if is_meant else None
                words = title if given is None else given
                frame.axes.set_xlabel(wrapped(words, self.plot_width + 0.4, LABEL))

    def label_y_axis(self, frame: Frame, title: str) -> None:
        is_meant = self.spec.kind in ("bars", "grid") or self._is_meant(frame.panel)
        title = self.spec.y_label if is_meant and self.spec.y_label is not None else title
        frame.axes.set_ylabel(wrapped(title, self.plot_height + 0.15, LABEL))

    def legend(self, handles: dict[str, Any]) -> None:
        """In the place of a missing panel if it fits there, and otherwise underneath."""
        if not handles:
            return
        style: dict[str, Any] = {"handlelength": 2.6, "columnspacing": 1.2, "fontsize": TICK}
        labels = [wrapped(label, self.width - 0.6, TICK) for label in handles]
        widths = [0.46 + inches(label, TICK) for label in labels]
        is_small = max(widths) < self.plot_width and len(labels) * _LINE_HEIGHT < self.plot_height
        if len(self.frames) % self.columns and is_small:
            spare = self.fig.add_subplot(self.frames[0].axes.get_gridspec()[-1, -1])  # type: ignore[index]
            spare.set_axis_off()
            spare.legend(handles.values(), labels, loc="center", **style)
            return
        for rows in range(1, len(labels) + 1):
            columns = [widths[first : first + rows] for first in range(0, len(widths), rows)]
            if len(columns) * max(widths) < self.width or (rows == 1 and sum(widths) < self.width):
                break
        self.fig.legend(
            handles.values(), labels, loc="outside lower center", ncols=len(columns), **style
        )
        self.grow(0.1 + _LINE_HEIGHT * rows)

    def _is_meant(self, panel: Panel) -> bool:
        """The user's keys for an axis of results are for differences only if all panels are."""
        return not panel.baseline or all(each.baseline for each in self.panels)

    def _identity(self, series: Series) -> object:
        """Which is the same for its lines in all the panels."""
        return self._titles_name_agents or series.variant.family, *series.setting.items()

    def _usual_columns(self) -> int:
        first, count = self.panels[0], len(self.panels)
        room = self.spec.size[0] or WIDTHS["two-column"]
        is_one_entry = len({panel.tasks[0].family for panel in self.panels}) == 1
        has_labels = any(self.readings(panel).marked() for panel in self.panels)  # of yardsticks
        is_roomy = self.spec.kind in ("grid", "paired") or is_one_entry or not has_labels
        narrowest = (1.6 if is_roomy else 2.6) + 0.6 * (self.spec.kind == "bars")  # for its names
        most = max(1, min(int(room / narrowest), _MOST_COLUMNS))
        most = 1 if room < LONE_WIDTH else most
        block = sum(
            (each.facet, each.measure, each.tasks[0].family)
            == (first.facet, first.measure, first.tasks[0].family)
            for each in self.panels
        )
        last_key = [len(values_of(key, self.layout.points)) for key in first.facet][-1:]
        of_measure = sum(each.measure == first.measure for each in self.panels)
        for natural in (block, *last_key, of_measure, count):
            if 1 < natural <= most and (natural, count) != (4, 4):
                return natural
        return min(most, 2 if count == 4 else 3)

    def _usual_width(self) -> float:
        if self.spec.kind == "grid" and self.columns == 1:
            cells = len(values_of(self.layout.axes[0], self.layout.points))
            return WIDTHS["one-column" if cells <= 7 else "two-column"]
        is_lone = self.columns <= (2 if self.spec.kind == "paired" else 1)
        return LONE_WIDTH if is_lone else WIDTHS["two-column"]

    def _title_parts(self, panel: Panel) -> list[str]:
        words, point = self.words, panel.points[0]
        policy = words.policy(panel.policy, panel.measure, panel.tasks[0])
        parts = [*words.tasks(panel.tasks, point.setting), *words.setting(panel.facet), policy]
        agent = self.label(panel.series[0]) if self.spec.kind == "grid" else ""
        agent = agent or words.agent(point.variant, {}) * self._titles_name_agents
        return [
            *parts,
            f"{agent} against {words.baseline(point)}".strip() if panel.baseline else agent,
        ]

    def _style_numbers(self) -> dict[object, int]:
        """An agent looks the same in every figure, unless two lines would then look alike."""
        variants = self.results.plan.variants
        numbers = {
            self._identity(series): variants.index(series.variant)
            for panel in reversed(self.panels)
            for series in reversed(panel.series)
        }
        colours = len(load_theme("light").series)
        if len({number % colours for number in numbers.values()}) == len(numbers):
            return numbers
        in_order = dict.fromkeys(
            self._identity(each) for panel in self.panels for each in panel.series
        )
        return {identity: number for number, identity in enumerate(in_order)}


def fit_titles(fig: Figure) -> bool:
    """After the layout, wrap any title that runs into the next panel. Returns whether any did."""
    changed = False
    for axes in fig.axes:
        box, title = axes.get_position(), axes.get_title("left")
        others = (each.get_position() for each in fig.axes)
        edge = min(
            (b.x0 for b in others if b.x0 > box.x0 and b.containsy(box.y1 - 1e-3)), default=1
        )
        room = (edge - box.x0) * fig.get_figwidth() - (_TITLE_GAP if edge < 1 else 0.03)
        if inches(title, LABEL) > room and axes.axison:
            axes.set_title(wrapped(title.replace("\n", " "), room, LABEL))
            changed = True
    return changed


def add_heading(fig: Figure, heading: str) -> float:
    """Returns the height that it needs."""
    if heading:
        heading = wrapped(heading, fig.get_figwidth() - 0.1, TITLE)
        fig.suptitle(heading, x=0.04 / fig.get_figwidth(), ha="left", fontsize=TITLE)
    return _LINE_HEIGHT * len(heading.splitlines())
