"""Running agents: the step loop, history, breakpoints and saves."""
