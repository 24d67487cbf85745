"""`ask --questions`: reads a list, answers it, prints it in its own order, and goes on where a run stopped."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from agentcli.agents.batch import Asked, Batch
from agentcli.agents.kept_answers import KeptAnswers, has_failed
from agentcli.agents.registry import check_agent_type
from agentcli.cli.driving import confirmer, conversation_type, make_view
from agentcli.cli.options import Shared, after_the_result, print_json
from agentcli.cli.outputs import not_reading, refuse_to_overwrite, with_outputs
from agentcli.cli.piped import read_piped, with_piped
from agentcli.cli.saving import is_worth_saving, save_list
from agentcli.config.paths import with_home
from agentcli.config.settings import Config
from agentcli.documents.formats.sniffing import suffix_for
from agentcli.errors import ModelError, UsageError, describe
from agentcli.render.safe import console, plain
from agentcli.render.terminal.question_list import QuestionListView, tally
from agentcli.secrets import masked
from agentcli.text.decoding import decode
from agentcli.text.sentences import count_of
from agentcli.tools.context import Resources
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Question
from agentcli.trace.task import Task, summary

_GO_ON = "Run the same command again to ask only those that are missing."
_WANTED = "--questions takes plain text, with one question a line"
_BULLET = re.compile(r"^[-*•]\s+(?!\d)")
_DATA = re.compile(r'\s*(?:\{\s*"|\[\s*["{]|\{\\rtf|<\?xml)')
_DELIMITERS = ",;\t"
_HEADINGS = ("question", "questions")
_TITLE_ROWS = 10  # the headings may stand under a title


def ask_list(shared: Shared, path: Path, output: Path | None, fresh: bool, yes: bool) -> int:
    """Gives the exit status."""
    refuse_to_overwrite(path, "the questions", [output])
    questions = read_question_file(path)

    docs = with_piped(shared.docs, reads_stdin=str(path) != "-")
    config = with_outputs(shared.load(docs=docs), {"-o": output})
    config = replace(not_reading(config, path), watches_files=False)
    return QuestionList(questions, shared, yes).run(config, output, fresh)


class QuestionList:
    def __init__(self, questions: Sequence[str], shared: Shared, yes: bool) -> None:
        self._questions, self._shared, self._yes = questions, shared, yes
        self._distinct = list(dict.fromkeys(questions))
        self._aside = make_view(shared)
        self._view = QuestionListView(self._aside, None if shared.json else console(), shared.quiet)
        self._ended: dict[str, Asked] = {}
        self._printed = 0

    def run(self, config: Config, output: Path | None, fresh: bool) -> int:
        check_agent_type(config)
        resources = Resources(config, self._view.activity)
        endpoint = resources.model.endpoint  # a missing key shows before the documents are read
        with closing(self._view), Toolbox(config, resources) as toolbox:
            self._aside.activity("")
            if not self._shared.quiet:
                self._aside.console.print(plain(f"{endpoint.name} {endpoint.where}", "dim"))
            for warning in dict.fromkeys(resources.warnings):
                self._view.warn(warning)

            kept = KeptAnswers(toolbox)
            self._take_up(kept, fresh)
            try:
                self._ask_the_rest(toolbox, kept)
            except KeyboardInterrupt:
                self._stop(output)
                return 130
            except ModelError as error:
                if self._shared.debug:
                    raise
                self._stop(output, error)
                return 1

        tasks = [asked.task for asked in self._answers()]
        if output and any(map(is_worth_saving, tasks)):
            with after_the_result():
                save_list(output, tasks, config.setup)
        if kept.may_go_stale:
            kept.forget(self._distinct)

        statuses = self._statuses()
        is_all_answered = set(statuses) == {"answered"}
        if not (is_all_answered and self._shared.quiet):
            may_retry = not kept.may_go_stale and any(map(has_failed, tasks))
            advice = " Run the same command again to ask only those that failed." if may_retry else ""
            self._aside.line("Done", tally(statuses) + advice)
        if "error" in statuses:
            return 1
        return 0 if is_all_answered else 3

    def _take_up(self, kept: KeptAnswers, fresh: bool) -> None:
        if fresh:  # also those that this run may not get to
            kept.forget(self._distinct)
        self._ended = {question: asked for question in self._distinct if (asked := kept.find(question))}
        if self._ended:
            unseen = ", and a change on a server since then would not show" if kept.may_go_stale else ""
            taken = count_of(len(self._ended), "answer")
            self._aside.line("Note", f"Using {taken} from an earlier run{unseen}. --fresh asks again.")

    def _ask_the_rest(self, toolbox: Toolbox, kept: KeptAnswers) -> None:
        config, confirm = toolbox.resources.config, confirmer(self._aside, self._yes)
        start = partial(conversation_type(), config, listener=self._view)
        needs_yes = not self._yes and any(tool.confirm for tool in toolbox.tools)
        batch = Batch(toolbox, lambda own: start(toolbox=own, confirm=confirm), needs_yes)
        self._view.is_alone = batch.at_once == 1

        self._print_in_order()
        self._view.progress(len(self._ended), len(self._distinct))
        missing = [question for question in self._distinct if question not in self._ended]
        with closing(batch.answers(missing)) as answers:
            for question, asked in answers:
                if asked.failure and self._shared.debug:
                    raise asked.failure
                self._ended[question] = asked
                kept.keep(question, asked)
                self._print_in_order()
                self._view.progress(len(self._ended), len(self._distinct))

    def _print_in_order(self) -> None:
        """As far as there is no gap."""
        while self._printed < len(self._questions) and (asked := self._ended.get(self._questions[self._printed])):
            self._print(asked)

    def _print(self, asked: Asked) -> None:
        self._printed += 1
        if asked.trace:
            self._view.answer(self._printed, asked.task, asked.trace)
        if self._shared.json:
            print_json(summary(asked.task, asked.trace))

    def _stop(self, output: Path | None, failure: ModelError | None = None) -> None:
        """JSON gets a line also for a question that was not reached, so that its lines match the file's."""
        self._view.close()
        for asked in self._answers()[self._printed :]:
            self._print(asked)
        if failure:
            self._aside.line("Failed", f"The model fails whatever it is asked. {failure}")
        unwritten = f" {output} is written once they are done." if output else ""
        self._aside.line("Stopped", f"{tally(self._statuses())} {_GO_ON}{unwritten}")

    def _answers(self) -> list[Asked]:
        """One for each question, in their order."""
        return [self._ended.get(question) or _not_asked(question) for question in self._questions]

    def _statuses(self) -> list[str]:
        return [asked.task.ending.status for asked in self._answers()]


def _not_asked(question: str) -> Asked:
    return Asked(masked(Task(Question("", question))), None)


def read_question_file(path: Path) -> list[str]:
    """`-` is stdin."""
    is_piped = str(path) == "-"
    name = "What was piped in" if is_piped else str(path)
    try:
        data = read_piped(wait=True) if is_piped else with_home(path).read_bytes()
        text = decode(data)
    except OSError as error:
        raise UsageError(f"Cannot read the questions. {describe(error)}") from error
    except ValueError as error:
        raise UsageError(f"{name} is not a text file. {_WANTED}. To ask about a document, give it to -d") from error
    if suffix_for(data) not in (".txt", ".csv") or _DATA.match(text):
        raise UsageError(f"{name} is a document or data, and no list of questions. {_WANTED}")

    lines = _column(text, name) if path.suffix.lower() in (".csv", ".tsv") else text.split("\n")
    questions = [_BULLET.sub("", line.strip()) for line in lines if line.strip()]
    if not questions:
        raise UsageError(f"{name} holds no questions. {_WANTED}")
    return questions


def _column(text: str, name: str) -> list[str]:
    """A sheet's column that is headed `question`, or its only one."""
    tables = [_rows(text, delimiter, name) for delimiter in _DELIMITERS]
    for rows in tables:
        for number, row in enumerate(rows[:_TITLE_ROWS], 1):
            places = [place for place, cell in enumerate(row) if cell.strip().lower() in _HEADINGS]
            if places and len(row) > 1:
                return [below[places[0]] for below in rows[number:] if len(below) > places[0]]

    for rows in tables:
        widths = {len(row) for row in rows}
        if len(rows) > 1 and len(widths) == 1 and widths != {1}:
            raise UsageError(f"{name} has {len(rows[0])} columns: put the heading `question` over the one to ask")

    # With one column there is no delimiter, and a comma may stand outside quotes.
    cells = [row[0] for row in _rows(text, "\0", name)]
    return cells[1:] if cells and cells[0].strip().lower() in _HEADINGS else cells


def _rows(text: str, delimiter: str, name: str) -> list[list[str]]:
    try:
        return [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if "".join(row).strip()]
    except csv.Error as error:
        raise UsageError(f"{name} cannot be read as a table ({error}). {_WANTED}") from error
