"""A run's state as one flat array, and what an agent may keep in it."""
