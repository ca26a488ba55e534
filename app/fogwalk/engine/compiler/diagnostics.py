"""Boiling numba's page of errors down to one line."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from traceback import walk_tb
from typing import Any

from numba.core import errors, ir

from fogwalk.engine.state.faults import runs_interpreted
from fogwalk.learning import AgentSpec
from fogwalk.learning.tracebacks import point_to

_LONGEST_CAUSE = 140
_MACHINERY = {("fogwalk", "engine"), ("fogwalk", "learning")}
_REMEDIES = {
    "NoneType": "start it at a number such as -1",
    "str": "use a whole number, or for a parameter a Literal",
    "tuple": "use one attribute for each part",
    **dict.fromkeys(("dict", "defaultdict", "Counter", "set"), "try `task.table`"),
    **dict.fromkeys(("list", "deque"), "try `task.table(task.step_limit)` and a count"),
}


class Uncompilable(Exception):
    def describe(self, agent: AgentSpec, extras: Mapping[str, Any]) -> str:
        return runs_interpreted(agent, _cause(self._text, extras), *self._place())

    def mistake(self) -> str | None:
        """The message, if the code would be wrong when interpreted too."""
        found = re.search(r"MISTAKE (.*)", self._text)
        return found and point_to(*self._place(), None, found[1])

    @property
    def _text(self) -> str:
        error = self.args[0]
        if isinstance(error, errors.NumbaError):
            return re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        # numba itself broke down, and only the objects at work in it know on which line.
        workers = [frame.f_locals.get("self") for frame, _ in walk_tb(error.__traceback__)]
        places = [
            each.loc for each in reversed(workers) if isinstance(getattr(each, "loc", None), ir.Loc)
        ]
        lines = (f'File "{place.filename}", line {place.line}' for place in places)
        return "\n".join(["numba cannot compile this line", *lines])

    def _place(self) -> tuple[str | None, int | None]:
        """The innermost line of the agent's own files on the way to the obstacle."""
        found = re.findall(r'File "(.+?)", line (\d+)|During: .* at (.+?) \((\d+)\)', self._text)
        places = [(Path(a or b), int(line or other)) for a, line, b, other in found]
        own = (
            place
            for place in places
            if not _MACHINERY & set(pairwise(place[0].parts)) and "numba" not in place[0].parts
        )
        return next(
            ((file.name, line) for file, line in own if file.name != "<string>"), (None, None)
        )


def _cause(text: str, extras: Mapping[str, Any]) -> str:
    if unfit := re.search(r"UNFIT (\w+)", text):
        name = unfit[1]
        if name == "task":
            return "self.task is for plain-Python methods; copy what you need from it in `setup`"
        if name in extras:
            kind = type(extras[name]).__name__.replace("SortedSet", "set")
            remedy = _REMEDIES.get(kind, "a helper class can subclass Component")
            return f"self.{name} is a {kind}, not a number or an array; {remedy}"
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
