import json
import sys

import pytest

from fogwalk.cli import main


@pytest.fixture
def fogwalk(capsys, monkeypatch, tmp_path):
    """Runs a command in a scratch folder. Gives its output, or with `fails` its message."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, fails=False):
        monkeypatch.setattr(sys, "argv", ["fogwalk", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert bool(stop.value.code) == fails, (stop.value.code, output.err)
        if fails:
            return output.err + str(stop.value.code)
        rows = list(map(json.loads, output.out.splitlines())) if "--json" in line else None
        return output.out if rows is None else rows if line.startswith("trace") else rows[0]

    return run
