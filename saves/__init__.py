"""Example saves."""
