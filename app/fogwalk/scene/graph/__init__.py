"""Worlds drawn as nodes and arrows."""
