"""The `.fogwalk` file: a zip of a JSON manifest and plain arrays. Opening one runs no code."""

from fogwalk.engine.saves.reading import MissingAgent, read_handover, read_save
from fogwalk.engine.saves.writing import CannotSave, Saved, write_save

SUFFIX = ".fogwalk"

__all__ = [
    "SUFFIX",
    "CannotSave",
    "MissingAgent",
    "Saved",
    "read_handover",
    "read_save",
    "write_save",
]
