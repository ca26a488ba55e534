"""One experiment on show: its progress and verdicts, its curves and its figures."""

import webbrowser
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from fogwalk.experiment.firmness import FIRM
from fogwalk.experiment.plan.expand import plan_experiment
from fogwalk.experiment.plan.load import ExperimentFile
from fogwalk.experiment.runner import Report
from fogwalk.experiment.stats.verdicts import Judgement
from fogwalk.formatting import figure
from fogwalk.window.experiments.background_run import BackgroundRun
from fogwalk.window.experiments.explorer import Explorer
from fogwalk.window.experiments.figures import Figures
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.commands import Command, draw_row
from fogwalk.window.ui.style import px
from fogwalk.window.workbench import Workbench


class ExperimentView:
    def __init__(self, bench: Workbench, file: ExperimentFile, runs: int | None) -> None:
        """Safe off the drawing thread."""
        self._bench = bench
        self.plan = plan_experiment(file, runs=runs)
        self.background = BackgroundRun(bench, self.plan)
        self.explorer = Explorer(bench, self.background.results)
        self._figures = Figures(bench, self.plan, self.background.folder)
        self._page = "Curves"
        curves, figures = (partial(setattr, self, "_page", page) for page in ("Curves", "Figures"))
        tip = "The figures for publication, once the experiment has finished"
        self._pages = (
            Command("Curves", "chart-line", "", curves, "Every run's curve. Click one to open it"),
            Command("Figures", "image", "", figures, tip, self._has_figures),
        )

    def take_view_from(self, earlier: "ExperimentView") -> None:
        self.explorer.take_view_from(earlier.explorer)
        self._page = earlier._page
        self._figures.choose(earlier._figures.chosen)

    def close(self) -> None:
        self.background.close()
        self._figures.release()

    def draw(self) -> None:
        with widgets.panel("results", padding=(0, 0), scrolls=False):
            height = imgui.get_frame_height() + 2 * px(8)
            with widgets.panel("views", (0, height), padding=(12, 8), scrolls=False):
                self._draw_switch()
            widgets.divide("below")
            if self._shown_page == "Figures":
                self._figures.draw()
            else:
                has_begun = bool(self.background.stage or self.background.results.done)
                self.explorer.draw(has_begun, self.background.can_redraw)

    def draw_outcome(self) -> None:
        background, results = self.background, self.background.results
        counts = f"{results.done:,} of {self.plan.run_count:,} runs"
        if background.is_running:
            with style.colours(plot_histogram=style.theme.accent):
                imgui.progress_bar(results.done / self.plan.run_count, (-1, px(6)), "")
            if background.was_cancelled:
                widgets.note("Stopping…")
            elif background.stage == "Figures":
                widgets.note("Drawing the figures…")
            else:
                widgets.note(counts + _time_left(background.seconds_left))
        elif background.was_cancelled:
            widgets.note(f"Cancelled after {counts}. Press Start to continue.")
        elif background.report:
            self._draw_report(background.report)
        elif background.can_redraw:
            tip = "The figures and report of the last finished runs. Nothing is run"
            if widgets.button("Redraw", tip, symbol="image", width=-imgui.FLT_MIN):
                background.start(redrawing=True)
            widgets.note(f"All {self.plan.run_count:,} runs finished earlier.")
        elif results.done:
            rest = "the others, and " * (results.done < self.plan.run_count)
            widgets.note(f"{counts} finished earlier. Start adds {rest}the figures and report.")
        else:
            widgets.note(f"{self.plan.run_count:,} runs in all.")
        if results.failures:
            failed = f"{len(results.failures):,} runs failed. They come first in the lists of runs."
            widgets.note(failed, style.theme.bad)
        for claim in background.report.claims if background.report else ():
            _draw_claim(claim)

    @property
    def _shown_page(self) -> str:
        return self._page if self._has_figures() else "Curves"

    def _has_figures(self) -> bool:
        return bool(self.background.report and self._figures.specs)

    def _draw_switch(self) -> None:
        draw_row(self._pages, [self._shown_page], gap=2, compact=False)
        name = widgets.shortened(self.plan.name, imgui.get_content_region_avail().x - px(14))
        widgets.align_right(imgui.calc_text_size(name).x)
        imgui.text_disabled(name)

    def _draw_report(self, report: Report) -> None:
        places = (
            ("Report", "file-lines", "Open the report in your browser", report.page),
            ("Folder", "folder", f"The figures and tables, in {report.folder}", report.folder),
        )
        width = (imgui.get_content_region_avail().x - px(6)) / 2
        for label, symbol, tip, path in places:
            if widgets.button(label, tip, symbol=symbol, width=width):
                opening = partial(webbrowser.open, path.absolute().as_uri())
                self._bench.ui_queue.background(opening, partial(self._tell_if_unopened, path))
            imgui.same_line(0, px(6))
        imgui.new_line()
        for notice in report.notices:
            widgets.note(notice, style.theme.warning)

    def _tell_if_unopened(self, path: Path, opened: bool) -> None:
        if not opened:
            imgui.set_clipboard_text(str(path))
            self._bench.messages.toast(f"No browser was found. The path is copied: {path}")


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f", {seconds:.0f} s left" if seconds < 100 else f", {seconds / 60:,.0f} min left"


def _draw_claim(claim: Judgement) -> None:
    theme = style.theme
    symbol, colour = {
        "holds": ("circle-check", theme.good),
        "does not hold": ("circle-xmark", theme.bad),
        "undecided": ("circle-question", theme.muted),
    }[claim.verdict]
    imgui.separator()
    imgui.begin_group()
    widgets.text(f"{widgets.icon(symbol)}  {claim.verdict}", colour, "bold", 12)
    imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - px(4))
    widgets.text(claim.text, size=style.SMALL)
    if claim.firmness:
        widgets.note(claim.firmness, theme.warning if claim.firmness != FIRM else None)
    imgui.end_group()
    details = [
        f"{found.expected}: {found.seen}; {found.kind} "
        f"{figure(found.effect.low, nan='?')} to {figure(found.effect.high)}, {found.verdict}"
        for found in claim.findings
    ]
    widgets.tooltip("\n\n".join([claim.basis, *details]))
