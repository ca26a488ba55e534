"""The format as a stream of words, in which line breaks mean nothing."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.config.diagnostics import Diagnostic

_COMMENT = re.compile(r"#[^\n]*")
_TOKEN = re.compile(r":|[^\s:]+")
END = ""


class MistakeError(Exception):
    """Something wrong at a token, or with the whole file when `place` is None."""

    def __init__(self, message: str, place: int | None) -> None:
        self.message, self.place = message, place


class Tokens:
    def __init__(self, text: str) -> None:
        self._text = _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
        self.words = self._text.replace(":", " : ").split()
        self.count = len(self.words)
        self.words += [END] * 3  # so that looking ahead is always safe
        self.at = 0

    def peek(self) -> str:
        return self.words[self.at]

    def take(self) -> str:
        word = self.words[self.at]
        self.at += word != END
        return word

    def skip(self, word: str) -> bool:
        found = self.words[self.at] == word
        self.at += found
        return found

    def until_keyword(self) -> list[str]:
        """The words before the next one that has a colon, such as `actions:`."""
        words, begin = self.words, self.at
        while words[self.at] and words[self.at + 1] != ":":
            if (
                words[self.at] == "start"
                and words[self.at + 2] == ":"
                and words[self.at + 1] in ("include", "exclude")
            ):
                break
            self.at += 1
        return words[begin : self.at]

    def first_on_line(self, place: int) -> int:
        """The place of the word that begins this word's line."""
        word = next(islice(_TOKEN.finditer(self._text), place, None))
        line = self._text[self._text.rfind("\n", 0, word.start()) + 1 : word.start()]
        return place - len(_TOKEN.findall(line))

    def number(self, low: float, high: float, what: str) -> float:
        word = self.words[self.at]
        try:
            value = float(word)
        except ValueError:
            remedy = (
                "Write a point, not a comma."
                if re.fullmatch(r"-?\d+,\d+", word)
                else "Write one, such as 0.5."
            )
            raise MistakeError(
                f"Expected {what}, but found {describe(word)}. {remedy}", self.at
            ) from None
        if not low <= value <= high:
            raise MistakeError(
                f"{word[:40]} cannot be {what}. Keep it between {low:g} and {high:g}.", self.at
            )
        self.at += 1
        return value

    def numbers(self, count: int, low: float, high: float, what: str) -> Floats:
        begin = self.at
        try:
            values = np.array(self.words[begin : begin + count], np.float64)
        except ValueError:
            values = np.empty(0)
        if len(values) < count or not ((low <= values) & (values <= high)).all():
            values = np.array(
                [self.number(low, high, f"{what} ({i + 1} of {count})") for i in range(count)]
            )
        self.at = begin + count
        return values

    def problems(self, mistakes: Iterable[MistakeError]) -> list[Diagnostic]:
        """Find the lines of the mistakes, which would be slow to keep for every token."""
        places = [
            (None if m.place is None else min(m.place, self.count - 1), m.message) for m in mistakes
        ]
        wanted = {place for place, _ in places if place is not None}
        matches = zip(range(max(wanted, default=-1) + 1), _TOKEN.finditer(self._text), strict=False)
        offsets: dict[int | None, int] = {at: word.start() for at, word in matches if at in wanted}
        return [
            Diagnostic.at_offset(message, self._text, offsets.get(at)) for at, message in places
        ]


def describe(word: str) -> str:
    return f"'{word[:40]}'" if word else "the end of the file"
