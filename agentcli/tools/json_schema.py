"""Reads the JSON Schema of someone else's tool: to describe its arguments, and to fit text to them."""

import json
import re
from contextlib import suppress
from typing import Any

from agentcli.text.sentences import shorten, squeeze

_DESCRIPTION_CHARACTERS = 200


def outline(schema: Any, optional: bool = False) -> Any:
    """A value in the schema's shape, with each leaf's type and description in its place."""
    choices = _choices(schema)
    if len(choices) == 1 and (properties := choices[0].get("properties")):
        required = choices[0].get("required", ())
        return {name: outline(spec, optional=name not in required) for name, spec in properties.items()}
    if len(choices) == 1 and any(item.get("properties") for item in _choices(choices[0].get("items"))):
        return [outline(choices[0]["items"])]
    text = " or ".join(map(_kind, choices)) or "null"
    if optional:
        text += ", optional"
    if isinstance(schema, dict) and schema.get("description"):
        text += f": {shorten(squeeze(schema['description']), _DESCRIPTION_CHARACTERS)}"
    return text


def types_of(schema: Any) -> list[str]:
    named = [choice.get("type", []) for choice in _choices(schema)]
    return [kind for kinds in named for kind in ([kinds] if isinstance(kinds, str) else kinds)]


def typed_value(text: str, schema: Any) -> Any:
    """The text as a value of the schema's type, where it can be read as one."""
    types = types_of(schema)
    quoted = re.fullmatch("\"[^\"]*\"|'[^']*'", text.strip())
    value: Any = quoted[0][1:-1] if quoted else text.strip()
    if "string" in types:
        return value
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
    if types == ["array"] and not isinstance(value, list):
        return [typed_value(text, _choices(schema)[0].get("items"))]
    return value


def _choices(schema: Any) -> list[dict[str, Any]]:
    """The alternatives that a schema allows, apart from null."""
    if not isinstance(schema, dict):
        return [{}]
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return [choice for alternative in alternatives for choice in _choices(alternative)]
    return [] if schema.get("type") == "null" else [schema]


def _kind(schema: dict[str, Any]) -> str:
    if "const" in schema:
        return repr(schema["const"])
    if "enum" in schema:
        return " | ".join(map(repr, schema["enum"]))
    if schema.get("properties"):
        return str(outline(schema))
    if schema.get("items"):
        return f"list of {outline(schema['items'])}"
    kind = " or ".join(types_of(schema)) or "any"
    return f"{kind} ({schema['format']})" if "format" in schema else kind
