"""The step loop, and the tables that it reads."""
