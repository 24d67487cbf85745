"""The tool that takes the rows a small model chose from each report. No prompt lists it."""

from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from agentcli.analysis.series.periods import slots_for
from agentcli.analysis.series.shortlist import shortlist
from agentcli.analysis.series.stating import Wanted, state_rows
from agentcli.documents.selection import MOST_DOCUMENTS
from agentcli.errors import ToolError
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.results import targets_for

DESCRIPTION = "Takes some rows of a table from each report."


class SeriesArguments(Arguments):
    query: str = Field(description="The question, which says whose reports and which periods")
    rows: list[str] = Field(min_length=1)
    wanted: Wanted = "figures"
    periods: list[str] = Field([], description="Besides those that the question names. None for all that it may mean")
    year_to_date: bool = False


class SeriesTool(Tool):
    takes: ClassVar[type[Arguments]] = SeriesArguments

    def perform(self, arguments: SeriesArguments, context: ToolContext) -> ToolResult:
        library, query = self.resources.library, Query(arguments.query)
        targets, gone = targets_for(library, query)
        candidates = {candidate.name: candidate for candidate in shortlist(library, query, targets)}

        chosen = {}
        for name in arguments.rows:
            if name not in candidates:
                raise ToolError(f"There is no row '{name}'. The nearest are: {'; '.join(candidates) or 'none'}")
            slots = slots_for(candidates[name], query, targets, arguments.year_to_date)
            chosen[name] = [own for own in slots if own.is_named or own.name in (arguments.periods or [own.name])]
            if not any(slot.found for slot in chosen[name]):
                return ToolResult(status="empty", notes=(f"{name} has no figure for those periods.",))

        result = state_rows(chosen, arguments.wanted)
        unseen = tuple(index.name for index in library.select(query).ranked[MOST_DOCUMENTS:])
        return replace(result, unseen=unseen, doubt=" ".join(filter(None, (result.doubt, *gone))))
