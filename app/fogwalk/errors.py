"""The one exception for a user's mistake, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

_MOST_COMPARED = 2000
_MOST_LISTED = 20


class FogwalkError(Exception):
    """A mistake the user can mend. The message gives the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or else lists them."""
    known = list(islice(choices, _MOST_COMPARED))
    by_folded = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    if not known:
        return "There are none to choose from."
    more = ", …" if len(known) > _MOST_LISTED else "."
    return f"Choose from: {', '.join(known[:_MOST_LISTED])}{more}"
