"""Breakpoints, explanations and other questions about a run."""
