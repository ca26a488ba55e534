"""From a map to transitions, observations and symbols in view."""
