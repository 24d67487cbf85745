"""Puts one question to several targets, topic by topic, and sets the answers side by side."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agentcli.documents.library import Target, subject_terms
from agentcli.documents.query import Query
from agentcli.documents.sections import find_section
from agentcli.evidence.model import Evidence, Table, ToolResult
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import listed, shorten
from agentcli.text.words import terms
from agentcli.tools.base import Workshop
from agentcli.tools.documents.changes import report_changes, versions_in
from agentcli.tools.documents.finding import Finding, cited, line_evidence
from agentcli.tools.documents.statements import Point, movement, name_of, state_operation, state_points

COLUMNS = ("Topic", "Period", "Value", "Change", "Growth", "Document", "Page")
GAP = "not found"


def survey(targets: Sequence[Target], query: Query, workshop: Workshop) -> ToolResult:
    subjects = {subject_terms(target.index) for target in targets if target.index.card.subject}
    if len(subjects) > 1:  # each document is asked about itself, not about the others that the question names
        query = query.without(frozenset().union(*subjects))
    topics = topics_of(targets, query, workshop)
    results = [_topic(targets, topic, query, workshop, len(topics)) for topic in topics]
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


def topics_of(targets: Sequence[Target], query: Query, workshop: Workshop) -> list[Query]:
    """The question whole, unless it asks for several things that can each be found."""

    def is_row(topic: Query) -> bool:
        return any(Finding(target, topic, workshop).lookup.resolved for target in targets[-2:])

    parts = list(query.parts)
    if len(parts) < 2 or query.operation or query.wants_words:
        return [query]
    for lookup in (Finding(target, query, workshop).lookup for target in targets[-2:]):
        row = set(terms(lookup.matches[0].cell.label)) if lookup.resolved else set()
        if all(row & set(part.topic_terms) for part in parts):  # "research and development" is one thing
            return [query]
    last_word = parts[-1].timeless.rstrip("?. ").rpartition(" ")[2]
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


def _topic(targets: Sequence[Target], topic: Query, question: Query, workshop: Workshop, share: int) -> ToolResult:
    findings = [Finding(target, topic, workshop) for target in targets]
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
        ) and (changes := report_changes(versions, topic, workshop)):
            return changes
    if any(finding.match for finding in findings):
        return _figures(findings, question)
    return _passages(findings, workshop, share)


def _figures(findings: Sequence[Finding], question: Query) -> ToolResult:
    owners = {finding.target.index.card.subject or finding.target.index.name for finding in findings}
    alike = len({subject_terms(finding.target.index) for finding in findings}) == 1
    same_time = len({finding.period for finding in findings}) < len(findings)
    points: list[Point] = []
    evidence: list[Evidence] = []
    rows: list[tuple[object, ...]] = []
    lines, gaps, series = [], [], []
    name = name_of(next(finding.match for finding in findings if finding.match), findings[0].query)
    for finding in findings if alike else sorted(findings, key=lambda item: item.target.index.card.subject):
        index, match = finding.target.index, finding.match
        series.append(match.figure.value if match and match.figure else None)
        if match is None:
            gaps.append(index.name + (f" for {finding.target.period}" if finding.target.period else ""))
            lines.append(f"[{index.name}] {GAP}: {finding.gap}")
            rows.append((name, str(finding.period or ""), GAP, "", "", index.name, None))
            continue
        owner = index.card.subject or index.name if len(owners) > 1 and not alike else index.name if same_time else ""
        point = Point(match, finding.period, owner)
        move = movement(points[-1].match, match) if points and points[-1].owner == point.owner else None
        evidence += [finding.cell_evidence(match), *(move.evidence if move else ())]
        line = cited(finding.cell_evidence(match)) + " (row chosen by the model)" * bool(finding.reworded)
        lines.append(line + (f" (change {', '.join(filter(None, (move.difference, move.growth)))})" if move else ""))
        change = (move.difference, move.growth) if move else ("", "")
        rows.append(
            (
                name,
                str(match.cell.period or finding.period or ""),
                match.cell.amount,
                *change,
                index.name,
                match.passage.page,
            )
        )
        points.append(point)
    if (
        len(points) > 2
        and points[0].owner == points[-1].owner
        and (overall := movement(points[0].match, points[-1].match))
    ):
        evidence += overall.evidence
        lines.append(f"From first to last: {', '.join(filter(None, (overall.difference, overall.growth)))}")
    statement = state_points(points, question) + (f" No such figure was found in {listed(gaps)}." if gaps else "")
    if alike and any(
        a.match.cell.period == b.match.cell.period and a.match.cell.amount != b.match.cell.amount
        for a, b in pairwise(points)
    ):
        statement += " The documents disagree."
        lines.append("The documents disagree.")
    if taken := next((finding.reworded for finding in findings if finding.reworded), None):
        statement += f' (The source says "{taken.stand_in}" where you said "{taken.word}".)'
    return ToolResult("\n".join(lines), "ok", tuple(evidence), statement, Table(COLUMNS, tuple(rows), tuple(series)))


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
        stated = state_operation(operation, Point(part.match, finding.period), Point(whole.match, finding.period))
        if stated is None:
            return None
        sentences.append(stated[0])
        evidence += [finding.cell_evidence(part.match), finding.cell_evidence(whole.match), stated[1]]
    lines = [cited(item) if item.kind == "cell" else item.text for item in evidence]
    return ToolResult("\n".join(lines), "ok", tuple(evidence), " ".join(sentences))


def _passages(findings: Sequence[Finding], workshop: Workshop, share: int) -> ToolResult:
    """No cell answers it: each document's best sentences under tight constraints, its best passages otherwise."""
    findings = list({finding.target.index: finding for finding in findings}.values())
    lines: list[str] = []
    evidence: list[Evidence] = []
    best = (
        max((finding.lines[0].relevance for finding in findings if finding.lines), default=0) if workshop.tight else 0
    )
    for finding in findings:
        index = finding.target.index
        if workshop.tight:
            most = max(
                (3 if workshop.model.endpoint.embedded else 8) // len(findings),
                1 + (len(findings) < 4 and not finding.query.over_time),
            )
            close = [line for line in finding.lines if finding.query.over_time or line.relevance > best - 3]
            found = [line_evidence(line) for line in close[:most]]
        else:
            found = generous(finding, workshop.observation_tokens // (share * len(findings)))
        evidence += found
        lines += map(cited, found) if found else [f"[{index.name}] {GAP}: {finding.gap}"]
    return ToolResult("\n".join(lines), "ok" if evidence else "empty", tuple(evidence))


def generous(finding: Finding, tokens: int) -> list[Evidence]:
    """Whole passages for a strong model: `k` if that was set, otherwise as many as fit."""
    retrieval = finding.workshop.config.retrieval
    found: list[Evidence] = []
    for hit in finding.hits[: retrieval.k if "k" in retrieval.model_fields_set else None]:
        item = hit.index.evidence(hit.passage)
        cost = estimate_tokens(cited(item))
        if cost <= tokens or not found:
            found.append(item if cost <= tokens else replace(item, text=shorten(item.text, max(tokens * 3, 300))))
            tokens -= cost
    return found
