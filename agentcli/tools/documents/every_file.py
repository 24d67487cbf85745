"""The library's `each`: asks every file, and gives the values as a table and their quotes as evidence."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from agentcli.analysis import reading
from agentcli.analysis.extraction.cells import FileReader
from agentcli.analysis.extraction.folder import NOT_IN_PART, Extraction
from agentcli.checking.choice import judge_for
from agentcli.documents.library import Library
from agentcli.evidence.fields import read_fields
from agentcli.evidence.findings import by_file, findings_table
from agentcli.evidence.model import Evidence, Finding, ToolResult
from agentcli.evidence.unseen_figures import figure_warnings
from agentcli.text.coverage import BEST_PASSAGES, coverage_of
from agentcli.text.sentences import sentences
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.results import some_of

_OUTCOMES = {"not_found": "Nothing was found in", "unverified": "A value failed its check in", "error": "It failed on"}


def file_reader(context: ToolContext) -> FileReader:
    model, settings = context.get_model(), context.config.agent
    return FileReader(
        model,
        context.tight,
        context.observation_tokens,
        judge_for(settings, model),
        settings.instructions,
        context.pictures,
    )


def ask_every_file(library: Library, asked: str, start: int, context: ToolContext) -> ToolResult:
    """Several questions in one text are each a column."""
    parts = sentences(asked)
    questions = list(dict.fromkeys(parts)) if all(part.endswith(("?", "？", "؟")) for part in parts) else [asked]
    extraction = Extraction(library, read_fields(questions), file_reader(context))
    with closing(extraction.rows(context.activity)) as finished:
        rows = sorted(finished, key=lambda row: row.place)
    findings = [finding for row in rows for finding in row.findings]
    skipped = {item.doc: item.reason for item in (*library.skipped, *(row.skipped for row in rows)) if item}
    partly = sum(row.is_partial for row in rows)
    coverage = coverage_of(len(by_file(findings)) - partly, partly, len(skipped))
    warnings = figure_warnings(figure for finding in findings for figure in finding.unseen_figures)
    tally = Evidence("tool", "library", "\n".join([coverage, *_tally(findings, questions, skipped), *warnings]))
    quotes = [quote for finding in findings if finding.value for quote in _as_evidence(finding, len(questions) > 1)]
    # A small model never reads this result: code words the answer from all of it.
    result = ToolResult(evidence=tuple(quotes))
    if not context.tight:
        result = reading.part_of(quotes, context.overview_tokens, start)
    return replace(
        result,
        status="ok",
        evidence=(tally, *result.evidence),
        table=findings_table(questions, findings),
        findings=tuple(findings),
        skipped=skipped,
        coverage=coverage,
        warnings=tuple(warnings),
        consulted=tuple(by_file(findings)),
    )


def _as_evidence(finding: Finding, with_question: bool) -> list[Evidence]:
    label = f"{finding.column} {finding.value}" if with_question else str(finding.value)
    return [replace(quote, label=label) for quote in finding.quotes]


def _outcome(finding: Finding) -> str:
    if finding.note == NOT_IN_PART:
        return f"Nothing was found in {BEST_PASSAGES}, which are not the whole text, of"
    return _OUTCOMES.get(finding.status, "")


def _tally(findings: Sequence[Finding], questions: Sequence[str], skipped: Mapping[str, str]) -> list[str]:
    lines = []
    for question in questions:
        own = [finding for finding in findings if finding.column == question]
        lines.append(f"{question} There is an answer in {sum(bool(finding.value) for finding in own)} of the files.")
        for outcome in dict.fromkeys(_outcome(finding) for finding in own if finding.status != "answered"):
            names = [finding.doc for finding in own if _outcome(finding) == outcome]
            lines.append(f"{outcome} {len(names)} of them: {some_of(names)}.")
    if skipped:
        lines.append(f"Skipped: {some_of([f'{doc} ({reason})' for doc, reason in skipped.items()])}.")
    return lines
