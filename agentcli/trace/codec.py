"""Dataclasses as JSON, for traces, caches and the shared store. Pydantic reads them back by their type hints."""

import json
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, cast

from agentcli.rewriting import rewritten
from agentcli.text.names import encodable

T = TypeVar("T")


def dump_json(value: object) -> str:
    """In ASCII. A field of bytes, or one at its empty default, is left out."""
    return json.dumps(value, default=_written, separators=(",", ":"))


def load_json(kind: type[T], data: str | bytes) -> T:
    """Raises ValueError for damaged JSON, or a value of another shape. Unknown keys are ignored."""
    return from_plain(kind, json.loads(data))  # pydantic's own parser refuses a file name that is not UTF-8


def to_plain(value: object) -> Any:
    """As a reader of JSON would get it. JSON has no infinity, so that becomes text."""
    return json.loads(dump_json(value), parse_constant=lambda name: str(float(name)))


def printable(value: object) -> Any:
    """Plain values for `--json`, with no text that UTF-8 cannot hold."""
    return rewritten(to_plain(value), encodable)


def from_plain(kind: type[T], values: object) -> T:
    built: T = _adapter(cast(Any, kind)).validate_python(values)
    return built


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter  # a worker process seldom needs it

    return TypeAdapter(kind)


def _written(value: object) -> object:
    """Pydantic would leave out every default, and a trace's readers rely on those such as `"status": "ok"`."""
    if not is_dataclass(value):
        return str(value)
    pairs = ((field, getattr(value, field.name)) for field in fields(value) if field.type is not bytes)
    return {field.name: item for field, item in pairs if item or item != field.default}
