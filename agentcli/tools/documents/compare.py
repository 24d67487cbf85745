"""The tool that asks every relevant document the same question."""

from collections.abc import Collection

from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.tools.base import QueryArguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.pictures import with_pictures
from agentcli.tools.documents.results import ask_library, budget_of

DESCRIPTION = (
    "Asks every relevant document one question and sets the answers side by side in time order, with differences "
    "and growth. Use it for trends and comparisons. Input: the question."
)


class CompareTool(Tool):
    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        result = ask_library(self.resources.library, Query(arguments.query), budget_of(context), each=True)
        return with_pictures(result, self.resources.library, context)

    def holds(self, wanted: Collection[str]) -> set[str]:
        return self.resources.library.holds(wanted)
