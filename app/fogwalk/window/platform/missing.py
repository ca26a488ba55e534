"""Why the window cannot open on this computer, and what to install."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from functools import cache

from fogwalk.errors import FogwalkError

_INSTALLERS = {
    "debian": "apt install",
    "fedora": "dnf install",
    "arch": "pacman -S",
    "suse": "zypper install",
}
# The packages of each, in the order of the installers.
_LIBRARIES = {
    "libX11.so.6": ("libx11-6", "libX11", "libx11", "libX11-6"),
    "libXext.so.6": ("libxext6", "libXext", "libxext", "libXext6"),
    "libGL.so.1": ("libgl1", "mesa-libGL", "libglvnd", "Mesa-libGL1"),
}
_DRIVER = ("libgl1-mesa-dri libglx-mesa0", "mesa-dri-drivers", "mesa", "Mesa-dri")


class NoDisplay(Exception):
    def __str__(self) -> str:
        return "there is no display"


@cache  # which also keeps the callback alive
def survive_x_errors() -> object:
    """Xlib ends the process at an error, as when OpenGL has no driver, before SDL can report it."""
    if sys.platform != "linux" or not _loads("libX11.so.6"):
        return None
    ignore = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: 0)
    ctypes.CDLL("libX11.so.6").XSetErrorHandler(ignore)
    return ignore


def cannot_open(error: Exception) -> FogwalkError:
    lines = (
        f"The window needs a display with OpenGL 3.2, and could not open: {error}".rstrip(". ")
        + ".",
        _remedy(error),
        "Every other command, such as `fogwalk train`, works without the window.",
    )
    return FogwalkError("\n".join(filter(None, lines)))


def _remedy(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return "A Python package is missing. Install Fogwalk again."
    if sys.platform == "win32":
        if isinstance(error, ImportError):
            return "Install the Microsoft Visual C++ Redistributable, from microsoft.com."
        return (
            "Install the driver of your graphics card. In a virtual machine, install the "
            "“OpenCL, OpenGL, and Vulkan Compatibility Pack” from the Microsoft Store."
        )
    return _remedy_on_linux(error) if sys.platform == "linux" else ""


def _remedy_on_linux(error: Exception) -> str:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "Start it from a desktop, or connect with `ssh -X`."
    if absent := [name for name in _LIBRARIES if not _loads(name)]:
        packages = [_LIBRARIES[name] for name in absent]
        return f"This system lacks {', '.join(absent)}. {_how_to_install(packages)}"
    if isinstance(error, NoDisplay):
        return "The display that DISPLAY or WAYLAND_DISPLAY names does not answer."
    if isinstance(error, ImportError):
        return ""  # its own words name what is missing
    return f"Mesa provides OpenGL, even with no graphics card. {_how_to_install([_DRIVER])}"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _how_to_install(packages: list[tuple[str, str, str, str]]) -> str:
    families = []
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        families = f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    for (family, installer), *names in zip(_INSTALLERS.items(), *packages, strict=True):
        if family in families:
            return f"Run: sudo {installer} {' '.join(names)}"
    return f"Install what Debian calls {' '.join(names[0] for names in packages)}."
