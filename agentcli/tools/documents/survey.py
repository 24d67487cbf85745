"""Puts one question to several targets, topic by topic, and sets the answers side by side."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.documents.library import Target, subject_terms
from agentcli.documents.sections import find_section
from agentcli.evidence.model import Evidence, Table, ToolResult
from agentcli.models.chat import estimate_tokens
from agentcli.question.query import Query
from agentcli.text.sentences import shorten
from agentcli.text.words import terms
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.changes import report_changes, versions_in
from agentcli.tools.documents.comparison import COLUMNS, GAP, side_by_side
from agentcli.tools.documents.finding import Finding, cited, line_evidence
from agentcli.tools.documents.parallels import parallels
from agentcli.tools.documents.ranking import ranked
from agentcli.tools.documents.statements import Point, state_operation


def survey(targets: Sequence[Target], query: Query, context: ToolContext) -> ToolResult:
    subjects = {subject_terms(target.index) for target in targets if target.index.metadata.subject}
    if len(subjects) > 1:  # each document is asked about itself, not about the others that the question names
        query = query.without(frozenset().union(*subjects))
    topics = topics_of(targets, query, context)
    results = [_topic(targets, topic, query, context, len(topics)) for topic in topics]
    results = list({result.text: result for result in results}.values())
    tables = [result.table for result in results if result.table]
    rows = tuple(row for table in tables for row in table.rows)
    stated = all(result.statement or result.status == "empty" for result in results)
    found = any(result.status == "ok" for result in results)
    return ToolResult(
        "\n\n".join(result.text for result in results),
        "ok" if found else "empty",
        tuple(item for result in results for item in result.evidence),
        "\n\n".join(result.statement or result.text for result in results) if stated and found else "",
        Table(COLUMNS, rows, tuple(value for table in tables for value in table.series)) if len(rows) > 1 else None,
        consulted=tuple(dict.fromkeys(target.index.name for target in targets)),
    )


def topics_of(targets: Sequence[Target], query: Query, context: ToolContext) -> list[Query]:
    """The question whole, unless it asks for several things that can each be found."""

    def is_row(topic: Query) -> bool:
        return any(Finding(target, topic, context).lookup.resolved for target in targets[-2:])

    parts = list(query.parts)
    if len(parts) < 2 or query.operation or query.wants_words:
        return [query]
    for lookup in (Finding(target, query, context).lookup for target in targets[-2:]):
        row = set(terms(lookup.matches[0].cell.label)) if lookup.resolved else set()
        if all(row & set(part.topic_terms) for part in parts):  # "research and development" is one thing
            return [query]
    last_word = parts[-1].without_periods.rstrip("?. ").rpartition(" ")[2]
    for number, part in enumerate(parts[:-1]):  # "domestic and export sales"
        if (
            len(part.topic_terms) <= 2
            and Query(last_word).topic_terms
            and is_row(longer := Query(f"{part.text} {last_word}"))
        ):
            parts[number] = longer
    index = targets[-1].index
    known = [is_row(part) or find_section(index.content.document, part.text, subject_terms(index)) for part in parts]
    return parts if all(known) else [query]


def _topic(targets: Sequence[Target], topic: Query, question: Query, context: ToolContext, share: int) -> ToolResult:
    findings = [Finding(target, topic, context) for target in targets]
    if len(findings) == 1 and (ranking := ranked(findings[0])):
        return ranking
    if not any(
        finding.lookup.resolved and (finding.lookup.matches[0].score > 0.9 or not topic.operation)
        for finding in findings
    ):
        if worked := _operation(findings):
            return worked
        versions = versions_in([target.index for target in targets])
        if (
            question.over_time
            and not topic.wants_figure
            and not topic.wants_words
            and versions
            and not findings[-1].candidates
        ) and (changes := report_changes(versions, topic, context)):
            return changes
    if any(finding.match for finding in findings):
        return side_by_side(findings, question)
    if context.config.retrieval.rerank and (alike := parallels(findings, question)):
        return alike
    return _passages(findings, context, share)


def _operation(findings: Sequence[Finding]) -> ToolResult | None:
    operation = findings[0].query.operation
    if operation is None:
        return None
    sentences, evidence = [], []
    for finding in findings:
        whole = replace(finding, query=Query(operation.second))
        # In "what share of sales came from exports", the part is the sales of exports.
        part = replace(finding, query=Query(f"{operation.first} {operation.second}"))
        if (
            operation.kind != "share"
            or not part.lookup.resolved
            or part.lookup.matches[:1] == whole.lookup.matches[:1]
            or "%" in part.lookup.matches[0].cell.value
        ):
            part = replace(finding, query=Query(operation.first))
            longer = replace(finding, query=Query(f"{operation.first} {operation.second.rpartition(' ')[2]}"))
            part = longer if not part.lookup.resolved and longer.lookup.resolved else part
        if not whole.match or not part.match or part.match.cell == whole.match.cell:
            return None
        stated = state_operation(operation, Point(part.match), Point(whole.match))
        if stated is None:
            return None
        sentences.append(stated[0])
        evidence += [finding.cell_evidence(part.match), finding.cell_evidence(whole.match), stated[1]]
    lines = [cited(item) if item.kind == "cell" else item.text for item in evidence]
    return ToolResult("\n".join(lines), "ok", tuple(evidence), " ".join(sentences))


def _passages(findings: Sequence[Finding], context: ToolContext, share: int) -> ToolResult:
    """No cell answers it: each document's best sentences under tight constraints, its best passages otherwise."""
    findings = list({finding.target.index: finding for finding in findings}.values())
    lines: list[str] = []
    evidence: list[Evidence] = []
    best = max((finding.lines[0].relevance for finding in findings if finding.lines), default=0) if context.tight else 0
    for finding in findings:
        index = finding.target.index
        if context.tight:
            most = max(
                (3 if context.get_model().endpoint.embedded else 8) // len(findings),
                1 + (len(findings) < 4 and not finding.query.over_time),
            )
            close = [line for line in finding.lines if finding.query.over_time or line.relevance > best - 3]
            found = [line_evidence(line) for line in close[:most]]
        else:
            found = passages_within_budget(finding, context.observation_tokens // (share * len(findings)))
        evidence += found
        lines += map(cited, found) if found else [f"[{index.name}] {GAP}: {finding.gap}"]
    return ToolResult("\n".join(lines), "ok" if evidence else "empty", tuple(evidence))


def passages_within_budget(finding: Finding, tokens: int) -> list[Evidence]:
    """Whole passages for a strong model: `k` if that was set, otherwise as many as fit."""
    retrieval = finding.context.config.retrieval
    found: list[Evidence] = []
    for hit in finding.hits[: retrieval.k if "k" in retrieval.model_fields_set else None]:
        item = hit.index.evidence(hit.passage)
        cost = estimate_tokens(cited(item))
        if cost <= tokens or not found:
            found.append(item if cost <= tokens else replace(item, text=shorten(item.text, max(tokens * 3, 300))))
            tokens -= cost
    return found
