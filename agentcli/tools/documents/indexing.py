"""Indexes the documents of a config ahead of any question: into the cache, or into a collection in the store."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from unicodedata import normalize

from agentcli.config.settings import checked
from agentcli.documents.local import LocalIndex
from agentcli.documents.shared.columns import collection_name, storable
from agentcli.documents.shared.connection import Store
from agentcli.documents.shared.filling import Filling, Outcome
from agentcli.documents.shared.rebuilding import rebuild
from agentcli.errors import UsageError
from agentcli.tools.context import Resources
from agentcli.tools.documents.loading import DocumentSettings, Found, find_documents
from agentcli.tools.documents.watching import names_files
from agentcli.tools.registry import build_entry


def index_locally(resources: Resources) -> Iterator[Outcome]:
    for entry in resources.config.tools:
        if names_files(entry):
            build_entry(entry, resources)
    indexes = resources.library_with_sheets().indexes
    read = set(resources.indexer.read)
    for index in indexes:
        assert isinstance(index, LocalIndex)
        index.embed_all()
        passages = index.record.passages
        yield Outcome(index.name, "read" if index.file.path in read else "cached", index.metadata.pages, passages)
        index.release()


def index_into(collection: str, resources: Resources, prune: bool) -> Iterator[Outcome]:
    try:
        collection = collection_name(collection)
    except ValueError as error:
        raise UsageError(f"--into: {error}") from error
    found = [
        item
        for entry in resources.config.tools
        if names_files(entry)
        for item in find_documents(
            checked(DocumentSettings, entry.values, entry.file, entry.place), entry.folder, resources
        )
    ]
    if not found:
        raise UsageError(f"There are no documents to put into {collection}: name some with -d")
    resources.warnings += [item.warning for item in found if item.warning]
    names = _names([item for item in found if not any(file.address for file in item.files)])
    names |= {file.path: _name_of_address(file.address) for item in found for file in item.files if file.address}
    files = {names[file.path]: file for item in found for file in item.files}
    left_out = {names[path]: why for item in found for path, why in item.left_out.items() if names[path] not in files}
    with closing(Store(resources.config.store, writes=True)) as store:
        yield from Filling(store, collection, resources.indexer).run(files, left_out, prune)


def rebuild_store(resources: Resources) -> Iterator[Outcome]:
    with closing(Store(resources.config.store, writes=True)) as store:
        yield from rebuild(store, resources.indexer)


def _name_of_address(address: str) -> str:
    """A collection's names are relative paths, so it goes without its scheme."""
    return storable("/".join(part for part in address.split("/")[1:] if part not in ("", ".", "..")))


def _names(found: list[Found]) -> dict[Path, str]:
    """Each file's path below the folder that was named, which is the same on every machine.

    Where two would have one name, they get as many of the folders above as tell them apart.
    """
    depths: dict[Path, int] = {}
    for item in found:
        for path in (*(file.path for file in item.files), *item.left_out):
            depths.setdefault(path, max(len(path.parts) - len(item.root.parts), 1))
    while True:
        names = {path: storable(normalize("NFC", "/".join(path.parts[-depth:]))) for path, depth in depths.items()}
        counts = Counter(names.values())
        alike = [path for path, name in names.items() if counts[name] > 1]
        if not alike:
            return names
        for path in alike:
            depths[path] += 1
            if depths[path] > max(len(other.parts) for other in alike):
                raise UsageError(f"Two files would both be called {names[path]} in the collection: rename one")
