"""Runs each question in a fresh conversation. The traces are the record, so a stopped evaluation resumes from them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from agentcli.agents.agent import Agent
from agentcli.agents.batch import MOST_FAILURES
from agentcli.agents.kept_answers import settings_key
from agentcli.config.settings import Config, ToolEntry
from agentcli.errors import AgentError, ModelError, UsageError
from agentcli.evals.questions import EvalQuestion
from agentcli.evals.scoring import Score, score
from agentcli.storage import short_hash
from agentcli.tools.base import api_name
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.file import read_trace
from agentcli.trace.task import Task, tasks_of


def with_sources_beside(config: Config, folder: Path) -> Config:
    """When no tools were asked for, a `docs` folder or an `articles.jsonl` beside the question file is the source."""
    if any(entry.file or entry.values["type"] not in ("wikipedia", "calculator") for entry in config.tools):
        return config
    for kind, name in (("documents", "docs"), ("wikipedia", "articles.jsonl")):
        if (folder / name).exists():
            return replace(config, tools=(ToolEntry({"type": kind, "path": str(folder / name)}), *config.tools[1:]))
    return config


def run_questions(
    questions: Sequence[EvalQuestion], config: Config, beside: Path, out: Path, fresh: bool
) -> Iterator[Score]:
    model = api_name(config.model.name or "default")[-40:]
    folder = out / f"{config.agent.type or 'default'}-{model}-{settings_key(config)[:8]}"
    toolbox: Toolbox | None = None
    failures = 0
    with ExitStack() as stack:
        for question in questions:
            name = api_name(question.id)
            path = folder / (f"{name}.jsonl" if name == question.id else f"{name}-{short_hash(question.id)[:6]}.jsonl")
            task = None if fresh else _finished(path, question)
            if task is None:
                own = replace(config, tools=tools_for(question, config.tools, beside))
                if toolbox is None or toolbox.resources.config.tools != own.tools:
                    stack.close()
                    toolbox = stack.enter_context(Toolbox(own))
                path.unlink(missing_ok=True)
                with Agent(own, trace=path, toolbox=toolbox) as agent:
                    task = agent.create_task(question.question)
                    try:
                        agent.finalize(task)
                        failures = 0
                    except ModelError:
                        if (failures := failures + 1) >= min(MOST_FAILURES, len(questions)):
                            raise
            yield score(question, task, str(path))


def _finished(path: Path, question: EvalQuestion) -> Task | None:
    with suppress(AgentError):
        tasks = tasks_of(read_trace(path).events)
        return next((task for task in tasks if task.is_done and task.question.text == question.question.strip()), None)
    return None


def tools_for(question: EvalQuestion, tools: tuple[ToolEntry, ...], beside: Path) -> tuple[ToolEntry, ...]:
    """The files that the question names take the place of the others of their kind."""
    docs, dbs = question.docs, question.dbs
    if question.db and not any(entry.values.get("type") == "sql" for entry in tools):
        dbs = [question.db]
    if question.items is not None and not (docs or dbs or question.db):
        docs = list(dict.fromkeys(source.doc for source in question.sources))
    if not docs and not dbs:
        return tools
    own = [ToolEntry({"type": "documents", "path": _located(name, "docs", question, beside)}) for name in docs]
    own += [ToolEntry({"type": "sql", "path": _located(name, "db", question, beside)}) for name in dbs]
    replaced = {"document", "documents", "sql"} if docs or question.dbs else set()
    kept = (e for e in tools if e.values["type"] not in replaced and (e.file or e.values["type"] != "wikipedia"))
    return (*own, *kept)


def _located(name: str, folder: str, question: EvalQuestion, beside: Path) -> str:
    for path in (beside / folder / name, beside / name, beside.parent / name):
        if path.exists():
            return str(path)
    raise UsageError(f"Question {question.id} needs {name}, which is not in {beside / folder}")
