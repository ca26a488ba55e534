"""Scoring what an agent does, without disturbing its run."""
