"""The tool that asks every relevant document the same question."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.documents.library import Selection
from agentcli.errors import DocumentError
from agentcli.evidence.model import ToolResult
from agentcli.models.chat import estimate_tokens
from agentcli.question.query import Query
from agentcli.tools.base import Offer, QueryArguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.finding import Finding, cited
from agentcli.tools.documents.survey import passages_within_budget, survey
from agentcli.trace.task import Step


class CompareTool(Tool):
    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        text = arguments.query
        library, query = self.resources.library, Query(text)
        gone = {}
        for index in library.select(query).indexes:
            try:
                library.refresh([index])
            except DocumentError as error:
                gone[index] = f"[{index.name}] not read: {error}"
        selection = library.select(query)
        targets = [target for target in selection.targets if target.index not in gone]
        if not targets:
            raise DocumentError("\n".join(gone.values()))
        result = survey(targets, query, context)
        if not context.tight and result.table:
            # A strong model can use the reasons that stand beside the figures.
            latest = {target.index: target for target in targets}.values()
            room = (context.observation_tokens - estimate_tokens(result.text)) * 2 // (3 * len(latest))
            more = [
                item for t in latest for item in passages_within_budget(Finding(t, query, context), room) if room > 100
            ]
            result = replace(
                result, text="\n\n".join([result.text, *map(cited, more)]), evidence=(*result.evidence, *more)
            )
        notes = [*gone.values(), *_left_out(selection)]
        statement = " ".join([result.statement, *notes]) if result.statement else ""
        return replace(result, text="\n".join([result.text, *notes]), statement=statement)

    def offer(self, question: str, steps: Sequence[Step]) -> Offer | None:
        selection = self.resources.library.select(Query(question))
        if len(selection.indexes) < 2 or any(step.result.consulted or step.action.tool == self.name for step in steps):
            return None
        return Offer(self, selection.strength, f"{len(selection.indexes)} documents bear on the question", question)


def _left_out(selection: Selection) -> list[str]:
    fewer = len(selection.ranked) > len(selection.indexes)
    return ["Only the documents that fit best were read: name a subject or period to choose others."] * fewer
