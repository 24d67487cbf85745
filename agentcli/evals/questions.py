"""Reads a question file: JSON Lines, of which only `question` and `answers` are required."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from agentcli.errors import UsageError, describe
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


def read_questions(path: Path) -> list[EvalQuestion]:
    try:
        lines = decode(path.read_bytes()).split("\n")
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the question file: {describe(error)}") from error
    questions: dict[str, EvalQuestion] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            question = EvalQuestion.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            raise UsageError(
                f"{path}, line {number}: {' '.join([*map(str, problem['loc']), problem['msg']])}"
            ) from error
        question.id = question.id or f"q{number}"
        if questions.setdefault(question.id, question) is not question:
            raise UsageError(f"{path}, line {number}: the id '{question.id}' is used twice")
    if not questions:
        raise UsageError(f"{path} holds no questions")
    return list(questions.values())
