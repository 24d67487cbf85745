"""Imports what a config names as `module:name` or `file.py:name`. The only door to langchain-community."""

import importlib
import importlib.util
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from agentcli.config.paths import resolve
from agentcli.config.settings import nearest
from agentcli.errors import UsageError, describe, missing_extra
from agentcli.storage import short_hash


def import_object(reference: str, folder: Path) -> Any:
    where, _, name = reference.rpartition(":")
    if not where or not name:
        raise UsageError(f"'{reference}' should be module:name or file.py:name")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*langchain.community.*")
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # last, so that a file beside the config cannot stand in for a library
        try:
            module = _from_file(resolve(where, folder)) if where.endswith(".py") else importlib.import_module(where)
            if hasattr(module, name):
                return getattr(module, name)
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and error.name == "langchain_community":
                raise UsageError(missing_extra(reference, "community")) from error
            raise UsageError(f"Cannot import {where}: {describe(error)}") from error
    raise UsageError(f"{where} has no '{name}': {nearest(name, [item for item in dir(module) if item[0] != '_'])}")


def _from_file(path: Path) -> ModuleType:
    name = f"agentcli_user_{short_hash(str(path), path.read_bytes())}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
