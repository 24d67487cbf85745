"""What every tool type has in common."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from anyascii import anyascii
from pydantic import BaseModel, ConfigDict, Field, InstanceOf, ValidationError

from agentcli.config.settings import Section
from agentcli.documents.library import Library
from agentcli.errors import AgentError, OutOfTime, ToolError, describe
from agentcli.evidence.model import ToolResult
from agentcli.secrets import redact_addresses
from agentcli.tools.context import Resources, ToolContext
from agentcli.trace.events import ToolInput
from agentcli.trace.task import Step


class ToolSettings(Section):
    type: str
    name: str | None = Field(
        None, min_length=1, description="Unset: the type or a file's stem, with its folder where two would clash"
    )
    description: str | None = Field(None, description="What the model is told of the tool")
    return_direct: bool = Field(False, description="The tool's result is the answer")
    confirm: bool = Field(
        False, description="Ask before each call. With no terminal that means no, unless --yes is given"
    )


class Arguments(BaseModel):
    """A tool's typed input. Its first field takes a plain string."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class QueryArguments(Arguments):
    query: str


class Tool(BaseModel):
    """Gives a ToolResult: the text, with the evidence behind it. `exported` makes a LangChain tool of it."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    name: str
    description: str
    parameters: dict[str, Any] = Field(default_factory=dict)
    """The JSON Schema of its arguments: that of `takes`, unless another is given."""
    resources: InstanceOf[Resources]
    return_direct: bool = False
    confirm: bool = False
    kind: str = ""
    origin: Path | None = None
    """The file that it reads, which tells two tools of one name apart."""
    takes: ClassVar[type[Arguments]] = QueryArguments
    checks_inputs: ClassVar[bool] = False
    """Its numeric inputs must be traced to a source before it runs."""
    keeps_state: ClassVar[bool] = False
    """One call depends on the one before, so its calls never run at the same time."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(**{"parameters": _schema_of(type(self).takes), **fields})

    @property
    def argument(self) -> str:
        """The argument that a plain string stands for."""
        return str(next(iter(self.parameters.get("required") or self.parameters["properties"]), "input"))

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that hold its data, if it is a database on this machine."""
        return ()

    def perform(self, arguments: Any, context: ToolContext) -> ToolResult:
        """`arguments` is an instance of `takes`."""
        raise NotImplementedError

    def arguments(self, given: ToolInput) -> dict[str, Any]:
        """The input as named arguments. Raises ToolError if it cannot be."""
        named = {name: value for name, value in _as_named(given, self.argument).items() if value not in (None, "")}
        if named and not named.keys() & self.parameters["properties"].keys():  # a guessed name for the one input
            named = {self.argument: " ".join(map(str, named.values()))}
        if not named and self.parameters.get("required"):
            raise ToolError(f"{self.name} needs an input: {self.description}")
        try:
            return self.takes.model_validate(named).model_dump(mode="json", exclude_defaults=True, by_alias=True)
        except ValidationError as error:
            problems = "; ".join(f"{item['loc'][0]}: {item['msg']}" for item in error.errors())
            takes = ", ".join(self.parameters["properties"])
            raise ToolError(f"Invalid input for {self.name}: {problems}. It takes {takes}") from error

    def holds(self, wanted: Collection[str]) -> set[str]:
        """Those of these search terms that stand in what the tool reads."""
        return set()

    def searched(self) -> Library | None:
        """The documents that it searches, if it is a tool for documents."""
        return None

    def takes_prose(self, text: str) -> bool:
        """Whether this input is ordinary words, in which shorthand may be spelled out."""
        return True

    def numbers_in(self, arguments: dict[str, Any]) -> str:
        """The part of the input whose numbers the result is worked out from."""
        return ""

    def may_repeat(self, text: str) -> bool:
        """Whether the same input can give something new."""
        return False

    def restore(self, steps: Sequence[Step]) -> None:
        """Take up the state that these steps, from a saved run, left behind."""

    def afresh(self) -> Self:
        """The tool without the state that calls leave behind."""
        return self

    def used_in(self, steps: Sequence[Step]) -> list[Step]:
        return [step for step in steps if step.action.tool == self.name]

    def call(self, given: ToolInput, context: ToolContext | None = None) -> ToolResult:
        """A failure comes back as a result, which a model can act on."""
        context = context or self.resources.context()
        try:
            return context.numbering.numbered(self._execute(self.arguments(given), context))
        except OutOfTime:
            raise
        except AgentError as error:
            return failure(str(error))
        except (Exception, SystemExit) as error:
            return failure(f"{self.name} failed: {describe(error)}")

    def _execute(self, arguments: dict[str, Any], context: ToolContext) -> ToolResult:
        return self.perform(self.takes.model_validate(arguments), context)


def _as_named(given: ToolInput, plain: str) -> dict[str, Any]:
    if isinstance(given, dict):
        return given
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(given), dict):
            return parsed
    return {plain: given.strip()}


@cache
def _schema_of(arguments: type[Arguments]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    properties = {
        name: {key: value for key, value in spec.items() if key not in ("title", "default")}
        for name, spec in schema["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def failure(message: str) -> ToolResult:
    return ToolResult(redact_addresses(message), "error")


def api_name(name: str) -> str:
    """The name as model APIs accept it. Other scripts are spelled in Latin letters: Отчёт is otchet."""
    plain = name if name.isascii() else anyascii(name).lower()
    return re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_")[:60] or "tool"
