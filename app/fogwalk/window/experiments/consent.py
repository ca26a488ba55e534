"""Which Python files an experiment would run. Finding out runs none of them."""

import re
from collections.abc import Collection
from pathlib import Path

from fogwalk import paths
from fogwalk.experiment.plan.load import ExperimentFile


class NeedsConsent(Exception):
    def __init__(self, files: list[Path]) -> None:
        self.files = files


def check_consent(file: ExperimentFile, allowed: Collection[Path]) -> None:
    """Files in the user's agents folder need none: the window runs those at every start."""
    names = file.spec.agent_names
    places = (str(file.beside(name)) for name in names if ".py" in name.lower())
    named = (re.fullmatch(r"(.*\.py)(:.+)?", place, re.IGNORECASE) for place in places)
    files = dict.fromkeys(Path(match[1]).expanduser().resolve() for match in named if match)
    installed = paths.user("agents").resolve()
    if unknown := [path for path in files if path not in allowed and path.parent != installed]:
        raise NeedsConsent(unknown)
