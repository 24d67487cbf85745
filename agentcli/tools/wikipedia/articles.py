"""What a source of articles provides, and the offline one."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

from agentcli.errors import AgentError
from agentcli.text.bm25 import WordIndex
from agentcli.text.decoding import decode
from agentcli.text.sentences import sentences
from agentcli.text.words import fold, terms, words

SIMILAR_TITLES = 5
_HEADING = re.compile(r"(=+) ?([^=].*?) ?\1")

Activity = Callable[[str], None]


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    """Outermost first. The lead has none."""
    sentences: tuple[str, ...]

    @property
    def name(self) -> str:
        return " › ".join(self.headings)


@dataclass(frozen=True)
class Article:
    title: str
    text: str
    url: str = ""
    ambiguous: bool = False
    """A disambiguation page."""
    fragment: str = ""
    """The section that a redirect led to."""

    @cached_property
    def sections(self) -> list[Section]:
        bodies: list[tuple[tuple[str, ...], list[str]]] = [((), [])]
        above: dict[int, str] = {}
        for line in self.text.splitlines():
            if heading := _HEADING.fullmatch(line.strip()):
                level = len(heading[1])
                above = {outer: name for outer, name in above.items() if outer < level} | {level: heading[2]}
                bodies.append((tuple(above.values()), []))
            else:
                bodies[-1][1].append(line)
        return [Section(headings, tuple(sentences("\n".join(lines)))) for headings, lines in bodies]

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence for section in self.sections for sentence in section.sentences]

    def under(self, heading: str) -> list[Section]:
        """The sections with this heading, or path of headings, and those inside them."""
        wanted = [_spelling(part) for part in re.split(r"›| > ", heading)]
        found = []
        for section in self.sections:
            own = [_spelling(name) for name in section.headings]
            if any(own[start : start + len(wanted)] == wanted for start in range(len(own))):
                found.append(section)
        return found


def _spelling(heading: str) -> str:
    return " ".join(fold(heading).replace("_", " ").strip("= ").split())


@runtime_checkable
class Articles(Protocol):
    """`activity` is told of any long wait."""

    def open(self, title: str, activity: Activity) -> Article | None: ...

    def similar(self, query: str, activity: Activity = lambda text: None) -> list[str]: ...


def title_words(title: str) -> tuple[str, ...]:
    """What two spellings of one title share. C# is not C."""
    return (*words(title), *re.findall(r"[#+]", title))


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
        self._spellings = {title_words(title): title for title in reversed(self._titles)}

    def open(self, title: str, activity: Activity) -> Article | None:
        return self._articles.get(title) or self._articles.get(self._spellings.get(title_words(title), ""))

    def similar(self, query: str, activity: Activity = lambda text: None) -> list[str]:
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
