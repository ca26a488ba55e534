"""Starting a run from what another has learned."""
