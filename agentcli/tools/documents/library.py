"""The tool for all the documents at once: it lists them, searches them, and reads every one."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from agentcli.analysis import reading
from agentcli.analysis.summaries import folder_overview
from agentcli.documents.library import Library
from agentcli.errors import ToolError
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.question.query import Query
from agentcli.storage import stamp
from agentcli.text.sentences import listed
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.every_file import ask_every_file
from agentcli.tools.documents.phrases import find_in_every_file
from agentcli.tools.documents.pictures import with_pictures
from agentcli.tools.documents.results import START, ask_library, budget_of, with_the_way_on
from agentcli.tools.sheets import SheetTool

DESCRIPTION = (
    "All the documents. With no input it lists them. `query` searches them, `find` gives each file's occurrences "
    "of an exact phrase, `each` asks one question of every file (for which files, list all, or a table), "
    "and `summary` covers them all."
)
SOME_ROWS = "These are only some rows of {sheet}. To count, add up, sort or list its rows, query the tool `{tool}`."
PART_SEARCHED = "{sheet} was searched without {unread}. The tool `{tool}` queries every row of its tables."
ONLY_SHEETS = "These files are all sheets: query each with its own tool. With no input, the library lists them."
_LISTED = 400
_MOST_NOTES = 12


class LibraryArguments(Arguments):
    query: str = Field("", description="A question or topic: gives the best passages of all the documents")
    find: str = Field("", description="An exact phrase: gives its occurrences in every file")
    also_find: list[str] = Field([], description="More phrases to find, such as other spellings")
    each: str = Field("", description="A question, worded for one file: gives every file's answer with its quote")
    summary: bool = Field(False, description="Gives text that covers every file, to summarise")
    view: bool = Field(False, description="With query: shows the best pages as pictures")
    start: int = Field(0, ge=0, description=START)


class LibraryTool(Tool):
    takes: ClassVar[type[Arguments]] = LibraryArguments
    sheets: Sequence[SheetTool] = ()

    def perform(self, arguments: LibraryArguments, context: ToolContext) -> ToolResult:
        return with_the_way_on(self.consult(arguments, context), arguments)

    def consult(self, arguments: LibraryArguments, context: ToolContext) -> ToolResult:
        documents = self.resources.library
        if phrases := [phrase for phrase in dict.fromkeys((arguments.find, *arguments.also_find)) if phrase]:
            library = self.resources.library_with_sheets()
            result = find_in_every_file(library, phrases, arguments.start, self.name, context)
            return self._with_sheets_named(result, library)
        if (arguments.each or arguments.summary) and not documents.indexes:
            raise ToolError(ONLY_SHEETS)
        if arguments.each:
            return ask_every_file(documents, arguments.each, arguments.start, context)
        if arguments.summary:
            return folder_overview(documents, context.overview_tokens, arguments.start)
        if arguments.query:
            return self._search(arguments, context)
        return self._list(arguments.start, context)

    def holds(self, wanted: Collection[str]) -> set[str]:
        return self.resources.library.holds(wanted)

    def searched(self) -> Library:
        return self.resources.library

    def _search(self, arguments: LibraryArguments, context: ToolContext) -> ToolResult:
        """A small model would count or add the few rows that it is shown, so it reaches a sheet only by a query."""
        library = self.resources.library
        if not (context.tight and library.indexes):
            library = self.resources.library_with_sheets()
        result = ask_library(library, Query(arguments.query), budget_of(context), each=False, start=arguments.start)
        result = self._with_sheets_named(with_pictures(result, library, context, arguments.view), library)
        return result if context.tight else _file_by_file(result)

    def _with_sheets_named(self, result: ToolResult, library: Library) -> ToolResult:
        """Says which tool has all the rows of each sheet that is shown, or that was searched only in part."""
        shown = {piece.path for piece in result.evidence}
        tools = {sheet.file.path: sheet.name for sheet in self.sheets}
        notes, stamps = [], {}
        for index in (index for index in library.files if index.file.path in tools):
            path = index.file.path
            if str(path) in shown:
                notes.append(SOME_ROWS.format(sheet=index.name, tool=tools[path]))
                stamps[str(path)] = stamp(path) or ""
            if unread := index.metadata.unread:
                notes.append(PART_SEARCHED.format(sheet=index.name, unread=listed(unread), tool=tools[path]))
        return replace(result, notes=(*result.notes, *notes[:_MOST_NOTES]), stamps=stamps or None)

    def _list(self, start: int, context: ToolContext) -> ToolResult:
        library = self.resources.library_with_sheets()
        count, skipped = len(library.indexes), library.skipped
        lines = [f"{index.name}: {index.metadata.description}" for index in library.indexes[start : start + _LISTED]]
        if start + _LISTED >= count:
            lines += [f"{item.doc}: skipped. {item.reason}" for item in skipped[max(start - count, 0) :]]
        shown = lines[: reading.count_within(lines, context.observation_tokens)]
        listing, end = "\n".join([f"There are {count} documents.", *shown]), start + len(shown)
        return ToolResult(
            evidence=(Evidence("tool", self.name, listing),),
            more={"start": end} if end < count + len(skipped) else None,
        )


def _file_by_file(result: ToolResult) -> ToolResult:
    """Each file's passages come together, the best file's first, so that its name is written once."""
    passages = [piece for piece in result.evidence if piece.kind == "passage" and not (piece.picture or piece.label)]
    files = list(dict.fromkeys(piece.doc for piece in passages))
    grouped = iter(sorted(passages, key=lambda piece: files.index(piece.doc)))
    return replace(result, evidence=tuple(next(grouped) if piece in passages else piece for piece in result.evidence))
