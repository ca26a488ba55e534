"""Checking a parsed file against the spec, and carrying on past its mistakes."""

import re
from collections.abc import Collection
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, ClassVar, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from fogwalk.config.diagnostics import MOST_PLACED, Findings, KeyPath
from fogwalk.errors import suggest


class TomlTable(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )
    # Keys, at any depth of the file, whose default can stand in for a bad value without causing
    # false complaints.
    dispensable: ClassVar[Collection[str]] = ()

    @classmethod
    def explain(cls, path: KeyPath, error_type: str) -> str | None:
        """Better words for a mistake, which only this kind of file can give."""
        return None


Spec = TypeVar("Spec", bound=TomlTable)

_WANTED = {
    "bool_type": "true or false, without quotes",
    "int_type": "a whole number, without quotes",
    "float_type": "a number, without quotes",
    "finite_number": "a finite number",
    "string_type": "text in quotes",
    "list_type": "a list in [square brackets]",
    "dict_type": "a table, such as { key = value }",
    "model_type": "a table, such as { key = value }",
    "string_pattern_mismatch": 'a colour such as "#3366cc"',
}


def validate(kind: type[Spec], data: dict[str, Any], findings: Findings) -> Spec | None:
    """The spec, with misspelt keys corrected and bad values left out so that checks can go on.

    None if too little is left for later checks to say anything true.
    """
    reported: set[KeyPath] = set()
    while True:
        try:
            return kind.model_validate(data)
        except ValidationError as invalid:
            errors = invalid.errors()
        # A key may be missing only because it is misspelt, so mend spelling first.
        unknown = [error for error in errors if error["type"] == "extra_forbidden"]
        for error in unknown[:MOST_PLACED]:
            _mend_key(kind, data, error["loc"], findings)
        if len(findings) >= MOST_PLACED:
            return None
        if unknown:
            continue
        can_go_on = len(errors) <= MOST_PLACED
        for error in errors[:MOST_PLACED]:
            path = _known_part(data, error["loc"])
            if error["type"] == "missing":
                findings.add(f"'{error['loc'][-1]}' is missing here. Add it.", *path, on_key=True)
            elif path not in reported:
                message = kind.explain(path, error["type"]) or _explain(error, path)
                findings.add(message, *path, on_key="[key]" in error["loc"])
            reported.add(path)
            can_go_on &= error["type"] != "missing" and _is_dispensable(kind, path)
        if not can_go_on:
            return None
        for path in {_known_part(data, error["loc"]) for error in errors}:
            del _follow(data, path[:-1])[path[-1]]


def _table_kind(kind: Any, path: KeyPath) -> type[TomlTable] | None:
    """The class of the table at `path`, if it is a table with fixed keys."""
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = get_args(kind)[0]
    is_table = get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, TomlTable)
    if not path:
        return kind if is_table else None
    if is_table and path[0] in kind.model_fields:
        return _table_kind(kind.model_fields[path[0]].annotation, path[1:])
    return _table_kind(get_args(kind)[-1], path[1:]) if get_args(kind) else None


def _is_dispensable(kind: type[TomlTable], path: KeyPath) -> bool:
    table = _table_kind(kind, path[:-1]) if path and path[-1] in kind.dispensable else None
    return table is not None and not table.model_fields[str(path[-1])].is_required()


def _mend_key(
    kind: type[TomlTable], data: dict[str, Any], path: KeyPath, findings: Findings
) -> None:
    """Report an unknown key, and move its value to where it was probably meant to be."""
    table, key = _follow(data, _known_part(data, path[:-1])), str(path[-1])
    table_kind = _table_kind(kind, path[:-1]) or kind
    advice, home = suggest(key, table_kind.model_fields), table
    right = next((known for known in table_kind.model_fields if f"'{known}'?" in advice), None)
    if right is None and "params" in table_kind.model_fields:
        advice = f"If it is a parameter, write params = {{ {key} = … }}. {advice}"
    if key in kind.model_fields and len(path) == 2 + isinstance(path[-2:][0], int):
        advice, home, right = "Move it above the first [section].", data, key
    for section in kind.model_fields if len(path) <= 2 and key not in kind.model_fields else ():
        if (section_kind := _table_kind(kind, (section,))) and key in section_kind.model_fields:
            advice, home, right = f"Move it under [{section}].", data.setdefault(section, {}), key
    findings.add(
        f"The key '{key}' is not known here. {advice}", *_known_part(data, path), on_key=True
    )
    value = table.pop(key)
    if right and isinstance(home, dict):
        home.setdefault(right, value)


def _explain(error: ErrorDetails, path: KeyPath) -> str:
    key = next((part for part in reversed(path) if isinstance(part, str)), "")
    if error["type"] == "literal_error":
        choices = re.findall("'(.*?)'", error["msg"])
        return f"'{key}' cannot be {error['input']!r}. {suggest(str(error['input']), choices)}"
    given = error["input"]
    if error["type"] == "int_type" and isinstance(given, float) and given.is_integer():
        return f"'{key}' is a whole number. Write it as {int(given):_}."
    if len(path) == 1 and error["type"] == "list_type" and isinstance(given, dict):
        return f"'{key}' is a list. Begin each of its sections with [[{key}]], in double brackets."
    if len(path) == 1 and error["type"] == "model_type" and isinstance(given, list):
        return f"'{key}' is one section. Begin it with [{key}], in single brackets."
    if wanted := _WANTED.get(error["type"]):
        return f"'{key}' is the wrong kind of value. Write {wanted}."
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "It must")
    return f"'{key}' cannot have this value. {cause}."


def _follow(data: Any, path: KeyPath) -> Any:
    for part in path:
        data = data[part]
    return data


def _known_part(data: Any, location: KeyPath) -> KeyPath:
    """The path in the file: short forms and unions add parts to pydantic's that it lacks."""
    path: KeyPath = ()
    for part in location:
        if isinstance(data, dict) and isinstance(part, int) and not isinstance(data.get("to"), str):
            part = list(data)[part]  # outcomes written as { state = chance }
        if isinstance(data, dict | list):
            with suppress(LookupError, TypeError):
                data = _follow(data, (part,))
                path += (part,)
    return path
