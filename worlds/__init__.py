"""The bundled world files."""
