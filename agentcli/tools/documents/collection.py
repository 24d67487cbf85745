"""The tool for a collection in the shared store: one tool, however many documents it has."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.shared.collection import StoredCollection
from agentcli.documents.shared.columns import collection_name
from agentcli.documents.shared.connection import Store
from agentcli.documents.shared.index import StoredIndex
from agentcli.errors import ToolError
from agentcli.evidence.model import ToolResult
from agentcli.text.sentences import count_of
from agentcli.tools.base import Arguments, Tool, ToolSettings
from agentcli.tools.context import Resources, ToolContext
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.documents.library import LibraryArguments, LibraryTool
from agentcli.tools.documents.results import some_of, with_the_way_on

DESCRIPTION = (
    "The collection {name}, of {documents}. With no input it lists them. `query` searches them, `find` gives "
    "the occurrences of an exact phrase, and `each` asks one question of every file. With `doc` it reads that one."
)


class Settings(ToolSettings):
    name: Annotated[str, AfterValidator(collection_name)] = Field(description="As given to `index --into`")


class CollectionArguments(LibraryArguments):
    doc: str = Field("", description="A file's name: only that file is read")
    pages: str = Field("", description='With doc: reads a page or a range, such as "12" or "12-14"')
    section: str = Field("", description="With doc: reads the section under this heading")
    outline: bool = Field(False, description="With doc: lists the headings with their pages")


class CollectionTool(Tool):
    """It hands a call on to the library's tool, or with `doc` to a document's."""

    takes: ClassVar[type[Arguments]] = CollectionArguments
    collection: StoredCollection
    library: Library
    """Of this collection alone."""

    def perform(self, arguments: CollectionArguments, context: ToolContext) -> ToolResult:
        given = arguments.model_dump(exclude_defaults=True, exclude={"doc"})
        resources = replace(self.resources, library=self.library)
        tool: DocumentTool | LibraryTool
        if arguments.doc or given.keys() - LibraryArguments.model_fields:
            tool = DocumentTool(name=self.name, description="", index=self._named(arguments.doc), resources=resources)
            if given.pop("also_find", None):
                raise ToolError("With `doc`, give one phrase at a time, in `find`")
            if each := given.pop("each", ""):
                given.setdefault("query", each)
            if given.keys() <= {"start"}:
                given["outline"] = True
        else:
            tool = LibraryTool(name=self.name, description="", resources=resources)
        taken: Any = tool.takes.model_validate(tool.arguments(given))
        return with_the_way_on(tool.consult(taken, context), arguments)

    def reads(self, index: DocumentIndex) -> bool:
        return isinstance(index, StoredIndex) and index.collection is self.collection

    def holds(self, wanted: Collection[str]) -> set[str]:
        return self.library.holds(wanted)

    def searched(self) -> Library:
        return self.library

    def _named(self, doc: str) -> DocumentIndex:
        collection = self.collection
        if not doc:
            if len(collection) > 1:
                raise ToolError(f"{self.name} has several documents: name the one to read with `doc`")
            return collection[0:1][0]
        found = collection.named([doc]) or collection.named_loosely(doc)
        if not found:
            raise ToolError(f"{self.name} has no document '{doc}'. With no input it lists them")
        if len(found) > 1:
            raise ToolError(f"'{doc}' fits {some_of([index.name for index in found])}: give one's whole name")
        return found[0]


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    store = Store(resources.config.store)
    resources.closing.callback(store.close)
    is_alone = sum(entry.has_documents for entry in resources.config.tools) < 2
    collection = StoredCollection(store, settings.name, resources.indexer, "" if is_alone else f"{settings.name}/")
    resources.library.collections.append(collection)
    resources.warnings += collection.warnings()
    count = len(collection)
    description = DESCRIPTION.format(name=settings.name, documents=count_of(count, "document"))
    library = Library(collections=[collection])
    return [
        CollectionTool(
            name=settings.name, description=description, collection=collection, library=library, resources=resources
        )
    ]
