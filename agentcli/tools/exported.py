"""Our tools as LangChain tools."""

from functools import reduce
from typing import Any, Literal

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import BaseTool
from pydantic import Field, InstanceOf

from agentcli.documents.pictures.messages import picture_messages
from agentcli.evidence.model import ToolResult
from agentcli.models.pictures import joined
from agentcli.tools.base import Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.retriever import PassageRetriever
from agentcli.trace.events import ToolInput


class ExportedTool(BaseTool):
    """Its artifact is a ToolResult: the text, with the evidence behind it."""

    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    tool: InstanceOf[Tool] = Field(exclude=True, repr=False)
    context: InstanceOf[ToolContext] | None = Field(default=None, exclude=True, repr=False)

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # LangChain refuses a string where the schema is JSON, and would let an argument's name clash with its own.
        return (tool_input,), {}

    def _run(self, given: ToolInput) -> tuple[Any, ToolResult]:
        result = self.tool.call(given, self.context)
        text: BaseMessage = HumanMessage(result.text)
        return reduce(joined, picture_messages(result.evidence), text).content, result


class ExportedDocuments(ExportedTool):
    def as_retriever(self, k: int | None = None) -> PassageRetriever:
        library = self.tool.searched()
        assert library is not None
        return PassageRetriever(name=self.name, library=library, k=k or self.tool.resources.config.retrieval.k)


def exported(tool: Tool, context: ToolContext | None = None) -> ExportedTool:
    """Without a run's `context`, each call gets one of its own."""
    kind = ExportedTool if tool.searched() is None else ExportedDocuments
    return kind(
        name=tool.name, description=tool.description, args_schema=tool.parameters, return_direct=tool.return_direct,
        tool=tool, context=context,
    )  # fmt: skip
