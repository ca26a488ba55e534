"""Shapes, text and colours, with no knowledge of runs."""
