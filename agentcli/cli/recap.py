"""What a resumed chat opens with: its last answers, and what has changed in its files."""

from collections import Counter
from pathlib import Path
from typing import Any

from agentcli.config.loading import folder_of
from agentcli.config.paths import resolve
from agentcli.render.safe import plain
from agentcli.render.terminal.view import RunView
from agentcli.text.names import encodable
from agentcli.text.sentences import count_of
from agentcli.tools.documents.results import some_of
from agentcli.trace.events import Documents
from agentcli.trace.file import Trace
from agentcli.trace.task import Task, files_at_hand, tasks_of

_TURNS_SHOWN = 3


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
