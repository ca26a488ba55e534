"""The command line. Commands import what they need as they run, so that `--help` is quick."""

import io
import sys

from fogwalk.errors import FogwalkError


def main() -> None:
    from fogwalk.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every console has arrows
    try:
        app(prog_name="fogwalk")
    except FogwalkError as error:
        sys.exit(str(error))
