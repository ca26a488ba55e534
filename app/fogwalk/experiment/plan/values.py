"""The kinds of value that several sections of an experiment file share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from fogwalk.config.validation import TomlTable


def _single_value(value: Any) -> Any:
    if not isinstance(value, bool | int | float | str):
        raise ValueError("Give one number, text, true or false. To try several, use `sweep`")
    return value


Value = Annotated[Any, AfterValidator(_single_value)]


def dotted(table: Any) -> Any:
    """TOML reads `sight.radius = 3` as a table in a table, unless the key is in quotes."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict) and value:
            flat |= {f"{key}.{inner}": each for inner, each in dotted(value).items()}
        else:
            flat[key] = value
    return flat


def shown(value: Any) -> bool | int | float | str:
    """A swept value as names and tables give it: a list such as [40, 30] becomes "40,30"."""
    return ",".join(str(shown(each)) for each in value) if isinstance(value, list) else value


def setting_name(family: str, swept: dict[str, Any]) -> str:
    return " ".join([family, *(f"{key}={value}" for key, value in swept.items())])


def _nameable(value: Any) -> Any:
    for each in value if isinstance(value, list) else [value]:
        if not isinstance(each, bool | int | float | str) or not str(each).isprintable():
            raise ValueError(
                "Each value is a number, one line of text, true, false, or a list of those"
            )
    return value


Length = Annotated[int, Field(ge=1, le=10**12)]
Settings = Annotated[dict[str, Any], BeforeValidator(dotted)]
_Values = Annotated[list[Annotated[Any, AfterValidator(_nameable)]], Field(min_length=1)]
Sweep = Annotated[dict[str, _Values], BeforeValidator(dotted)]


class Selection(TomlTable):
    """Narrows a figure or claim to some of the tasks. Empty means all."""

    tasks: list[str] = Field(default=[])
    goals: list[str] = Field(default=[])
    where: Settings = Field(default={})  # for a swept key, the value or values to keep
