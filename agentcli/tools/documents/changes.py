"""The tool that reports what changed between versions of a document."""

from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from agentcli.analysis.changes import report_changes
from agentcli.analysis.reading import with_note
from agentcli.analysis.versions import in_order, shared_words, versions_in
from agentcli.config.settings import nearest
from agentcli.documents.index import DocumentIndex
from agentcli.errors import ToolError
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.tools.base import Arguments, Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.documents.results import START, some_of, with_the_way_on

DESCRIPTION = (
    "Lists the sentences and table rows that were added, removed or changed between versions of a document. "
    "Input: a section or topic, and the periods if not all; or nothing, for every change."
)
NO_VERSIONS = "No two of the documents are versions of each other. Name two files as `old` and `new`, or use compare."
_UNRELATED = 0.25


class ChangesArguments(Arguments):
    query: str = Field("", description="A section, topic or question, with the periods if not all")
    old: str = Field("", description="The older file, if the choice or the order is not plain")
    new: str = Field("", description="The newer file")
    start: int = Field(0, ge=0, description=START)


class ChangesTool(Tool):
    takes: ClassVar[type[Arguments]] = ChangesArguments

    def perform(self, arguments: ChangesArguments, context: ToolContext) -> ToolResult:
        versions = self._named(arguments) if arguments.old or arguments.new else self._asked_about(arguments.query)
        if not versions:
            return ToolResult(NO_VERSIONS, "empty")
        self.resources.library.refresh(versions)
        result = report_changes(
            versions, arguments.query, brief=context.tight, exactly=False, tokens=context.observation_tokens,
            start=arguments.start, ordered=bool(arguments.old or arguments.new),
        )  # fmt: skip
        assert result is not None
        if not (arguments.old or arguments.new) and (note := self._passed_over(versions, arguments.query)):
            result = with_note(replace(result, statement=f"{result.statement}\n\n{note}"), note)
        return with_the_way_on(result, arguments)

    def _asked_about(self, query: str) -> list[DocumentIndex]:
        library = self.resources.library
        selection = library.select(Query(query))
        if versions := versions_in(selection.indexes):
            return versions
        for chosen in selection.indexes[::-1]:  # one version was named: it changed from the one before
            if chosen in (family := versions_in(library.relatives(chosen), like=chosen)):
                at = family.index(chosen)
                return family[max(at - 1, 0) : max(at + 1, 2)]
        pair = list(library.indexes) if len(library.indexes) == 2 else selection.indexes
        is_meant = len(pair) == 2 and (selection.is_named or len(library.indexes) == 2)
        return in_order(pair) if is_meant and shared_words(*pair) >= _UNRELATED else []

    def _named(self, arguments: ChangesArguments) -> list[DocumentIndex]:
        """If only one is named, the other is its neighbour among the versions."""
        named = [self._file(name) for name in (arguments.old, arguments.new) if name]
        if len(named) == 2:
            if named[0] is named[1]:
                raise ToolError(f"`old` and `new` are both {named[0].name}: name two files")
            return named
        family = versions_in(self.resources.library.relatives(named[0]), like=named[0])
        if named[0] not in family:
            return []
        at = family.index(named[0])
        others = family[at + 1 :] + family[:at][::-1] if arguments.old else family[:at][::-1] + family[at + 1 :]
        return [named[0], others[0]] if arguments.old else [others[0], named[0]]

    def _file(self, name: str) -> DocumentIndex:
        """By its name, its path or its tool's name."""
        library, wanted = self.resources.library, name.casefold().removeprefix("./")
        chosen = library.select(Query(name)).indexes
        near = list(dict.fromkeys([*chosen, *(library.relatives(chosen[0]) if chosen else ())]))
        found = [index for index in near if wanted in _spellings(index)]
        if len(found) > 1:
            raise ToolError(f"'{name}' may be {some_of([index.name for index in found])}: name one in full")
        if not found:
            raise ToolError(f"There is no document '{name}': {nearest(name, [index.name for index in near])}")
        return found[0]

    def _passed_over(self, versions: list[DocumentIndex], query: str) -> str:
        fitting = self.resources.library.select(Query(query)).indexes
        others = versions_in([index for index in fitting if index not in versions])
        names = some_of([index.name for index in others])
        return f"Not compared: {names}, which are versions of another document." if others else ""


def _spellings(index: DocumentIndex) -> set[str]:
    path = index.file.path
    endings = ("/".join(path.parts[-count:]) for count in range(1, len(path.parts)))
    names = (index.name, str(path), path.stem, f"{path.parent.name}_{path.stem}", f"{path.stem}_{path.suffix[1:]}")
    return {name.casefold() for name in (*names, *endings)}
