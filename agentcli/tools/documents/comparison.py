"""Sets the cells found for one topic side by side, with the changes between them and the gaps."""

from collections.abc import Sequence
from itertools import pairwise

from agentcli.documents.library import subject_terms
from agentcli.evidence.model import Evidence, Table, ToolResult
from agentcli.question.query import Query
from agentcli.text.sentences import listed
from agentcli.tools.documents.finding import Finding, cited
from agentcli.tools.documents.statements import Point, movement, name_of, state_points

COLUMNS = ("Topic", "Period", "Value", "Change", "Growth", "Document", "Page")
GAP = "not found"


def side_by_side(findings: Sequence[Finding], question: Query) -> ToolResult:
    """At least one of the findings must have a match."""
    one_subject = len({subject_terms(finding.target.index) for finding in findings}) == 1
    findings = findings if one_subject else sorted(findings, key=lambda finding: finding.target.index.metadata.subject)
    name = name_of(next(finding.match for finding in findings if finding.match), findings[0].query)
    points: list[Point] = []
    evidence: list[Evidence] = []
    rows: list[tuple[object, ...]] = []
    lines = []
    for finding in findings:
        document, match = finding.target.index.name, finding.match
        if match is None:
            lines.append(f"[{document}] {GAP}: {finding.gap}")
            rows.append((name, str(finding.period or ""), GAP, "", "", document, None))
            continue
        point = Point(match, _owner(finding, findings, one_subject))
        move = movement(points[-1].match, match) if points and points[-1].owner == point.owner else None
        points.append(point)
        evidence += [finding.cell_evidence(match), *(move.evidence if move else ())]
        chosen = " (row chosen by the model)" * bool(finding.reworded)
        lines.append(cited(finding.cell_evidence(match)) + chosen + (f" (change {move})" if move else ""))
        change = (move.difference, move.growth) if move else ("", "")
        period = str(match.cell.period or finding.period or "")
        rows.append((name, period, match.cell.amount, *change, document, match.passage.page))
    first, last = points[0], points[-1]
    if len(points) > 2 and first.owner == last.owner and (overall := movement(first.match, last.match)):
        evidence += overall.evidence
        lines.append(f"From first to last: {overall}")
    cells = [point.match.cell for point in points]
    disagree = one_subject and any(a.period == b.period and a.amount != b.amount for a, b in pairwise(cells))
    remarks = ["The documents disagree."] * disagree
    statement = " ".join([state_points(points, question), *remarks, *_caveats(findings)])
    series = tuple(f.match.figure.value if f.match and f.match.figure else None for f in findings)
    return ToolResult("\n".join(lines + remarks), "ok", tuple(evidence), statement, Table(COLUMNS, tuple(rows), series))


def _owner(finding: Finding, findings: Sequence[Finding], one_subject: bool) -> str:
    """What tells this figure from the others, where its period does not."""
    index = finding.target.index
    if not one_subject:
        return index.metadata.subject or index.name
    return index.name if len({other.period for other in findings}) < len(findings) else ""


def _caveats(findings: Sequence[Finding]) -> list[str]:
    missing = (finding.target for finding in findings if finding.match is None)
    gaps = [target.index.name + (f" for {target.period}" if target.period else "") for target in missing]
    taken = [finding.reworded for finding in findings if finding.reworded]
    said = [f'(The source says "{item.stand_in}" where you said "{item.word}".)' for item in taken[:1]]
    return [f"No such figure was found in {listed(gaps)}."] * bool(gaps) + said
