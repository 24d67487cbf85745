"""A client for the MediaWiki Action API."""

import threading
import time
from dataclasses import replace
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2

from agentcli.errors import ToolError
from agentcli.models.failures import retry_after
from agentcli.tools.wikipedia.articles import SIMILAR_TITLES, Activity, Article
from agentcli.tools.wikipedia.cache import ArticleCache

_ATTEMPTS = 4
_MAX_WAIT = 120.0  # seconds in all for one request; Wikimedia counts requests by the minute
_MAX_QUERY = 300
_at_once = threading.Semaphore(3)  # Wikimedia's limit on concurrent requests


class MediaWiki:
    def __init__(self, url: str, contact: str | None, timeout: float, cache_hours: float) -> None:
        parts = urlsplit(url)
        self._url, self._host = httpx2.URL(url), parts.netloc.rpartition("@")[2]
        self._endpoint = f"{parts.scheme}://{self._host}{parts.path}"  # without any password or key
        self._cache = ArticleCache(url, cache_hours)
        agent = f"agentcli/{version('agentcli')} ({contact or 'personal command-line use; no contact set'})"
        self._client = httpx2.Client(
            headers={"User-Agent": agent.encode("ascii", "ignore").decode()},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 4)),
            follow_redirects=True,
        )

    def close(self) -> None:
        self._client.close()

    def open(self, title: str, activity: Activity) -> Article | None:
        # No title has these: a bar would ask for several pages, and C# would be read as C.
        if "|" in title or "#" in title or len(title.encode()) > 255:
            return None
        article = self._cache.get(title)
        if article is None and (article := self._fetch(title, activity)):
            self._cache.put(article.title, replace(article, fragment=""))
            self._cache.put(title, article)
        return article

    def _fetch(self, title: str, activity: Activity) -> Article | None:
        reply = self._query(activity, prop="extracts|pageprops", explaintext="1", redirects="1", titles=title)
        fragments = [redirect["tofragment"] for redirect in reply.get("redirects", ()) if "tofragment" in redirect]
        pages = reply.get("pages") or []
        for page in pages.values() if isinstance(pages, dict) else pages:
            if "missing" in page or "invalid" in page or "special" in page:
                continue
            ambiguous = "disambiguation" in page.get("pageprops", {})
            if "extract" not in page and not ambiguous:
                raise ToolError(f"{self._host} sent no article text: the wiki needs the TextExtracts extension")
            address = f"{self._endpoint.removesuffix('api.php')}index.php?title={quote(page['title'])}"
            return Article(
                page["title"], page.get("extract", ""), address, ambiguous, fragments[-1] if fragments else ""
            )
        return None

    def similar(self, query: str, activity: Activity = lambda text: None) -> list[str]:
        reply = self._search(query, activity)
        suggestion = reply.get("searchinfo", {}).get("suggestion")
        titles = [hit["title"] for hit in reply.get("search", [])]
        if suggestion and not titles:
            titles = [hit["title"] for hit in self._search(suggestion, activity).get("search", [])]
        if suggestion and suggestion.lower() not in map(str.lower, titles) and len(titles) < SIMILAR_TITLES:
            titles.append(suggestion)
        return titles[:SIMILAR_TITLES]

    def _search(self, query: str, activity: Activity) -> dict[str, Any]:
        return self._query(
            activity, list="search", srsearch=query[:_MAX_QUERY], srlimit=str(SIMILAR_TITLES), srwhat="text"
        )

    def _query(self, activity: Activity, **parameters: str) -> dict[str, Any]:
        url = self._url.copy_merge_params({"action": "query", "format": "json", **parameters})
        waited = 0.0
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                with _at_once:
                    response = self._client.get(url)
            except httpx2.HTTPError as error:
                cause = "it timed out" if isinstance(error, httpx2.TimeoutException) else str(error)
                raise ToolError(f"Cannot reach Wikipedia at {self._host} ({cause}). Check the network") from error
            body = _json(response)
            problem = body.get("error") if body else None
            if body is not None and response.status_code == 200 and not problem:
                found: dict[str, Any] = body.get("query", {})
                return found
            wait = retry_after(response.headers)
            limited = response.status_code == 429 or (
                isinstance(problem, dict) and problem.get("code") == "ratelimited"
            )
            if wait is None and limited:
                wait = 2.0**attempt
            if wait is None or waited + wait > _MAX_WAIT or attempt == _ATTEMPTS:
                break
            activity(f"Wikipedia {'has a rate limit' if limited else 'is busy'}: waiting {wait:.0f} s")
            time.sleep(wait)
            waited += wait
            activity("Reading Wikipedia")
        raise ToolError(self._failure(response, problem))

    def _failure(self, response: httpx2.Response, problem: object) -> str:
        if isinstance(problem, dict):
            return f"Wikipedia at {self._host} reported {problem.get('code')}: {problem.get('info')}"
        if response.status_code == 200:
            return f"{self._endpoint} did not answer as a MediaWiki API does: api_url should end in api.php"

        message = f"Wikipedia at {self._host} answered HTTP {response.status_code}."
        if asked := retry_after(response.headers):
            message += f" It asks to wait {asked:.0f} s."
        if response.status_code in (403, 429):
            message += " Set `contact` on the wikipedia tool to your e-mail address."
        return message


def _json(response: httpx2.Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None
