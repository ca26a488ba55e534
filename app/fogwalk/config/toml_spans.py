"""Where each key and value stands in a TOML text, which the parsers do not tell."""

import re
import tomllib
from collections import Counter

from fogwalk.config.diagnostics import KeyPath

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*'"""
_KEY = re.compile(rf"{_STRING}|[\w-]+")
_SCALAR = re.compile(
    rf"""'''.*?'{{3,5}}|"{{3}}(?:[^"\\]|\\.|"(?!""))*+"{{3,5}}|{_STRING}|[^,\]}}#\n]*""", re.DOTALL
)
_BLANK = re.compile(r"(?:[\s,]|#[^\n]*)*+")


class TomlPlaces:
    """Reads a text that is already known to be valid TOML."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._keys: dict[KeyPath, int] = {}
        self._values: dict[KeyPath, int] = {}
        self._scalar_ends: dict[KeyPath, int] = {}
        self._lists_of_tables: Counter[KeyPath] = Counter()
        table: KeyPath = ()
        while letter := self._peek():
            if letter == "[":
                table = self._header()
            else:
                self._pair(table)

    def offset(self, path: KeyPath, on_key: bool = False) -> int | None:
        """The place of `path`, or of as much of it as the text has."""
        if not on_key and path in self._values:
            return self._values[path]
        for length in range(len(path), 0, -1):
            for places in (self._keys, self._values):
                if path[:length] in places:
                    return places[path[:length]]
        return None

    def span(self, path: KeyPath) -> slice | None:
        """Where the string or number at `path` stands, with any quotes."""
        end = self._scalar_ends.get(path)
        return None if end is None else slice(self._values[path], end)

    def _peek(self) -> str:
        self._take(_BLANK)
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        self._at = match.end() if match else self._at + 1
        return match[0] if match else ""

    def _dotted_key(self, path: KeyPath) -> KeyPath:
        while True:
            if count := self._lists_of_tables[path]:
                path += (count - 1,)
            quoted = self._peek() in "'\""
            begin, key = self._at, self._take(_KEY)
            path += (tomllib.loads(f"key = {key}")["key"] if quoted else key,)
            self._keys.setdefault(path, begin)
            if self._peek() != ".":
                return path
            self._at += 1

    def _header(self) -> KeyPath:
        brackets = 2 if self._text.startswith("[[", self._at) else 1
        self._at += brackets
        path = self._dotted_key(())
        self._at += brackets
        self._lists_of_tables[path] += brackets - 1
        return path

    def _pair(self, table: KeyPath) -> None:
        path = self._dotted_key(table)
        self._at += 1
        self._value(path)

    def _value(self, path: KeyPath) -> None:
        opening = self._peek()
        self._values[path] = self._at
        if opening not in ("[", "{"):
            self._take(_SCALAR)
            self._scalar_ends[path] = self._at
            return
        self._at += 1
        index = 0
        while self._peek() not in ("]", "}", ""):
            if opening == "{":
                self._pair(path)
            else:
                self._value((*path, index))
                index += 1
        self._at += 1
