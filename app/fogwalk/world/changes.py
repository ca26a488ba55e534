"""A file's `[[changes]]`: the worlds that take its place as a run goes on."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from fogwalk.config.diagnostics import Finding, Findings, KeyPath
from fogwalk.world.core import limits
from fogwalk.world.numbering import names_agree, numbered_as
from fogwalk.world.world import World

_FIXED = ("name", "description", "actions", "changes")
_SECTIONS = ("legend", "motion", "sensors", "sight", "states")

Build = Callable[[dict[str, Any], Findings], World | None]


def with_changes(first: World, data: Mapping[str, Any], build: Build, findings: Findings) -> World:
    """`first` is what `build` made of `data`, whose `changes` have the right form."""
    keys = {key: value for key, value in data.items() if key != "changes"}
    stages, outcomes = {0: first}, len(first.model.outcomes.reward)
    for index, change in enumerate(data["changes"]):
        step, own = change["at_step"], {k: v for k, v in change.items() if k != "at_step"}
        found, keys = Findings(), merged(keys, own)
        if step <= max(stages):
            found.add(f"Changes go in order, so this must come after step {max(stages):,}.")
        if not own:
            found.add("This changes nothing. Add the keys to change, such as a new map.")
        for key in filter(own.__contains__, _FIXED):
            found.add(f"'{key}' cannot change during a run. Remove it.", key, on_key=True)
        if not found and (world := build(keys, found)):
            _check_same_agent_fits(first, world, found)
            if (outcomes := outcomes + len(world.model.outcomes.reward)) > limits.OUTCOMES:
                found.add(
                    f"With this change the worlds have {outcomes:,} outcomes in all, and the "
                    f"limit is {limits.OUTCOMES:,}. Use fewer changes or a smaller map."
                )
            stages[step] = world
        if found:
            findings.extend(_placed(finding, index, own) for finding in found)
            return first
    # Every observation has its number from the start, so that no table will need to grow.
    names = list(dict.fromkeys(n for each in stages.values() for n in each.model.observation_names))
    first, *later = (replace(numbered_as(each, names), as_read=None) for each in stages.values())
    return replace(first, changes=tuple(zip(list(stages)[1:], later, strict=True)))


def merged(old: Mapping[str, Any], new: Mapping[str, Any], path: KeyPath = ()) -> dict[str, Any]:
    """A table keeps the keys that `new` leaves out, unless it holds probabilities that sum to 1."""
    result = dict(old)
    for key, value in new.items():
        here = (*path, key)
        is_section = here[0] in _SECTIONS
        if here[0] == "states":
            is_section = here[2:] in ((), ("on",), ("reward",))
        elif here[0] == "legend":
            is_section = here[2:] != ("seen_as",)
        if is_section and isinstance(value, dict) and isinstance(old.get(key), dict):
            value = merged(old[key], value, here)
        result[key] = value
    return result


def _check_same_agent_fits(first: World, world: World, found: Findings) -> None:
    if world.model.action_names != first.model.action_names:
        found.add("The agent's actions cannot change during a run. Remove this.", "motion")
    elif not names_agree(first, world):
        found.add(
            "What the agent senses cannot change during a run, though its errors can. Remove this.",
            "sight" if first.views and world.views else "sensors",
        )


def _placed(finding: Finding, index: int, own: Mapping[str, Any]) -> Finding:
    """At the change's own key, or else at its step."""
    if finding.path and finding.path[0] in own:
        return replace(finding, path=("changes", index, *finding.path))
    message = f"After this change: {finding.message}" if finding.path else finding.message
    return Finding(message, ("changes", index, "at_step"))
