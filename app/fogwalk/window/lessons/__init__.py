"""Walking through a lesson in the window, and writing one from it."""
