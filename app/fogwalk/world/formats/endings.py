"""Which format a file has. Its ending decides; its text only helps to word an error."""

import re
from pathlib import Path

from fogwalk.errors import FogwalkError
from fogwalk.world.core.source import Format

FORMATS: dict[str, Format] = {
    ".toml": "toml",
    ".txt": "text",
    ".csv": "csv",
    ".tsv": "csv",
    ".pomdp": "pomdp",
    ".mdp": "pomdp",
    ".map": "map",
    ".tables": "tables",
}
_UNREADABLE = {
    ".pomdpx": "POMDPX (XML) files cannot be read. Convert it to .pomdp.",
    ".dpomdp": "Multi-agent Dec-POMDP files cannot be read. Convert it to .pomdp.",
    **dict.fromkeys(
        (".xlsx", ".xls", ".ods", ".numbers"), "A workbook cannot be read. Save its sheet as .csv."
    ),
    ".scen": "A .scen file lists tasks, and holds no map. Open the .map file that it names, "
    "with --start X,Y and --goal X,Y.",
}
# Each format's tell-tale text, its name and its ending. The first that fits is taken.
_SIGNS: dict[Format, tuple[str, str, str]] = {
    "tables": (r'\A\s*\{\s*"fogwalk_tables"', "a world written from Python", ".tables"),
    "toml": (r"^[ \t]*(map|actions)[ \t]*=", "a world file with keys", ".toml"),
    "pomdp": (r"^[ \t]*(states|discount)[ \t]*:[ \t]*[\w.]", "a POMDP or an MDP", ".pomdp"),
    "map": (r"^[ \t]*(type[ \t]+octile|height[ \t]+\d+[ \t]*$)", "a Moving AI map", ".map"),
    "text": (r"\A[#.SG\s]*+(?<=[\s\S])\Z", "the bare rows of a map", ".txt"),
}


def format_of(path: Path) -> Format:
    """A file with an ending that is not known holds the bare rows of a map."""
    if refusal := _UNREADABLE.get(path.suffix.lower()):
        raise FogwalkError(f"{path}: {refusal}")
    return FORMATS.get(path.suffix.lower(), "text")


def wrong_ending(text: str, read_as: Format) -> str | None:
    """What to say of a text that could not be read, if it seems to have another format."""
    fitting = [kind for kind, (sign, *_) in _SIGNS.items() if re.search(sign, text, re.MULTILINE)]
    if read_as == "csv" and not re.search("[#.SG]{2}", text):  # its cells are apart
        fitting = [kind for kind in fitting if kind != "text"]
    if not fitting or read_as in fitting or not text.strip():
        return None
    _, name, ending = _SIGNS[fitting[0]]
    return f"This looks like {name}, but a file is read by its ending. End its name in {ending}."
