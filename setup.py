"""Stops `pip install` with a reason where it would try to compile numba. See pyproject.toml."""

import sys
from runpy import run_path

from setuptools import setup

if obstacle := run_path("start.py")["obstacle"]():
    sys.exit(obstacle)
setup()
