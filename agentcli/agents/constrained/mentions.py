"""The answer to which files hold some words. Code gives it, from an exact search of every file."""

from collections.abc import Sequence

from agentcli.agents.final import NOT_FOUND, Final
from agentcli.analysis.reading import is_form_of
from agentcli.evidence.findings import FILE
from agentcli.evidence.model import Finding, ToolResult
from agentcli.text.sentences import listed

NOWHERE = "an exact search finds {phrases} in no file. Other wordings were not looked for."
INSIDE = "Only inside a longer word:"


def files_that_hold(result: ToolResult) -> Final:
    """A row for each file, with the words as they stand in it."""
    marks = {(item.doc, item.text): item.id for item in result.evidence}
    found = [finding for finding in result.findings if finding.value]
    if not found:
        phrases = listed([f'"{finding.column}"' for finding in result.findings], "or")
        return Final(f"{NOT_FOUND} {NOWHERE.format(phrases=phrases)}", by="code", gives_up=True)

    own = [finding for finding in found if is_form_of(finding.value or "", finding.column)]
    parts = [_table(own, marks)] if own else []
    if inside := [finding for finding in found if finding not in own]:
        parts += [INSIDE, _table(inside, marks)]
    return Final("\n\n".join(parts), by="code")


def _table(findings: Sequence[Finding], marks: dict[tuple[str, str], int]) -> str:
    cells: dict[str, list[str]] = {}
    for finding in findings:
        assert finding.quote
        cells.setdefault(finding.doc, []).append(f"{finding.value} [{marks[finding.doc, finding.quote.text]}]")
    rows = [(FILE, "words"), ("---", "---"), *((doc, ", ".join(own)) for doc, own in cells.items())]
    return "\n".join("| " + " | ".join(text.replace("|", "/") for text in row) + " |" for row in rows)
