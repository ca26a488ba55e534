"""Worlds drawn as maps: mazes, offices and stores."""
