"""Carrying runs out on workers, and keeping their results."""
