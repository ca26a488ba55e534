"""Pointing to the line of an agent's own code that caused an error."""

import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

LOAD_PREFIX = "_fogwalk_agents_"  # of the package that each load of an agent's file gets


def describe_mistake(error: BaseException, agent_file: Path | None) -> str:
    """The error, with the innermost line of the user's own code that led to it."""
    if isinstance(error, SyntaxError):
        return point_to(error.filename, error.lineno, error.text, f"SyntaxError: {error.msg}")
    cause = f"{type(error).__name__}: {error}".rstrip(": ")
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if is_agent_code(frame.f_globals, file, agent_file):
            return point_to(file, line, source_line(frame.f_globals, line), cause)
    return point_to(agent_file, None, None, cause)


def is_agent_code(namespace: Mapping[str, Any], file: str, agent_file: Path | None) -> bool:
    module = str(namespace.get("__name__"))
    return module.startswith((LOAD_PREFIX, "fogwalk.agents", "__main__")) or file == str(agent_file)


def source_line(namespace: Mapping[str, Any], line: int) -> str | None:
    lines = str(namespace.get("__source__", "")).split("\n")
    return lines[line - 1] if 0 < line <= len(lines) else None


def point_to(file: Path | str | None, line: int | None, text: str | None, cause: str) -> str:
    place = f"{file}, line {line}: " if line else f"{file}: " if file else ""
    return f"{place}{cause}" + (f"\n    {text.strip()}" if text and text.strip() else "")
