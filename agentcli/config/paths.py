"""Turning a path as someone typed it into files."""

import glob
import os
import unicodedata
from collections.abc import Collection
from pathlib import Path


def resolve(text: str | Path, folder: Path) -> Path:
    """An absolute path, forgiving `~`, backslashes, letter case and the two ways to encode an accent."""
    path = Path(os.path.normpath(folder.absolute() / Path(text).expanduser()))
    if os.path.lexists(path):
        return path
    found = Path(path.anchor)
    for part in Path(os.path.normpath(str(path).replace("\\", "/"))).parts[1:]:
        if not os.path.lexists(found / part):
            alike = [item for item in _children(found) if _plain(item.name) == _plain(part)]
            if len(alike) != 1:
                return path
            part = alike[0].name
        found /= part
    return found


def find_files(text: str, folder: Path, suffixes: Collection[str] | None) -> list[Path]:
    """The file named, the files a glob matches, or a folder's files with one of the suffixes."""
    path = resolve(text, folder)
    if path.is_dir():
        inside = (item for item in path.rglob("*") if not _hidden(item.relative_to(path)))
        return sorted(item for item in inside if (not suffixes or item.suffix.lower() in suffixes) and item.is_file())
    if os.path.lexists(path) or not glob.has_magic(text):
        return [path]
    pattern = str(Path(text.replace("\\", "/")).expanduser())
    if "[" not in pattern:
        head, star, tail = pattern.rpartition("*")
        pattern = head + star + "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in tail)
    matches = (resolve(item, folder) for item in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return sorted(item for item in matches if item.is_file())


def _hidden(path: Path) -> bool:
    return any(part.startswith((".", "~$")) or part in ("node_modules", "__pycache__") for part in path.parts)


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
