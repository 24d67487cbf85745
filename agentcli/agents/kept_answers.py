"""Finds the trace in which a question was already answered, from the same sources and with the same settings."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from agentcli.agents.batch import Asked
from agentcli.config.paths import resolve
from agentcli.config.places import named_paths
from agentcli.config.settings import Config
from agentcli.documents import store
from agentcli.errors import AgentError
from agentcli.storage import short_hash, stamp
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import UNFINISHED, Documents
from agentcli.trace.file import read_trace
from agentcli.trace.task import Task, tasks_of

_DAY = 24 * 3600
_SELF_CONTAINED = {"calculator", "changes", "collection", "compare", "document", "find_tools", "library", "llm"}
"""The kinds of tool that read nothing but the documents."""


def settings_key(config: Config) -> str:
    tools = [entry.values for entry in config.tools]
    return short_hash((config.model, config.embeddings, config.retrieval, config.agent, config.context, tools))


class KeptAnswers:
    def __init__(self, toolbox: Toolbox) -> None:
        self._versions = toolbox.file_versions()
        self._key = _key_of(toolbox, self._versions)
        self.may_go_stale = not all(tool.kind in _SELF_CONTAINED or tool.files for tool in toolbox.tools)
        """A server or the user's own code is among the sources, and a change there cannot be seen."""

    def find(self, question: str) -> Asked | None:
        with suppress(AgentError, ValueError):  # none was kept, or its trace is gone or damaged
            path, task_id, kept_at = json.loads(store.load_part(short_hash(self._key, question)) or b"")
            trace = read_trace(Path(path))
            task = next((task for task in tasks_of(trace.events) if task.id == task_id), None)
            if task and trace.is_made_here and self._still_holds(task, time.time() - kept_at):
                return Asked(task, trace.path)
        return None

    def keep(self, question: str, asked: Asked) -> None:
        value = [str(asked.trace), asked.task.id, time.time()]
        store.save_part(short_hash(self._key, question), json.dumps(value).encode(), compress=False)

    def forget(self, questions: Iterable[str]) -> None:
        for question in questions:
            store.save_part(short_hash(self._key, question), b"", compress=False)

    def _still_holds(self, task: Task, age: float) -> bool:
        if has_failed(task):
            return False
        is_dated = self.may_go_stale or any(step.result.sql for step in task.completed_steps)  # SQL knows today's date
        if is_dated and age > _DAY:
            return False

        # A file may have been edited while the list was being asked, and put back since.
        read = (item for event in task.all(Documents) for item in event.digests.items())
        return all(self._versions.get(path, digest) == digest for path, digest in read)


def has_failed(task: Task) -> bool:
    """Whether a second try may do better: the model, a tool or the judge failed."""
    return task.ending.status in UNFINISHED or task.ending.judge_failed


def _key_of(toolbox: Toolbox, versions: dict[str, str]) -> str:
    """Of all that an answer depends on, apart from its question."""
    config, library, model = toolbox.resources.config, toolbox.resources.library, toolbox.resources.model
    program = (version("agentcli"), store.READER_VERSION, store.MARKUP_VERSION)
    weights = stamp(Path(model.endpoint.model)) if model.endpoint.embedded else None
    answerer = (model.endpoint.name, model.endpoint.base_url, model.profile, weights)

    collections = (config.store, [collection.revision() for collection in library.collections])
    named = (resolve(text, entry.folder) for entry in config.tools for text in named_paths(entry.values))
    others = [stamp(path) for path in named if str(path) not in versions]  # such as a Python tool's code
    sources = (sorted(versions.items()), library.skipped, collections, others)
    return short_hash(program, settings_key(config), answerer, sources)
