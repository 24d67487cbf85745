"""Turning a path as someone typed it into files."""

import glob
import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from agentcli.text.names import with_raw_bytes


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    ignored: int = 0
    """How many more there are that a .gitignore leaves out."""
    unreadable: list[Path] = field(default_factory=list)
    """Folders that cannot be listed, and links that lead nowhere or to a folder."""
    outside: list[Path] = field(default_factory=list)
    """Links to a file outside the folder. Whoever made the folder must not choose what else is read."""


def with_home(text: str | Path) -> Path:
    """With `~` spelled out. `Path.expanduser` fails on a name that only opens with one, as Word's `~$report.docx`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def resolve(text: str | Path, folder: Path) -> Path:
    """An absolute path, forgiving `~`, backslashes, letter case and the two ways to encode an accent."""
    path = Path(os.path.normpath(folder.absolute() / with_home(text)))
    for spelling in (path, Path(with_raw_bytes(str(path)))):
        if os.path.lexists(spelling):
            return spelling

    found = Path(path.anchor)
    for part in Path(os.path.normpath(str(path).replace("\\", "/"))).parts[1:]:
        if not os.path.lexists(found / part):
            alike = [item for item in _children(found) if _plain(item.name) == _plain(part)]
            if len(alike) != 1:
                return path
            part = alike[0].name
        found /= part
    return found


def is_inside(path: Path, folder: Path) -> bool:
    """Once every link is followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def is_same_file(one: Path, other: Path) -> bool:
    """Under any spelling or link, and whether or not it exists yet."""
    try:
        return one.samefile(other)
    except OSError:
        return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


def glob_root(text: str, folder: Path) -> Path:
    """The folder that a glob starts from. A path with no wildcard is its own root."""
    parts = Path(text.replace("\\", "/")).parts
    return resolve(Path(*takewhile(lambda part: not glob.has_magic(part), parts)), folder)


def find_files(text: str, folder: Path, suffixes: Collection[str] | None) -> Listing:
    """The file named, the files a glob matches, or a folder's files with one of the suffixes."""
    path = resolve(text, folder)
    if path.is_dir():
        inside = (item for item in path.rglob("*") if not _hidden(item.relative_to(path)))
        return _files_within(path, (item for item in inside if not suffixes or item.suffix.lower() in suffixes))
    if os.path.lexists(path) or not glob.has_magic(text):
        return Listing([path])
    pattern = str(with_home(text.replace("\\", "/")))
    if "[" not in pattern:
        head, star, tail = pattern.rpartition("*")
        pattern = head + star + "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in tail)
    matches = (resolve(item, folder) for item in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return _files_within(glob_root(text, folder), matches)


def _files_within(root: Path, paths: Iterable[Path]) -> Listing:
    listing = Listing()
    for path in sorted(filter(Path.is_file, paths)):
        (listing.files if is_inside(path, root) else listing.outside).append(path)
    return listing


def list_folder(root: Path) -> Listing:
    """A folder's files at any depth, without hidden ones, installed packages and those that git would ignore."""
    listing = Listing()
    pending = [(root, _rules_above(root), False)]
    while pending:
        folder, rules, is_ignored = pending.pop()
        try:
            entries = [entry for entry in os.scandir(folder) if not _hidden(Path(entry.name))]
        except OSError:
            listing.unreadable.append(folder)
            continue
        rules = rules if is_ignored else rules + _rules_in(folder)
        for entry in entries:
            path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
            ignored = is_ignored or _is_ignored(path, is_folder, rules)
            if is_folder:
                if not is_inside(path, root):  # a junction on Windows, which counts as a folder and no link
                    listing.unreadable.append(path)
                elif not os.path.lexists(path / "pyvenv.cfg"):
                    pending.append((path, rules, ignored))
            elif ignored:
                listing.ignored += 1
            elif not os.path.isfile(path):  # noqa: PTH113
                listing.unreadable.append(path)
            elif entry.is_symlink() and not is_inside(path, root):
                listing.outside.append(path)
            else:
                listing.files.append(path)
    listing.files.sort()
    return listing


_Rules = list[tuple[Path, Any]]
"""Each .gitignore's folder and patterns, outermost first."""


def _rules_in(folder: Path) -> _Rules:
    try:
        lines = (folder / ".gitignore").read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        return []
    from pathspec import GitIgnoreSpec

    valid = []
    for line in lines:
        with suppress(ValueError, re.error):  # git passes over a pattern that it cannot read
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return [(folder, GitIgnoreSpec.from_lines(valid))]


def _rules_above(root: Path) -> _Rules:
    """Those of the repository around the folder. None count if they ignore the folder that was asked for."""
    chain = [root, *root.parents]
    top = next((number for number, folder in enumerate(chain) if os.path.lexists(folder / ".git")), 0)
    rules: _Rules = []
    for number in range(top, 0, -1):
        rules += _rules_in(chain[number])
        if _is_ignored(chain[number - 1], True, rules):
            return []
    return rules


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for folder, patterns in reversed(rules):
        verdict = patterns.check_file(path.relative_to(folder).as_posix() + ("/" if is_folder else "")).include
        if verdict is not None:
            return bool(verdict)
    return False


def _hidden(path: Path) -> bool:
    return any(part.startswith((".", "~$")) or part in ("node_modules", "__pycache__") for part in path.parts)


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
