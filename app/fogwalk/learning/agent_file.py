"""Telling an agent's name from the path of a Python file, without running the file."""

import os
import re
from pathlib import Path
from typing import NamedTuple


class AgentFile(NamedTuple):
    path: Path
    name: str | None  # of one among several agents in the file


def agent_file(agent: str) -> AgentFile | None:
    """For `FILE.py` or `FILE.py:NAME`."""
    match = re.fullmatch(r"([^\0]*\.py)(?::(.+))?", agent, re.IGNORECASE)
    if not match:
        return None
    # Path's own methods raise on an unknown ~user, and on a loop of links.
    return AgentFile(Path(os.path.realpath(os.path.expanduser(match[1]))), match[2])  # noqa: PTH111
