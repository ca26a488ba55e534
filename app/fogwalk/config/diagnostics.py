"""Collecting everything that is wrong with a hand-edited file, and saying where."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fogwalk.errors import FogwalkError

KeyPath = tuple[str | int, ...]
MOST_SHOWN = 20
MOST_PLACED = 100
_QUOTE_WIDTH = 100
SUM_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Diagnostic:
    """A cause and its remedy. Lines and columns count from 1; line 0 is the file as a whole."""

    message: str
    line: int = 0
    column: int = 1

    @classmethod
    def at_offset(cls, message: str, text: str, offset: int | None) -> "Diagnostic":
        if offset is None:
            return cls(message)
        return cls(message, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


class InvalidFile(FogwalkError):
    """A file with mistakes. Its text quotes the line of each of `problems`."""

    problems: Sequence[Diagnostic] = ()

    @classmethod
    def about(cls, file_name: str, text: str, problems: Iterable[Diagnostic]) -> "InvalidFile":
        ordered = sorted(dict.fromkeys(problems), key=lambda found: (found.line, found.column))
        lines = text.split("\n")
        reports = [_report(file_name, lines, problem) for problem in ordered[:MOST_SHOWN]]
        if len(ordered) > MOST_SHOWN:
            reports.append("There are more problems. Fix these first.")
        error = cls("\n".join(reports))
        error.problems = ordered
        return error


class ParseError(Exception):
    """A text cannot be read any further. Its arguments are `Diagnostic`s."""


def _report(file_name: str, lines: list[str], problem: Diagnostic) -> str:
    message = _visible(problem.message)
    if not 0 < problem.line <= len(lines):
        return f"{file_name}: {message}"
    line, at = lines[problem.line - 1], problem.column - 1
    begin = 0 if at < _QUOTE_WIDTH else at - _QUOTE_WIDTH // 2
    quote = "…" * (begin > 0) + _visible(line[begin : begin + _QUOTE_WIDTH])
    quote += "…" * (len(line) > begin + _QUOTE_WIDTH)
    indent = (begin > 0) + sum(map(_columns, line[begin:at]))
    place = f"{file_name}:{problem.line}:{problem.column}"
    return f"{place}: {message}\n    {quote}\n    {' ' * indent}^"


def _visible(text: str) -> str:
    """Keep a file's control characters from acting on the terminal."""
    return "".join(
        letter if letter.isprintable() or letter == "\u3000" else " " if letter.isspace() else "�"
        for letter in text
    )


def _columns(letter: str) -> int:
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1


def sums_to_one(total: float) -> bool:
    return abs(total - 1) <= SUM_TOLERANCE


@dataclass(frozen=True)
class Finding:
    """A problem placed by what the file means; each format knows how to find its line."""

    message: str
    path: KeyPath
    on_key: bool = False  # point at the key, not at its value
    cell: tuple[int, int] | None = None


class Findings(list[Finding]):
    def add(self, message: str, *path: str | int, on_key: bool = False) -> None:
        self.append(Finding(message, path, on_key))

    def add_at(self, message: str, x: int, y: int) -> None:
        self.append(Finding(message, ("map",), cell=(int(x), int(y))))

    def check_sum(self, chances: Iterable[float], what: str, *path: str | int) -> None:
        if not sums_to_one(total := sum(chances)):
            remedy = f"{'Raise' if total < 1 else 'Lower'} them by {abs(1 - total):.6g} in all."
            self.add(f"The chances of {what} sum to {total:.6g}, not 1. {remedy}", *path)
