"""What every tool type has in common."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

from langchain_core.tools import BaseTool
from pydantic import Field

from agentcli.config.settings import Config, Section
from agentcli.documents.index import Indexer
from agentcli.documents.library import Library
from agentcli.errors import AgentError, describe
from agentcli.evidence.model import ToolResult
from agentcli.models.chat import Model, OutOfTime
from agentcli.models.embeddings import Embedder
from agentcli.secrets import redact
from agentcli.trace.events import ToolInput
from agentcli.trace.task import Step

CERTAIN = 1.0
_LOOSE_TOKENS = 3800


class ToolSettings(Section):
    type: str
    name: str | None = Field(None, min_length=1)
    description: str | None = None
    return_direct: bool = Field(False, description="The tool's result is the answer")
    confirm: bool = Field(False, description="Ask before each call")


@dataclass
class Resources:
    """What tools are built from and share."""

    config: Config
    tight: bool = False
    activity: Callable[[str], None] = lambda text: None
    warnings: list[str] = field(default_factory=list)
    library: Library = field(default_factory=Library)
    closing: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def model(self) -> Model:
        return Model(self.config.model)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(self.config.retrieval, Embedder(self.config.embeddings), lambda text: self.activity(text))

    @property
    def observation_tokens(self) -> int:
        """Room for one generous observation."""
        return min(_LOOSE_TOKENS, self.model.prompt_budget // 3) if "model" in vars(self) else _LOOSE_TOKENS


@dataclass(frozen=True)
class Offer:
    """A tool's bid for the next step, under tight constraints."""

    tool: "Tool"
    strength: float
    """From 0 to CERTAIN, at which code takes the step without asking the model."""
    reason: str
    input: ToolInput | None = None
    """None if the model has to write it."""


class Tool(BaseTool):
    """A LangChain tool whose artifact is a ToolResult: the text, with the evidence behind it."""

    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    confirm: bool = False
    kind: str = ""
    origin: Path | None = None
    """The file that it reads, which tells two tools of one name apart."""
    argument: ClassVar[str] = "query"
    checks_inputs: ClassVar[bool] = False
    """Its numeric inputs must be traced to a source before it runs."""
    keeps_state: ClassVar[bool] = False
    """One call depends on the one before, so its calls never run at the same time."""

    def __init__(self, **fields: Any) -> None:
        argument = type(self).argument
        schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
        super().__init__(**{"args_schema": schema, **fields})

    @property
    def parameters(self) -> dict[str, Any]:
        assert isinstance(self.args_schema, dict)
        return self.args_schema

    def perform(self, text: str) -> ToolResult:
        raise NotImplementedError

    def arguments(self, given: ToolInput) -> dict[str, Any]:
        """The input as named arguments. Raises ToolError if it cannot be."""
        if isinstance(given, dict):
            given = str(given.get(self.argument) or " ".join(str(v) for v in given.values() if v is not None))
        return {self.argument: given.strip()}

    def offer(self, question: str, steps: Sequence[Step]) -> Offer | None:
        """Whether and how to call this tool next."""
        return None if self.used_in(steps) else Offer(self, 0.3, "it may know", question)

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

    def used_in(self, steps: Sequence[Step]) -> list[Step]:
        return [step for step in steps if step.action.tool == self.name]

    def call(self, arguments: dict[str, Any]) -> ToolResult:
        """Run through LangChain, so that its callbacks fire."""
        message = self.invoke({"type": "tool_call", "id": "call", "name": self.name, "args": arguments})
        result: ToolResult = message.artifact
        return result

    def _execute(self, positional: tuple[Any, ...], arguments: dict[str, Any]) -> ToolResult:
        text = self.arguments(str(positional[0]) if positional else arguments)[self.argument]
        return self.perform(text) if text else failure(f"{self.name} needs an input: {self.description}")

    def _run(self, *positional: Any, **arguments: Any) -> tuple[str, ToolResult]:
        try:
            result = self._execute(positional, arguments)
        except OutOfTime:
            raise
        except AgentError as error:
            result = failure(str(error))
        except (Exception, SystemExit) as error:
            result = failure(f"{self.name} failed: {describe(error)}")
        return result.text, result


def failure(message: str) -> ToolResult:
    return ToolResult(redact(message), "error")


def api_name(name: str) -> str:
    """The name as model APIs accept it."""
    from agentcli.text.words import fold

    plain = name if name.isascii() else fold(name)
    return re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_")[:60] or "tool"
