"""Fills one file's cells: shows a model the file, and has each value checked against its quotations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agentcli.analysis.extraction.dates import days_in, doubt_about
from agentcli.analysis.extraction.judging import MAY_LACK_MEMBERS, Reading, judged
from agentcli.analysis.extraction.large_model import LargeReader, Shown
from agentcli.analysis.extraction.selection import (
    MOST_FIGURES,
    excerpts_for,
    figures_for,
    fits_whole,
    in_turns,
    passages_for,
)
from agentcli.analysis.extraction.small_model import SmallReader
from agentcli.analysis.pictures import NO_VISION, View, figures_beside, figures_of, look_at, not_seen
from agentcli.checking.judges import Judge
from agentcli.documents.index import DocumentIndex
from agentcli.evidence.fields import Field
from agentcli.evidence.model import Evidence, Finding, Unseen
from agentcli.models.chat import Model
from agentcli.models.replies import ReplyCut

TEXT_ONLY = "a small model is shown only text here"


@dataclass(frozen=True)
class FileReader:
    model: Model
    tight: bool
    tokens: int
    """How much of a file a large model is shown."""
    judge: Judge | None
    instructions: str = ""
    pictures: int = 0
    """How many it can be shown."""

    @property
    def room(self) -> int:
        """`tokens`, or less once the server has shown that it takes less."""
        return min(self.tokens, self.model.prompt_budget * 2 // 3)

    def reads_whole(self, index: DocumentIndex) -> bool:
        has_figures_over = 0 < min(self.pictures, MOST_FIGURES) < len(figures_of(index))
        return not self.tight and not has_figures_over and fits_whole(index, self.room)

    def batches(self, fields: Mapping[str, Field]) -> Iterator[dict[str, Field]]:
        """The columns that are asked for together."""
        if self.tight:
            yield from ({name: field} for name, field in fields.items())
        elif fields:
            yield dict(fields)

    def ask(self, index: DocumentIndex, fields: Mapping[str, Field]) -> list[Finding]:
        """A finding for each field, in any order."""
        figures = {name: figures_for(index, field.question) for name, field in fields.items()}
        pictures, unseen = self._pictures(in_turns(figures.values()))
        if self.tight:
            findings = [self._from_excerpts(index, name, field) for name, field in fields.items()]
        else:
            findings = self._in_one_reply_if_it_fits(index, fields, pictures)
        return [_with_unseen(finding, index, figures[finding.column], unseen) for finding in findings]

    def _pictures(self, figures: Sequence[View]) -> tuple[list[Evidence], list[Unseen]]:
        if self.tight or not self.pictures:
            return [], not_seen(figures, TEXT_ONLY if self.pictures else NO_VISION)
        return look_at(figures[: self.pictures])

    def _from_excerpts(self, index: DocumentIndex, name: str, field: Field) -> Finding:
        excerpts = excerpts_for(index, field)
        result = SmallReader(self.model, self.instructions).read(
            Finding(index.name, name, "not_found"), field, excerpts
        )
        return self._checked(index, [result], _text_of(index))[0]

    def _in_one_reply_if_it_fits(
        self, index: DocumentIndex, fields: Mapping[str, Field], pictures: Sequence[Evidence]
    ) -> list[Finding]:
        try:
            return self.model.fitting(lambda: self._from_file(index, fields, pictures))
        except ReplyCut:
            if len(fields) == 1:
                raise
        columns, middle = list(fields.items()), len(fields) // 2
        halves = (dict(columns[:middle]), dict(columns[middle:]))
        return [finding for half in halves for finding in self._in_one_reply_if_it_fits(index, half, pictures)]

    def _from_file(
        self, index: DocumentIndex, fields: Mapping[str, Field], pictures: Sequence[Evidence]
    ) -> list[Finding]:
        passages = passages_for(index, [field.question for field in fields.values()], self.room)
        shown = Shown(index.name, passages, fits_whole(index, self.room), pictures)
        results = LargeReader(self.model, self.instructions).read(fields, shown)
        if shown.is_whole:
            return self._checked(index, results, shown.text)
        return self._checked(index, [_from_a_part(result) for result in results], "")

    def _checked(self, index: DocumentIndex, results: Sequence[Finding | Reading], whole_text: str) -> list[Finding]:
        results = [_with_one_reading(result, index) for result in results]
        readings = [result for result in results if isinstance(result, Reading)]
        settled = [result for result in results if isinstance(result, Finding)]
        return [*settled, *judged(readings, self.judge, whole_text)]


def _from_a_part(result: Finding | Reading) -> Finding | Reading:
    if isinstance(result, Reading) and result.field.type == "list":
        return result.doubted(MAY_LACK_MEMBERS)
    return result


def _with_one_reading(result: Finding | Reading, index: DocumentIndex) -> Finding | Reading:
    """A date that can be read two ways is in doubt, whatever a judge would say."""
    if isinstance(result, Finding) or result.field.type != "date":
        return result
    quotes = [source.text for source in result.sources]
    if doubt := doubt_about(str(result.value), quotes, _text_of(index)):
        return result.doubted(doubt)
    written = (day.text for quote in quotes for day in days_in(quote) if result.value in day.readings.values())
    return replace(result, copied=next(written, result.copied))


def _text_of(index: DocumentIndex) -> str:
    return "\n".join(passage.text for passage in index.content.printed)


def _with_unseen(finding: Finding, index: DocumentIndex, figures: Sequence[View], unseen: Sequence[Unseen]) -> Finding:
    """A value may be outdone only by a figure beside its quotations, and a blank by any that suits its question."""
    places = {view.place for view in figures}
    if finding.value is not None:
        places &= {view.place for quote in finding.quotes for view in figures_beside(index, quote)}
    return replace(finding, unseen_figures=tuple(figure for figure in unseen if figure.place in places))
