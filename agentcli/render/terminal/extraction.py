"""An extracted table in the terminal."""

from rich.console import Console

from agentcli.evidence.findings import findings_table
from agentcli.render import wording
from agentcli.render.safe import plain
from agentcli.render.spreadsheets import tab_separated
from agentcli.render.terminal.tables import TableView
from agentcli.render.terminal.view import RunView
from agentcli.trace.events import Answer, Event, Note, Question
from agentcli.trace.extraction import Extracted

_MOST_NAMED = 10


class ExtractionView(RunView):
    """Shows progress and warnings while the files are read, and not a step for each."""

    def __init__(self, steps: Console, quiet: bool = False) -> None:
        super().__init__(steps, None, quiet)
        self.shows_question = False
        self._ending: Answer | None = None

    def event(self, event: Event) -> None:
        if isinstance(event, Question | Note):
            super().event(event)
        elif isinstance(event, Answer):
            self._ending = event

    def finish(self, table: Extracted, out: Console | None) -> None:
        self.activity("")
        if out and table.rows:
            _print_table(table, out)
        for doc, reason in list(table.skipped.items())[:_MOST_NAMED]:
            self.line("Skipped", f"{doc}: {reason}")
        if len(table.skipped) > _MOST_NAMED:
            self.line("", f"and {len(table.skipped) - _MOST_NAMED:,} more, which --json and -o list")
        if ending := self._ending:
            if ending.status != "answered" or not self._quiet:
                self.line("Status", f"{ending.text} {ending.note}" if ending.text else wording.status_line(ending))
            if not self._quiet:
                self.console.print(plain(wording.usage_line(Answer("", ending.status, usage=ending.usage)), "dim"))


def _print_table(table: Extracted, out: Console) -> None:
    """In a pipe, a line for each file with tabs between its cells."""
    values = findings_table(list(table.questions), (cell for row in table.rows.values() for cell in row))
    if out.is_terminal:
        out.print(TableView(values, indent=0), crop=False)
        return
    for row in (values.columns, *values.rows):
        out.file.write(tab_separated(row) + "\n")
