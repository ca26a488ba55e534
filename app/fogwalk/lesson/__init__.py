"""Lessons: files that hold an ordered list of scenes."""
