"""Shows a run in the terminal. The live view and `replay` are this one class, fed the same events."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from agentcli.evidence.model import Table, ToolResult
from agentcli.evidence.receipts import Source
from agentcli.render import changes, wording
from agentcli.render.answer.blocks import Mark, tables_in
from agentcli.render.answer.citations import CitedClaim, answer_blocks, cited_claims
from agentcli.render.answer.tables import is_repeated_in
from agentcli.render.safe import escape_terminal, plain
from agentcli.render.terminal import results
from agentcli.render.terminal.answers import Places, answer_parts
from agentcli.render.terminal.progress import ProgressLog
from agentcli.render.terminal.tables import TableView
from agentcli.trace.events import Action, Answer, Event, Listener, Note, Observation, Plan, Question, Retry
from agentcli.trace.task import input_text

if TYPE_CHECKING:
    from rich.live import Live

_LABEL = 12
_FOLDED_LINES = 8
_FOLDED_SUMS = 3
_PIPED_SOURCE = 200
_STYLES = {"Question": "bold", "Thought": "magenta", "Action": "cyan", "Observation": "green", "Answer": "bold"}
_STYLES |= dict.fromkeys(("Warning", "Retry", "Status", "Assumed"), "yellow")
_STYLES |= dict.fromkeys(("Failed", "Unsupported"), "red")


class RunView(Listener):
    def __init__(self, steps: Console, answers: Console | None, quiet: bool = False, full: bool = False) -> None:
        """`answers` gets the answer alone; None leaves it to the caller. `full` does not fold observations."""
        self.console, self._answers, self._quiet, self._full = steps, answers, quiet, full
        self.shows_question = True
        self.shows_sources = not quiet
        self._live: Live | None = None
        self._log = ProgressLog(partial(self._print_line, "Progress"))
        self._count = self._heading = ""
        self._actions: dict[str, Action] = {}
        self._waiting: Table | None = None
        """Rows that are not printed yet, because the answer may turn out to be those very rows."""
        self._results: list[ToolResult] = []
        self._seen: set[Source] = set()

    def event(self, event: Event) -> None:
        if isinstance(event, Question):
            self._results.clear()
        elif isinstance(event, Observation):
            self._results.append(event.result)

        if isinstance(event, Answer):
            self.activity("")
            self._answer(event)
        elif isinstance(event, Note) and (event.is_warning or not self._quiet):
            self._print_line(*wording.note_parts(event))
        elif self._quiet:
            return
        elif isinstance(event, Question):
            self.show_rows()
            self._actions.clear()
            if self._heading and self.shows_question:
                self.console.print()
            if wording.heading(event) != self._heading:
                self._heading = wording.heading(event)
                self.console.print(plain(self._heading, "dim"))
            if self.shows_question:
                self.line("Question", plain(event.text, "bold"))
        elif isinstance(event, Plan):
            self._plan(event)
        elif isinstance(event, Action):
            self._action(event)
        elif isinstance(event, Observation):
            self._observation(event)
        elif isinstance(event, Retry):
            self.line("Retry", wording.retry_line(event))

    def activity(self, text: str) -> None:
        self._busy(f"{self._count} · {text}" if self._count and text else text)

    def progress(self, count: str) -> None:
        """How far a long job has come. It stays in view, before whatever is being done."""
        self._count = count
        self._busy(count)

    def draft(self, text: str) -> None:
        if not text or self._quiet:
            return
        if self.console.is_interactive:
            self._show(_labelled("Writing", plain(text[-6 * self.console.width :], "dim")))
        else:
            self.activity("Writing")

    def line(self, label: str, body: str | Text) -> None:
        self.show_rows()
        self._print_line(label, body)

    def take_warnings(self, warnings: list[str]) -> None:
        """Prints them, and leaves the list empty."""
        while warnings:
            self.line("Warning", warnings.pop(0))

    def result(self, result: ToolResult, typed: str = "", lead: str = "") -> None:
        """`typed` is the tool's input, which has been shown."""
        if not result.table and not result.changes:
            has_sql = result.sql in result.text or result.sql in typed or result.text.startswith("SQL:")
            text = result.text if has_sql else f"SQL: {result.sql}\n{result.text}"
            self.line("Failed" if result.status == "error" else "Observation", self._folded(lead + text))
            return
        words = results.words_beside(result, self._full)
        if result.table:
            self.line("Observation", lead + results.table_caption(result, typed))
            self._waiting = result.table if result.table.rows else None
        if result.changes:
            self._changes(result)
        if result.table and result.table.series:  # its answer is sentences
            self.show_rows()
        if words:
            self._print_line("" if result.table else "Observation", self._folded(words))

    def show_rows(self) -> None:
        """Print the rows that were waiting."""
        table, self._waiting = self._waiting, None
        if table:
            if self._live:
                self._live.update("")
            self.console.print(results.table_view(table, self._full), crop=False)

    def sources(self, answer: Answer) -> None:
        """Every quotation, whole, under the numbers that the answer's marks have."""
        cited = [source for claim in cited_claims(answer) for source in claim.sources]
        self._sources(answer, Places(sorted(cited, key=self._seen.__contains__)), (), full=True)

    def _sources(self, answer: Answer, places: Places, seen: Sequence[Source], full: bool) -> None:
        """Those that have just been `seen`, as rows or changes, are named and not quoted again."""
        width = self.console.width - _LABEL if self.console.is_terminal else _PIPED_SOURCE
        entries = list(places.entries(self._is_marked, None if full else width))
        if seen:
            named = wording.places_line([source for source in seen if source.path] or seen)
            entries.insert(0, Text.assemble(plain(named, "bold"), ": as shown above"))
        if not full:
            entries.append(Text("replay --full quotes them all; -o memo.docx writes them as footnotes", "dim"))
        for entry in entries:
            self.line("Sources" if entry is entries[0] else "", entry)
        if answer.read and not self._quiet:
            self.line("Read", plain(wording.places_line(answer.read), "dim"))

    @property
    def _is_marked(self) -> bool:
        """A pipe gets the answer as it is."""
        return self.shows_sources and self._answers is not None and self._answers.is_terminal

    def _print_line(self, label: str, body: str | Text) -> None:
        """Ahead of any rows that are waiting."""
        self._log.break_silence()
        text = plain(body) if isinstance(body, str) else body
        if self.console.is_terminal:
            self.console.print(_labelled(label, text))
        else:  # in a pipe, lines are kept whole so that they can be searched
            self.console.print(label.ljust(_LABEL) + text.plain.replace("\n", "\n" + " " * _LABEL), soft_wrap=True)

    def _busy(self, text: str) -> None:
        if self._quiet:
            return
        if not self.console.is_interactive:
            self._log.doing(text)
        elif text:
            from rich.spinner import Spinner

            spinner = Spinner("dots", plain(text, "dim"))
            self._show(Group(results.table_view(self._waiting, full=False), spinner) if self._waiting else spinner)
        elif self._live:
            self._live.stop()
            self._live = None

    def _show(self, content: RenderableType) -> None:
        if self._live is None:
            from rich.live import Live

            # What goes to stderr meanwhile, such as a download's progress, is printed above it.
            self._live = Live(console=self.console, transient=True, redirect_stdout=False)
            self._live.start()
        self._live.update(content, refresh=True)

    def _plan(self, plan: Plan) -> None:
        lines = []
        for number, item in enumerate(plan.items, 1):
            after = f" (after {', '.join(map(str, item.needs))})" if item.needs else ""
            lines.append(f"{number}. {wording.action_line(item)}{after}")

        text = plain("\n".join(lines) or "No tool is needed.")
        if plan.by == "code":
            text.append("\nwritten by code", "dim")
        self.line("Plan", text)

    def _action(self, action: Action) -> None:
        if action.thought and action.id not in self._actions:
            self.line("Thought", plain(action.thought, "italic"))
        self._actions[action.id] = action
        text = plain(wording.action_line(action))
        text.stylize("bold", 0, len(action.tool))
        if decided := wording.decided(action):
            text = Text("\n").join([text, plain(decided, "dim")])
        self.line("Action", text)

    def _origin(self, observation: Observation, action: Action | None) -> str:
        """Said only where it is not plain: the user wrote it, or its step made several calls."""
        if observation.by == "user" and not observation.guard:
            return "(from you) "
        if action and sum(other.step == action.step for other in self._actions.values()) > 1:
            return f"({action.tool}) "
        return ""

    def _observation(self, observation: Observation) -> None:
        result, action = observation.result, self._actions.get(observation.action)
        self.result(result, input_text(action.input) if action else "", self._origin(observation, action))

    def _changes(self, result: ToolResult) -> None:
        in_colour = self.console.is_terminal and not self.console.no_color and bool(self.console.color_system)
        for revision in result.changes:
            self.line("Changes", revision.summary)
            for change in revision.changes if self._full else ():
                self.line(f"  {changes.label_of(change)}", changes.terminal_words(change, in_colour))
                self.line("", plain(changes.places_of(change), "dim"))
        if not self._full and any(revision.changes for revision in result.changes):
            self.line("", plain("replay --full or --html shows each, with its changed words marked", "dim"))

    def _folded(self, text: str) -> Text:
        body = plain(re.sub(r"\n\s*\n", "\n", text).replace("\t", "  "))
        width = max(self.console.width - _LABEL, 20)
        kept, room = [], _FOLDED_LINES * width
        for line in body.plain.split("\n"):
            if room < width and not self._full:
                break
            kept.append(line if self._full or len(line) <= room else line[:room].rpartition(" ")[0] or line[:room])
            room -= max(len(line), width)
        hidden = len(body.plain) - len("\n".join(kept))
        if hidden < width:
            return body
        return Text.assemble("\n".join(kept), (f"\n… {hidden:,} more characters (replay --full shows them)", "dim"))

    def _answer(self, answer: Answer) -> None:
        repeated = self._waiting if self._waiting and is_repeated_in(answer.text, self._waiting) else None
        # With stdout sent elsewhere, someone who watches the steps would see no rows at all.
        is_in_view = self._answers is not None and (self._answers.is_terminal or not self.console.is_terminal)
        if repeated and is_in_view and not self._full:
            self._waiting = None
        else:
            self.show_rows()
            repeated = None
        if answer.thought and not self._quiet:
            self.line("Thought", plain(answer.thought, "italic"))

        claims = cited_claims(answer)
        seen = [] if self._quiet else results.sources_seen(answer, self._results, repeated is not None)
        self._seen = set(seen)
        places = Places(source for claim in claims for source in claim.sources if source not in self._seen)
        if answer.text.strip() and self._answers:
            self._print_answer(answer, self._answers, places)
        for problem in wording.problem_lines(self._without_marked(answer)):
            self.line("Unsupported", problem)
        if not self._quiet:
            self._workings(claims)
        if (status := wording.status_line(answer)) and (not self._quiet or answer.status != "answered"):
            self.line("Status" if answer.status != "answered" else "Note", status)
        if self.shows_sources:
            self._sources(answer, places, seen, full=self._full or not places.are_many)
        if not self._quiet:
            self.console.print(plain(wording.usage_line(answer), "dim"))

    def _workings(self, claims: Sequence[CitedClaim]) -> None:
        """An assumption is never folded away."""
        workings = [working for claim in claims for working in claim.workings]
        sums = [working for working in workings if "assuming" not in working.text and working.label == "Computed"]
        folded = sums[_FOLDED_SUMS:] if len(sums) > _FOLDED_SUMS + 1 and not self._full else []
        for working in workings:
            if working not in folded:
                self.line(working.label, working.text)
        if folded:
            self.line("", plain(f"… {len(folded)} more (replay --full shows them)", "dim"))

    def _without_marked(self, answer: Answer) -> Answer:
        """In a terminal, a claim other than a table's row has its reason beside it."""
        if self._answers is None or not self._answers.is_terminal or not answer.claims:
            return answer
        return replace(answer, claims=tuple(c for c in answer.claims if c.text.startswith("|")), figures=())

    def _print_answer(self, answer: Answer, out: Console, places: Places) -> None:
        def mark(claim: CitedClaim) -> Mark:
            return Mark(places.numbers(claim) if self._is_marked else (), claim.doubt)

        blocks = answer_blocks(answer, self._results, mark)
        if not out.is_terminal:
            text = escape_terminal(answer.text)
            lead = "Answer\n" if text.startswith("|") else "Answer".ljust(_LABEL)
            out.print(lead + text if out is self.console else text, soft_wrap=True)
            charts = [chart for table in tables_in(blocks) for chart in table.charts]
            if charts and not self._quiet:
                self.console.print(results.charts_view(charts))
            return

        parts = list(answer_parts(blocks))
        if not self._quiet:
            out.print()
            if parts and isinstance(parts[0], TableView):
                out.print(_labelled("Answer", ""))
        for part in parts:
            label = "Answer" if part is parts[0] else ""
            is_bare = self._quiet or isinstance(part, TableView)
            out.print(part if is_bare else _labelled(label, part))
            if not self._quiet or part is not parts[-1]:
                out.print()


def _labelled(label: str, body: RenderableType) -> Grid:
    row = Grid.grid()
    row.add_column(width=_LABEL, no_wrap=True)
    row.add_column(overflow="fold")
    row.add_row(Text(label, _STYLES.get(label, "blue")), body)
    return row
