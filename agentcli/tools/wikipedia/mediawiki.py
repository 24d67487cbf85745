"""A client for the MediaWiki Action API."""

import threading
import time
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2

from agentcli.errors import ToolError
from agentcli.models.failures import retry_after
from agentcli.tools.wikipedia.articles import SIMILAR_TITLES, Article

_ATTEMPTS = 3
_MAX_WAIT = 10.0
_MAX_QUERY = 300
_at_once = threading.Semaphore(3)  # Wikimedia's limit on concurrent requests


class MediaWiki:
    def __init__(self, url: str, contact: str | None, timeout: float) -> None:
        self._url, self._host = url, urlsplit(url).netloc
        agent = f"agentcli/{version('agentcli')} ({contact or 'personal command-line use; no contact set'})"
        self._client = httpx2.Client(
            headers={"User-Agent": agent.encode("ascii", "ignore").decode()},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 4)),
            follow_redirects=True,
        )

    def close(self) -> None:
        self._client.close()

    def open(self, title: str) -> Article | None:
        if "|" in title or len(title.encode()) > 255:  # a bar would ask for several pages
            return None
        reply = self._query(prop="extracts|pageprops", explaintext="1", redirects="1", titles=title)
        pages = reply.get("pages") or []
        for page in pages.values() if isinstance(pages, dict) else pages:
            if "missing" in page or "invalid" in page or "special" in page:
                continue
            ambiguous = "disambiguation" in page.get("pageprops", {})
            if "extract" not in page and not ambiguous:
                raise ToolError(f"{self._host} sent no article text: the wiki needs the TextExtracts extension")
            address = f"{self._url.removesuffix('api.php')}index.php?title={quote(page['title'])}"
            return Article(page["title"], page.get("extract", ""), address, ambiguous)
        return None

    def similar(self, query: str) -> list[str]:
        reply = self._search(query)
        suggestion = reply.get("searchinfo", {}).get("suggestion")
        titles = [hit["title"] for hit in reply.get("search", [])]
        if suggestion and not titles:
            titles = [hit["title"] for hit in self._search(suggestion).get("search", [])]
        if suggestion and suggestion.lower() not in map(str.lower, titles) and len(titles) < SIMILAR_TITLES:
            titles.append(suggestion)
        return titles[:SIMILAR_TITLES]

    def _search(self, query: str) -> dict[str, Any]:
        return self._query(list="search", srsearch=query[:_MAX_QUERY], srlimit=str(SIMILAR_TITLES), srwhat="text")

    def _query(self, **parameters: str) -> dict[str, Any]:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                with _at_once:
                    response = self._client.get(self._url, params={"action": "query", "format": "json", **parameters})
            except httpx2.HTTPError as error:
                cause = "it timed out" if isinstance(error, httpx2.TimeoutException) else str(error)
                raise ToolError(f"Cannot reach Wikipedia at {self._host} ({cause}). Check the network") from error
            body = _json(response)
            problem = body.get("error") if body else None
            if body is not None and response.status_code == 200 and not problem:
                found: dict[str, Any] = body.get("query", {})
                return found
            wait = retry_after(response.headers)
            if wait is None or wait > _MAX_WAIT or attempt == _ATTEMPTS:
                break
            time.sleep(wait)
        if isinstance(problem, dict):
            raise ToolError(f"Wikipedia at {self._host} reported {problem.get('code')}: {problem.get('info')}")
        if response.status_code == 200:
            raise ToolError(f"{self._url} did not answer as a MediaWiki API does: api_url should end in api.php")
        advice = (
            " Set `contact` on the wikipedia tool to your e-mail address." if response.status_code in (403, 429) else ""
        )
        later = f" It asks to wait {wait:.0f} s." if wait else ""
        raise ToolError(f"Wikipedia at {self._host} answered HTTP {response.status_code}.{later}{advice}")


def _json(response: httpx2.Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None
