"""The tool for all the documents at once: it lists them, searches them, and reads every one."""

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from agentcli.analysis import reading
from agentcli.analysis.answers import answer_from
from agentcli.analysis.summaries import folder_overview
from agentcli.documents.library import Library, Skipped
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.question.query import Query
from agentcli.text.sentences import count_of
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.every_file import ask_every_file
from agentcli.tools.documents.results import START, budget_of, fresh, some_of, targets_for, with_the_way_on

DESCRIPTION = (
    "All the documents. With no input it lists them. `query` searches them, `find` gives each file's occurrences "
    "of an exact phrase, `each` asks one question of every file (for which files, list all, or a table), "
    "and `summary` covers them all."
)
_LISTED = 400


class LibraryArguments(Arguments):
    query: str = Field("", description="A question or topic: gives the best passages of all the documents")
    find: str = Field("", description="An exact phrase: gives its occurrences in every file")
    each: str = Field("", description="A question, worded for one file: gives every file's answer with its quote")
    summary: bool = Field(False, description="Gives text that covers every file, to summarise")
    start: int = Field(0, ge=0, description=START)


class LibraryTool(Tool):
    takes: ClassVar[type[Arguments]] = LibraryArguments

    def perform(self, arguments: LibraryArguments, context: ToolContext) -> ToolResult:
        if arguments.find:
            result = self._find(arguments, context)
        elif arguments.each:
            result = ask_every_file(self.resources.library, arguments.each, arguments.start, context)
        elif arguments.summary:
            result = folder_overview(self.resources.library, context.overview_tokens, arguments.start)
        elif arguments.query:
            query = Query(arguments.query)
            targets, notes = targets_for(self.resources.library, query)
            result = reading.with_note(answer_from(targets, query, budget_of(context), False, arguments.start), *notes)
        else:
            result = self._list(arguments.start, context)
        return with_the_way_on(result, arguments)

    def holds(self, wanted: Collection[str]) -> set[str]:
        return self.resources.library.holds(wanted)

    def searched(self) -> Library:
        return self.resources.library

    def _list(self, start: int, context: ToolContext) -> ToolResult:
        library = self.resources.library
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

    def _find(self, arguments: LibraryArguments, context: ToolContext) -> ToolResult:
        library = self.resources.library
        found, gone = {}, []
        for index in library.may_contain(arguments.find):
            context.activity(f"Reading {index.name}")
            with library.passing(index):
                readable, lost = fresh(library, [index])
                gone += lost
                if readable and (occurrences := reading.occurrences(index, arguments.find)):
                    found[index.name] = occurrences
        every = [item for occurrences in found.values() for item in occurrences]
        result = reading.part_of(every, context.observation_tokens, arguments.start)
        counts = [f"{name}: {len(occurrences)}" for name, occurrences in found.items()]
        times, files = count_of(len(every), "time"), count_of(len(found), "file")
        tally = [f'"{arguments.find}" occurs {times}, in {files}.', some_of(counts)]
        read = self._files_read(len(library.indexes) - len(gone), gone)
        summary = Evidence("tool", self.name, "\n".join([read, *tally]).strip())
        return replace(result, status="ok", evidence=(summary, *result.evidence), consulted=tuple(found))

    def _files_read(self, count: int, gone: list[Skipped]) -> str:
        library = self.resources.library
        said = f"{count} of {len(library.indexes) + len(library.skipped)} files read."
        skipped = [f"{item.doc} ({item.reason})" for item in (*gone, *library.skipped)]
        return f"{said} Skipped: {some_of(skipped)}." if skipped else said
