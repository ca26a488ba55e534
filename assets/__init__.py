"""Themes, templates and pictures."""
