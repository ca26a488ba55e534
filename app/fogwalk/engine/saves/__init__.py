"""The `.fogwalk` file: a zip of a JSON manifest and plain arrays. Opening one runs no code."""
