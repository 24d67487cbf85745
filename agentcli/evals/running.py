"""Runs each question in a fresh conversation. The traces are the record, so a stopped evaluation resumes from them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from agentcli.agents.agent import Agent
from agentcli.config.settings import Config, ToolEntry
from agentcli.errors import AgentError, ModelError, UsageError
from agentcli.evals.questions import EvalQuestion
from agentcli.evals.scoring import Score, score
from agentcli.storage import short_hash
from agentcli.tools.base import api_name
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.file import read_trace
from agentcli.trace.task import Task, tasks_of

_MOST_FAILURES = 3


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
    identity = (
        config.model,
        config.embeddings,
        config.retrieval,
        config.agent,
        config.context,
        [t.values for t in config.tools],
    )
    model = api_name(config.model.name or "default")[-40:]
    folder = out / f"{config.agent.type or 'zero-shot'}-{model}-{short_hash(identity)[:8]}"
    toolboxes: dict[str | None, Toolbox] = {}
    failures = 0
    with ExitStack() as stack:
        for question in questions:
            name = api_name(question.id)
            path = folder / (f"{name}.jsonl" if name == question.id else f"{name}-{short_hash(question.id)[:6]}.jsonl")
            task = None if fresh else _finished(path, question)
            if task is None:
                own = _for_question(config, question, beside)
                if question.db not in toolboxes:
                    toolboxes[question.db] = stack.enter_context(Toolbox(own))
                path.unlink(missing_ok=True)
                with Agent(own, trace=path, toolbox=toolboxes[question.db]) as agent:
                    task = agent.create_task(question.question)
                    try:
                        agent.finalize(task)
                        failures = 0
                    except ModelError:
                        if (failures := failures + 1) >= min(_MOST_FAILURES, len(questions)):
                            raise
            yield score(question, task, str(path))


def _finished(path: Path, question: EvalQuestion) -> Task | None:
    with suppress(AgentError):
        tasks = tasks_of(read_trace(path).events)
        return next((task for task in tasks if task.is_done and task.question.text == question.question.strip()), None)
    return None


def _for_question(config: Config, question: EvalQuestion, beside: Path) -> Config:
    if question.db is None or any(entry.values.get("type") == "sql" for entry in config.tools):
        return config
    path = next((path for path in (beside / "db" / question.db, beside / question.db) if path.is_file()), None)
    if path is None:
        raise UsageError(f"Question {question.id} needs the database {question.db}, which is not in {beside / 'db'}")
    others = (entry for entry in config.tools if entry.file or entry.values["type"] != "wikipedia")
    return replace(config, tools=(ToolEntry({"type": "sql", "path": str(path)}), *others))
