"""The tool for one document."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from agentcli.analysis import reading
from agentcli.analysis.answers import answer_from
from agentcli.analysis.summaries import overview
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.model import Passage
from agentcli.documents.sections import find_section
from agentcli.errors import ToolError
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.text.coverage import READABLE_TEXT
from agentcli.text.sentences import shorten
from agentcli.text.words import terms
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.pictures import view_document, with_pictures
from agentcli.tools.documents.results import START, budget_of, with_the_way_on
from agentcli.trace.events import ToolInput

# `pages` and `section` in a plain input: "page 12", "pages 2-3", "section: Risks", "section 4.2".
_PLAIN_FORMS = re.compile(
    r"(?:pages?|slides?)[: ]*(?P<pages>\d+(?: ?[-–] ?\d+)?)\W*|section(?: ?: *| (?=[\d.]+$))(?P<section>.+)",
    re.IGNORECASE,
)


class DocumentArguments(Arguments):
    query: str = Field("", description="A question or topic: gives the best passages")
    pages: str = Field("", description='Reads a page or a range, such as "12" or "12-14"')
    section: str = Field("", description="Reads the section under this heading")
    find: str = Field("", description="An exact phrase: gives every occurrence, and their count")
    outline: bool = Field(False, description="Lists the headings with their pages")
    summary: bool = Field(
        False, description="Gives text that covers all of it, or of the section or pages, to summarise"
    )
    view: bool = Field(
        False, description="Shows the pages, or the best ones for the query, as pictures. Alone, it shows the figures"
    )
    start: int = Field(0, ge=0, description=START)


class DocumentTool(Tool):
    takes: ClassVar[type[Arguments]] = DocumentArguments
    index: DocumentIndex

    def arguments(self, given: ToolInput) -> dict[str, Any]:
        named = super().arguments(given)
        if named.keys() <= {"start"}:
            raise ToolError(
                f"{self.name} needs an input: a query, pages, a section, a phrase to find, outline, summary or view"
            )
        if plain := _PLAIN_FORMS.fullmatch(named.get("query", "")):
            del named["query"]
            named |= {name: value for name, value in plain.groupdict().items() if value}
        return named

    def perform(self, arguments: DocumentArguments, context: ToolContext) -> ToolResult:
        return with_the_way_on(self.consult(arguments, context), arguments)

    def consult(self, arguments: DocumentArguments, context: ToolContext) -> ToolResult:
        self.resources.library.refresh([self.index])
        reads_text = arguments.section or arguments.find or arguments.outline or arguments.summary
        if arguments.view and not reads_text and (arguments.pages or not arguments.query):
            pages = reading.page_numbers(self.index, arguments.pages) if arguments.pages else None
            result = view_document(self.index, pages, arguments.start, context)
        else:
            result = with_pictures(self._read(arguments, context), self.searched(), context, arguments.view)
        return replace(result, consulted=(self.index.name,))

    def holds(self, wanted: Collection[str]) -> set[str]:
        return Library([self.index]).holds(wanted)

    def searched(self) -> Library:
        return Library([self.index])

    def may_repeat(self, text: str) -> bool:
        """A picture gives way when the context is full."""
        return '"view": true' in text

    def _read(self, arguments: DocumentArguments, context: ToolContext) -> ToolResult:
        index, tokens = self.index, context.observation_tokens
        if arguments.outline:
            return reading.outline(index, tokens, arguments.start)
        if arguments.pages:
            pages = reading.on_pages(index, arguments.pages)
            return self._read_part(arguments, context, pages, f"pages {arguments.pages} in {index.name}")
        if not arguments.section:
            return self._read_part(arguments, context, None, index.name)

        section = find_section(index.content.document, arguments.section)
        if section is None:
            headings = replace(reading.outline(index, tokens // 2, 0), status="empty", more=None)
            return reading.with_note(headings, f"{index.name} has no section '{arguments.section}'.")
        what = f"{shorten(section.title, 100)} in {index.name}"
        result = self._read_part(arguments, context, reading.in_section(index, section), what)
        return reading.with_note(result, *section.notes(arguments.section, index.metadata.paging))

    def _read_part(
        self, arguments: DocumentArguments, context: ToolContext, within: list[Passage] | None, what: str
    ) -> ToolResult:
        """`what` names the part. With no passages `within`, it is the whole document."""
        index, tokens = self.index, context.observation_tokens
        if arguments.find:
            found = reading.occurrences(index, arguments.find, within)
            if index.name in self.resources.library.incomplete():
                what = f"{READABLE_TEXT} of {what}"
            shown = reading.part_of(reading.quotes_of(index, arguments.find, within), tokens, arguments.start)
            return reading.with_count(shown, arguments.find, index.name, what, len(found))
        if arguments.summary and within != []:
            return overview(index, within or index.content.passages, context.overview_tokens, what)
        if within is None:
            query = Query(arguments.query)
            targets = Library([index]).select(query).targets
            return answer_from(targets, query, budget_of(context), each=False, start=arguments.start)
        if not within:
            return ToolResult("There is no text there.", "empty")
        if wanted := set(terms(arguments.query)):
            within = sorted(within, key=lambda passage: -len(wanted.intersection(terms(passage.text))))
            return reading.part_of([index.evidence(passage) for passage in within], tokens, arguments.start)
        return reading.read_on(index, within, tokens, min(2 * tokens, context.overview_tokens), arguments.start)
