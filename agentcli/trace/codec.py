"""Frozen dataclasses to JSON values and back, going by their type hints."""

import math
import types
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_WITH_PATHS = ("path", "setup")


def to_json(value: Any, text: Callable[[str], str] = str) -> Any:
    """Plain values, with `text` applied to every string but a path. Bytes and empty defaults are dropped."""
    if isinstance(value, str):
        return text(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item, text) for item in value]
    if isinstance(value, dict):
        return {str(key): to_json(item, text) for key, item in value.items()}
    if is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in fields(value) if field.type is not bytes)
        kept = {f.name: item for f, item in pairs if item or f.default is MISSING or item != f.default}
        return {name: to_json(item, str if name in _WITH_PATHS else text) for name, item in kept.items()}
    return text(str(value))


def from_json(kind: type[T], value: Any) -> T:
    """Raises TypeError where the value has the wrong shape. Unknown keys are ignored."""
    built: T = _reader(cast(Any, kind))(value)
    return built


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda value: value
    if origin in (Union, types.UnionType):
        choices = {_shape(argument): _reader(argument) for argument in arguments}
        return lambda value: next((read for shape, read in choices.items() if isinstance(value, shape)), _wrong)(value)
    shape = _shape(kind)
    if isinstance(kind, type) and is_dataclass(kind):
        readers = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}

        def build(value: Any) -> Any:
            return kind(**{name: readers[name](item) for name, item in value.items() if name in readers})

        return lambda value: build(value) if isinstance(value, dict) else _wrong(value)
    if origin is tuple:
        item = _reader(arguments[0])
        return lambda value: tuple(map(item, value)) if isinstance(value, list) else _wrong(value)
    return lambda value: value if isinstance(value, shape) else _wrong(value)


def _shape(kind: Any) -> Any:
    origin = get_origin(kind)
    if is_dataclass(kind):
        return dict
    shapes: dict[Any, Any] = {tuple: list, Literal: str, float: (int, float)}
    return shapes.get(origin or kind, origin or kind)


def _wrong(value: Any) -> Any:
    raise TypeError(f"unexpected {type(value).__name__}")
