"""The font files, which all come inside packages that Fogwalk already needs."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

Face = Literal["regular", "bold", "mono", "icons", "symbols", "japanese"]

_FILES: dict[Face, tuple[str, str]] = {
    "regular": ("imgui_bundle", "assets/fonts/Roboto/Roboto-Regular.ttf"),
    "bold": ("imgui_bundle", "assets/fonts/Roboto/Roboto-Bold.ttf"),
    "mono": ("matplotlib", "mpl-data/fonts/ttf/DejaVuSansMono.ttf"),
    "icons": ("imgui_bundle", "assets/fonts/Font_Awesome_6_Free-Solid-900.otf"),
    "symbols": ("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf"),
    "japanese": ("matplotlib_fontja", "fonts/ipaexg.ttf"),
}


@cache
def font_file(face: Face) -> Path:
    """Finds the file without importing its package, which would be slow."""
    package, inside = _FILES[face]
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named '{package}'", name=package)
    return Path(spec.origin).parent / inside
