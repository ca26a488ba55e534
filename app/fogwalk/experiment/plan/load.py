"""Parsing an experiment file, and reporting its mistakes by line."""

import os
from pathlib import Path

from fogwalk.config.diagnostics import Diagnostic, Finding, InvalidFile, KeyPath
from fogwalk.config.spec_file import SpecFile
from fogwalk.experiment.plan.spec import ExperimentSpec
from fogwalk.world.build import tidy
from fogwalk.world.load import read_text


class ExperimentFile(SpecFile[ExperimentSpec]):
    def __init__(self, path: Path, text: str | None = None) -> None:
        """With `text`, it was given in Python, and is yet to be written to `path`."""
        self.is_written = text is None
        super().__init__(ExperimentSpec, path, tidy(read_text(path) if text is None else text))

    def beside(self, name: str) -> Path:
        """Paths in the file are relative to the file, wherever the command is run."""
        # Path's own `expanduser` can raise.
        folder, path = map(os.path.expanduser, (self.spec.folder, name))
        if folder == ".":
            return self.path.parent / path
        return Path(os.path.normpath(self.path.parent / folder)) / path

    def _report(self, found: list[Finding]) -> InvalidFile:
        if self.is_written:
            return super()._report(found)
        problems = [Diagnostic(f"{in_python(each.path)}: {each.message}") for each in found]
        error = InvalidFile("\n".join(each.message for each in dict.fromkeys(problems)))
        error.problems = problems
        return error


def in_python(path: KeyPath) -> str:
    return "experiment" + "".join(f"[{part!r}]" for part in path)
