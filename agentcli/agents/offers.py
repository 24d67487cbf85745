"""What `serve` offers another assistant: the configured tools, `ask` and `extract`. It knows no protocol."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

from pydantic import Field, ValidationError

from agentcli.agents.agent import Agent
from agentcli.agents.extraction import ExtractionRun
from agentcli.agents.worker import is_tight
from agentcli.agents.workers.functions import api_names
from agentcli.config.settings import Config, ToolEntry, checked, nearest
from agentcli.documents.pictures.cache import load_picture
from agentcli.errors import AgentError, ToolError, UsageError
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.evidence.observation import observation_text
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.documents.results import START
from agentcli.tools.registry import TOOL_TYPES, tool_module
from agentcli.tools.sheets import SheetTool
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Listener
from agentcli.trace.task import result_fields

ASK = (
    "Answers a question from these documents, databases and tools, and checks each claim against its source. "
    "Rely on the answer only if `status` is `answered`: with `unverified`, `claims` says what could not be traced; "
    "with `not_found`, the sources do not hold it. A call remembers no earlier one."
)
EXTRACT = (
    "Makes a table with a row for every document and a column for each question. Every value has its quote and "
    "place, and is null where the document does not say. Use it for questions about all the files."
)
DOCUMENT = "Searches or reads one of the {count} documents, which `library` lists."
SHEET = "Queries one of the {count} sheets, which `library` lists, as a read-only SQLite database."
_FEW_SHEETS = 5
_MOST_DOCUMENT_TOOLS = 30
"""A client puts every tool in its prompt, and some take no more than 40."""
_ONLY_READ = {"calculator", "changes", "collection", "compare", "document", "library", "llm", "sql", "wikipedia"}
_TABLE_CHARACTERS = 40_000
_NAMING = ("name", "path", "function", "type")
_RECEIPTS = ("answer", "status", "error", "note", "warnings", "claims", "sources", "figures", "read", "trace")


@dataclass(frozen=True)
class Reply:
    text: str
    data: dict[str, Any] | None = None
    failed: bool = False
    pictures: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class Offer:
    name: str
    description: str
    parameters: dict[str, Any]
    run: Callable[[dict[str, Any], Listener], Reply]
    """Raises AgentError. Offers share their tools and model, so only one may run at a time."""
    only_reads: bool


class AskArguments(Arguments):
    question: str = Field(min_length=1, description="The whole question, in plain words")


class ExtractArguments(Arguments):
    questions: dict[str, str | dict[str, str | list[str]]] | list[str] = Field(
        description='A question for each column, such as {"law": "Which law governs the agreement?"}. In its place, '
        '{"question": …, "type": …} gives a number, date, boolean or list, and {"question": …, "choices": […]} a choice'
    )
    start: int = Field(0, ge=0, description=START)


def without_confirmed(config: Config) -> tuple[Config, list[str]]:
    """The config less the tools that need a person's yes, and their names.

    They are not built at all, so that neither `ask` nor `library` can reach what they read.
    """
    held = [entry for entry in config.tools if _needs_confirmation(entry)]
    names = [next(str(entry.values[key]) for key in _NAMING if entry.values.get(key)) for entry in held]
    kept = tuple(entry for entry in config.tools if entry not in held)
    if not kept:
        reason = "every tool needs confirmation" if held else "name documents with -d, or a config with -c"
        raise UsageError(f"There is nothing to serve: {reason}")
    return replace(config, tools=kept), names


def offers_of(toolbox: Toolbox) -> list[Offer]:
    tools = [tool for tool in toolbox.tools if tool.kind != "find_tools"]
    documents = [tool for tool in tools if isinstance(tool, DocumentTool)]
    only_reads = all(tool.kind in _ONLY_READ for tool in tools)
    own = [Offer("ask", ASK, AskArguments.model_json_schema(), partial(_ask, toolbox), only_reads)]
    if toolbox.resources.library.indexes or toolbox.resources.sheets.files:
        own.append(Offer("extract", EXTRACT, ExtractArguments.model_json_schema(), partial(_extract, toolbox), True))
    if len(documents) > _MOST_DOCUMENT_TOOLS:
        tools = [tool for tool in tools if not isinstance(tool, DocumentTool)]
        own.append(_any_document(documents))
    sheets = [tool for tool in tools if isinstance(tool, SheetTool)]
    if len(sheets) > _FEW_SHEETS and len(tools) > _MOST_DOCUMENT_TOOLS:
        tools = [tool for tool in tools if not isinstance(tool, SheetTool)]
        own.append(_any_of("sheet", SHEET, {tool.name: tool for tool in sheets}, toolbox.find))
    names = api_names(tools)
    taken = {*names.values(), *(offer.name for offer in own)}
    for tool in tools:
        name = names[tool.name]
        if any(offer.name == name for offer in own):
            name = next(f"{name}_{n}" for n in range(2, len(taken) + 2) if f"{name}_{n}" not in taken)
        own.append(Offer(name, tool.description, tool.parameters, partial(_call, tool), tool.kind in _ONLY_READ))
    return own


def _needs_confirmation(entry: ToolEntry) -> bool:
    if "confirm" not in entry.values or entry.kind not in TOOL_TYPES:
        return False
    values = entry.values | {"type": entry.kind}
    return bool(checked(tool_module(entry.kind).Settings, values, entry.file, entry.place).confirm)


def _any_document(documents: list[DocumentTool]) -> Offer:
    by_name = {name: tool for tool in documents for name in (tool.name, tool.index.name)}
    return _any_of("document", DOCUMENT, {tool.index.name: tool for tool in documents}, by_name.get)


def _any_of(kind: str, description: str, tools: Mapping[str, Tool], find: Callable[[str], Tool | None]) -> Offer:
    """One offer in the place of many like tools, which takes the name of one as `doc`."""

    def run(given: dict[str, Any], listener: Listener) -> Reply:
        name = str(given.get("doc", ""))
        tool = find(name)
        if tool is None or not any(tool is own for own in tools.values()):
            raise ToolError(f"There is no {kind} '{name}': {nearest(name, list(tools))}")
        return _call(tool, {key: value for key, value in given.items() if key != "doc"}, listener)

    shared = next(iter(tools.values())).parameters["properties"]
    properties = {"doc": {"type": "string", "description": "Its name"}, **shared}
    parameters = {"type": "object", "properties": properties, "required": ["doc"]}
    return Offer(kind, description.format(count=len(tools)), parameters, run, only_reads=True)


def _call(tool: Tool, given: dict[str, Any], listener: Listener) -> Reply:
    resources, arguments = tool.resources, tool.arguments(given)
    resources.activity = listener.activity
    # The reader is the client's model. Ours only writes the SQL for a question, and a small one needs guiding.
    writes_sql = tool.kind == "sql" and "query" in arguments and tool.takes_prose(arguments["query"])
    tight = writes_sql and is_tight(resources.config.agent, resources.model)
    result = tool.call(arguments, resources.context(tight))
    warnings = filter(None, (*result.warnings, result.advice))
    text = "\n".join([observation_text(result), *(f"Warning: {warning}" for warning in warnings)])
    pictures = tuple(filter(None, (load_picture(piece.picture) for piece in result.evidence)))
    return Reply(text, _data(result) | {"observation": text}, result.status == "error", pictures)


def _data(result: ToolResult) -> dict[str, Any]:
    """Without the list of all changes, which may be far longer than a model can read."""
    sources = [_source(item) for item in result.evidence if item.kind in ("passage", "cell", "article")]
    return result_fields(replace(result, changes=())) | {"sources": sources, "more": result.more}


def _source(item: Evidence) -> dict[str, Any]:
    known = {"section": item.section, "line": item.line, "picture": bool(item.picture)}
    return {"id": item.id, "doc": item.doc, "page": item.page} | {key: value for key, value in known.items() if value}


def _ask(toolbox: Toolbox, given: dict[str, Any], listener: Listener) -> Reply:
    with _explained("ask"):
        question = AskArguments.model_validate(given).question
    toolbox.resources.activity = listener.activity
    with Agent(toolbox.resources.config, listener=listener, toolbox=toolbox.apart()) as agent:
        task = agent.create_task(question)
        try:
            agent.finalize(task)
        except KeyboardInterrupt:  # how a listener cancels
            if task.answer is None:
                agent.stop(task, "interrupted")
        except AgentError:
            if task.answer is None:
                raise
        result = agent.result(task)
    data = {key: result.json[key] for key in _RECEIPTS if key in result.json}
    return Reply(json.dumps(data, ensure_ascii=False), data, failed=result.status == "error")


def _extract(toolbox: Toolbox, given: dict[str, Any], listener: Listener) -> Reply:
    """Cells are kept, so a call for the rest of a long table asks the model nothing."""
    with _explained("extract"):
        asked = ExtractArguments.model_validate(given)
    with closing(ExtractionRun(toolbox.resources.config, asked.questions, listener=listener)) as run:
        run.read()
        table = run.result
    data = table.json
    rows = data["rows"][asked.start :]
    sizes = accumulate(len(json.dumps(row, ensure_ascii=False)) for row in rows)
    count = max(sum(size <= _TABLE_CHARACTERS for size in sizes), 1)
    more = {"questions": asked.questions, "start": asked.start + count} if count < len(rows) else None
    data |= {"rows": rows[:count], "coverage": table.coverage, "more": more}
    return Reply(json.dumps(data, ensure_ascii=False), data, failed=table.status == "error")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems = "; ".join(f"{item['loc'][0]}: {item['msg']}" for item in error.errors())
        raise ToolError(f"Invalid input for {name}: {problems}") from error
