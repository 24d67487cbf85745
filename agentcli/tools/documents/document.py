"""The tool for one document: a question, a page or a section in; cells and passages out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableLambda

from agentcli.documents.index import DocumentIndex
from agentcli.documents.layout.blocks import LABELLED
from agentcli.documents.layout.tables import CURRENCIES
from agentcli.documents.library import Library, Target, subject_terms
from agentcli.documents.model import Passage
from agentcli.documents.search import search
from agentcli.documents.sections import Section, find_section
from agentcli.errors import ToolError
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.models.chat import estimate_tokens
from agentcli.periods import Period
from agentcli.question.query import Query
from agentcli.text.sentences import sentences, shorten
from agentcli.text.words import terms
from agentcli.tools.base import CERTAIN, Offer, QueryArguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.finding import Finding, cited
from agentcli.tools.documents.survey import passages_within_budget, survey
from agentcli.trace.task import Step

_PAGE = re.compile(r"(?:(?:read|show|summari[sz]e|what(?: is|'s) on) )?(?:page|p\.)[: ]*(\d+)\W*", re.IGNORECASE)
_SECTION = re.compile(
    r"(?:read |show )?(?:the )?section[: ]+(.+)|(?:read|show) (?:the )?(.+) section\W*", re.IGNORECASE
)
_OVERVIEW = frozenset(terms("summary overview main key point topic content"))
_TIGHT_TOKENS = 500
_OUTLINE_LINES = 6


class DocumentTool(Tool):
    index: DocumentIndex

    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        text = arguments.query
        self.resources.library.refresh([self.index])
        if page := _PAGE.fullmatch(text):
            result = self._page(int(page[1]), context)
        elif section := _SECTION.fullmatch(text):
            result = self._section(section[1] or section[2], context)
        else:
            result = self._answer(Query(text), context)
        return replace(result, consulted=(self.index.name,))

    def as_retriever(self) -> Runnable[str, list[Document]]:
        """The document's search as a LangChain retriever."""

        def retrieve(question: str) -> list[Document]:
            hits = search([Target(self.index)], Query(question), self.resources.config.retrieval.k)
            return [
                Document(hit.passage.text, metadata={"doc": self.index.name, "page": hit.passage.page}) for hit in hits
            ]

        return RunnableLambda(retrieve, name=self.name)

    def offer(self, question: str, steps: Sequence[Step]) -> Offer | None:
        selection = self.resources.library.select(Query(question))
        indexes = selection.indexes
        if (
            self.index not in indexes
            or self.used_in(steps)
            or any(self.index.name in step.result.consulted and step.result.statement for step in steps)
            or (len(indexes) > 1 and self.resources.config.retrieval.compare)
        ):
            return None
        begun = any(step.result.consulted for step in steps)
        return Offer(self, CERTAIN if begun else selection.strength, selection.reason, question)

    def _answer(self, query: Query, context: ToolContext) -> ToolResult:
        targets = self._targets(query, context)
        first = Finding(targets[-1], query, context)
        if (
            context.tight
            and not first.lookup.resolved
            and not first.is_later
            and not first.lookup.other_periods
            and (outline := self._outline(query))
        ):
            return outline
        result = survey(targets, query, context)
        if context.tight:
            return result
        lines, evidence = [], []
        if result.statement:
            lines, evidence = [result.text], list(result.evidence)
        elif first.lookup.other_periods:
            lines = [f"Note: {first.gap}."]
        elif evidence := first.likely:
            lines = ["Closest matches, to be checked against the passages below:", *map(cited, evidence)]
        room = context.observation_tokens // (2 if result.statement else 1)
        passages = passages_within_budget(first, room - estimate_tokens("\n".join(lines)))
        text = "\n\n".join(filter(None, ["\n".join(lines), *map(cited, passages)]))
        return replace(result, text=text, evidence=(*evidence, *passages))

    def _targets(self, query: Query, context: ToolContext) -> list[Target]:
        """The periods to look for here. Those that another document covers itself are left to it."""
        everywhere = self.resources.library.select(query).targets
        own = [target for target in everywhere if target.index is self.index]
        if not own or (not context.tight and len(query.periods) > len(own)):
            own = list(Library([self.index]).select(query).targets)
        if (
            len(everywhere) == 1 == len(own)
            and query.about_change
            and (before := self._period_before(own[0], query, context))
        ):
            return [Target(self.index, before), own[0]]
        return own

    def _period_before(self, target: Target, query: Query, context: ToolContext) -> Period | None:
        """A change with one period named is against the column beside it."""
        found = Finding(target, query, context).lookup
        now = found.matches[0].cell.period if found.resolved else None
        if not (now and now.year and self.index.metadata.covers):
            return None
        row = [cell for cell in found.matches[0].passage.cells if cell.label == found.matches[0].cell.label]
        earlier = {c.period for c in row if c.period and c.period.months == now.months and c.period.order < now.order}
        values = {cell.value.strip(CURRENCIES) for cell in row}
        for period in sorted(earlier, key=lambda period: period.order, reverse=True):
            before = Finding(Target(self.index, period), query, context).lookup
            if before.resolved and before.matches[0].cell.value.strip(CURRENCIES) in values:
                return period
        return None

    def _outline(self, query: Query) -> ToolResult | None:
        """For a question that only names a section, or the whole document: its headings or opening sentences."""
        document, subject = self.index.content.document, subject_terms(self.index)
        topic = set(query.topic_terms) - subject - _OVERVIEW
        if query.wants_figure or query.wants_words or query.about_change:
            return None
        section = (
            find_section(document, query.text, subject | _OVERVIEW)
            if topic
            else Section(self.index.name, document.blocks)
        )
        if section is None or (topic and not _is_all_about(section, topic)):
            return None
        body = section.blocks[1:]
        headings = [block for block in body if block.kind == "heading" and len(block.text) > 45]
        blocks = (
            headings if topic and len(headings) >= 3 else [b for b in body if b.kind == "text" and len(b.text) > 60]
        )
        found = [
            self.index.evidence(Passage(b.page, ""), text=shorten(sentences(b.text)[0], 260))
            for b in blocks[:_OUTLINE_LINES]
        ]
        if not found:
            return None
        pages = f"pages {section.blocks[0].page} to {section.blocks[-1].page}"
        listing = "\n".join(f"- {item.text}" for item in found)
        statement = f"{section.title} ({self.index.name}, {pages}) begins with these points:\n{listing}"
        return ToolResult("\n".join(map(cited, found)), "ok", tuple(found), statement if topic else "")

    def _page(self, number: int, context: ToolContext) -> ToolResult:
        if not 1 <= number <= self.index.metadata.pages:
            raise ToolError(f"{self.index.name} has no page {number}: it has pages 1 to {self.index.metadata.pages}")
        return self._read([passage for passage in self.index.content.passages if passage.page == number], context)

    def _section(self, name: str, context: ToolContext) -> ToolResult:
        document = self.index.content.document
        section = find_section(document, name)
        if section is None:
            headings = sorted((block for block in document.blocks if block.kind == "heading"), key=lambda b: b.level)
            known = "; ".join(dict.fromkeys(shorten(block.text, 60) for block in headings[:25]))
            return ToolResult(
                f"{self.index.name} has no section '{name}'. Its main headings: {known or 'none'}", "empty"
            )
        return self._read([Passage(b.page, b.full_text, section.title, b.cells) for b in section.blocks], context)

    def _read(self, passages: list[Passage], context: ToolContext) -> ToolResult:
        room = _TIGHT_TOKENS if context.tight else context.observation_tokens
        found: list[Evidence] = []
        lines = []
        for passage in passages:
            room -= estimate_tokens(passage.text)
            if room < 0 and found:
                lines.append(
                    f'[It goes on to page {passages[-1].page}. Ask for "page {passage.page}", or ask a question.]'
                )
                break
            item = self.index.evidence(passage)
            lines.append(item.text if found and found[-1].page == item.page else cited(item))
            found.append(item)
        return ToolResult("\n".join(lines) or "That page has no text.", "ok" if found else "empty", tuple(found))


def _is_all_about(section: Section, topic: set[str]) -> bool:
    """Whether the topic is just the section's title. A section of tables is asked for its figures instead."""
    title = {term for term in Query(LABELLED.sub("", section.title)).topic_terms if not term[0].isdigit()}
    tables = sum(block.kind == "table" for block in section.blocks)
    return topic == title and len(section.blocks) >= 4 and tables * 20 <= len(section.blocks)
