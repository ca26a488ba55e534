"""The `.fogwalk` file: a zip of a JSON manifest and plain arrays. Opening one runs no code."""

from fogwalk.engine.saves.archive import CannotSave
from fogwalk.engine.saves.destination import SUFFIX, place_save
from fogwalk.engine.saves.read import MissingAgent, read_handover, read_save
from fogwalk.engine.saves.write import Saved, write_save

__all__ = [
    "SUFFIX",
    "CannotSave",
    "MissingAgent",
    "Saved",
    "place_save",
    "read_handover",
    "read_save",
    "write_save",
]
