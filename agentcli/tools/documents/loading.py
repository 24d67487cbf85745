"""Finds and reads the files that a documents entry names, and adds them to the library."""

import os
from pathlib import Path

from pydantic import Field

from agentcli.config.paths import find_files
from agentcli.documents.formats import SUFFIXES, DocumentFile, ocr
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Skipped
from agentcli.documents.store import load_records
from agentcli.errors import DocumentError, UsageError
from agentcli.secrets import protect
from agentcli.tools.base import ToolSettings
from agentcli.tools.context import Resources

_KEPT_IN_MEMORY = 24


class DocumentSettings(ToolSettings):
    path: str = Field(description="A file, folder or glob, relative to the config")
    password_env: str | None = Field(None, description="The environment variable that holds the password")
    loader: str | None = Field(None, description="A LangChain loader, as module:Class")


def load_documents(settings: DocumentSettings, folder: Path, resources: Resources) -> list[DocumentIndex]:
    paths = find_files(settings.path, folder, None if settings.loader else SUFFIXES)
    if not paths:
        raise UsageError(f"No documents were found in {settings.path}. Supported: {', '.join(sorted(SUFFIXES))}")
    if not paths[0].exists() and len(paths) == 1:
        raise UsageError(f"The document {paths[0]} does not exist")
    password = os.environ.get(settings.password_env) if settings.password_env else None
    if settings.password_env and not password:
        raise UsageError(f"The environment variable {settings.password_env}, named by password_env, is not set")
    protect(password)
    library, records = resources.library, load_records(paths)
    known = {index.file.path for index in library.indexes}
    indexes: list[DocumentIndex] = []
    problems = []
    for path in (path for path in paths if path not in known):
        try:
            index = DocumentIndex(
                DocumentFile(path, password, settings.loader), path.name, resources.indexer, records.get(path)
            )
        except DocumentError as error:
            problems.append(str(error))
            library.skipped.append(Skipped(path.name, str(error)))
            continue
        index.description = " ".join(filter(None, (settings.name, settings.description)))
        if index.metadata.empty_pages:
            resources.warnings.append(ocr.no_text_message(path.name, list(index.metadata.empty_pages)))
        if len(paths) > _KEPT_IN_MEMORY:
            index.release()
        indexes.append(index)
    if problems and not indexes:
        raise DocumentError("\n".join(problems[:10]))
    resources.warnings += [f"Skipped: {problem}" for problem in problems]
    library.add(indexes)
    return indexes
