"""Sets Fogwalk up in .venv the first time, and runs it. Needs only Python.

python start.py              the window
python start.py COMMAND ...  any `fogwalk` command
python start.py test         the tests
"""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
import venv
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("FOGWALK_VENV") or HERE / ".venv")
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST, NEWEST = (3, 11), (3, 15)  # the Pythons that every library is ready-built for
STAGES = ("Collecting", "Downloading", "Installing collected", "Building")  # as pip words them


def obstacle() -> str:
    """Why Fogwalk's libraries cannot be installed for this Python, or "" if they can."""
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        return (
            f"Fogwalk needs a Python from 3.{OLDEST[1]} to 3.{NEWEST[1]}, and this one is "
            f"{platform.python_version()}. Install another from python.org."
        )
    if sys.maxsize < 2**32:
        return "Fogwalk needs a 64-bit Python, and this one is 32-bit. Get one from python.org."
    if sys.platform == "darwin" and platform.machine() != "arm64":
        return (
            "Fogwalk cannot run on an Intel Mac, because numba and imgui-bundle are not built for "
            "it. If this Mac has an Apple processor, only its Python is for Intel: install one "
            "from python.org."
        )
    macos = platform.mac_ver()[0].partition(".")[0]
    if macos in ("11", "12", "13"):
        return f"Fogwalk needs macOS 14 or later, as imgui-bundle does. This is macOS {macos}."
    return ""


def set_up(extras: str) -> None:
    """Install, unless that was done for this very pyproject.toml in this very place."""
    recipe = (HERE / "pyproject.toml").read_bytes() + bytes(HERE)
    receipt = HOME / f"installed{extras}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if receipt.exists():
        return
    if obstacle():
        sys.exit(obstacle())
    if not find_spec("ensurepip"):
        package = f"python3.{sys.version_info[1]}-venv"
        sys.exit(
            f"This Python cannot make a private environment, because {package} is missing. "
            f"On Debian or Ubuntu, run: sudo apt install {package}"
        )
    print(f"Installing into {HOME}. This happens once, and takes a minute or so.", file=sys.stderr)
    venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    install(f".{extras}")
    receipt.touch()


def install(what: str) -> None:
    """Show what pip is doing on one line, and all that it said only if it fails."""
    options = ["--disable-pip-version-check", "--only-binary=:all:", "--no-input", "--editable"]
    log = HOME / "pip.log"
    with log.open("wb") as file:
        command = [PYTHON, "-u", "-m", "pip", "install", *options, what]
        pip = subprocess.Popen(command, cwd=HERE, stdout=file, stderr=file)
        began, shown = time.monotonic(), ""
        while pip.poll() is None:
            lines = map(str.strip, log.read_text(errors="replace").splitlines())
            stage = ["Starting pip", *(line for line in lines if line.startswith(STAGES))][-1]
            stage = stage.partition(" (from")[0].partition(" collected")[0]
            if sys.stderr.isatty():
                show(f"{time.monotonic() - began:3.0f} s  {stage}")
            elif stage != shown:
                print(stage, file=sys.stderr)
            shown = stage
            time.sleep(0.25)
        if sys.stderr.isatty():
            show("")
        if pip.returncode:
            sys.exit(log.read_text(errors="replace") + "Installing failed, for the reason above.")


def show(status: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    print(status[:width].ljust(width), end="\r", file=sys.stderr, flush=True)


def main() -> int:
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
