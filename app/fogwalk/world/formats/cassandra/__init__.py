"""Cassandra's .pomdp and .mdp format: reading it, and writing any world in it."""
