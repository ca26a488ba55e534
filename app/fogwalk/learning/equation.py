"""A rule in symbols with named terms, from which the same rule in numbers follows."""

import re
from typing import Any, NamedTuple

from fogwalk.formatting import figure

_SIDES = re.compile(r"(.+?) (←|=|\+=) (.+)")


class Term(NamedTuple):
    """One quantity of an equation. With no value, it stays a symbol among the numbers."""

    symbol: str  # as the equation writes it
    name: str
    value: float | str | None = None  # text for what is worked out at more length, such as a sum
    entry: tuple[Any, ...] = ()  # where the value was read, such as ("q", obs, action)

    @property
    def shown(self) -> str:
        if self.value is None or isinstance(self.value, str):
            return self.value or self.symbol
        return figure(self.value)


class Piece(NamedTuple):
    """A stretch of an equation, in both forms: a term, or what stands between two."""

    symbols: str
    numbers: str
    term: Term | None = None


class Equation:
    """Such as `Equation("δ = R − V", Term("R", "reward", 1), Term("V", "value", 3), result=-2)`.

    The left side is called `name`, and `at` says which entry it is in this step. As text, an
    equation is its numbers: "δ = 1 − 3 = −2".
    """

    def __init__(
        self, symbols: str, *terms: Term, result: float | None = None, name: str = "", at: str = ""
    ) -> None:
        if not (sides := _SIDES.fullmatch(symbols)):
            raise ValueError(f"'{symbols}' needs ' ← ', ' = ' or ' += ' between its two sides")
        left, sign, right = sides.groups()
        self.symbols, self.terms = symbols, tuple(map(_plain, terms))
        self.result = None if result is None else float(result)
        self.left = Term(left, name, self.result)
        subject = f"{left.partition('(')[0]}({at})" if at else left
        self.pieces = [
            Piece(left, subject, self.left),
            Piece(f" {sign} ", " = " if sign == "←" and result is not None else f" {sign} "),
            *_pieces(right, self.terms),
        ]
        if result is not None:
            self.pieces += [Piece("", " = "), Piece("", self.left.shown, self.left)]

    def __str__(self) -> str:
        return "".join(piece.numbers for piece in self.pieces)

    def __repr__(self) -> str:
        return f"<Equation {self.symbols}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Equation) and self.pieces == other.pieces

    def __hash__(self) -> int:
        return hash(tuple(self.pieces))

    def key(self) -> list[Term]:
        """Each term that has a name, with the left side first unless it is also on the right."""
        left = [] if any(term.symbol == self.left.symbol for term in self.terms) else [self.left]
        return [term for term in (*left, *self.terms) if term.name]

    def as_json(self) -> dict[str, Any]:
        return {
            "symbols": self.symbols,
            "numbers": str(self),
            "name": self.left.name,
            "result": self.result,
            "terms": [term._asdict() for term in self.terms],
        }


def _plain(term: Term) -> Term:
    """With Python's own numbers in place of numpy's, which JSON does not take."""
    if not isinstance(term, Term):
        raise TypeError(f"an equation takes a Term for each quantity, and not {term!r}")
    is_number = not (term.value is None or isinstance(term.value, str))
    entry = (str(term.entry[0]), *map(int, term.entry[1:])) if term.entry else ()
    return term._replace(value=float(term.value or 0) if is_number else term.value, entry=entry)


def _pieces(side: str, terms: tuple[Term, ...]) -> list[Piece]:
    by_symbol = {term.symbol: term for term in terms}
    if len(by_symbol) < len(terms) or "" in by_symbol:
        raise ValueError(f"each term of '{side}' needs a symbol of its own")
    longest_first = "|".join(map(re.escape, sorted(by_symbol, key=len, reverse=True)))
    parts = re.split(rf"(?<!\w)({longest_first})(?![\w′'(])", side) if terms else [side]
    if missing := by_symbol.keys() - parts[1::2]:
        raise ValueError(f"the term '{min(missing)}' does not stand by itself in '{side}'")
    pieces = []
    for place, part in enumerate(parts):
        if place % 2:
            shown = by_symbol[part].shown
            follows_sign = parts[place - 1].rstrip().endswith(tuple("+−-×/·"))
            is_negative = shown.startswith("−") and not isinstance(by_symbol[part].value, str)
            needs_brackets = is_negative and (follows_sign or parts[place + 1].startswith("^"))
            pieces.append(Piece(part, f"({shown})" if needs_brackets else shown, by_symbol[part]))
        elif part:
            pieces.append(Piece(part, part))
    return pieces
