"""JSON schemas in the strict form that every server accepts."""

from collections.abc import Iterable
from typing import Any

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}


def record(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def choice(options: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(dict.fromkeys(options))}


def matching(pattern: str) -> Schema:
    return {"type": "string", "pattern": f"^{pattern}$"}
