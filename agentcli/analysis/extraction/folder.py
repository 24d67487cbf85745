"""Walks a library, several files at a time. Each cell is saved as it comes, so that no cell is asked for twice."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from agentcli.analysis.extraction.cells import FileReader
from agentcli.analysis.extraction.large_model import INSTRUCTIONS
from agentcli.analysis.extraction.selection import fits_whole
from agentcli.analysis.extraction.small_model import FROM_EXCERPTS
from agentcli.documents import store
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library, Skipped
from agentcli.errors import DocumentError, ModelError
from agentcli.evidence.fields import Field
from agentcli.evidence.model import Evidence, Finding
from agentcli.storage import short_hash
from agentcli.text.coverage import BEST_PASSAGES
from agentcli.threads import MOST_AT_ONCE, in_parallel, stop_if_cancelled
from agentcli.trace.codec import dump_json, load_json

PROGRESS = "Read {done:,} of {count:,} files"
NO_TEXT = "It has no text that could be read"
NOT_IN_PART = f"Nothing was found in {BEST_PASSAGES}. The rest of the file was not read"
NOT_IN_FILE = "The whole file was read, and it does not say"
_VERSION = 4  # raise it when the same file and question would be answered differently
_MOST_FAILURES = 3  # in a row. More than that, and it is the server and not the file.


@dataclass(frozen=True)
class Row:
    place: int
    """The file's position in the library. Rows come as they are finished."""
    index: DocumentIndex
    findings: tuple[Finding, ...] = ()
    skipped: Skipped | None = None
    is_partial: bool = False
    """The model was shown less than the whole file."""


class Extraction:
    def __init__(self, library: Library, fields: Mapping[str, Field], reader: FileReader, fresh: bool = False) -> None:
        """With `fresh`, saved cells are asked for again."""
        self._library, self._fields, self._reader, self._fresh = library, fields, reader, fresh
        self._failures = 0
        self._incomplete = library.incomplete()

    def rows(self, activity: Callable[[str], None]) -> Generator[Row, None, None]:
        """Close it to stop the work."""
        model = self._reader.model
        # A small model's server works on one request at a time, and the others would time out.
        at_once = 1 if model.endpoint.embedded or model.profile.small else MOST_AT_ONCE
        jobs = [partial(self._row, place, index) for place, index in enumerate(self._library.indexes)]
        count = len(jobs)
        deadline = model.observer.deadline if at_once > 1 else None  # one at a time, each call watches it
        activity(PROGRESS.format(done=0, count=count))
        with closing(in_parallel(jobs, at_once, deadline)) as finished:
            for done, (_, row) in enumerate(finished, 1):
                activity(PROGRESS.format(done=done, count=count))
                yield row

    def _row(self, place: int, index: DocumentIndex) -> Row:
        try:
            with self._library.passing(index):
                self._library.refresh([index])
                findings = self._cells(index)
                is_partial = index.name in self._incomplete or not self._reader.reads_whole(index)
        except DocumentError as error:
            return Row(place, index, skipped=Skipped(index.name, str(error)))

        is_partial = is_partial or any(finding.unseen_figures and finding.value is None for finding in findings)
        blank = NOT_IN_PART if is_partial else NOT_IN_FILE
        findings = [replace(finding, note=blank) if finding.status == "not_found" else finding for finding in findings]
        return Row(place, index, tuple(findings), is_partial=is_partial)

    def _cells(self, index: DocumentIndex) -> list[Finding]:
        stop_if_cancelled()
        cells: dict[str, Finding] = {}
        for name, field in self._fields.items():
            if not self._fresh and (saved := _load(self._key(index, field))):
                cells[name] = _moved(saved, index, name)

        missing = {name: field for name, field in self._fields.items() if name not in cells}
        for batch in self._reader.batches(missing):
            cells |= {finding.column: finding for finding in self._ask(index, batch)}
        return [cells[name] for name in self._fields]

    def _ask(self, index: DocumentIndex, fields: Mapping[str, Field]) -> list[Finding]:
        stop_if_cancelled()
        if not index.content.passages:
            raise DocumentError(NO_TEXT)
        try:
            findings = self._reader.ask(index, fields)
            self._failures = 0
        except ModelError as error:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                raise
            return [Finding(index.name, name, "error", note=str(error)) for name in fields]

        was_shortened = self._reader.room < self._reader.tokens and not fits_whole(index, self._reader.room)
        for finding in findings:
            if finding.status != "error" and not was_shortened:
                key = self._key(index, fields[finding.column])
                store.save_part(key, dump_json(finding).encode(), compress=False)
        return findings

    def _key(self, index: DocumentIndex, field: Field) -> str:
        reader, settings = self._reader, self._reader.model.settings
        content = index.record.stamp if index.file.password else (index.record.digest, index.file.loader)
        model = (reader.model.endpoint.name, reader.model.endpoint.base_url, settings.reasoning_effort, settings.args)
        opening = [message.text for message in FROM_EXCERPTS] if reader.tight else INSTRUCTIONS
        prompt = (opening, reader.instructions, field, reader.tokens, reader.judge and reader.judge.name)
        return short_hash(_VERSION, store.READER_VERSION, store.MARKUP_VERSION, content, model, prompt, reader.pictures)


def _moved(saved: Finding, index: DocumentIndex, column: str) -> Finding:
    """It may have been saved for a copy of the file, and for a column of another name."""

    def here(piece: Evidence) -> Evidence:
        return replace(piece, doc=index.name, path=str(index.file.path))

    return replace(
        saved,
        doc=index.name,
        column=column,
        quote=saved.quote and here(saved.quote),
        more_quotes=tuple(map(here, saved.more_quotes)),
        unseen_figures=tuple(replace(own, place=here(own.place)) for own in saved.unseen_figures),
    )


def _load(key: str) -> Finding | None:
    with suppress(ValueError, TypeError):  # damaged, so it is asked for again
        if data := store.load_part(key):
            return load_json(Finding, data)
    return None
