"""Tells when the files that a documents entry names are no longer those that were read."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agentcli.config.addresses import is_address
from agentcli.config.settings import ToolEntry
from agentcli.errors import UsageError
from agentcli.text.names import encodable
from agentcli.tools.context import Resources
from agentcli.tools.documents.loading import DocumentSettings, find_documents
from agentcli.tools.documents.results import some_of
from agentcli.tools.registry import settings_of


@dataclass(frozen=True)
class Snapshot:
    """What an entry names at one moment."""

    entry: ToolEntry | None
    """The entry without the paths that name nothing now. None if none is left."""
    stamps: dict[Path, tuple[int, ...]]
    left_out: frozenset[Path]


def names_files(entry: ToolEntry) -> bool:
    return entry.kind in ("document", "documents")


def snapshot_of(entry: ToolEntry, resources: Resources) -> Snapshot:
    settings = settings_of(entry)
    assert isinstance(settings, DocumentSettings)

    present: list[str] = []
    stamps: dict[Path, tuple[int, ...]] = {}
    left_out: set[Path] = set()
    for path in settings.paths:
        if is_address(path):  # it is fetched once in a run
            present.append(path)
            continue
        with suppress(UsageError):  # it is gone, or has no documents left
            (found,) = find_documents(settings.model_copy(update={"path": path}), entry.folder, resources)
            present.append(path)
            stamps |= {file.path: _stamp(file.path) for file in found.files}
            left_out.update(found.left_out)

    remaining = replace(entry, values=entry.values | {"path": present}) if present else None
    return Snapshot(remaining, stamps, frozenset(left_out))


def differences(before: set[Path], after: set[Path]) -> list[str]:
    """A sentence on the files that came, and one on those that went."""
    changes = {"New among the documents": after - before, "No longer among the documents": before - after}
    return [
        f"{what}: {some_of(sorted(encodable(path.name) for path in paths))}."
        for what, paths in changes.items()
        if paths
    ]


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
