"""Shows a run in the terminal. The live view and `replay` are this one class, fed the same events."""

import re
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from agentcli.evidence.observation import place_of
from agentcli.render import wording
from agentcli.render.safe import escape_terminal, plain
from agentcli.render.tables import comparison
from agentcli.trace.events import Action, Answer, Event, Listener, Note, Observation, Plan, Question, Retry
from agentcli.trace.task import input_text

if TYPE_CHECKING:
    from rich.live import Live

_LABEL = 12
_FOLDED_LINES = 8
_STYLES = {"Question": "bold", "Thought": "magenta", "Action": "cyan", "Observation": "green", "Answer": "bold"}
_STYLES |= dict.fromkeys(("Warning", "Retry", "Status", "Assumed"), "yellow") | dict.fromkeys(
    ("Failed", "Unsupported"), "red"
)


class RunView(Listener):
    def __init__(self, steps: Console, answers: Console | None, quiet: bool = False, full: bool = False) -> None:
        """`answers` gets the answer alone; None leaves it to the caller. `full` does not fold observations."""
        self.console, self._answers, self._quiet, self._full = steps, answers, quiet, full
        self.shows_question = True
        self._live: Live | None = None
        self._heading = ""
        self._actions: dict[str, Action] = {}

    def event(self, event: Event) -> None:
        if isinstance(event, Answer):
            self.activity("")
            self._answer(event)
        elif isinstance(event, Note) and (event.kind == "warning" or not self._quiet):
            self.line(*wording.note_parts(event))
        elif self._quiet:
            return
        elif isinstance(event, Question):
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
        if text:
            from rich.spinner import Spinner

            self._show(Spinner("dots", plain(text, "dim")))
        elif self._live:
            self._live.stop()
            self._live = None

    def draft(self, text: str) -> None:
        if text:
            self._show(_labelled("Writing", plain(text[-6 * self.console.width :], "dim")))

    def line(self, label: str, body: str | Text) -> None:
        text = plain(body) if isinstance(body, str) else body
        if self.console.is_terminal:
            self.console.print(_labelled(label, text))
        else:  # in a pipe, lines are kept whole so that they can be searched
            self.console.print(label.ljust(_LABEL) + text.plain.replace("\n", "\n" + " " * _LABEL), soft_wrap=True)

    def sources(self, answer: Answer) -> None:
        """Each source with what rests on it, and then the places that were only read."""
        supported, workings = wording.supported_by(answer), {figure.note for figure in answer.figures}
        label = "Sources"
        for number, source in enumerate(answer.sources):
            if source.quote in workings:
                continue
            quote = plain(source.quote.replace("\t", "  "))
            quote.highlight_words([escape_terminal(mark) for mark in source.marks], "bold reverse")
            self.line(label, Text.assemble(plain(place_of(source), "bold"), ": ", quote))
            if number in supported:
                self.line("", plain(f"  supports {'; '.join(supported[number])}", "dim"))
            label = ""
        if answer.read:
            self.line("Read", plain(wording.read_line(answer), "dim"))

    def _show(self, content: RenderableType) -> None:
        if self._quiet or not self.console.is_interactive:
            return
        if self._live is None:
            from rich.live import Live

            self._live = Live(console=self.console, transient=True, redirect_stdout=False, redirect_stderr=False)
            self._live.start()
        self._live.update(content, refresh=True)

    def _plan(self, plan: Plan) -> None:
        lines = [
            f"{number}. {item.tool} ← {input_text(item.input)}"
            + (f" (after {', '.join(map(str, item.needs))})" if item.needs else "")
            for number, item in enumerate(plan.items, 1)
        ]
        self.line(
            "Plan",
            Text.assemble(
                plain("\n".join(lines) or "No tool is needed."), ("\nwritten by code" * (plan.by == "code"), "dim")
            ),
        )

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
        lead, text = self._origin(observation, action), result.text
        typed = input_text(action.input) if action else ""
        if result.sql not in text and result.sql not in typed and not text.startswith("SQL:"):
            text = f"SQL: {result.sql}\n{text}"
        if result.table and result.table.series:
            self.line("Observation", f"{lead}{len(result.table.rows)} results, side by side")
            self.console.print(Padding(comparison(result.table), (0, 0, 0, 2), expand=False))
            text, lead = text if self._full else text.partition("\n\n")[2], ""
            if text:
                self.line("", self._folded(text))
        else:
            self.line("Failed" if result.status == "error" else "Observation", self._folded(lead + text))

    def _folded(self, text: str) -> Text:
        body = plain(re.sub(r"\n\s*\n", "\n", text).replace("\t", "  "))
        width = max(self.console.width - _LABEL, 20)
        kept, room = [], _FOLDED_LINES * width
        for line in body.plain.split("\n"):
            if room <= 0 and not self._full:
                break
            kept.append(line if self._full or len(line) <= room else line[:room].rpartition(" ")[0] or line[:room])
            room -= max(len(line), width)
        hidden = len(body.plain) - len("\n".join(kept))
        if hidden < width:
            return body
        return Text.assemble("\n".join(kept), (f"\n… {hidden:,} more characters (replay --full shows them)", "dim"))

    def _answer(self, answer: Answer) -> None:
        if answer.thought and not self._quiet:
            self.line("Thought", plain(answer.thought, "italic"))
        if answer.text and self._answers:
            self._print_answer(answer, self._answers)
        for problem in wording.problem_lines(answer):
            self.line("Unsupported", problem)
        if not self._quiet:
            for label, working in wording.working_lines(answer):
                self.line(label, working)
        if (status := wording.status_line(answer)) and (not self._quiet or answer.status != "answered"):
            self.line("Status" if answer.status != "answered" else "Note", status)
        if self._quiet:
            return
        self.sources(answer)
        self.console.print(plain(wording.usage_line(answer), "dim"))

    def _print_answer(self, answer: Answer, out: Console) -> None:
        text = escape_terminal(answer.text)
        if not out.is_terminal:
            out.print(f"{'Answer':<{_LABEL}}{text}" if out is self.console else text, soft_wrap=True)
            return
        body: RenderableType = Text(text, "bold" if len(text) < 400 else "")
        if answer.by == "model" and re.search(r"\*\*|`|^\s*(?:[-*#|]|\d+\.)", text, re.MULTILINE):
            body = _markdown(text)
        elif isinstance(body, Text):
            marked = [figure.text for figure in answer.figures if figure.status == "unsupported"]
            marked += [problem.text for claim in answer.claims for problem in claim.problems]
            body.highlight_words(marked, "red underline")
        out.print(body if self._quiet else Padding(_labelled("Answer", body), (1, 0), expand=False))


def _labelled(label: str, body: RenderableType) -> Table:
    row = Table.grid()
    row.add_column(width=_LABEL, no_wrap=True)
    row.add_column(overflow="fold")
    row.add_row(Text(label, _STYLES.get(label, "blue")), body)
    return row


def _markdown(text: str) -> RenderableType:
    """Rich's own parser would drop anything that looks like an HTML tag, and read `2*3*4` as emphasis."""
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    rendered = Markdown("", hyperlinks=False)
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "entity"])
    rendered.parsed = parser.parse(re.sub(r"(?<=[\w)])\*(?=[\w(])", "×", text))
    return rendered
