"""The files, folders and globs that a config or a run's flags name, found without opening any of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from agentcli.config.paths import glob_root, is_inside, resolve

FILE_URLS = ("sqlite:///", "duckdb:///")
_PATH_KEYS = ("path", "file", "docs", "dbs")
_MODEL_KEYS = ("model", "embeddings", "judge", "name")


def named_paths(value: Any, key: str = "") -> Iterator[str]:
    """As they are written, in the values of a YAML file or in the arguments of `load_config`."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from named_paths(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from named_paths(item, key)
    elif isinstance(value, str):
        yield from _paths_in(value, key)


def _paths_in(text: str, key: str) -> Iterator[str]:
    if key in ("url", "dbs") and "://" in text:
        if text.lower().startswith(("sqlite", "duckdb")):
            path = text.partition(":///")[2].partition("?")[0]
            yield from dict.fromkeys((path, unquote(path)))
    elif key in _PATH_KEYS or (key in _MODEL_KEYS and text.lower().endswith(".gguf")):
        yield text
    elif key in ("function", "class", "loader") and ".py:" in text:
        yield text.rpartition(":")[0]


def leads_out(text: str, folder: Path) -> bool:
    """Whether a path or glob that is written relative to the folder reaches beyond it, also through a link."""
    return not (is_inside(resolve(text, folder), folder) and is_inside(glob_root(text, folder), folder))
