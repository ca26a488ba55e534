"""The worlds, experiments, saves and assets that ship with Fogwalk."""
