"""What each container is expected to hold, so that compiled code can give its items a type.

A form is only a forecast. Every word says what it is, and compiled code checks that as it reads.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from fogwalk.engine.state import words

_NUMBERS = ("bool", "int", "float")  # each can stand for those before it
_AT_FIRST = "int"  # of a container that nothing is yet known to be put in
_DEEPEST = 12


class Maybe(NamedTuple):
    form: "Form"


class Fixed(NamedTuple):
    """A tuple of known length. `record` is 0, or the number of its NamedTuple class."""

    record: int
    parts: tuple["Form", ...]


class Held(NamedTuple):
    """A container, or a tuple of any length. Those with one `path` hold the same forms."""

    kind: int
    path: str


Form: TypeAlias = str | Maybe | Fixed | Held  # a number's name, "None", "floats" or "ints"
Place = tuple[str, str]  # a path, and "key" or "item"


class Mixed(Exception):
    """No one type fits what is put in a container. The argument is its path."""


class Forms:
    def __init__(self, known: Iterable[tuple[Place, Form]] = ()) -> None:
        self._forms = dict(known)
        self._merged: dict[str, str] = {}
        self._read: dict[Place, Form] = {}
        self._doubtful: set[Place] = set()  # their forms may only follow from `_AT_FIRST`

    def known(self) -> tuple[tuple[Place, Form], ...]:
        return tuple((place, self._settled(form)) for place, form in self._forms.items())

    def read(self, path: str, part: str) -> Form:
        """For code that will rely on the answer."""
        form = self.peek(path, part) or _AT_FIRST
        self._read.setdefault((path, part), form)
        return form

    def peek(self, path: str, part: str) -> Form | None:
        form = self._forms.get((self.root(path), part))
        return form and self._settled(form)

    def is_waiting(self) -> bool:
        """Whether code has read from a container that nothing is known to be put in."""
        return not all(self.peek(*place) for place in self._read)

    def has_outgrown_its_readers(self) -> bool:
        return any(
            (self.peek(*place) or _AT_FIRST) != self._settled(form)
            for place, form in self._read.items()
        )

    def unread(self) -> "Forms":
        later = Forms(self._forms.items())
        later._merged, later._doubtful = dict(self._merged), set(self._doubtful)
        return later

    def put(self, path: str, part: str, form: Form) -> None:
        known = self.peek(path, part)
        if not known and self.is_waiting():
            self._doubtful.add((path, part))
        try:
            joined = self.join(known, form, f"{path}.{part}")
        except Mixed:
            if (path, part) not in self._doubtful:
                raise
            self._doubtful.remove((path, part))
            joined = form
        if _depth(joined) > _DEEPEST or path.count(".") > _DEEPEST:
            raise Mixed(path)
        self._forms[self.root(path), part] = joined

    def root(self, path: str) -> str:
        return self.root(self._merged[path]) if path in self._merged else path

    def join(self, one: Form | None, other: Form, path: str) -> Form:
        """The narrowest form that stands for both."""
        match one, other:
            case _ if one is None or one == other:
                return other
            case (Maybe(inner), rest) | (rest, Maybe(inner)):
                rest = rest.form if isinstance(rest, Maybe) else rest
                return Maybe(inner if rest in ("None", None) else self.join(rest, inner, path))
            case ("None", rest) | (rest, "None") if rest:
                return Maybe(rest)
            case str(), str() if one in _NUMBERS and other in _NUMBERS:
                return max(one, other, key=_NUMBERS.index)
            case Fixed(record, ours), Fixed(again, theirs) if record == again:
                if len(ours) != len(theirs):
                    return self.join(self.join(Held(words.TUPLE, path), one, path), other, path)
                pairs = enumerate(zip(ours, theirs, strict=True))
                return Fixed(record, tuple(self.join(*pair, f"{path}.{i}") for i, pair in pairs))
            case (Held(words.TUPLE) as held, Fixed(0, parts)) | (
                Fixed(0, parts),
                Held(words.TUPLE) as held,
            ):
                for part in parts:
                    self.put(held.path, "item", part)
                return held
            case Held(kind, first), Held(again, second) if kind == again:
                return Held(kind, self._merge(first, second))
        raise Mixed(path)

    def _merge(self, first: str, second: str) -> str:
        first, second = self.root(first), self.root(second)
        if first != second:
            self._merged[second] = first
            for part in ("key", "item"):
                if form := self._forms.pop((second, part), None):
                    self.put(first, part, form)
        return self.root(first)

    def _settled(self, form: Form) -> Form:
        match form:
            case Maybe(inner):
                return Maybe(self._settled(inner))
            case Fixed(record, parts):
                return Fixed(record, tuple(map(self._settled, parts)))
            case Held(kind, path):
                return Held(kind, self.root(path))
        return form


def _depth(form: Form) -> int:
    if isinstance(form, Maybe):
        return _depth(form.form)
    return 1 + max(map(_depth, form.parts), default=0) if isinstance(form, Fixed) else 0
