"""One GET request, with its redirects and retries. The body of a reply that is not wanted is never read."""

from __future__ import annotations

import base64
import http.client
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, IncompleteRead, InvalidHeader

from stream_verify._core import limits
from stream_verify._core.version import VERSION

MOST_REDIRECTS = 10
MOST_RETRIES = 4
LONGEST_WAIT_SECONDS = 60
_BUSY = (http.HTTPStatus.TOO_MANY_REQUESTS, http.HTTPStatus.SERVICE_UNAVAILABLE)


@contextmanager
def get(url: str) -> Iterator[tuple[str, urllib3.BaseHTTPResponse]]:
    """The last reply, whatever its status, and the URL that gave it.

    Raises `ValueError` if `url` is not valid, and `OSError` for a failure, also while the reply is read.
    """
    url, credentials = _split_credentials(url)
    origin = urlsplit(url)[:2]
    redirects = retries = 0
    while True:
        # The credentials go on to the same server, and to no other.
        headers = {"Authorization": credentials} if credentials and urlsplit(url)[:2] == origin else {}
        with _as_os_errors(), _request(url, headers) as reply:
            location = reply.get_redirect_location()
            wait = _seconds_to_wait(reply) if retries < MOST_RETRIES else None
            if not location and wait is None:
                yield url, reply
                return
        if location:
            redirects += 1
            if redirects > MOST_REDIRECTS:
                raise OSError(f"the server redirected more than {MOST_REDIRECTS} times")
            url = _redirected(url, location)
        else:
            retries += 1
            time.sleep(wait or 0)


@contextmanager
def _request(url: str, headers: dict[str, str]) -> Iterator[urllib3.BaseHTTPResponse]:
    parts = urlsplit(url)
    if not parts.hostname or parts.port == 0:
        raise ValueError("no host")
    # What is already escaped stays as it is, because a signature covers the exact spelling.
    path, query = (quote(part, safe="%/?:@[]!$&'()*+,;=") for part in (parts.path or "/", parts.query))
    target = f"{path}?{query}" if query else path
    with _manager_for(parts.scheme, parts.netloc) as manager:
        pool = manager.connection_from_url(url)

        class AsSpelt(pool.ConnectionCls):  # type: ignore[name-defined,misc]
            def putrequest(self, method: str, normalised: str, *arguments: Any, **options: Any) -> None:
                """urllib3 changes the spelling of escapes. A proxy may be sent the server's name too."""
                server = "" if normalised.startswith("/") else f"{parts.scheme}://{parts.netloc}"
                super().putrequest(method, server + target, *arguments, **options)

        pool.ConnectionCls = AsSpelt
        reply = manager.request(
            "GET",
            url,
            headers={"User-Agent": f"stream-verify/{VERSION}", **headers},
            timeout=limits.SILENT_SECONDS,
            redirect=False,
            retries=False,
            preload_content=False,
            decode_content=False,
        )
        with closing(reply):
            yield reply


def _manager_for(scheme: str, server: str) -> urllib3.PoolManager:
    """With the proxy that `https_proxy`, `http_proxy` and `no_proxy` or the system's settings name."""
    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(server):
        return urllib3.PoolManager()
    try:
        proxy, credentials = _split_credentials(proxy if "://" in proxy else f"http://{proxy}")
        headers = {"Proxy-Authorization": credentials} if credentials else {}
        return urllib3.ProxyManager(proxy, proxy_headers=headers)
    except ValueError:  # Its text could hold the proxy's password.
        raise OSError(f"{scheme}_proxy is not the http or https URL of a proxy") from None


def _split_credentials(url: str) -> tuple[str, str | None]:
    """The URL without its user part, and that part as the value of an authorization header."""
    parts = urlsplit(url)
    user, _, server = parts.netloc.rpartition("@")
    encoded = base64.b64encode(unquote_to_bytes(user if ":" in user else f"{user}:")).decode()
    return parts._replace(netloc=server).geturl(), f"Basic {encoded}" if user else None


def _redirected(url: str, location: str) -> str:
    try:
        # A header is decoded as Latin-1, and some servers send unescaped UTF-8 in it.
        following, _ = _split_credentials(urljoin(url, quote(location, "%/?#:@[]!$&'()*+,;=", "latin-1")))
    except ValueError:
        raise OSError("the server redirected to a URL that is not valid") from None
    before, after = urlsplit(url).scheme, urlsplit(following).scheme
    if after not in (before, "https"):
        raise OSError(f"the server redirected from {before} to {after}, which is refused")
    return following


def _seconds_to_wait(reply: urllib3.BaseHTTPResponse) -> float | None:
    """None unless the server is busy, and says that it will be ready soon."""
    if reply.status in _BUSY:
        with suppress(InvalidHeader, ValueError, OverflowError):
            seconds = urllib3.Retry().get_retry_after(reply)
            return seconds if seconds is not None and seconds <= LONGEST_WAIT_SECONDS else None
    return None


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except (HTTPError, http.client.HTTPException) as error:
        if isinstance(error, ValueError | http.client.InvalidURL) and not isinstance(error, IncompleteRead):
            raise ValueError("not a valid URL") from None
        causes: list[BaseException] = [error]
        while cause := causes[-1].__cause__:
            causes.append(cause)
        if any(isinstance(cause, http.client.IncompleteRead) for cause in causes):
            raise OSError("the connection closed before the end of the reply") from None
        through = "the proxy failed: " if isinstance(error, urllib3.exceptions.ProxyError) else ""
        raise OSError(f"{through}{causes[-1]}") from None
