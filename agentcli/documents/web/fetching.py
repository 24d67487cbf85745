"""One GET of an address, within limits on size, time and redirects."""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import httpx2

from agentcli.config.addresses import cited
from agentcli.documents.web.redirects import Zone, login_follows, refusal, zone_of
from agentcli.errors import DocumentError, UsageError, describe
from agentcli.secrets import redact
from agentcli.storage import short_hash
from agentcli.threads import Job

MAX_BYTES = 100_000_000
MAX_SECONDS = 120.0
MAX_REDIRECTS = 5
_SILENT_SECONDS = 30.0
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_ADVICE = {
    401: "it needs a login. Write it as https://USER:PASSWORD@HOST/PATH, or save the file and give its path",
    403: "the server refuses it. Save the file from a browser and give its path",
    404: "check the address",
}


@dataclass(frozen=True)
class Validators:
    """What a server needs to say that a copy is still current."""

    source: str
    """A hash of the address that gave the copy, after any redirects. They hold for no other."""
    headers: dict[str, str]


@dataclass(frozen=True)
class Fetched:
    data: bytes
    headers: httpx2.Headers
    path: str
    """That of the last address, decoded."""
    validators: Validators


class _Refused(Exception):
    """The reason, in words for the user."""


def fetch(address: str, known: Validators | None) -> Fetched | None:
    """None if the copy that `known` describes is still current."""
    url, given_up = parsed(address), threading.Event()
    try:
        # No client's time-out covers a slow name server, or headers that come a byte at a time.
        return Job(lambda: _follow(url, known, given_up)).result(MAX_SECONDS)
    except Exception as error:
        raise DocumentError(f"Cannot fetch {cited(address)}: {redact(_reason(error))}") from None
    finally:
        given_up.set()


def parsed(address: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, ValueError):  # its message may quote the password
        url = httpx2.URL(address.strip())
        if url.host and (url.port or 0) < 2**16:
            return url.copy_with(fragment=None)
    raise UsageError(f"{cited(address)} is not a valid address. In a password, write / ? # as %2F %3F %23")


def _reason(error: Exception) -> str:
    if isinstance(error, _Refused):
        return str(error)
    if isinstance(error, TimeoutError):
        return f"it took longer than the limit of {MAX_SECONDS:g} s. Save the file and give its path"
    if isinstance(error, httpx2.TimeoutException):
        return f"it timed out, as the server was silent for {_SILENT_SECONDS:g} s"
    if isinstance(error, httpx2.ConnectError):
        return f"no connection could be made ({error})"
    if isinstance(error, httpx2.HTTPError):
        return f"the reply was broken or cut short ({error})"
    return describe(error)


def _follow(given: httpx2.URL, known: Validators | None, given_up: threading.Event) -> Fetched | None:
    login = httpx2.BasicAuth(given.username, given.password) if given.userinfo else None
    url, sender = given.copy_with(userinfo=b""), None
    with httpx2.Client(
        headers={"User-Agent": f"agentcli/{version('agentcli')}"},
        timeout=_SILENT_SECONDS,
        limits=httpx2.Limits(max_keepalive_connections=0),  # each request connects, and so is checked
    ) as client:
        for _ in range(MAX_REDIRECTS + 1):
            hop, source = _Hop(url, sender), short_hash(str(url))
            conditions = known.headers if known and known.source == source else {}
            auth = login if login_follows(given, url) else None
            with client.stream("GET", url, headers=conditions, auth=auth, extensions={"trace": hop.watch}) as reply:
                if reply.status_code == 304 and conditions:
                    return None
                if not reply.has_redirect_location:
                    data = _body(reply, given_up)
                    asks = {ask: reply.headers[told] for told, ask in _CONDITIONS.items() if told in reply.headers}
                    plain = {ask: value for ask, value in asks.items() if value.isascii()}
                    return Fetched(data, reply.headers, url.path, Validators(source, plain))
                url, sender = url.join(reply.headers["location"]), hop.zone()

            if url.scheme not in ("http", "https") or not url.host:
                raise _Refused("it redirects to something other than an http or https address")
            url = url.copy_with(userinfo=b"", fragment=None)
            if given_up.is_set():
                break
            _require_allowed(sender, url, _resolved(url))
    raise _Refused(f"it redirects more than {MAX_REDIRECTS} times")


class _Hop:
    """One request's connection. A name may resolve otherwise the second time, so the peer itself is checked too."""

    def __init__(self, url: httpx2.URL, sender: Zone | None) -> None:
        self._url, self._sender = url, sender
        self._is_direct = False
        self._peer: str | None = None

    def watch(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.started"):
            self._is_direct = details["host"] == self._url.raw_host.decode()  # or else it goes to a proxy
        elif event.endswith("connect_tcp.complete") and self._is_direct:
            connection = details["return_value"]
            self._peer = peer = connection.get_extra_info("server_addr")[0]
            try:
                _require_allowed(self._sender, self._url, [peer])
            except _Refused:
                connection.close()
                raise

    def zone(self) -> Zone:
        """Behind a proxy, a server counts as public unless its name is known here to be otherwise."""
        own = max(map(zone_of, [self._peer] if self._peer else _resolved(self._url)), default=Zone.PUBLIC)
        return max(own, self._sender or own)


def _require_allowed(sender: Zone | None, url: httpx2.URL, ips: list[str]) -> None:
    if sender is not None and (reason := refusal(sender, ips)):
        raise _Refused(f"it redirects to {url.host}, and {reason}")


def _resolved(url: httpx2.URL) -> list[str]:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []  # a proxy may know the name. Otherwise the connection fails, and says so


def _body(reply: httpx2.Response, given_up: threading.Event) -> bytes:
    status = reply.status_code
    if status not in (200, 203):
        advice = f": {_ADVICE[status]}" if status in _ADVICE else ""
        raise _Refused(f"the server replied {status} {httpx2.codes.get_reason_phrase(status)}".rstrip() + advice)

    too_large = _Refused(f"it is larger than the {MAX_BYTES / 1e6:g} MB limit. Save the file and give its path")
    length = reply.headers.get("content-length", "")
    if length.isdecimal() and int(length) > MAX_BYTES:
        raise too_large
    data = bytearray()
    for piece in reply.iter_bytes():  # decompressed, a megabyte at a time
        data += piece
        if len(data) > MAX_BYTES or given_up.is_set():
            raise too_large
    if not data:
        raise _Refused("the reply is empty")
    return bytes(data)
