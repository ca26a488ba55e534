"""The bundled agents, one family a file."""
