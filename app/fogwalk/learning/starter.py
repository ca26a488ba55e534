"""The file that `fogwalk new agent` writes."""

import keyword
import re

from fogwalk import learning, paths
from fogwalk.learning.registry import AgentSpec, installed_agent

_PLACEHOLDER = "MyAgent"


def starter_agent(file_stem: str) -> str:
    """A working learner, with its class named after the file where that makes a usable name."""
    name = "".join(word.capitalize() for word in re.split(r"[\W_]+", file_stem))
    if not name.isidentifier() or keyword.iskeyword(name) or name in (*learning.__all__, "Self"):
        name = _PLACEHOLDER
    namesake = installed_agent(AgentSpec(type(name, (learning.Agent,), {})).name)
    if namesake and namesake.is_bundled:
        name = f"My{name}"
    text = (paths.bundled("assets") / "starter_agent.py").read_text("utf-8")
    return text.replace(_PLACEHOLDER, name)
