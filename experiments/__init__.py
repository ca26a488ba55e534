"""The bundled experiment files."""
