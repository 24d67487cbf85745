"""What `doctor` checks. Each failure's message already says how to mend it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from langchain_core.messages import HumanMessage

from agentcli.agents.registry import check_agent_type
from agentcli.config.addresses import cited
from agentcli.config.places import named_paths
from agentcli.config.settings import Config, ToolEntry
from agentcli.errors import AgentError, describe
from agentcli.models.chat import Model
from agentcli.models.embeddings import Embedder
from agentcli.models.profile import ModelProfile
from agentcli.models.replies import ReplyCut
from agentcli.models.request import Request
from agentcli.secrets import redact
from agentcli.storage import cache_folder, traces_folder
from agentcli.text.sentences import count_of
from agentcli.tools.sql.tool import SqlTool
from agentcli.tools.toolbox import Toolbox
from agentcli.tools.wikipedia.tool import WikipediaTool


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "warning", "failed"]
    detail: str


def examine(load: Callable[[], Config]) -> Iterator[Finding]:
    try:
        config = load()
        check_agent_type(config)
    except AgentError as error:
        yield Finding("config", "failed", redact(str(error)))
        return
    yield Finding(
        "config", "ok", ", ".join(str(file.path) for file in config.files) or "none was found; using flags and defaults"
    )
    checks: list[tuple[str, Callable[[], Iterator[Finding]]]] = [
        ("folders", _folders),
        ("model", partial(_model, config)),
    ]
    if config.embeddings.name:
        checks.append(("embeddings", partial(_embeddings, config)))
    checks += [(str(entry.values.get("type", "tool")), partial(_tool, config, entry)) for entry in config.tools]
    for subject, check in checks:
        try:
            yield from check()
        except (AgentError, OSError) as error:
            yield Finding(subject, "failed", redact(describe(error)))


def _folders() -> Iterator[Finding]:
    for folder in (cache_folder(), traces_folder()):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise AgentError(
                f"Cannot write to {folder}: {error.strerror}. Set AGENTCLI_HOME to another folder"
            ) from error
    yield Finding("folders", "ok", f"cache in {cache_folder()}, traces in {traces_folder()}")


def _model(config: Config) -> Iterator[Finding]:
    model = Model(config.model.model_copy(update={"timeout": min(config.model.timeout, 30), "max_reply_tokens": 16}))
    endpoint = model.endpoint
    if model.needs_download():
        yield Finding(
            "model", "warning", f"{endpoint.name} is not downloaded yet; the first question that needs it fetches it"
        )
        return
    with suppress(ReplyCut):  # any start of a reply shows that it works
        model.complete(Request([HumanMessage("Say OK.")], brief=2))
    yield Finding("model", "ok", f"{endpoint.name} {endpoint.where} replies ({_abilities(model.profile)})")
    yield Finding("key", "ok", f"{endpoint.key_variable} is accepted" if endpoint.key else "none is needed")


def _abilities(profile: ModelProfile) -> str:
    flags = {"small": profile.small, "native tool calls": profile.tool_calling, "thinking": profile.thinking}
    return ", ".join([f"{profile.context:,} tokens", *(name for name, has in flags.items() if has)])


def _embeddings(config: Config) -> Iterator[Finding]:
    size = Embedder(config.embeddings).question("test").shape[1]
    yield Finding("embeddings", "ok", f"{config.embeddings.name} gives {size} dimensions")


def _tool(config: Config, entry: ToolEntry) -> Iterator[Finding]:
    with Toolbox(replace(config, tools=(entry,))) as toolbox:
        kind, first = str(entry.values["type"]), next(iter(toolbox.tools), None)
        indexes, sheets = toolbox.resources.library.indexes, toolbox.resources.sheets.files
        yield from (Finding(kind, "warning", warning) for warning in toolbox.resources.warnings)
        if entry.kind == "collection":
            yield Finding(kind, "ok", f"{entry.values['name']}: {len(indexes):,} in the store")
        elif indexes or sheets:
            pages = count_of(sum(index.metadata.pages for index in indexes), "page")
            counts = [f"{len(indexes)} read, {pages}"] if indexes else []
            counts += [count_of(len(sheets), "sheet")] if sheets else []
            paths = ", ".join(map(cited, named_paths(entry.values)))
            yield Finding(kind, "ok", redact(f"{paths}: {'; '.join(counts)}"))
        elif isinstance(first, SqlTool):
            first.database.run("SELECT 1")
            tables = count_of(len(first.database.tables), "table")
            yield Finding(kind, "ok", f"{first.database.label}: {tables}, read-only")
        elif isinstance(first, WikipediaTool):
            first.articles.similar("water")
            yield Finding(kind, "ok", "it answers a search")
        else:
            yield Finding(kind, "ok", ", ".join(tool.name for tool in toolbox.tools))
