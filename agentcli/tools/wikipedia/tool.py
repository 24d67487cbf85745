"""The Wikipedia tool."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import unquote

from pydantic import Field

from agentcli.config.paths import resolve
from agentcli.config.settings import WebAddress
from agentcli.errors import ToolError, UsageError
from agentcli.evidence.model import ToolResult
from agentcli.text.words import fold
from agentcli.tools.base import Arguments, Tool, ToolSettings
from agentcli.tools.context import Resources, ToolContext
from agentcli.tools.wikipedia.articles import Activity, Article, Articles, OfflineArticles, title_words
from agentcli.tools.wikipedia.excerpts import (
    LEAD_SENTENCES,
    best_for,
    headings_of,
    listed,
    matching,
    quoted,
    sentences_of,
)
from agentcli.trace.task import Step

_COMMAND = re.compile(r"(search|lookup)\s*(?:\[(.*)\]|:(.*))", re.IGNORECASE | re.DOTALL)
_FRAGMENT = re.compile(r"([^#]*[^#\s])#(\S.*)")  # not "C#", "C# (language)" or "Symphony #5"
DESCRIPTION = (
    "Reads Wikipedia. Input: an article's title, which gives its first sentences or similar titles; "
    "Title#Heading, which gives that section; "
    "or Lookup[term], which gives the next sentence with that term in the open article."
)


class Settings(ToolSettings):
    language: str = Field("en", pattern=r"^[A-Za-z][A-Za-z-]{1,15}$", description="Which Wikipedia")
    api_url: WebAddress | None = Field(None, description="The api.php of another MediaWiki")
    path: str | None = Field(None, description="A JSON Lines file of title and text, to work offline")
    contact: str | None = Field(None, description="Your e-mail address or web page, which Wikimedia asks for")
    timeout: float = Field(15, gt=0, description="Seconds for a request")
    cache_hours: float = Field(24, ge=0, description="How long a fetched article is kept; 0 keeps none")


class WikipediaArguments(Arguments):
    query: str = Field(description="An article's title, or words to search for. Alone, it gives the first sentences")
    section: str = Field("", description="A heading of the article: gives the text under it")
    lookup: str = Field("", description="A word or phrase: gives the sentences of the article, or section, with it")
    question: str = Field("", description="A question: gives the sentences of the article that answer it best")
    outline: bool = Field(False, description="Gives the article's headings")
    part: int = Field(1, ge=1, description="Which part of a long section or lookup to give")


class WikipediaTool(Tool):
    takes: ClassVar[type[Arguments]] = WikipediaArguments
    keeps_state: ClassVar[bool] = True
    articles: Articles
    open_title: str = ""
    opened: Article | None = None
    positions: dict[str, int] = Field(default_factory=dict)

    def perform(self, arguments: WikipediaArguments, context: ToolContext) -> ToolResult:
        command, term = _parse(arguments.query)
        if not term:
            raise ToolError(f"{command.capitalize()} needs a term between its brackets")
        if command == "lookup":
            return self._next_result(term, context.activity)
        article, heading = self.articles.open(term, context.activity), arguments.section
        title = term
        if article is None and (fragment := _FRAGMENT.fullmatch(term)):
            title, heading = fragment[1], heading or unquote(fragment[2])
            article = self.articles.open(title, context.activity)
        titles = [] if article and not article.ambiguous else self.articles.similar(title, context.activity)
        if article is None and (spelt := next((t for t in titles if title_words(t) == title_words(title)), None)):
            article = self.articles.open(spelt, context.activity)
        if article is None or (article.ambiguous and not heading):
            return _candidates(title, article, titles)
        visited = {key: 0 for key in self.positions if key.startswith("[")}
        self.open_title, self.opened, self.positions = article.title, article, visited | {f"[{fold(term)}]": 1}
        if arguments.outline:
            return ToolResult(headings_of(article), consulted=(article.title,))
        if arguments.question and not heading:
            return best_for(article, arguments.question)
        if heading or arguments.lookup:
            return _read(article, heading, arguments, context.observation_tokens)
        return _opening(article, term)

    def may_repeat(self, text: str) -> bool:
        command, term = self._command(text)
        if command == "lookup":
            return bool(self.open_title) and self.positions.get(fold(term), 0) >= 0
        return self.positions.get(f"[{fold(term)}]") == 0  # to go back to an article that is no longer the open one

    def restore(self, steps: Sequence[Step]) -> None:
        for step in self.used_in(steps):
            command, term = self._command(step.input)
            if step.result.consulted and command == "search":
                self.open_title, self.opened, self.positions = step.result.consulted[0], None, {}
            elif step.result.evidence:
                self.positions[fold(term)] = self.positions.get(fold(term), 0) + 1

    def afresh(self) -> Self:
        return self.model_copy(update={"open_title": "", "opened": None, "positions": {}})

    def _command(self, given: str) -> tuple[str, str]:
        with suppress(ToolError):
            given = self.arguments(given)["query"]
        return _parse(given)

    def _next_result(self, term: str, activity: Activity) -> ToolResult:
        """The start of a section with this heading, and then one sentence at a time."""
        if self.opened is None and self.open_title:
            self.opened = self.articles.open(self.open_title, activity)
        if (article := self.opened) is None:
            raise ToolError("No article is open. Search for one first, then use Lookup")
        section = sentences_of(article.under(term))
        start = section[:LEAD_SENTENCES]
        found = [start] if start else []
        found += [[sentence] for sentence in matching(sentences_of(article.sections), term) if sentence not in start]
        position = self.positions.get(fold(term), 0)
        if not 0 <= position < len(found):
            self.positions[fold(term)] = -1
            if found:
                return ToolResult(f"No more sentences in {article.title} have '{term}'.", "empty")
            return ToolResult(f"No sentences in {article.title} have '{term}'. {headings_of(article)}", "empty")
        self.positions[fold(term)] = position + 1
        place = _place(article, found[position][0].section)
        rest = _rest_of(article, term) if position == 0 and len(section) > len(start) else ""
        return quoted(article, found[position], f"(Result {position + 1} of {len(found)} in {place}) ", rest)


def _parse(text: str) -> tuple[str, str]:
    found = _COMMAND.fullmatch(text.strip())
    term = text if found is None else found[2] or found[3] or ""
    return (found[1].lower() if found else "search"), term.strip().strip('"')


def _candidates(title: str, disambiguation: Article | None, similar: list[str]) -> ToolResult:
    if disambiguation is None:
        hint = f"Similar: {'; '.join(similar)}" if similar else "Nothing similar was found either."
        return ToolResult(f"There is no article titled '{title}'. {hint}", "empty", leads=tuple(similar))
    entries = [line.partition(",")[0].strip("*- ") for line in disambiguation.text.splitlines()[1:]]
    titles = [t for t in dict.fromkeys(similar + entries) if t and t != disambiguation.title and t[0] != "="][:10]
    text = f"'{disambiguation.title}' is a disambiguation page. Search for one of: {'; '.join(titles)}"
    return ToolResult(text, "empty", leads=tuple(titles))


def _opening(article: Article, asked: str) -> ToolResult:
    """The first sentences of the article, or of the section that the title redirects to."""
    if article.fragment and (section := sentences_of(article.under(article.fragment))):
        rest = _rest_of(article, article.fragment) if len(section) > LEAD_SENTENCES else ""
        return quoted(article, section[:LEAD_SENTENCES], f"{_place(article, section[0].section)}: ", rest)
    note = ""
    if article.fragment:
        note = (
            f"\n('{asked}' redirects to '{article.fragment}' in this article, where there is no text to read, "
            f"so this is the article's start. {headings_of(article)})"
        )
    return quoted(article, sentences_of(article.sections)[:LEAD_SENTENCES], f"{article.title}: ", note)


def _read(article: Article, heading: str, arguments: WikipediaArguments, tokens: int) -> ToolResult:
    """A section, or the sentences that have a term. A term that is a heading gives its section too."""
    sections = article.under(heading) if heading else article.sections
    sentences, term = sentences_of(sections), arguments.lookup
    if term:
        headed = sentences_of(section for section in article.under(term) if section in sections)
        sentences = list(dict.fromkeys(headed + matching(sentences, term)))
    if sentences:
        return listed(article, sentences, arguments.part, tokens, apart=bool(term))
    if not sections:
        problem = f"{article.title} has no section '{heading}'."
    elif term:
        problem = f"No sentences in {_place(article, heading)} have '{term}'."
    else:
        problem = f"{_place(article, heading)} has no text. It may hold only a table, and tables are not read."
    return ToolResult(f"{problem} {headings_of(article)}", "empty", consulted=(article.title,))


def _place(article: Article, section: str) -> str:
    return f"{article.title} › {section}" if section else article.title


def _rest_of(article: Article, heading: str) -> str:
    return f"\n(The section goes on: ask for {article.title}#{heading})"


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
        contact = settings.contact or os.environ.get("AGENTCLI_CONTACT")
        articles = wiki = MediaWiki(url, contact, settings.timeout, settings.cache_hours)
        resources.closing.callback(wiki.close)
    return [WikipediaTool(name="wikipedia", description=DESCRIPTION, articles=articles, resources=resources)]
