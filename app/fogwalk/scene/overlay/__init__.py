"""The numbers that can be drawn on a world."""
