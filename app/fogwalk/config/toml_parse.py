"""Parsing TOML, with advice on the ways in which people mistype it."""

import re
import tomllib
import unicodedata
from typing import Any

from fogwalk.config.diagnostics import Diagnostic

_PLACE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)
_TYPOGRAPHIC = {"“": '"', "”": '"', "‘": "'", "’": "'", "−": "-"}
# The first of these patterns that is found in the line gives the remedy.
_REMEDIES = {
    r"^```": "Delete the ``` lines that were copied with the text.",
    r"=\s*(True|False|TRUE|FALSE|[yY]es|[nN]o)\b": "Write true or false in lower case.",
    r"=\s*-?[1-9]\d{0,2}(,\d{3})+\b": "Write thousands like 100_000, and fractions like 0.5.",
    r"=\s*-?(\d+,\d|\.\d)": "Write numbers like 0.5, with a leading digit and a point.",
    r"=\s*-?[\d.]+\s*(%|/|[kKM]\b)": "Write the plain number, such as 0.25 or 100_000.",
    r'=\s*"[^"]*\\': "Put text with a backslash in 'single quotes', or write a path with /.",
    r"=\s*\(": "Write a cell or a list in [square brackets].",
    r"^\s*[^\w\s\"'\[]\s*=": 'Put a key that is not a letter or digit in quotes, as in "$".',
}
_OTHERWISE = "Write key = value, with text in \"quotes\" and a map between lines of '''."


def parse_toml(text: str) -> dict[str, Any] | Diagnostic:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        match = _PLACE.fullmatch(str(error))
    if match is None:
        return Diagnostic("A number is too long or brackets are nested too deeply. Simplify them.")
    lines = text.rstrip().split("\n")
    number, column = (int(match[2]), int(match[3])) if match[2] else (len(lines), 1)
    line = lines[min(number, len(lines)) - 1]
    char = line[column - 1 : column]
    plain = _TYPOGRAPHIC.get(char, unicodedata.normalize("NFKC", char))
    if plain != char:
        remedy = (
            f"Type a plain {plain.strip() or 'space'} in place of '{char}' (U+{ord(char):04X})."
        )
    elif "overwrite" in match[1] or "twice" in match[1]:
        remedy = "This key is already given above: remove one of them."
    elif not match[2]:
        remedy = "Close the quotes or bracket that were left open above."
    else:
        fitting = (remedy for sign, remedy in _REMEDIES.items() if re.search(sign, line[:1000]))
        remedy = next(fitting, _OTHERWISE)
    return Diagnostic(f"This is not valid TOML: {match[1]}. {remedy}", number, column)
