"""The chat: its prompt, its slash commands, and what it opens with when it is resumed."""

import os
import re
import shlex
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentcli.cli.driving import Driver
from agentcli.cli.prompts import at_terminal
from agentcli.config.loading import folder_of
from agentcli.config.paths import resolve
from agentcli.config.settings import nearest
from agentcli.errors import AgentError, UsageError
from agentcli.render.safe import plain
from agentcli.render.terminal.tables import grid
from agentcli.render.terminal.view import RunView
from agentcli.storage import traces_folder
from agentcli.text.names import encodable
from agentcli.text.sentences import count_of
from agentcli.tools.documents.results import some_of
from agentcli.trace.events import Documents
from agentcli.trace.file import Trace, free_name, read_trace
from agentcli.trace.names import name_of, naming
from agentcli.trace.task import Task, files_at_hand, tasks_of

COMMANDS = {
    "/help": "List these commands",
    "/tools": "List the tools",
    "/sources": "Show the last answer's sources",
    "/save": "Write the last answer as a memo: /save FILE, or /save all FILE. The suffix gives the form",
    "/add": "Add a document, sheet, folder, glob or address: /add FILE",
    "/model": "Show the model, or switch: /model NAME",
    "/name": "Show the chat's name, or give it one: /name NAME",
    "/clear": "Forget the conversation so far",
    "/exit": "Leave (or Ctrl-D). Ctrl-C stops only the current turn",
}
_TURNS_SHOWN = 3


def converse(driver: Driver) -> None:
    view, read = driver.view, _reader()
    view.shows_question = not at_terminal()
    if at_terminal():
        view.console.print(plain("Ask a question. /help lists the commands.", "dim"))
    while True:
        try:
            line = read().strip()
            name, _, argument = line.partition(" ")
            if name.lower() in ("/exit", "/quit"):
                break
            if name.startswith("/") and name[1:].isalpha():
                _command(driver, name.lower(), argument.strip().strip("'\""))
            elif line:
                driver.drive(driver.agent.create_task(line))
        except EOFError:
            break
        except KeyboardInterrupt:
            view.activity("")
        except AgentError as error:
            view.activity("")
            view.line("Failed", str(error))
    session = driver.agent.session
    called = name_of(session.path) if session.is_saved else ""
    if (session.tasks or called) and not driver.shared.quiet:
        view.line("Saved", f"Go on with: agentcli chat --resume {_typed(called) or session.path}")


def _typed(name: str) -> str:
    """As the shell takes it."""
    if not name or re.fullmatch(r"[\w.-]+", name):
        return name
    return f'"{name}"' if os.name == "nt" else shlex.quote(name)


def _reader() -> Callable[[], str]:
    if not at_terminal():
        return input
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import WordCompleter
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.output import create_output

    history = traces_folder().parent / "chat-history"
    history.parent.mkdir(parents=True, exist_ok=True)
    history.touch(0o600)
    session = PromptSession[str](
        "you> ", history=FileHistory(history), completer=WordCompleter(list(COMMANDS), sentence=True),
        complete_while_typing=False, output=create_output(sys.stderr),
    )  # fmt: skip
    return session.prompt


def _command(driver: Driver, name: str, argument: str) -> None:
    agent, view = driver.agent, driver.view
    match name:
        case "/help":
            view.console.print(grid(("Command", "What it does"), COMMANDS.items()))
        case "/tools":
            view.console.print(grid(("Tool", "Description"), ((t.name, t.description) for t in agent.toolbox.tools)))
        case "/sources":
            answers = [task.answer for task in agent.tasks if task.answer and task.is_done]
            if answers and answers[-1].sources:
                view.sources(answers[-1])
            else:
                view.line("Sources", "The last answer has none." if answers else "Nothing has been answered yet.")
        case "/save":
            _save(driver, argument)
        case "/add":
            if not argument:
                raise UsageError("Say what to add: /add FILE")
            view.line("Tools", ", ".join(agent.add_documents(argument)) or "That is already loaded.")
        case "/model":
            if argument:
                current = {"model": agent.model.endpoint.name, "base_url": agent.config.model.base_url}
                agent.use_model(
                    replace(driver.shared, base_url=None).load(agent.config.setup | current, model=argument)
                )
            view.line("Model", f"{agent.model.endpoint.name} {agent.model.endpoint.where}")
        case "/name":
            own = agent.session.path if agent.session.is_saved else None
            if argument:
                agent.session.emit(naming(free_name(argument, own)))
            else:
                view.line("Name", (own and name_of(own)) or "This chat has none. Give it one with /name NAME")
        case "/clear":
            agent.forget()
        case _:
            raise UsageError(f"There is no command {name}: {nearest(name, COMMANDS)}")


def _save(driver: Driver, argument: str) -> None:
    from agentcli.cli.outputs import check_outputs
    from agentcli.cli.saving import events_of, save_answers

    is_all = argument.startswith("all ")
    name = argument.removeprefix("all ").strip().strip("'\"")
    if not name:
        raise UsageError("Say where to write it: /save memo.docx")
    if not any(task.is_done for task in driver.agent.tasks):
        raise UsageError("Nothing has been answered yet")

    setup, trace = driver.agent.config.setup, driver.agent.session.path
    check_outputs({"-o": Path(name)}, setup, read_trace(trace) if trace.is_file() else None, extracting=False)
    try:
        save_answers(Path(name), events_of(driver.agent.tasks), setup, is_chat=is_all, only_last=not is_all)
    except OSError as error:
        raise AgentError(f"Cannot write {name}: {error.strerror}") from error


def show_last_turns(saved: Trace, view: RunView, quiet: bool) -> None:
    tasks = tasks_of(saved.events)
    cleared = max((number for number, task in enumerate(tasks, 1) if task.notes("cleared")), default=0)
    remembered = tasks[cleared:]
    shown = [] if quiet else remembered[-_TURNS_SHOWN:]
    if not tasks:
        return

    text = f"{count_of(len(remembered), 'earlier turn')}{' since /clear' if cleared else ''}."
    if 0 < len(shown) < len(remembered):
        text += f" These are the last {len(shown)}; `agentcli replay` shows all."
    view.line("Memory", text)
    for task in shown:
        _show_turn(task, view)
    if shown:
        view.console.print()


def _show_turn(task: Task, view: RunView) -> None:
    """As `replay -q` would, so that a doubtful answer stays marked. Stdout is left to new answers."""
    view.console.print()
    view.line("Question", plain(task.question.text, "bold"))
    if task.answer:
        RunView(view.console, view.console, quiet=True).event(task.answer)
    else:
        view.line("Status", "Interrupted.")


def show_changed_files(saved: Trace, now: dict[str, str], view: RunView) -> None:
    """Chats of older releases list only the files that they read, of which the runner tells."""
    before = files_at_hand(tasks_of(saved.events))
    if not before:
        return
    changes = {
        "Changed": {path for path in before.keys() & now.keys() if before[path] != now[path]},
        "New": now.keys() - before.keys(),
        "Gone or unreadable": before.keys() - now.keys(),
    }
    uses = Counter(Path(path).name for path in before | now)
    sentences = []
    for what, paths in changes.items():
        names = sorted(encodable(path if uses[Path(path).name] > 1 else Path(path).name) for path in paths)
        if names:
            sentences.append(f"{what} since the last question: {some_of(names)}.")
    view.line("Files", "\n".join(sentences) or "None has changed since the last question.")


def without_deleted(saved: Trace) -> dict[str, Any]:
    """The chat's setup, less the files that were named one by one and are gone, as long as another is left."""
    setup = saved.setup
    had = {path for event in saved.events if isinstance(event, Documents) for path in event.at_hand or event.digests}

    def is_deleted(name: str) -> bool:
        path = resolve(name, folder_of(setup))
        return str(path) in had and not path.exists()

    left = {flag: [name for name in setup.get(flag) or () if not is_deleted(name)] for flag in ("docs", "dbs")}
    return setup | left if any(left.values()) else setup
