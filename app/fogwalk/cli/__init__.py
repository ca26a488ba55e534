"""The command line. Commands import what they need as they run, so that `--help` is quick."""

import io
import sys

from fogwalk.errors import FogwalkError


def main() -> None:
    from fogwalk.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a file or a pipe in a code page that has no δ.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="fogwalk")
    except FogwalkError as error:
        sys.exit(str(error))
