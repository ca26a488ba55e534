"""Sets Fogwalk up in .venv the first time, and runs it. Needs only Python.

python start.py              the window
python start.py COMMAND ...  any `fogwalk` command
python start.py test         the tests
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("FOGWALK_VENV") or HERE / ".venv")
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(extras: str) -> None:
    """Install, unless that was done for this very pyproject.toml in this very place."""
    recipe = (HERE / "pyproject.toml").read_bytes() + bytes(HERE)
    receipt = HOME / f"installed{extras}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if receipt.exists():
        return
    print(f"Installing into {HOME}. This happens once, and takes a minute or so.", file=sys.stderr)
    venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    install = ["install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"]
    if subprocess.call([PYTHON, "-m", "pip", *install], cwd=HERE, stdout=sys.stderr):
        sys.exit("Installing failed, for the reason above.")
    receipt.touch()


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Fogwalk needs Python 3.11 or later.")
    is_test = sys.argv[1:2] == ["test"]
    set_up("[test]" if is_test else "")
    tests = ["pytest", "-q", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[2:]]
    command = [PYTHON, "-m", *(tests if is_test else ["fogwalk", *sys.argv[1:]])]
    child = subprocess.Popen(command, cwd=HERE if is_test else None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the child, which saves first
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


if __name__ == "__main__":
    sys.exit(main())
