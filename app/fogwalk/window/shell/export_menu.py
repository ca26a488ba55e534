"""Exporting the run in focus: pictures, an animation, tables and the curve.

Each is forced, since the dialog has asked before it hands over a file that exists.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from fogwalk.engine import Progress, Run
from fogwalk.engine.export import Part, export_tables
from fogwalk.scene.overlay.registry import chosen_overlays
from fogwalk.window.storage.settings import FileKind
from fogwalk.window.ui.commands import Command
from fogwalk.window.workbench import Workbench

Write = Callable[[Path, Run, Progress], bool | None]  # returns False if it was stopped


class Exports:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.picture = self._command(
            "the picture", [".png"], self._png, "At print size, in this theme", "Ctrl+E"
        )
        self.commands = (
            self.picture,
            self._command("this episode", [".gif"], self._gif, "As an animation, from its start"),
            self._command(
                "the tables",
                [".csv", ".npz"],
                partial(_numbers, "tables"),
                "Every entry, with the names of its row and column",
            ),
            self._command(
                "the curve",
                [".csv", ".npz"],
                partial(_numbers, "curve"),
                "The results of the episodes so far",
            ),
        )

    def _command(
        self, what: str, suffixes: Sequence[str], write: Write, tip: str, keys: str = ""
    ) -> Command:
        bench = self._bench

        def export(path: Path) -> None:
            def done(outcome: bool | None) -> None:
                if outcome is not False:
                    bench.messages.toast(f"Exported {path}", "good")
                bench.session.refresh()  # for the run's notice of anything that was left out

            bench.session.ask(partial(write, path), done, label=f"Exporting {what}")

        def choose() -> None:
            bench.session.pause()
            name = f"{bench.run_title} - {what.split()[-1]}{suffixes[0]}"
            kind: FileKind = "numbers" if ".csv" in suffixes else "picture"
            bench.choose_file(f"Export {what}", suffixes, export, name, kind=kind)

        title = f"Export {what} ({', '.join(suffix[1:].upper() for suffix in suffixes)})…"
        return Command(title, "", keys, choose, tip, lambda: bench.session.views)

    def _overlays(self, run: Run) -> list[str]:
        return list(chosen_overlays(self._bench.overlays, run.moment()).values())

    def _png(self, path: Path, run: Run, _: Progress) -> None:
        from fogwalk.scene.export import export_present

        overlays, theme = self._overlays(run), self._bench.settings.theme
        export_present(path, run, overlays=overlays, theme=theme, force=True)

    def _gif(self, path: Path, run: Run, progress: Progress) -> bool:
        from fogwalk.scene.export import export_gif

        def report(share: float) -> bool | None:
            if job := self._bench.session.slow_job:
                job.share = share
            return progress(run.steps)

        overlays, theme = self._overlays(run), self._bench.settings.theme
        return export_gif(path, run, overlays=overlays, theme=theme, progress=report, force=True)


def _numbers(part: Part, path: Path, run: Run, _: Progress) -> None:
    export_tables(run, path, part, force=True)
