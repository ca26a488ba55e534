"""A hand-edited TOML file, parsed and validated, whose later mistakes are also placed by line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, Generic, Self

from fogwalk.config.diagnostics import (
    MOST_PLACED,
    Diagnostic,
    Finding,
    Findings,
    InvalidFile,
    KeyPath,
)
from fogwalk.config.toml_parse import parse_toml
from fogwalk.config.toml_spans import TomlPlaces
from fogwalk.config.validation import Spec, validate
from fogwalk.errors import FogwalkError


class SpecFile(Generic[Spec]):
    """A parsed file, and the mistakes found in it so far."""

    def __init__(self, kind: type[Spec], path: Path, text: str) -> None:
        self.path, self.text = path, text
        self._findings = Findings()
        data = parse_toml(text)
        if isinstance(data, Diagnostic):
            raise InvalidFile.about(str(path), text, [data])
        self._data = data
        spec = validate(kind, data, self._findings)
        self.stop_at_mistakes()
        assert spec
        self.spec = spec

    def saying(self, spec: Spec) -> Self:
        """As if it had been edited, and with no mistakes found yet."""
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
        if self._findings:
            raise self._report(self._findings[:MOST_PLACED])

    def beside(self, name: str) -> Path:
        """Paths in the file are relative to the file, wherever the command is run."""
        return self.path.parent / os.path.expanduser(name)  # noqa: PTH111  Path's can raise

    def _report(self, found: list[Finding]) -> InvalidFile:
        places = TomlPlaces(self.text)
        problems = [
            Diagnostic.at_offset(
                each.message, self.text, places.offset(self._as_written(each.path), each.on_key)
            )
            for each in found
        ]
        return InvalidFile.about(str(self.path), self.text, problems)

    def _as_written(self, path: KeyPath) -> KeyPath:
        """A dotted key that was not in quotes is a table in a table."""
        holder: Any = self._data
        for depth, part in enumerate(path):
            try:
                holder = holder[part]
            except (LookupError, TypeError):
                return (*path[:depth], *str(part).split("."), *path[depth + 1 :])
        return path
