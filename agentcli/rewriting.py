"""Changes all the text in a value, however deep it lies."""

from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")


def rewritten(value: T, change: Callable[[str], str], keep: Collection[str] = (), keys: bool = False) -> T:
    """A copy of a dataclass or plain value, but for the fields named in `keep`. With `keys`, a mapping's change too."""

    def copy(item: Any) -> Any:
        if isinstance(item, str):
            return change(item)
        if isinstance(item, list):
            return list(map(copy, item))
        if isinstance(item, tuple):
            return tuple(map(copy, item))
        if isinstance(item, dict):
            return {copy(key) if keys else key: copy(inner) for key, inner in item.items()}
        if is_dataclass(item) and not isinstance(item, type):
            names = _free_fields(cast(Any, type(item)))
            return replace(item, **{name: copy(getattr(item, name)) for name in names if name not in keep})
        return item

    return cast(T, copy(value))


@cache
def _free_fields(kind: Any) -> list[str]:
    """Not those with fixed choices: masking the password `error` must not unmake a status."""
    hints = get_type_hints(kind)
    return [field.name for field in fields(kind) if not _has_fixed_choices(hints[field.name])]


def _has_fixed_choices(hint: Any) -> bool:
    return any(get_origin(option) is Literal for option in (hint, *get_args(hint)))
