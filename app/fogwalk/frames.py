"""pandas, for those who have it."""

from importlib import import_module
from typing import Any

from fogwalk.errors import FogwalkError


def pandas() -> Any:
    try:
        return import_module("pandas")
    except ModuleNotFoundError as missing:
        if missing.name != "pandas":
            raise
        raise FogwalkError("`to_frame` needs pandas. Install it: pip install pandas") from None
