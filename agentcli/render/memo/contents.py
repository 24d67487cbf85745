"""A memo: answers with a title and footnotes, as the Markdown, Word and HTML writers all take it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from agentcli.config.addresses import is_address
from agentcli.evidence.model import ToolResult
from agentcli.evidence.observation import place_of
from agentcli.evidence.receipts import Source
from agentcli.render import wording
from agentcli.render.answer.blocks import AnswerTable, Block, Heading, Line, Mark, Paragraph, Span, tables_in, text_of
from agentcli.render.answer.citations import CitedClaim, Working, answer_blocks, quotation
from agentcli.render.answer.tables import is_repeated_in
from agentcli.render.charts import Chart, charts_of
from agentcli.text.sentences import count_of, shorten, squeeze
from agentcli.trace.events import Answer
from agentcli.trace.task import Task

_QUOTED_ROWS = 5
_LONGEST_TITLE = 160
_SHORTEST_EXCERPT = 100


@dataclass(frozen=True)
class Citation:
    """One page or query, with what a claim takes from it."""

    place: str
    sources: tuple[Source, ...]
    query: str = ""

    @property
    def line(self) -> Line:
        spans = [Span(self.place, italic=True)]
        if self.query and len(self.sources) > _QUOTED_ROWS:
            spans.append(Span(f": {count_of(len(self.sources), 'row')}"))
        else:
            for number, source in enumerate(source for source in self.sources if source.quote):
                spans += [Span("; “" if number else ": “"), *quotation(source), Span("”")]
        if self.query:
            spans += [Span(", from the query " if self.sources else ": the rows of "), Span(self.query, code=True)]
        return tuple(spans)


@dataclass(frozen=True)
class Footnote:
    citations: tuple[Citation, ...] = ()
    workings: tuple[Working, ...] = ()
    doubt: str = ""

    @property
    def entries(self) -> list[tuple[Line, Citation | None]]:
        """Its lines, each with the citation that it gives."""
        doubts = [(Span("Not borne out:", bold=True), Span(f" {self.doubt}"))] if self.doubt else []
        return [
            *((line, None) for line in doubts),
            *((citation.line, citation) for citation in self.citations),
            *(((Span(f"{working.label}: {working.text}"),), None) for working in self.workings),
        ]


@dataclass(frozen=True)
class Part:
    """One answer."""

    task: Task
    question: str
    """Empty where it is the memo's title."""
    status: str
    """What a reader must know before the answer, if that is not `answered`."""
    blocks: tuple[Block, ...]
    remarks: tuple[str, ...]
    """The answer's note, and the run's warnings."""


@dataclass(frozen=True)
class Memo:
    title: Line
    parts: tuple[Part, ...]
    """With several, each question is a heading of level 1."""
    footnotes: dict[int, Footnote] = field(default_factory=dict)
    """Numbered from 1, in the order in which they are first marked."""


def memo_of(tasks: Sequence[Task], earlier: Sequence[Task] = ()) -> Memo:
    """The tasks have been made fit to send. They may rest on what a chat's `earlier` turns found."""
    numbers: dict[Footnote, int] = {}
    results = [step.result for task in earlier for step in task.completed_steps]
    parts = []
    for task in tasks:
        results += [step.result for step in task.completed_steps]
        parts.append(_part(task, results, numbers))

    title: Line = (Span(count_of(len(parts), "question")),)
    if len(parts) == 1:
        title, parts[0] = _titled(parts[0])
    parts = [replace(part, blocks=_levelled(part.blocks, top=1 if len(parts) == 1 else 2)) for part in parts]
    return Memo(title, tuple(parts), {number: footnote for footnote, number in numbers.items()})


def cited_results(answer: Answer, results: Sequence[ToolResult]) -> list[ToolResult]:
    return [result for result in results if any(_gave(result, source) for source in answer.sources)]


def _gave(result: ToolResult, source: Source) -> bool:
    """A long row is quoted in part. A short one must be the same, as `count: 3` is also a part of `count: 30`."""
    texts = (piece.text for piece in result.evidence if piece.doc == source.doc)
    if len(source.quote) < _SHORTEST_EXCERPT:
        return source.quote in texts
    return any(source.quote.strip("…") in text for text in texts)


def _part(task: Task, results: Sequence[ToolResult], numbers: dict[Footnote, int]) -> Part:
    """`results` are those of the earlier turns too, which an answer may rest on."""
    answer, own = task.ending, [step.result for step in task.completed_steps]
    repeated = [result for result in own if result.sql and result.table and is_repeated_in(answer.text, result.table)]

    def queries_behind(source: Source) -> list[ToolResult]:
        """Two queries may give the same row, and a source does not say which of them it is from."""
        giving = [result for result in results if result.sql and _gave(result, source)]
        return [result for result in giving if result in own] or giving

    def mark(claim: CitedClaim) -> Mark:
        citations = tuple(_citations(claim, queries_behind, repeated))
        if not (citations or claim.workings or claim.doubt):
            return Mark()
        footnote = Footnote(citations, claim.workings, claim.doubt)
        return Mark((numbers.setdefault(footnote, len(numbers) + 1),), claim.doubt)

    blocks = [shown for block in answer_blocks(answer, results, mark) for shown in _with_one_source_line(block)]
    if not any(table.charts for table in tables_in(blocks)):
        blocks += _charts_behind(answer, own)

    status, is_answered = wording.status_line(answer), answer.status == "answered"
    remarks = [status] if is_answered and status else []
    remarks += [f"Warning: {text}" for text in task.warnings]
    return Part(task, squeeze(task.question.text), "" if is_answered else status, tuple(blocks), tuple(remarks))


def _citations(
    claim: CitedClaim, queries_behind: Callable[[Source], list[ToolResult]], repeated: Sequence[ToolResult]
) -> Iterator[Citation]:
    """A table's row does not quote the row of a result that it only repeats."""
    by_place: dict[tuple[str, str], list[Source]] = {}
    for source in claim.sources:
        giving = queries_behind(source)
        if not giving:
            by_place.setdefault((place_of(source), ""), []).append(source)

        only_repeated = [result for result in giving if claim.is_row and result in repeated]
        for result in only_repeated or giving:
            files = [PurePath(path).name for path in result.stamps or ()]
            place = files[0] if len(files) == 1 and not is_address(source.doc) else source.doc
            rows = by_place.setdefault((place, squeeze(result.sql)), [])
            if not only_repeated and source not in rows:
                rows.append(source)
    return (Citation(place, tuple(sources), query) for (place, query), sources in by_place.items())


def _with_one_source_line(block: Block) -> Iterator[Block]:
    """Where all of a table's rows have the same footnote, it is marked once, under the table."""
    marks = block.marks if isinstance(block, AnswerTable) else []
    is_shared = len(marks) > 1 and bool(marks[0]) and all(own == marks[0] for own in marks)
    if not isinstance(block, AnswerTable) or not is_shared or any(block.doubts):
        yield block
        return
    rows = tuple((tuple(part for part in row[0] if isinstance(part, Span)), *row[1:]) for row in block.rows)
    yield replace(block, rows=rows)
    yield Paragraph((Span("Source of the table", italic=True), *marks[0]))


def _charts_behind(answer: Answer, results: Sequence[ToolResult]) -> list[Chart]:
    """Those of a series that code stated in sentences, or of a cited result that is too long to be written out."""
    tables = [result.table for result in cited_results(answer, results) if result.table]
    charts = charts_of(tables[-1]) if tables and answer.status == "answered" else []
    return [chart for chart in charts if answer.by == "code" or chart.is_line]


def _titled(part: Part) -> tuple[Line, Part]:
    """The answer's own title if it begins with one, and otherwise the question."""
    first, *rest = part.blocks or (None,)
    levels = [block.level for block in rest if isinstance(block, Heading)]
    if isinstance(first, Heading) and text_of(first.line) and all(level > first.level for level in levels):
        return first.line, replace(part, blocks=part.blocks[1:])
    title = shorten(part.question, _LONGEST_TITLE)
    return (Span(title),), replace(part, question="" if title == part.question else part.question)


def _levelled(blocks: Sequence[Block], top: int) -> tuple[Block, ...]:
    levels = sorted({block.level for block in blocks if isinstance(block, Heading)})
    return tuple(replace(b, level=top + levels.index(b.level)) if isinstance(b, Heading) else b for b in blocks)
