"""A hand-edited TOML file, parsed and validated, whose later mistakes are also placed by line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic

from fogwalk.config.diagnostics import MOST_PLACED, Diagnostic, Findings, InvalidFile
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
        spec = validate(kind, data, self._findings)
        self.stop_at_mistakes()
        assert spec
        self.spec = spec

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
        places = TomlPlaces(self.text)
        problems = [
            Diagnostic.at_offset(found.message, self.text, places.offset(found.path, found.on_key))
            for found in self._findings[:MOST_PLACED]
        ]
        raise InvalidFile.about(str(self.path), self.text, problems)

    def beside(self, name: str) -> Path:
        """Paths in the file are relative to the file, wherever the command is run."""
        return self.path.parent / os.path.expanduser(name)  # noqa: PTH111  Path's can raise
