"""Walks a library, several files at a time. Each cell is saved as it comes, so that no cell is asked for twice."""

import json
import threading
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from agentcli.analysis.extraction.cells import FROM_EXCERPTS, FROM_PASSAGES, FileReader
from agentcli.documents import store
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library, Skipped
from agentcli.errors import DocumentError, ModelError
from agentcli.evidence.model import Finding
from agentcli.models.parallel_calls import MOST_AT_ONCE, run_in_parallel
from agentcli.storage import short_hash
from agentcli.text.coverage import BEST_PASSAGES
from agentcli.trace.codec import from_json, to_json

PROGRESS = "Read {done:,} of {count:,} files"
NO_TEXT = "It has no text that could be read"
NOT_IN_PART = f"Nothing was found in {BEST_PASSAGES}. The rest of the file was not read"
_VERSION = 3  # raise it when the same file and question would be answered differently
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
    def __init__(self, library: Library, questions: Mapping[str, str], reader: FileReader, fresh: bool = False) -> None:
        """`questions` has each column's question. With `fresh`, saved cells are asked for again."""
        self._library, self._questions, self._reader, self._fresh = library, questions, reader, fresh
        self._stopped = threading.Event()
        self._failures = 0
        self._incomplete = library.incomplete()

    def rows(self, activity: Callable[[str], None]) -> Generator[Row, None, None]:
        """Close it to stop the work."""
        model = self._reader.model
        # A small model's server works on one request at a time, and the others would time out.
        at_once = 1 if model.endpoint.embedded or model.profile.small else MOST_AT_ONCE
        jobs = [partial(self._row, place, index) for place, index in enumerate(self._library.indexes)]
        count = len(jobs)
        finished = (job() for job in jobs)
        if at_once > 1:
            lanes = [str(place % at_once) for place in range(count)]
            finished = (row for _, row in run_in_parallel(jobs, model.observer.deadline, lanes))
        try:
            activity(PROGRESS.format(done=0, count=count))
            for done, row in enumerate(finished, 1):
                activity(PROGRESS.format(done=done, count=count))
                yield row
        finally:
            self._stopped.set()

    def _row(self, place: int, index: DocumentIndex) -> Row:
        try:
            with self._library.passing(index):
                self._library.refresh([index])
                findings = tuple(self._cell(index, column, question) for column, question in self._questions.items())
                is_partial = index.name in self._incomplete or not self._reader.reads_whole(index)
        except DocumentError as error:
            return Row(place, index, skipped=Skipped(index.name, str(error)))

        is_partial = is_partial or any(finding.unseen_figures and not finding.value for finding in findings)
        if is_partial:
            findings = tuple(replace(f, note=NOT_IN_PART) if f.status == "not_found" else f for f in findings)
        return Row(place, index, findings, is_partial=is_partial)

    def _cell(self, index: DocumentIndex, column: str, question: str) -> Finding:
        if self._stopped.is_set():
            raise InterruptedError
        key = self._key(index, question)
        if not self._fresh and (saved := _load(key)):
            quote = saved.quote and replace(saved.quote, doc=index.name, path=str(index.file.path))
            unseen = tuple(replace(own, place=replace(own.place, doc=index.name)) for own in saved.unseen_figures)
            return replace(saved, doc=index.name, column=column, quote=quote, unseen_figures=unseen)
        if not index.content.passages:
            raise DocumentError(NO_TEXT)
        try:
            finding = self._reader.ask(index, column, question)
            self._failures = 0
        except ModelError as error:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                raise
            return Finding(index.name, column, "error", note=str(error))
        was_shortened = self._reader.room < self._reader.tokens
        if finding.status != "error" and not was_shortened:
            store.save_part(key, json.dumps(to_json(finding)).encode(), compress=False)
        return finding

    def _key(self, index: DocumentIndex, question: str) -> str:
        reader, settings = self._reader, self._reader.model.settings
        content = index.record.stamp if index.file.password else (index.record.digest, index.file.loader)
        model = (reader.model.endpoint.name, reader.model.endpoint.base_url, settings.reasoning_effort, settings.args)
        opening = [message.text for message in (FROM_EXCERPTS if reader.tight else FROM_PASSAGES)]
        prompt = (opening, reader.instructions, question, reader.tokens, reader.judge and reader.judge.name)
        return short_hash(_VERSION, store.READER_VERSION, store.MARKUP_VERSION, content, model, prompt, reader.pictures)


def _load(key: str) -> Finding | None:
    with suppress(ValueError, TypeError):  # damaged, so it is asked for again
        if data := store.load_part(key):
            return from_json(Finding, json.loads(data))
    return None
