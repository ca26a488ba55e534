"""Results across runs: means, intervals and verdicts."""
