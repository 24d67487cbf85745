"""What a source of articles provides, and the offline one."""

import json
import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

from agentcli.errors import AgentError
from agentcli.text.bm25 import WordIndex
from agentcli.text.decoding import decode
from agentcli.text.sentences import sentences
from agentcli.text.words import terms, words

SIMILAR_TITLES = 5


@dataclass(frozen=True)
class Article:
    title: str
    text: str
    url: str = ""
    ambiguous: bool = False
    """A disambiguation page."""

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(re.sub(r"(?m)^=+ .* =+$", "", self.text))


@runtime_checkable
class Articles(Protocol):
    def open(self, title: str) -> Article | None: ...

    def similar(self, query: str) -> list[str]: ...


def bare_title(title: str) -> str:
    return re.sub(r" \(.*\)$", "", title)


class OfflineArticles:
    """A JSON Lines file of `title` and `text`."""

    def __init__(self, path: Path) -> None:
        self._articles: dict[str, Article] = {}
        for number, line in enumerate(decode(path.read_bytes()).split("\n"), 1):
            try:
                if line.strip():
                    entry = json.loads(line)
                    title, text = entry["title"].strip(), entry["text"].strip()
                    self._articles[title] = Article(title, text, ambiguous="may refer to:" in text[:200])
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise AgentError(f'{path}, line {number}: expected {{"title": "…", "text": "…"}}') from error
        self._titles = list(self._articles)
        self._spellings = {tuple(words(title)): title for title in reversed(self._titles)}

    def open(self, title: str) -> Article | None:
        return self._articles.get(title) or self._articles.get(self._spellings.get(tuple(words(title)), ""))

    def similar(self, query: str) -> list[str]:
        asked = terms(query)
        scores = self._bodies.scores(asked)
        for number in scores:
            own = set(terms(bare_title(self._titles[number])))
            named = own & set(asked)
            scores[number] += sum(map(self._bodies.rarity, named)) * (len(named) / max(len(own), 1)) ** 2
        best = [self._titles[number] for number in sorted(scores, key=lambda n: -scores[n])[:SIMILAR_TITLES]]
        misspelt = get_close_matches(query.title(), self._titles, 2, 0.8) if len(query) < 60 else []
        return list(dict.fromkeys(misspelt + best))[:SIMILAR_TITLES]

    @cached_property
    def _bodies(self) -> WordIndex:
        return WordIndex(terms(f"{article.title} {article.text}") for article in self._articles.values())
