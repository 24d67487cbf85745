"""Our tools as LangChain tools, and the documents' search as its retriever."""

from functools import reduce
from typing import Any, Literal

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool
from pydantic import Field, InstanceOf

from agentcli.documents.library import Library
from agentcli.documents.pictures.messages import picture_messages
from agentcli.documents.search import Hit, best_passages
from agentcli.evidence.model import ToolResult
from agentcli.models.pictures import joined
from agentcli.question.query import Query
from agentcli.tools.base import Tool
from agentcli.tools.context import ToolContext
from agentcli.trace.events import ToolInput


class PassageRetriever(BaseRetriever):
    library: Library
    k: int

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        return [_as_document(hit) for hit in best_passages(self.library, Query(query), self.k).hits]


def _as_document(hit: Hit) -> Document:
    return Document(hit.passage.text, metadata={"doc": hit.index.name, "page": hit.passage.page})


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
