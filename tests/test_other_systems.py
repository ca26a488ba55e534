"""What Windows and macOS do differently, as far as it can be imitated."""

import importlib.util
import os
import pickletools
import platform
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path, PureWindowsPath

import pytest

import fogwalk as fw
from fogwalk import files, hang_up
from fogwalk.experiment.execute import cluster
from fogwalk.formatting import quoted_for_windows

START = Path(__file__).parents[1] / "start.py"


@pytest.mark.parametrize(
    ("machine", "macos", "words"),
    [("x86_64", "14.2", "Intel Mac"), ("arm64", "13.6", "macOS 14"), ("arm64", "26.0", None)],
)
def test_a_mac_that_has_no_wheels_is_told_before_pip_starts(monkeypatch, machine, macos, words):
    obstacle = runpy.run_path(START)["obstacle"]
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), machine))
    assert words in obstacle() if words else obstacle() == ""


def test_the_missing_venv_package_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("FOGWALK_VENV", str(tmp_path / "venv"))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match=r"apt install python3\.\d+-venv"):
        runpy.run_path(START)["set_up"]("")


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\runs\café-2.toml", r"C:\runs\café-2.toml"),
        ("R&D.toml", '"R&D.toml"'),
        ("maze(1).toml", '"maze(1).toml"'),
        ("a,b;c^d", '"a,b;c^d"'),
        ("my folder\\", '"my folder\\\\"'),
        ("$(calc)", '"`$(calc)"'),
        ("", '""'),
    ],
)
def test_words_stay_words_in_a_windows_shell(word, quoted):
    assert quoted_for_windows(word) == quoted


def test_redirected_output_is_utf_8_whatever_the_code_page():
    command = [sys.executable, "-m", "fogwalk", "check", "δ.toml"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "δ.toml".encode() in subprocess.run(command, env=environment, capture_output=True).stderr


def test_a_file_that_another_program_holds_open_is_kept_and_the_cause_named(monkeypatch, tmp_path):
    def denied(*_):
        raise PermissionError(13, "Access is denied")

    (path := tmp_path / "results.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", denied)
    with pytest.raises(fw.FogwalkError, match=r"Excel.*Close it"), files.replacing(path) as file:
        file.write(b"new")
    assert [each.read_text() for each in tmp_path.glob("*.*")] == ["old"]


def test_a_windows_path_reaches_a_cluster_as_one_of_the_workers_own():
    packed = cluster._packed([partial(list, [PureWindowsPath(r"C:\course\mine.py")])])
    assert not any("pathlib" in str(argument) for _, argument, _ in pickletools.genops(packed))
    assert cluster._call_all(packed) == [[Path("C:/course/mine.py")]]


def test_closing_a_windows_console_winds_up_and_ctrl_c_is_left_alone(monkeypatch):
    monkeypatch.setattr(hang_up, "_WINDOWS_WAITS_SECONDS", 0)
    heard = []
    with hang_up.on_hang_up(lambda: heard.append(True)):
        assert (hang_up._console_event(0), heard) == (False, [])
        assert (hang_up._console_event(2), heard) == (True, [True])
