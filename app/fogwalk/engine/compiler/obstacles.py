"""Boiling numba's page of errors down to one line."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fogwalk.learning import AgentSpec

_LONGEST_CAUSE = 140


class Uncompilable(Exception):
    def describe(self, agent: AgentSpec, extras: Mapping[str, Any]) -> str:
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(self))
        names = {Path(name).name for name in agent.folder.sources} if agent.folder else set()
        found = re.findall(r'File "(.+?)", line (\d+)|During: .* at (.+?) \((\d+)\)', text)
        places = [(Path(a or b).name, line or other) for a, line, b, other in found]
        where = next((f" ({file}, line {line})" for file, line in places if file in names), "")
        return f"{agent.name} runs interpreted, which is slow: {_cause(text, extras)}{where}."


def _cause(text: str, extras: Mapping[str, Any]) -> str:
    if unfit := re.search(r"UNFIT (\w+)", text):
        name = unfit[1]
        if name == "task":
            return "self.task is for plain-Python methods; copy what you need from it in `setup`"
        if name in extras:
            return f"self.{name} is a {type(extras[name]).__name__}, not a number or an array"
        return f"self.{name} is given no first value in `setup`"
    if unknown := re.search(
        r"Untyped global name '(\w+)'|Unknown attribute '(\w+)'"
        r"|unsupported NumPy function '([\w.]+)'|function Function\(<.*?(\w+)(?: at 0x\w+)?'?>\)",
        text,
    ):
        return f"numba cannot compile this use of `{unknown[unknown.lastindex or 0]}`"
    lines = [line.strip() for line in text.splitlines()]
    cause = next((line for line in lines if line and not line.startswith("Failed in")), "unknown")
    return cause[:_LONGEST_CAUSE].rstrip(".")
