"""The `.fogwalk` file: a zip of a JSON manifest and plain arrays. Opening one runs no code."""

from fogwalk.engine.saves.reading import MissingAgent, read_save
from fogwalk.engine.saves.writing import Saved, write_save

SUFFIX = ".fogwalk"

__all__ = ["SUFFIX", "MissingAgent", "Saved", "read_save", "write_save"]
