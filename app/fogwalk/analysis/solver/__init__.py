"""Bounds on the best return in a partially observable world."""
