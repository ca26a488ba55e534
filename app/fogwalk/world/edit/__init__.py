"""Editing a map, with no window involved."""
