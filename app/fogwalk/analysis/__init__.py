"""Exact answers about a world and a policy."""
