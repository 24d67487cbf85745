"""The tool that asks every relevant document the same question."""

from collections.abc import Collection

from agentcli.analysis.answers import answer_from
from agentcli.analysis.reading import with_note
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.tools.base import QueryArguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.results import budget_of, targets_for

DESCRIPTION = (
    "Asks every relevant document one question and sets the answers side by side in time order, with differences "
    "and growth. Use it for trends and comparisons. Input: the question."
)


class CompareTool(Tool):
    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        query = Query(arguments.query)
        targets, notes = targets_for(self.resources.library, query)
        return with_note(answer_from(targets, query, budget_of(context), each=True), *notes)

    def holds(self, wanted: Collection[str]) -> set[str]:
        return self.resources.library.holds(wanted)
