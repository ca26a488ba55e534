"""The `.fogwalk` file: a zip of a JSON manifest and plain arrays. Opening one runs no code."""

from fogwalk.engine.saves.reading import read_save
from fogwalk.engine.saves.writing import Saved, write_save

SUFFIX = ".fogwalk"

__all__ = ["SUFFIX", "Saved", "read_save", "write_save"]
