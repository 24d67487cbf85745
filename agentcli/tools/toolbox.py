"""The tools of a run: building them, finding one by name, and choosing the few that fit a question."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from agentcli.config.settings import Config, ToolEntry
from agentcli.documents.index import DocumentIndex
from agentcli.documents.selection import MOST_DOCUMENTS
from agentcli.errors import AgentError, UsageError
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.storage import stamp
from agentcli.text.names import encodable
from agentcli.text.words import mentions, words
from agentcli.tools.base import QueryArguments, Tool
from agentcli.tools.context import Resources, ToolContext
from agentcli.tools.documents.build import across_documents, series_tool
from agentcli.tools.documents.collection import CollectionTool
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.documents.loading import NothingRead
from agentcli.tools.documents.watching import Snapshot, differences, names_files, snapshot_of
from agentcli.tools.json_schema import describe_arguments
from agentcli.tools.ranking import rank_tools
from agentcli.tools.registry import build_entry, where
from agentcli.tools.sheets import SheetTool

PROMPT_TOOLS = 12
_RETRIEVED = 4
_FEW = 7
_ALWAYS = ("calculator", "compare", "changes", "library", "find_tools")
_FIND = (
    "Finds more tools and documents than are listed here. Input: what you need. "
    "A document that a result names needs no finding: its file name is a tool, like the documents listed here."
)


@dataclass
class _Built:
    entry: ToolEntry
    tools: list[Tool]
    snapshot: Snapshot | None
    """Of its files, taken before they were read."""


class Toolbox:
    def __init__(self, config: Config, resources: Resources | None = None) -> None:
        self.resources = resources or Resources(config)
        self._built: list[_Built] = []
        self._warned: set[str] = set()
        self.tools: list[Tool] = []
        self.series: Tool | None = None
        """It is not among `tools`: only a small model's choice of rows leads to it."""
        try:
            self.add(config.tools)
        except BaseException:
            self.close()
            raise

    def add(self, entries: Iterable[ToolEntry]) -> list[Tool]:
        added: list[_Built] = []
        named: set[str] = set()
        for entry in entries:
            snapshot = self._snapshot(entry)
            tools = build_entry(entry, self.resources)
            if entry.values.get("name") and named & {tool.name for tool in tools}:
                raise UsageError(f"{where(entry)}two tools are named '{entry.values['name']}': rename one")
            named |= {tool.name for tool in tools if entry.values.get("name")}
            added.append(_Built(entry, tools, snapshot))

        self._built += added
        self._warned.update(self.resources.warnings)
        self._gather()
        return [tool for built in added for tool in built.tools]

    def refresh(self) -> list[str]:
        """Takes up the files as they are now. Gives a sentence on those that came, and one on those that went."""
        snapshots = [self._snapshot(built.entry) for built in self._built]
        if snapshots == [built.snapshot for built in self._built]:
            return []

        resources = self.resources
        before, pending = resources.paths(), len(resources.warnings)
        resources.library.forget_files()
        resources.sheets.forget()
        for built, snapshot in zip(self._built, snapshots, strict=True):
            if snapshot:
                built.tools = self._rebuilt(snapshot)
        self._gather()
        for built, snapshot in zip(self._built, snapshots, strict=True):
            built.snapshot = snapshot  # last, so that an interrupted refresh is done again

        resources.warnings[pending:] = [text for text in resources.warnings[pending:] if text not in self._warned]
        self._warned.update(resources.warnings)
        return differences(before, resources.paths())

    def apart(self) -> Self:
        """The same tools and indexes, for a question that is asked beside others and shares no state with them.

        It takes up no new files, which would pull the library from under the others. It need not be closed.
        """
        own = copy(self)
        own._built = []
        own.tools = [tool.afresh() for tool in self.tools]
        model = copy(self.resources.model)  # it shares the connection, and reports to a trace of its own
        own.resources = copy(self.resources)
        own.resources.model, own.resources.warnings = model, list(self.resources.warnings)
        return own

    def file_versions(self) -> dict[str, str]:
        """For each document and database on this machine, by path, a text that changes when it does."""
        databases = {str(path): stamp(path) or "" for tool in self.tools for path in tool.files}
        return databases | self.resources.library.digests()

    def _snapshot(self, entry: ToolEntry) -> Snapshot | None:
        is_watched = self.resources.config.watches_files and names_files(entry)
        return snapshot_of(entry, self.resources) if is_watched else None

    def _rebuilt(self, snapshot: Snapshot) -> list[Tool]:
        """What has not changed comes from the cache. Files that can no longer be read do not end the run."""
        try:
            return build_entry(snapshot.entry, self.resources) if snapshot.entry else []
        except AgentError as error:
            self.resources.warnings.append(f"Skipped: {error}")
            if isinstance(error, NothingRead):
                self.resources.library.add([], error.skipped)
            return []

    def _gather(self) -> None:
        """The entries' tools and those over all of them, each with a name of its own."""
        own = [tool for built in self._built for tool in built.tools]
        named = {tool.name for built in self._built if built.entry.values.get("name") for tool in built.tools}
        sheets = [tool for tool in own if isinstance(tool, SheetTool)]
        for sheet in sheets:
            sheet.others = sheets
        across = across_documents(self.resources, sheets)
        documents = [tool for tool in own if tool.kind in ("document", "collection")]
        needs_confirming = any(tool.confirm for tool in (*documents, *sheets))
        for tool in across:  # they read any document, also one that is only to be read on confirmation
            tool.confirm = needs_confirming
        # Its rows are shown to the model before it runs, so there could be no asking first.
        self.series = None if needs_confirming else series_tool(self.resources)
        self.tools = own + across
        if len(self.tools) > PROMPT_TOOLS:
            self.tools.append(
                FindTools(
                    name="find_tools", description=_FIND, kind="find_tools", toolbox=self, resources=self.resources
                )
            )
        _make_distinct([*self.tools, self.series] if self.series else self.tools, named)

    def find(self, name: str) -> Tool | None:
        """The tool with this name or for this file, or the one that a phrase such as "Use the Calculator" names."""
        exact = [tool for tool in (*self.tools, self.series) if tool and tool.name == name]
        exact = exact or [tool for tool in self.tools if name and _is_for_file(tool, name)]
        alike = exact or [tool for tool in self.tools if words(tool.name) == words(name) and words(name)]
        named = alike or [tool for tool in self.tools if mentions(name, tool.name)]
        longest = [tool for tool in named if not any(o is not tool and mentions(o.name, tool.name) for o in named)]
        found = alike or longest
        return found[0] if len(found) == 1 else None

    def shortlist(self, question: str) -> list[Tool]:
        """The tools for a prompt: all of them while they are few, else those that fit.

        It stays the same through a question: providers bind their caches, and a model's signed thinking, to it.
        """
        if len(self.tools) <= PROMPT_TOOLS:
            return self.tools
        general = [tool for tool in self.tools if not isinstance(tool, DocumentTool)]
        always = general if len(general) <= _FEW else [tool for tool in general if tool.kind in _ALWAYS]
        chosen = [*self.matching(question), *always]
        return list({tool.name: tool for tool in chosen}.values())

    def matching(self, question: str) -> list[Tool]:
        """The documents that the question names or fits best, and the few other tools that rank highest."""
        documents = []
        if self.resources.library.indexes:
            selection = self.resources.library.select(Query(question))
            fitting = selection.ranked[: MOST_DOCUMENTS if selection.is_named else _RETRIEVED]
            documents = [self.tool_for(index) for index in fitting]
        others = [tool for tool in self.tools if not isinstance(tool, DocumentTool) and tool.kind not in _ALWAYS]
        if len(others) > _RETRIEVED:
            others = [fit.tool for fit in rank_tools(question, others, self.resources)[:_RETRIEVED]]
        return list({tool.name: tool for tool in (*documents, *others)}.values())

    def tool_for(self, index: DocumentIndex) -> Tool:
        """The document's own tool, or its collection's."""
        own = (tool for tool in self.tools if isinstance(tool, DocumentTool) and tool.index is index)
        shared = (tool for tool in self.tools if isinstance(tool, CollectionTool) and tool.reads(index))
        return next(chain(own, shared))

    def of_kind(self, kind: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.kind == kind), None)

    def close(self) -> None:
        self.resources.closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class FindTools(Tool):
    toolbox: Toolbox

    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        lines = ["You can now use:"]
        for tool in self.toolbox.matching(arguments.query):
            lines.append(f"{tool.name}: {tool.description}")
            if not isinstance(tool, DocumentTool) and (takes := describe_arguments(tool.parameters)):
                lines.append(takes)
        return ToolResult("\n".join(lines))


def _is_for_file(tool: Tool, name: str) -> bool:
    """The name is as a result gives it: with as many of its folders as tell it apart."""
    if isinstance(tool, SheetTool):
        return name == tool.file.address or encodable(tool.file.path.as_posix()).endswith(f"/{name}")
    return isinstance(tool, DocumentTool) and tool.index.name == name


def _make_distinct(tools: list[Tool], named: set[str]) -> None:
    """Two files of one name get their folder, or failing that their extension; anything else gets a number.

    A sheet gives way to any other tool, so that a report keeps its name when a workbook is saved beside it.
    """
    taken = {tool.name.casefold() for tool in tools if not isinstance(tool, SheetTool)}
    for tool in tools:
        if isinstance(tool, SheetTool) and tool.name.casefold() in taken:
            tool.name = _with_suffix(tool.name, tool.file.path, [])
    for qualify in (_with_folder, _with_suffix):
        counts = Counter(tool.name.casefold() for tool in tools)
        for tool in tools:
            if counts[tool.name.casefold()] > 1 and tool.origin and tool.name not in named:
                twins = [other.origin for other in tools if other.origin and other.origin.stem == tool.origin.stem]
                tool.name = encodable(qualify(tool.name, tool.origin, twins))
    seen: Counter[str] = Counter()
    for tool in tools:
        seen[key := tool.name.casefold()] += 1
        if seen[key] > 1:
            tool.name = f"{tool.name}_{seen[key]}"


def _with_folder(name: str, path: Path, twins: list[Path]) -> str:
    return f"{path.parent.name}_{name}" if len({twin.parent for twin in twins}) > 1 else name


def _with_suffix(name: str, path: Path, twins: list[Path]) -> str:
    return f"{name}_{path.suffix[1:]}"
