"""A run's history, and going to any step of it."""
