"""Numbers and names as people read them. JSON and CSV files keep full precision instead."""

import os
import re
import shlex
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

_MOST_WHOLE_DIGITS = 12
_MOST_LEADING_ZEROS = 4


def figure(value: float, digits: int = 4, nan: str = "NaN") -> str:
    """At most `digits` significant digits, but the whole part in full: 0.1235, −2.5 or 12,346."""
    number = Decimal(value if isinstance(value, int) else repr(float(value)))
    if number.is_nan():
        return nan
    if number.adjusted() < _MOST_WHOLE_DIGITS:
        digits = max(digits, number.adjusted() + 1)
    context = Context(digits, ROUND_HALF_UP)
    number = context.normalize(context.plus(number))  # `plus` drops the sign of a zero
    is_ordinary = -_MOST_LEADING_ZEROS <= number.adjusted() < _MOST_WHOLE_DIGITS
    text = format(number, ",f" if is_ordinary else "e")
    return text.replace("Infinity", "∞").replace("+", "").replace("-", "−")


def signed(value: float) -> str:
    return f"+{figure(value)}" if value > 0 else figure(value)


def percent(share: float, digits: int = 3, nan: str = "NaN") -> str:
    return f"{figure(100 * share, digits)}%" if share == share else nan


def told_apart(first: float, second: float, digits: int = 4) -> tuple[str, str]:
    """Two numbers, with as many more digits as it takes to see that they differ, up to seven."""
    enough = (more for more in range(digits, 8) if figure(first, more) != figure(second, more))
    digits = next(enough, digits)
    return figure(first, digits), figure(second, digits)


def tick(value: float) -> str:
    """A round number on an axis: short, such as 20k, yet with every digit that it has."""
    for size, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return figure(value / size, 14) + prefix
    return figure(value, 14)


def counted(count: float, noun: str) -> str:
    """Such as "1 step" or "2,000 steps"."""
    return f"{figure(count)} {noun}{'s' * (figure(count) != '1')}"


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from reading a user's name for something as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def command_text(words: Sequence[str]) -> str:
    """A command that the user can paste into this system's shell."""
    return " ".join(map(quoted_for_windows if os.name == "nt" else shlex.quote, words))


def quoted_for_windows(word: str) -> str:
    """For PowerShell. The Command Prompt reads it alike, unless it has a `$` or a `%NAME%`."""
    if re.fullmatch(r"[\w./\\:+-]+", word):
        return word
    word = re.sub(r'(\\+)("|$)', r"\1\1\2", word)  # or the backslash would escape the quote
    return '"' + re.sub("([`$“”„])", r"`\1", word.replace('"', '""')) + '"'
