"""Answers "which has the highest …" from one row or one column of a table."""

import re
from collections import defaultdict

from agentcli.documents.cells import Match, period_fit
from agentcli.documents.library import subject_terms
from agentcli.documents.row_series import SLIGHT_TERMS
from agentcli.documents.search import label_terms
from agentcli.evidence.model import ToolResult
from agentcli.periods import without_periods
from agentcli.question.query import Query
from agentcli.text.sentences import listed, squeeze
from agentcli.text.words import terms
from agentcli.tools.documents.finding import Finding, cited
from agentcli.tools.documents.statements import Point

_WHICH = re.compile(
    r"\W*(?:(?:in|on|for|at) )?(?:who|where|(?:which|what)(?: [\w'’-]+){0,5}?) (?:have|are|were|\w+[sd]) the ",
    re.IGNORECASE,
)
_SUMS_UP = re.compile(r"\b(?:(?:sub)?totals?|consolidated|overall|average|change)\b", re.IGNORECASE)
_SHOWN = 8


def ranked(finding: Finding) -> ToolResult | None:
    """None unless the question names one measure in full, and every table that has it agrees."""
    query = finding.query
    asks = _WHICH.match(query.without_periods) if query.extreme and not query.looks_back else None
    if asks is None:
        return None
    measure = Query(query.without_periods[asks.end() :])
    contests = [c for c in _contests(finding, measure).items() if len({name for name, _ in c[1]}) == len(c[1]) > 1]
    for _, members in contests:
        members.sort(key=lambda member: -query.extreme * _value(member[1]))
    if len({members[0][0] for _, members in contests}) != 1:
        return None
    (title, _), members = max(contests, key=lambda contest: len(contest[1]))
    best = members[0][1]
    winners = [name for name, match in members if _value(match) == _value(best)]
    evidence = tuple(finding.cell_evidence(match) for _, match in members[: max(_SHOWN, len(winners))])
    end = "highest" if query.extreme > 0 else "lowest"
    statement = f"{title} is {end} for {listed(winners)}: {Point(best)}."
    return ToolResult("\n".join(map(cited, evidence)), "ok", evidence, statement)


def _contests(finding: Finding, measure: Query) -> dict[tuple[str, str], list[tuple[str, Match]]]:
    """The named values of each row or column that the measure names. A table's pages count as one table."""
    index = finding.target.index
    wanted = set(measure.topic_terms) - subject_terms(index) - SLIGHT_TERMS
    said = set(measure.all_terms)
    found = defaultdict(list)
    for passage in index.content.passages:
        headings = passage.text.partition("\t")[2].partition("\n")[0]
        for cell in passage.cells:
            column = squeeze(without_periods(cell.column))
            for title, name in ((cell.row, column), (column, cell.label)):
                own = label_terms(title)
                if own and wanted <= own <= said and terms(name) and not _SUMS_UP.search(name):
                    match = Match(cell, passage, 1.0, complete=True)
                    if cell.is_number and period_fit(finding.target.period, cell.period, index.metadata) >= 0.9:
                        found[title, headings].append((name, match))
    return found


def _value(match: Match) -> float:
    return match.figure.value if match.figure else 0.0
