"""Runs `extract`: the same questions for every file, written to a trace like any other run."""

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from agentcli.agents.session import Session
from agentcli.agents.worker import is_tight
from agentcli.analysis.extraction.folder import Extraction, Row
from agentcli.config.paths import with_home
from agentcli.config.settings import Config
from agentcli.documents.library import Skipped
from agentcli.errors import UsageError, describe
from agentcli.evidence.fields import Fields, read_fields
from agentcli.evidence.findings import shown
from agentcli.evidence.model import Finding, ToolResult
from agentcli.evidence.unseen_figures import figure_warnings
from agentcli.secrets import masked
from agentcli.tools.context import Resources
from agentcli.tools.documents.every_file import file_reader
from agentcli.tools.documents.loading import NothingRead
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import (
    Action,
    Answer,
    Documents,
    Header,
    Listener,
    Observation,
    Plan,
    PlanItem,
    Question,
    Status,
)
from agentcli.trace.extraction import EXTRACT, READ_IN_PART, Extracted
from agentcli.trace.task import Task

NO_DOCUMENTS = "extract needs documents: name a folder with -d, or use a config that has some"
Corrector = Callable[[Extracted], tuple[Sequence[Finding], Sequence[str]]]
"""Gives the cells of a table that a person has corrected, and what to warn of."""


def extract(
    config: Config, questions: Fields, *, trace: str | Path | None = None,
    listener: Listener | None = None, fresh: bool = False,
) -> Extracted:  # fmt: skip
    """A row for every file and a column for every question. Cells from earlier runs are reused, unless `fresh`."""
    with closing(ExtractionRun(config, questions, trace, listener)) as run:
        run.read(fresh)
        return run.result


class ExtractionRun:
    """Keeps the rows so far at hand, also when reading ends in a failure or Ctrl-C."""

    def __init__(
        self, config: Config, questions: Fields, trace: str | Path | None = None,
        listener: Listener | None = None,
    ) -> None:  # fmt: skip
        self._fields = read_fields(questions)
        self._config = replace(config, tools=tuple(entry for entry in config.tools if entry.has_documents))
        if not self._config.tools:
            raise UsageError(NO_DOCUMENTS)
        header = Header(created=time.strftime("%Y-%m-%dT%H:%M:%S%z"), setup=config.setup)
        self._session = Session(header, with_home(trace) if trace else None, listener or Listener())
        self._resources = Resources(self._config, self._session.activity, purpose="extract")
        self._resources.model.observer = self._session
        try:
            self._toolbox = _with_all_that_can_be_read(self._resources)
        finally:
            self._session.activity("")
        self._resources.activity = lambda text: None  # from here on, progress is counted in files

    @property
    def task(self) -> Task:
        return masked(self._session.tasks[-1])

    @property
    def result(self) -> Extracted:
        return Extracted.of(self.task, self._session.path)

    def read(
        self, fresh: bool = False, corrector: Corrector | None = None, progress: Callable[[str], None] | None = None
    ) -> None:
        """`progress` is told how many files are read. Without it, the listener hears of that as activity."""
        session, resources = self._session, self._resources
        model, library = resources.model, resources.library
        tight = is_tight(self._config.agent, model)
        asked = " ".join(field.question for field in self._fields.values())
        constraints = "tight" if tight else "loose"
        session.emit(
            Question(os.urandom(4).hex(), asked, EXTRACT, model.endpoint.name, model.endpoint.where, constraints)
        )
        columns = {name: field.written for name, field in self._fields.items()}
        session.emit(Plan((PlanItem(EXTRACT, columns),), "user"))
        for warning in resources.warnings:
            session.warn(warning)
        session.start_clock(None)
        try:
            for number, skipped in enumerate(library.skipped):
                self._step(f"s{number + 1}", skipped.doc, _skipped(skipped.doc, skipped.reason))
            reader = file_reader(resources.context(tight, model))
            reader = replace(reader, tokens=model.prompt_budget * 2 // 3)  # a whole file, where it fits
            with closing(Extraction(library, self._fields, reader, fresh).rows(progress or session.activity)) as rows:
                for row in rows:
                    self._record(row)
            if corrector:
                self._correct(*corrector(self.result))
            self._end_in_full()
        except KeyboardInterrupt:
            self._end("interrupted")
            raise
        except Exception as error:
            self._end("error", note=describe(error))
            raise
        finally:
            session.stop_clock()

    def close(self) -> None:
        self._session.close()
        self._toolbox.close()

    def _record(self, row: Row) -> None:
        name = row.index.name
        if row.skipped:
            self._session.warn(f"Skipped {name}: {row.skipped.reason}")
            result = _skipped(name, row.skipped.reason)
        else:
            self._session.emit(Documents({str(row.index.file.path): row.index.record.digest}))
            result = ToolResult("\n".join(map(_line, row.findings)), findings=row.findings, consulted=(name,))
            for warning in figure_warnings(figure for finding in row.findings for figure in finding.unseen_figures):
                self._session.warn(warning)
            if row.is_partial:
                result = replace(result, coverage=READ_IN_PART)
        self._step(f"a{row.place + 1}", name, result)

    def _correct(self, findings: Sequence[Finding], warnings: Sequence[str]) -> None:
        for warning in warnings:
            self._session.warn(warning)
        if findings:
            text = "\n".join(f"{finding.doc}, {_line(finding)}" for finding in findings)
            self._step("c1", "corrections", ToolResult(text, findings=tuple(findings)))

    def _step(self, number: str, doc: str, result: ToolResult) -> None:
        action = Action(EXTRACT, doc, by="code", id=f"{self._session.tasks[-1].id}.{number}", step=1)
        self._session.emit(action)
        self._session.emit(Observation(action.id, result))

    def _end_in_full(self) -> None:
        table = Extracted.of(self._session.tasks[-1], None)
        cells = [cell for row in table.rows.values() for cell in row]
        counts = Counter(cell.status for cell in cells)
        text = (
            f"{table.coverage} {sum(cell.value is not None for cell in cells):,} of {len(cells):,} cells have a value."
        )
        if counts["corrected"]:
            text += f" Kept as corrected by hand: {counts['corrected']:,}."
        if counts["error"]:
            cause = next(cell.note for cell in cells if cell.status == "error")
            self._end("error", text, f"{counts['error']:,} failed, which a second run will ask again. {cause}")
        elif counts["unverified"]:
            self._end("unverified", text, f"{counts['unverified']:,} did not pass the check, and need review.")
        else:
            self._end("answered", text)

    def _end(self, status: Status, text: str = "", note: str = "") -> None:
        usage = self._session.usage(self._session.tasks[-1], self._config.model.price)
        self._session.emit(Answer(text, status, by="code", usage=usage, note=note))


def _with_all_that_can_be_read(resources: Resources) -> Toolbox:
    """A file that cannot be read is skipped, even if the config names it on its own."""
    toolbox = Toolbox(replace(resources.config, tools=()), resources)
    skipped: list[Skipped] = []
    try:
        for entry in resources.config.tools:
            try:
                toolbox.add([entry])
            except NothingRead as error:
                skipped += error.skipped
        if skipped and not resources.library.indexes:
            raise NothingRead(skipped)
    except BaseException:
        toolbox.close()
        raise

    resources.library.add([], skipped)
    return toolbox


def _skipped(doc: str, reason: str) -> ToolResult:
    return ToolResult(f"Skipped: {reason}", "empty", skipped={doc: reason})


def _line(finding: Finding) -> str:
    quote = "".join(f' "{quote.text}"' for quote in finding.quotes)
    return f"{finding.column}: {shown(finding) or '(not found)'}{quote} {finding.note}".rstrip()
