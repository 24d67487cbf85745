"""Keeps the articles of one wiki for a while, so that reading one again costs no request."""

import time
from contextlib import suppress
from pathlib import Path

from agentcli.storage import atomic, cache_folder, short_hash
from agentcli.tools.wikipedia.articles import Article
from agentcli.trace.codec import dump_json, load_json


class ArticleCache:
    def __init__(self, wiki: str, hours: float) -> None:
        self._wiki, self._seconds = wiki, hours * 3600

    def get(self, title: str) -> Article | None:
        path = self._path(title)
        with suppress(OSError, ValueError):  # a missing or damaged entry is fetched again
            if 0 <= time.time() - path.stat().st_mtime < self._seconds:
                return load_json(Article, path.read_bytes())
        return None

    def put(self, title: str, article: Article) -> None:
        if not self._seconds:
            return
        # An article that cannot be kept can still be read.
        with suppress(OSError), atomic(self._path(title)) as scratch:
            scratch.touch(0o600)  # the wiki may be a private one
            scratch.write_text(dump_json(article), encoding="utf-8")

    def _path(self, title: str) -> Path:
        spelled = title[:1].upper() + title[1:].replace("_", " ")  # as MediaWiki itself normalises it
        return cache_folder() / "articles" / f"{short_hash(self._wiki, spelled)}.json"
