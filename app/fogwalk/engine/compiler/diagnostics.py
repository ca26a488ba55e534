"""Boiling numba's page of errors down to one line."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from traceback import walk_tb
from typing import Any

from numba.core import errors, ir

from fogwalk.engine.state.faults import runs_interpreted
from fogwalk.engine.state.heap import may_be_held, obstacle
from fogwalk.learning import AgentSpec
from fogwalk.learning.tracebacks import point_to

_LONGEST_CAUSE = 140
_MACHINERY = {("fogwalk", "engine"), ("fogwalk", "learning")}
_REMEDIES = {
    "str": "use a whole number, or for a parameter a Literal",
    "OrderedDict": "a plain dict keeps its order too",
    "frozenset": "use a set",
}


class TooNarrow(Exception):
    """An attribute is given a wider kind of value than it began with: compile again."""

    def __init__(self, path: str, kind: Any) -> None:
        self.path, self.kind = path, kind


class Uncompilable(Exception):
    def __reduce__(self) -> tuple[Any, ...]:
        """For another process. The text is all that is used, and a traceback cannot be pickled."""
        return Uncompilable, (errors.NumbaError(self._text),)

    def describe(self, agent: AgentSpec, extras: Mapping[str, Any]) -> str:
        return runs_interpreted(agent, _cause(self._text, extras, agent), *self._place())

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


def _cause(text: str, extras: Mapping[str, Any], agent: AgentSpec) -> str:
    if refusal := re.search(r"CAUSE (.*)", text):
        return refusal[1]
    if unfit := re.search(r"UNFIT (\w+)", text):
        name = unfit[1]
        if name == "task":
            return "self.task is for plain-Python methods; copy what you need from it in `setup`"
        if name in extras and may_be_held(extras[name]):
            if held := obstacle(extras[name], agent.classes):
                return f"self.{name} holds {held}"
            return f"`{name}` compiles only as `self.{name}`, in a method of the agent's own file"
        if name in extras:
            kind = type(extras[name]).__name__
            remedy = _REMEDIES.get(kind, "a helper class can subclass Component")
            return f"self.{name} is a {kind}, not a number or an array; {remedy}"
        return f"self.{name} is given no first value in `setup`"
    if "operation: unknown operation" in text:  # numba loses the value of `(x := f())`
        return "numba cannot compile a `:=` in it; assign on a line of its own"
    if re.search(r">>> getitem\(\w+\(.*?\)[^,]*, .*float64", text):
        return (
            "an index is a float here, as it comes from a list or a variable that also holds "
            "fractions; use a tuple, or write int(…)"
        )
    if unknown := re.search(
        r"Untyped global name '(\w+)'|Unknown attribute '(\w+)'"
        r"|unsupported NumPy function '([\w.]+)'|function Function\(<.*?(\w+)(?: at 0x\w+)?'?>\)",
        text,
    ):
        return f"numba cannot compile this use of `{unknown[unknown.lastindex or 0]}`"
    lines = [line.strip() for line in text.splitlines()]
    cause = next((line for line in lines if line and not line.startswith("Failed in")), "unknown")
    return cause[:_LONGEST_CAUSE].rstrip(".")
