"""Rewrites a tool's JSON Schema in the part of the language that every provider takes.

What is lost only guides the model less: the tool itself still checks its input.
"""

import json
from typing import Any

from langchain_core.utils.json_schema import dereference_refs

from agentcli.models.schemas import Schema

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def portable(schema: Schema) -> Schema:
    try:
        schema = dereference_refs(schema)
    except (KeyError, ValueError):  # a reference that leads nowhere then stands for any value
        schema = dict(schema)
    return _plain(_one_object(schema))


def _one_object(schema: Schema) -> Schema:
    """Providers want one object at the top. Of several forms it has every argument, and needs those that all need."""
    parts = [_one_object(part) for part in schema.get("allOf", ()) if isinstance(part, dict)]
    forms = [_one_object(form) for form in schema.get("oneOf") or schema.get("anyOf", ()) if isinstance(form, dict)]
    if not parts and not forms:
        return schema

    options: dict[str, list[Any]] = {}
    for holder in (schema, *parts, *forms):
        for name, spec in holder.get("properties", {}).items():
            if spec not in options.setdefault(name, []):
                options[name].append(spec)

    def is_required(name: str) -> bool:
        in_every_form = bool(forms) and all(name in form.get("required", ()) for form in forms)
        return in_every_form or any(name in holder.get("required", ()) for holder in (schema, *parts))

    properties = {name: specs[0] if len(specs) == 1 else {"anyOf": specs} for name, specs in options.items()}
    return {"type": "object", "properties": properties, "required": list(filter(is_required, properties))}


def _plain(given: Any) -> Schema:
    if not isinstance(given, dict):  # `true`, or a list with a schema for each position
        return {}
    spec = {key: value for key, value in given.items() if key not in ("$ref", "$defs", "definitions", "$schema")}

    if "const" in spec:
        spec["enum"] = [spec.pop("const")]
    if "enum" in spec:
        spec = _with_choices(spec)
    if "oneOf" in spec:
        spec["anyOf"] = spec.pop("oneOf")
    if isinstance(spec.get("type"), list):
        kinds = spec.pop("type")
        return {"anyOf": [_plain(spec | {"type": kind}) if kind != "null" else {"type": kind} for kind in kinds]}

    if spec.get("type") == "array":
        spec["items"] = _plain(spec.get("items"))
    if "properties" in spec:
        spec["properties"] = {name: _plain(inner) for name, inner in spec["properties"].items()}
    return spec | {key: [_plain(form) for form in spec[key]] for key in ("anyOf", "allOf") if key in spec}


def _with_choices(spec: Schema) -> Schema:
    """Gemini has choices only among strings, so others are put in words."""
    values = spec["enum"]
    typed = {"type": next((_TYPES[type(value)] for value in values if type(value) in _TYPES), "string")} | spec
    if all(isinstance(value, str) for value in values):
        return typed
    del typed["enum"]
    return typed | {"description": f"{spec.get('description', '')} One of {json.dumps(values)}.".strip()}
