"""The columns of an extracted table: each one's question, and the type of its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from agentcli.errors import UsageError

FieldType = Literal["text", "number", "date", "boolean", "choices", "list"]
Fields = Mapping[str, "str | Mapping[str, Any] | Field"] | Sequence[str]
"""By name, each column's question or its `question`, `type` and `choices`. A question in a list names its column."""

_KEYS = ("question", "type", "choices")


@dataclass(frozen=True)
class Field:
    question: str
    type: FieldType = "text"
    choices: tuple[str, ...] = ()

    @property
    def written(self) -> str | dict[str, Any]:
        """As it stands in a file of fields, and in a trace."""
        if self.choices:
            return {"question": self.question, "choices": list(self.choices)}
        return self.question if self.type == "text" else {"question": self.question, "type": self.type}


def read_fields(given: Fields) -> dict[str, Field]:
    if isinstance(given, str):
        given = [given]
    columns = given if isinstance(given, Mapping) else {question: question for question in given}
    if not columns:
        raise UsageError("extract needs a question for each column, such as -f 'law=Which law governs it?'")
    return {name: read_field(name, written) for name, written in columns.items()}


def read_field(name: str, written: object) -> Field:
    if isinstance(written, Field):
        written = written.written
    if isinstance(written, str | None):
        written = {"question": written}
    if not isinstance(written, Mapping):
        raise UsageError(f"The column '{name}' is a question, or a mapping with a question and a type")
    if unknown := [key for key in written if key not in _KEYS]:
        hint = "In braces, a question with a comma needs quotation marks"
        raise UsageError(f"The column '{name}' takes question, type and choices, and not '{unknown[0]}'. {hint}")

    question = written.get("question") or ""
    if not isinstance(question, str) or not question.strip() or not name.strip():
        raise UsageError(f"A column needs both a name and a question, and '{name}={question}' lacks one")

    kind: Any = written.get("type") or ("choices" if "choices" in written else "text")
    if kind not in get_args(FieldType):
        raise UsageError(f"The column '{name}' has the type '{kind}': use one of {', '.join(get_args(FieldType))}")
    if kind == "choices":
        return Field(question, kind, _choices(name, written.get("choices")))
    if "choices" in written:
        raise UsageError(f"The column '{name}' has both choices and the type {kind}: leave one out")
    return Field(question, kind)


def _choices(name: str, given: object) -> tuple[str, ...]:
    options = given if isinstance(given, list | tuple) else ()
    choices = tuple(dict.fromkeys(str(option).strip() for option in options if isinstance(option, str | int | float)))
    if len(choices) < max(len(options), 2) or not all(choices):
        raise UsageError(f"The column '{name}' needs two or more different choices, such as [mutual, one-way]")
    return choices
