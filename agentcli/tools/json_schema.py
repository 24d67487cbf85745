"""Reads the JSON Schema of a tool: to describe its arguments, and to fit text to them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agentcli.text.sentences import shorten, squeeze

_DEEPEST = 4
_UNIONS = ("anyOf", "oneOf", "allOf")
_LONGEST_DESCRIPTION = 400


def describe_arguments(schema: dict[str, Any]) -> str:
    """A line for each argument, with nested ones indented. Empty where the input is one plain string, or nothing."""
    specs = list(schema.get("properties", {}).values())
    if len(arguments_of(schema)) == len(specs) == 1 and _kind(specs[0], schema, 0) == "string":
        return ""

    choices = schema.get("oneOf") or schema.get("anyOf") or ()
    lines = [line for part in (schema, *schema.get("allOf", ())) for line in _lines(_own(part, schema), schema, 1)]
    for number, choice in enumerate(choices):
        needed = ", ".join(_resolved(choice, schema).get("required", ()))
        lines += ["  or:" if number else "  either:", *(list(_lines(choice, schema, 2)) or [f"    - {needed}"])]
    return "\n".join(lines)


def arguments_of(schema: dict[str, Any]) -> dict[str, Any]:
    """Every argument that it names, itself or in one of its forms."""
    forms = (form for key in _UNIONS for option in schema.get(key, ()) for form in _forms(option, schema))
    named = {name: spec for form in forms for name, spec in form.get("properties", {}).items()}
    return {name: {} for name in schema.get("required", ())} | named | dict(schema.get("properties", {}))


def invites(name: str, schema: dict[str, Any]) -> bool:
    """Whether the schema says that it takes arguments which it does not name, such as this one."""
    patterns = schema.get("patternProperties", ())
    is_open = schema.get("additionalProperties", False) is not False
    return is_open or any(re.search(pattern, name) for pattern in patterns)


def _own(spec: Any, root: dict[str, Any]) -> dict[str, Any]:
    return {"properties": {}, **_resolved(spec, root)}


def types_of(schema: Any) -> list[str]:
    named = [form.get("type", []) for form in _forms(schema, {})]
    return [kind for kinds in named for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null"]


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
        return [typed_value(text, _forms(schema, {})[0].get("items"))]
    return value


def _lines(spec: Any, root: dict[str, Any], depth: int) -> Iterator[str]:
    if depth > _DEEPEST:  # a schema may refer to itself
        return
    for form in _forms(spec, root):
        for holder in (form, *_forms(form.get("items"), root)):
            for name, inner in holder.get("properties", {}).items():
                need = ", required" if name in holder.get("required", ()) else ""
                said = shorten(squeeze(_resolved(inner, root).get("description") or ""), _LONGEST_DESCRIPTION)
                yield f"{'  ' * depth}- {name} ({_kind(inner, root, depth)}{need}){': ' if said else ''}{said}"
                yield from _lines(inner, root, depth + 1)


def _kind(spec: Any, root: dict[str, Any], depth: int) -> str:
    kinds: list[str] = []
    for form in _forms(spec, root):
        kind = form.get("type", "any")
        if "enum" in form or "const" in form:
            kinds += [json.dumps(value, ensure_ascii=False) for value in form.get("enum") or [form.get("const")]]
        elif kind == "array" and form.get("items") and depth <= _DEEPEST:
            kinds.append(f"list of {_kind(form['items'], root, depth + 1)}")
        else:
            kinds += kind if isinstance(kind, list) else [kind]
    return " or ".join(dict.fromkeys(kind for kind in kinds if kind != "null")) or "any"


def _forms(spec: Any, root: dict[str, Any]) -> list[dict[str, Any]]:
    """The shapes that a value may take."""
    spec = _resolved(spec, root)
    options = spec.get("anyOf") or spec.get("oneOf") or spec.get("allOf")
    if not options or "properties" in spec:
        return [spec]
    return [_resolved(option, root) for option in options]


def _resolved(spec: Any, root: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(spec, dict):
        return {}
    definitions = root.get("$defs") or root.get("definitions") or {}
    target = definitions.get(spec.get("$ref", "").rpartition("/")[2])
    return target | spec if isinstance(target, dict) else spec
