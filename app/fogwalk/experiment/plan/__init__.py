"""From an experiment file to the runs that it asks for."""
