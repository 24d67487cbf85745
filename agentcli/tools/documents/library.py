"""The tool for all the documents at once: it lists them, searches them, and reads every one."""

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from agentcli.analysis import reading
from agentcli.analysis.answers import answer_from
from agentcli.analysis.excerpts import excerpts_within_budget
from agentcli.documents.library import Skipped, Target
from agentcli.documents.search import search
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.question.query import Query
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.results import START, budget_of, fresh, some_of, targets_for, with_the_way_on
from agentcli.tools.documents.retriever import PassageRetriever

DESCRIPTION = (
    "All the documents. With no input it lists them. `query` searches them, `find` gives each file's occurrences "
    "of an exact phrase, and `each` asks one question of every file."
)
_LISTED = 400
_TOKENS_FOR_A_FILE = 150


class LibraryArguments(Arguments):
    query: str = Field("", description="A question or topic: gives the best passages of all the documents")
    find: str = Field("", description="An exact phrase: gives its occurrences in every file")
    each: str = Field("", description="A question to ask of every file")
    start: int = Field(0, ge=0, description=START)


class LibraryTool(Tool):
    takes: ClassVar[type[Arguments]] = LibraryArguments

    def perform(self, arguments: LibraryArguments, context: ToolContext) -> ToolResult:
        if arguments.find:
            result = self._find(arguments, context)
        elif arguments.each:
            result = self._each(arguments, context)
        elif arguments.query:
            query = Query(arguments.query)
            targets, notes = targets_for(self.resources.library, query)
            result = reading.with_note(answer_from(targets, query, budget_of(context), False, arguments.start), *notes)
        else:
            result = self._list(arguments.start, context)
        return with_the_way_on(result, arguments)

    def holds(self, wanted: Collection[str]) -> set[str]:
        return self.resources.library.holds(wanted)

    def as_retriever(self, k: int | None = None) -> PassageRetriever:
        k = k or self.resources.config.retrieval.k
        return PassageRetriever(name=self.name, library=self.resources.library, k=k)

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
        tally = [f'"{arguments.find}" occurs {len(every)} times, in {len(found)} files.', some_of(counts)]
        read = self._files_read(len(library.indexes) - len(gone), gone)
        summary = Evidence("tool", self.name, "\n".join([read, *tally]).strip())
        return replace(result, status="ok", evidence=(summary, *result.evidence), consulted=tuple(found))

    def _each(self, arguments: LibraryArguments, context: ToolContext) -> ToolResult:
        library, query = self.resources.library, Query(arguments.each)
        end = arguments.start + max(context.observation_tokens // _TOKENS_FOR_A_FILE, 1)
        indexes, gone = fresh(library, library.indexes[arguments.start : end])
        share = context.observation_tokens // max(len(indexes), 1)
        evidence: list[Evidence] = []
        silent = []
        for index in indexes:
            context.activity(f"Reading {index.name}")
            with library.passing(index):
                excerpts = excerpts_within_budget(search([Target(index)], query, 4), query, share)
            evidence += excerpts
            if not excerpts:
                silent.append(index.name)
        notes = [f"Nothing matches in {some_of(silent)}."] if silent else []
        summary = Evidence("tool", self.name, self._files_read(len(indexes), gone))
        return ToolResult(
            evidence=(summary, *evidence),
            consulted=tuple(index.name for index in indexes),
            notes=tuple(notes),
            more={"start": end} if end < len(library.indexes) else None,
        )

    def _files_read(self, count: int, gone: list[Skipped]) -> str:
        library = self.resources.library
        said = f"{count} of {len(library.indexes) + len(library.skipped)} files read."
        skipped = [f"{item.doc} ({item.reason})" for item in (*gone, *library.skipped)]
        return f"{said} Skipped: {some_of(skipped)}." if skipped else said
