"""Drawing a run on a pygame surface."""
