"""The Wikipedia tool."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from agentcli.config.paths import resolve
from agentcli.config.settings import WebAddress
from agentcli.errors import ToolError, UsageError
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.text.words import fold, terms, words
from agentcli.tools.base import CERTAIN, Offer, QueryArguments, Tool, ToolSettings
from agentcli.tools.context import Resources, ToolContext
from agentcli.tools.wikipedia.articles import Article, Articles, OfflineArticles
from agentcli.tools.wikipedia.trail import next_input
from agentcli.trace.task import Step

LEAD_SENTENCES = 5
_COMMAND = re.compile(r"(search|lookup)\s*(?:\[(.*)\]|:(.*))", re.IGNORECASE | re.DOTALL)
DESCRIPTION = (
    "Reads Wikipedia. Input: an article's title, which gives its first sentences or similar titles; "
    "or Lookup[term], which gives the next sentence with that term in the open article."
)


class Settings(ToolSettings):
    language: str = Field("en", pattern=r"^[A-Za-z][A-Za-z-]{1,15}$")
    api_url: WebAddress | None = None
    path: str | None = Field(None, description="A JSON Lines file of title and text, to work offline")
    contact: str | None = Field(None, description="Your e-mail address or web page, which Wikimedia asks for")
    timeout: float = Field(15, gt=0)


class WikipediaTool(Tool):
    keeps_state: ClassVar[bool] = True
    articles: Articles
    open_title: str = ""
    opened: Article | None = None
    positions: dict[str, int] = Field(default_factory=dict)

    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        text = arguments.query
        command, term = _parse(text)
        if not term:
            raise ToolError(f"{command.capitalize()} needs a term between its brackets")
        return self._lookup(term) if command == "lookup" else self._search(term)

    def may_repeat(self, text: str) -> bool:
        command, term = _parse(text)
        if command == "lookup":
            return bool(self.open_title) and self.positions.get(fold(term), 0) >= 0
        return self.positions.get(f"[{fold(term)}]") == 0  # to go back to an article that is no longer the open one

    def restore(self, steps: Sequence[Step]) -> None:
        for step in self.used_in(steps):
            command, term = _parse(step.input)
            if step.result.evidence and command == "search":
                self.open_title, self.positions = step.result.evidence[0].doc, {}
            elif step.result.evidence:
                self.positions[fold(term)] = self.positions.get(fold(term), 0) + 1

    def offer(self, question: str, steps: Sequence[Step]) -> Offer | None:
        own = self.used_in(steps)
        planned = None if any(step.result.status == "error" for step in own) else next_input(question, own, self.opened)
        return planned and Offer(self, CERTAIN if own else 0.4, planned[1], planned[0])

    def _search(self, term: str) -> ToolResult:
        article = self.articles.open(term)
        titles = [] if article and not article.ambiguous else self.articles.similar(term)
        if article is None and (spelt := next((title for title in titles if words(title) == words(term)), None)):
            article = self.articles.open(spelt)
        if article is None:
            similar = f"Similar: {'; '.join(titles)}" if titles else "Nothing similar was found either."
            return ToolResult(f"There is no article titled '{term}'. {similar}", "empty", leads=tuple(titles))
        if article.ambiguous:
            listed = [line.partition(",")[0].strip("*- ") for line in article.text.splitlines()[1:]]
            titles = [t for t in dict.fromkeys(titles + listed) if t and t != article.title and t[0] != "="][:10]
            text = f"'{article.title}' is a disambiguation page. Search for one of: {'; '.join(titles)}"
            return ToolResult(text, "empty", leads=tuple(titles))
        visited = {key: 0 for key in self.positions if key.startswith("[")}
        self.open_title, self.opened, self.positions = article.title, article, visited | {f"[{fold(term)}]": 1}
        return _quoting(article, " ".join(article.sentences[:LEAD_SENTENCES]), f"{article.title}: ")

    def _lookup(self, term: str) -> ToolResult:
        article = self.opened = self.opened or (self.articles.open(self.open_title) if self.open_title else None)
        if article is None:
            raise ToolError("No article is open. Search for one first, then use Lookup")
        wanted = set(terms(term))
        found = [line for line in article.sentences if fold(term) in fold(line)]
        found += [line for line in article.sentences if wanted and wanted <= set(terms(line)) and line not in found]
        position = self.positions.get(fold(term), 0)
        if not 0 <= position < len(found):
            self.positions[fold(term)] = -1
            return ToolResult(f"No {'more ' * bool(found)}sentences in {article.title} have '{term}'.", "empty")
        self.positions[fold(term)] = position + 1
        return _quoting(article, found[position], f"(Result {position + 1} of {len(found)} in {article.title}) ")


def _parse(text: str) -> tuple[str, str]:
    found = _COMMAND.fullmatch(text.strip())
    term = text if found is None else found[2] or found[3] or ""
    return (found[1].lower() if found else "search"), term.strip().strip('"')


def _quoting(article: Article, text: str, lead: str) -> ToolResult:
    return ToolResult(
        lead + text, evidence=(Evidence("article", article.title, text, path=article.url),), consulted=(article.title,)
    )


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    articles: Articles
    if settings.path:
        path = resolve(settings.path, folder)
        if not path.is_file():
            raise UsageError(f"The articles file {path} does not exist")
        articles = OfflineArticles(path)
    else:
        from agentcli.tools.wikipedia.mediawiki import MediaWiki

        url = settings.api_url or f"https://{settings.language.lower()}.wikipedia.org/w/api.php"
        articles = wiki = MediaWiki(url, settings.contact or os.environ.get("AGENTCLI_CONTACT"), settings.timeout)
        resources.closing.callback(wiki.close)
    return [WikipediaTool(name="wikipedia", description=DESCRIPTION, articles=articles, resources=resources)]
