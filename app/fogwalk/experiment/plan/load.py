"""Parsing an experiment file, and reporting its mistakes by line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from fogwalk.config.diagnostics import MOST_PLACED, Diagnostic, Findings, InvalidFile, KeyPath
from fogwalk.config.toml_parse import parse_toml
from fogwalk.config.toml_spans import TomlPlaces
from fogwalk.config.validation import validate
from fogwalk.errors import FogwalkError
from fogwalk.experiment.plan.spec import ExperimentSpec
from fogwalk.world.build import tidy
from fogwalk.world.load import read_text


class ExperimentFile:
    """A parsed file, and the mistakes found in it so far."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        """With `text`, it was given in Python, and is yet to be written to `path`."""
        self.path, self.is_written = path, text is None
        self.text = tidy(read_text(path) if text is None else text)
        self._findings = Findings()
        data = parse_toml(self.text)
        if isinstance(data, Diagnostic):
            raise InvalidFile.about(str(path), self.text, [data])
        self._data = data
        spec = validate(ExperimentSpec, data, self._findings)
        self.stop_at_mistakes()
        assert spec
        self.spec = spec

    def saying(self, spec: ExperimentSpec) -> "ExperimentFile":
        """As if it had been edited."""
        other = copy(self)
        other.spec, other._findings = spec, Findings()
        return other

    @contextmanager
    def checking(self, *key: str | int) -> Iterator[None]:
        """Note a FogwalkError as a mistake at this key, and carry on after the block."""
        try:
            yield
        except FogwalkError as error:
            self.mistake(str(error), *key)

    def mistake(self, message: str, *key: str | int) -> None:
        # A world's or an agent's own report quotes its line, which would be lost on one line.
        self._findings.add(re.sub(r"\n {4}.*", "", message), *key)

    def stop_at_mistakes(self) -> None:
        if not self._findings:
            return
        found = self._findings[:MOST_PLACED]
        if not self.is_written:
            problems = [Diagnostic(f"{in_python(each.path)}: {each.message}") for each in found]
            error = InvalidFile("\n".join(each.message for each in dict.fromkeys(problems)))
            error.problems = problems
            raise error
        places = TomlPlaces(self.text)
        problems = [
            Diagnostic.at_offset(
                each.message, self.text, places.offset(self._as_written(each.path), each.on_key)
            )
            for each in found
        ]
        raise InvalidFile.about(str(self.path), self.text, problems)

    def beside(self, name: str) -> Path:
        """Paths in the file are relative to the file, wherever the command is run."""
        # Path's own `expanduser` can raise.
        folder, path = map(os.path.expanduser, (self.spec.folder, name))
        if folder == ".":
            return self.path.parent / path
        return Path(os.path.normpath(self.path.parent / folder)) / path

    def _as_written(self, path: KeyPath) -> KeyPath:
        """A dotted key that was not in quotes is a table in a table."""
        holder: Any = self._data
        for depth, part in enumerate(path):
            try:
                holder = holder[part]
            except (LookupError, TypeError):
                return (*path[:depth], *str(part).split("."), *path[depth + 1 :])
        return path


def in_python(path: KeyPath) -> str:
    return "experiment" + "".join(f"[{part!r}]" for part in path)
