"""The JSON Schema of world files, for text editors. Run this module to print it."""

import json
from typing import Any

from pydantic import TypeAdapter

from fogwalk.world.core.spec import GraphSpec, GridSpec


def schema_text() -> str:
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Fogwalk world"}
    schema = TypeAdapter[Any](GridSpec | GraphSpec).json_schema()
    return json.dumps(heading | schema, indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
