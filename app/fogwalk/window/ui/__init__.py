"""Widgets, dialogs and plots, with no knowledge of runs."""
