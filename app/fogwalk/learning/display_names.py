"""Words and symbols for an agent's tables, numbers and parameters: `td_error` is "TD error δ"."""

from collections.abc import Mapping

from fogwalk.learning.agent import Agent
from fogwalk.learning.traces import TRACE_SUFFIX

# The names that mean the same throughout the field, with Sutton and Barto's symbols.
_USUAL = {
    "alpha": "Step size α",
    "epsilon": "Exploration ε",
    "gamma": "Discount γ",
    "discount": "Discount γ",
    "temperature": "Temperature τ",
    "trace_decay": "Trace decay λ",
    "td_error": "TD error δ",
    "q": "Action values Q",
    "v": "State values V",
    "value": "Values",
    "initial": "Initial value",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu rho sigma tau phi omega"
_WORDS = {
    **dict(zip(_GREEK.split(), "αβγδεζηθκλμνρστφω", strict=True)),
    **{word: word.upper() for word in ("q", "v", "td", "ucb", "mc")},
}
_OF_ANOTHER = {
    TRACE_SUFFIX: "Traces of {}",
    "_half_life": "Half-life of {}",
    "_halves_at": "Halving point of {}",
}


def display_name(name: str, agent: type[Agent] | None = None) -> str:
    """From the agent's `display_names`, a parameter's `title`, custom, or the name's own words."""
    if given := _given(name, agent) or _USUAL.get(name):
        return given
    for suffix, wording in _OF_ANOTHER.items():
        if name.endswith(suffix) and (stem := name.removesuffix(suffix)):
            return wording.format(short_name(display_name(stem, agent)))
    first, *rest = [_WORDS.get(word, word) for word in name.split("_") if word] or [name]
    if first.isascii() and len(first) > 1:  # a lone letter is a symbol, whose case matters
        first = first[0].upper() + first[1:]
    return " ".join([first, *rest])


def _given(name: str, agent: type[Agent] | None) -> str | None:
    if agent is None:
        return None
    for members in map(vars, agent.__mro__):  # a subclass adds to its parents' names
        if isinstance(names := members.get("display_names"), Mapping) and name in names:
            return str(names[name])
    return field.title if (field := agent.Params.model_fields.get(name)) else None


def short_name(words: str) -> str:
    """For the middle of a phrase: the symbol alone, if the words end in one."""
    if len(symbol := words.rpartition(" ")[2]) == 1 and symbol.isalpha():
        return symbol
    return words[0].lower() + words[1:] if words[1:2].islower() else words
