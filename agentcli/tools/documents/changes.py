"""The tool that reports what changed in a section between versions of a document."""

from agentcli.analysis.changes import report_changes, versions_in
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.tools.base import QueryArguments, Tool
from agentcli.tools.context import ToolContext

DESCRIPTION = (
    "Lists what was added, removed or reworded in a section between versions of a document. "
    "Input: the section's name, and the periods if not all."
)


class ChangesTool(Tool):
    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        text = arguments.query
        library = self.resources.library
        chosen = library.select(Query(text)).indexes
        versions = versions_in(chosen)
        if not versions and chosen:  # one version was named: it changed from the one before
            family = versions_in(library.indexes[:200], like=chosen[-1])
            at = family.index(chosen[-1]) if chosen[-1] in family else 0
            versions = family[max(at - 1, 0) : max(at + 1, 2)]
        if not versions:
            return ToolResult("No two of the documents are versions of each other. Use compare instead.", "empty")
        library.refresh(versions)
        missing = f"No section of these documents matches '{text}'. Name a heading, or 'everything'."
        return report_changes(versions, text, brief=context.tight, exactly=False) or ToolResult(missing, "empty")
