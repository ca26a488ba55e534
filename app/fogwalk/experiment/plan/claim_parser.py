"""The little language of claims: `OnPS > LVPS`, `greedy Sarsa ~ 0.9`, `A > 3 * B`."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

from fogwalk.analysis.metrics import POLICIES, Policy, split_labels
from fogwalk.errors import FogwalkError, suggest

YARDSTICKS = (
    "uniform policy",
    "best memoryless",
    "state visible",
    "shortest path",
    "best possible",
)
RELATIONS = "<>~"
HOT_SPOT = "hot_spot"

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_TERM = re.compile(
    rf"(?:(?P<factor>{_NUMBER})\s*[*×]\s*)?(?P<who>.+?)(?:\.(?P<table>\w+)\[(?P<labels>.+)\])?"
)


@dataclass(frozen=True)
class Probe:
    """A table's entry at the end of a run, or `hot_spot[table, symbol]`."""

    table: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Term:
    """An agent's or a yardstick's result times `factor`; with no `who`, just that number."""

    text: str
    factor: float
    who: str | None = None
    policy: Policy | None = None
    probe: Probe | None = None
    at: tuple[tuple[str, str], ...] = ()  # swept keys, and their values as they are written

    @property
    def is_agent(self) -> bool:
        return self.who is not None and self.who not in YARDSTICKS


@dataclass(frozen=True)
class Comparison:
    left: Term
    relation: str
    right: Term

    def __str__(self) -> str:
        return f"{self.left.text} {self.relation} {self.right.text}"


def parse_expectation(text: str, agents: Collection[str]) -> list[Comparison]:
    """A chain such as `A > B > C` is one comparison for each link."""
    parts = re.split(f"([{RELATIONS}]=?)", text)
    if len(parts) < 3 or any(len(relation) > 1 for relation in parts[1::2]):
        raise FogwalkError(f"'{text}' must compare things with <, > or ~ (alike), as in A > B.")
    terms = [_parse_term(part.strip(), agents) for part in parts[::2]]
    links = zip(pairwise(terms), parts[1::2], strict=True)
    comparisons = [Comparison(left, relation, right) for (left, right), relation in links]
    for each in comparisons:
        if not (each.left.who or each.right.who):
            raise FogwalkError(f"'{each}' compares two numbers. Name an agent on one side.")
        if each.relation == "~" and 0 in (each.left.factor, each.right.factor):
            raise FogwalkError("~ compares a ratio, so it cannot use 0. Write -0.1 < A < 0.1.")
    return comparisons


def _parse_term(text: str, agents: Collection[str]) -> Term:
    if text in agents:
        return Term(text, 1, text)
    if setting := re.fullmatch(r"(.+) at ([^\s=]+\s*=[^\]]+)", text):
        term = _parse_term(setting[1].strip(), agents)
        pairs = re.findall(r"([^\s=]+)\s*=\s*(.*?)(?=,?\s+[^\s=]+\s*=|$)", setting[2])
        return replace(term, text=text, at=tuple(pairs))
    if re.fullmatch(_NUMBER, text):
        return Term(text, float(text))
    if re.fullmatch(r"[-+\d.,_\s]+%?", text):
        raise FogwalkError(f"Write '{text}' as a plain number, such as 0.5 or 1000.")
    if not (match := _TERM.fullmatch(text)):
        raise FogwalkError("A comparison needs an agent or a number on each side.")
    who, policy, probe = match["who"], None, None
    first_word, _, rest = who.partition(" ")
    if who not in agents and first_word in POLICIES:
        who, policy = rest.strip(), cast(Policy, first_word)
    if match["table"]:
        probe = Probe(match["table"], split_labels(match["labels"]))
    known = list(agents) if probe else [*agents, *YARDSTICKS]
    if who not in known:
        raise FogwalkError(f"This experiment has no agent '{who}'. {suggest(who, known)}")
    factor = float(match["factor"] or 1)
    if factor <= 0:
        raise FogwalkError(f"The factor in '{text}' must be above 0.")
    return Term(text, factor, who, policy, probe)
