"""Keeps the embedded model's state after a prompt's fixed messages on disk, so that the next run need not read them."""

import os
import threading
import time
import zlib
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import httpx2

from agentcli.models.embedded.runtimes import Server
from agentcli.storage import cache_folder, short_hash

MOST_BYTES = 500_000_000
_ABANDONED_SECONDS = 3600


def prefix_folder() -> Path | None:
    """None if it cannot be made: the model then reads every prompt whole."""
    folder = cache_folder().absolute() / "prompts"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return folder


class Prefixes:
    """A file is named KEY.CHECKSUM.slot, because llama.cpp aborts the process on a damaged one."""

    def __init__(self, server: Server, folder: Path, version: str) -> None:
        """`version` tells this model and runtime from any other."""
        self._server, self._folder, self._version = server, folder, version
        self._seen: set[str] = set()
        self._lock = threading.Lock()

    def load(self, messages: list[dict[str, Any]], options: dict[str, Any]) -> None:
        """Has the server hold these messages as read. `options` are those of the request that bear on its template."""
        request = short_hash(messages, options)
        with self._lock:
            if request in self._seen:  # from then on, the server's own cache has them
                return
            with suppress(httpx2.HTTPError, OSError):  # the request itself will show what is wrong with the server
                self._load(self._render(messages, options))
            self._seen.add(request)

    def _render(self, messages: list[dict[str, Any]], options: dict[str, Any]) -> str:
        """The text that every prompt with these messages starts with. A template may put today's date in it."""
        endings = ({"role": "user", "content": text} for text in ("a", "b"))
        replies = [self._server.post("/apply-template", messages=[*messages, end], **options) for end in endings]
        first, second = (reply["prompt"] for reply in replies)
        return "".join(one for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))

    def _load(self, text: str) -> None:
        tokens = self._server.post("/tokenize", content=text, add_special=True)["tokens"]
        key = short_hash(self._version, tokens)
        if tokens and not self._restore(key, tokens):
            self._read(tokens)
            self._save(key, tokens)
            self._trim()

    def _read(self, tokens: list[int]) -> None:
        self._server.post("/completion", prompt=tokens, n_predict=0)

    def _restore(self, key: str, tokens: list[int]) -> bool:
        for path in self._folder.glob(f"{key}.*.slot"):
            if path.name == _name(key, path):
                if self._seen:  # restoring overwrites the last prompt, which a new one moves to the server's cache
                    self._read(tokens[:1])
                with suppress(httpx2.HTTPStatusError):
                    self._server.post("/slots/0?action=restore", filename=path.name)
                    path.touch()
                    return True
            path.unlink(missing_ok=True)
        return False

    def _save(self, key: str, tokens: list[int]) -> None:
        scratch = self._folder / f"{os.urandom(8).hex()}.part"
        self._folder.mkdir(mode=0o700, exist_ok=True)  # the cache may have been cleared since the start
        try:
            scratch.touch(mode=0o600)
            saved = self._server.post("/slots/0?action=save", filename=scratch.name)
            # A longer state is that of another thread's prompt, with its evidence. A shorter file met a full disk.
            if saved["n_saved"] == len(tokens) and saved["n_written"] == scratch.stat().st_size:
                scratch.replace(self._folder / _name(key, scratch))
        finally:
            scratch.unlink(missing_ok=True)

    def _trim(self) -> None:
        """Drops the files that were used longest ago."""
        size = 0
        for path in sorted(self._folder.glob("*.slot"), key=lambda path: path.stat().st_mtime_ns, reverse=True):
            size += path.stat().st_size
            if size > MOST_BYTES:
                path.unlink()
        for path in self._folder.glob("*.part"):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()


def _name(key: str, path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return f"{key}.{checksum:08x}.slot"
