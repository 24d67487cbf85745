"""The answer to which files hold some words. Code gives it, from an exact search of every file."""

from collections.abc import Sequence

from agentcli.agents.final import NOT_FOUND, Final
from agentcli.analysis.reading import is_form_of
from agentcli.evidence.findings import FILE, by_file, stated_row, table_of
from agentcli.evidence.model import Finding, StatedClaim, ToolResult
from agentcli.text.sentences import listed

NOWHERE = "an exact search finds {phrases} in no file. Other wordings were not looked for."
INSIDE = "Only inside a longer word:"


def files_that_hold(result: ToolResult) -> Final:
    """A row for each file, with the words as they stand in it."""
    found = [finding for finding in result.findings if finding.value]
    if not found:
        phrases = listed([f'"{finding.column}"' for finding in result.findings], "or")
        return Final.of_code(f"{NOT_FOUND} {NOWHERE.format(phrases=phrases)}", gives_up=True)

    own = [finding for finding in found if is_form_of(finding.value or "", finding.column)]
    inside = [finding for finding in found if finding not in own]
    own_rows, inside_rows = _rows(own), _rows(inside)
    parts = [table_of((FILE, "words"), own_rows)] if own else []
    if inside:
        parts += [INSIDE, table_of((FILE, "words"), inside_rows)]
    return Final("\n\n".join(parts), by="code", claims=(*own_rows, *inside_rows))


def _rows(findings: Sequence[Finding]) -> list[StatedClaim]:
    rows = by_file(findings).items()
    return [stated_row((doc, ", ".join(str(finding.value) for finding in own)), own) for doc, own in rows]
