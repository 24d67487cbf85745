"""Reads a question file: JSON Lines, of which only `question` and `answers` are required."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from agentcli.errors import UsageError, describe, describe_invalid
from agentcli.text.decoding import decode


class GoldSource(BaseModel):
    doc: str
    pages: list[int] = []


class EvalQuestion(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str
    answers: list[str]
    """Empty when the sources do not hold the answer."""
    id: str = ""
    numbers: list[str] = []
    sources: list[GoldSource] = []
    items: list[str] | None = None
    """All that a right answer must hold. With these, only the question's own `sources` are loaded."""
    docs: list[str] = []
    dbs: list[str] = []
    derivation: str = ""
    """The working behind a computed answer. It is not scored."""
    kind: str = ""
    group: str = ""
    """Questions of one group are paraphrases. Without it, those with the same answers and sources are."""
    db: str | None = None
    gold_sql: str = ""
    gold_rows: list[list[Any]] | None = None


R = TypeVar("R", bound=BaseModel)


def read_questions(path: Path) -> list[EvalQuestion]:
    return read_records(path, EvalQuestion)


def read_records(path: Path, kind: type[R]) -> list[R]:
    """`kind` has an `id`, which is the line's number where the file gives none."""
    records: dict[str, R] = {}
    for number, line in lines_of_file(path).items():
        try:
            record = kind.model_validate_json(line)
        except ValidationError as error:
            raise UsageError(f"{path}, line {number}: {describe_invalid(error)}") from error

        name = record.model_dump()["id"] or f"q{number}"
        if name in records:
            raise UsageError(f"{path}, line {number}: the id '{name}' is used twice")
        records[name] = record.model_copy(update={"id": name})
    if not records:
        raise UsageError(f"{path} holds no questions")
    return list(records.values())


def lines_of_file(path: Path) -> dict[int, str]:
    """Those that are not blank, by number."""
    try:
        lines = decode(path.read_bytes()).split("\n")
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the question file: {describe(error)}") from error
    return {number: line for number, line in enumerate(lines, 1) if line.strip()}
