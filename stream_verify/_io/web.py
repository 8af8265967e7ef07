"""Files on a web server. Each is fetched once, whole, so nothing depends on its length or on ranges."""

from __future__ import annotations

import http.client
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NoReturn
from urllib.parse import quote, unquote, urlsplit

from blake3 import blake3
from urllib3 import BaseHTTPResponse

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, past_limit
from stream_verify._core.urls import hide_secrets, without_secrets
from stream_verify._io.archives.decompress import GZIP, Decompressed
from stream_verify._io.archives.storage import CHUNK_BYTES, Span, Spool
from stream_verify._io.http_client import get
from stream_verify._io.interface import Entry, EntryType, File, Stream

_NO_FOLDERS = "a web server's folders cannot be listed, so pass the URL of an archive of the handoff"


class Download:
    """The folder of the file at a URL. It has that file, fetched at the first look, and any from `fetch`."""

    def __init__(self, url: str, spool: Spool | None = None) -> None:
        self._url = url
        self._spool = spool or Spool(limits.DOWNLOAD_BYTES)
        if spool is None:
            weakref.finalize(self, self._spool.close)
        self._others: dict[str, Span] = {}
        self._shown = without_secrets(url)
        self.location, _, name = self._shown.partition("?")[0].partition("#")[0].rpartition("/")
        self.name = unquote(name).replace("/", "_") or "download"

    def entry(self, path: str) -> Entry | None:
        if path == self.name:
            return self._stamped_entry
        return Entry(EntryType.FILE, self._others[path].size) if path in self._others else None

    def fetch(self, name: str) -> None:
        """From the same folder of the same server, with the same user part and query."""
        parts = urlsplit(self._url)
        url = parts._replace(path=f"{parts.path.rpartition('/')[0]}/{quote(name, safe='')}").geturl()
        try:
            self._others[name] = Download(url, self._spool)._content
        except EvidenceError as error:
            if error.finding.code != "FILE_MISSING":
                raise

    def names(self, folder: str) -> NoReturn:
        raise OSError(_NO_FOLDERS)

    def open(self, file: File) -> Stream:
        return self._others.get(file.path, self._content).open()

    def below(self, folder: str) -> NoReturn:
        raise OSError(_NO_FOLDERS)

    def refuse_unsafe_content(self) -> tuple[()]:
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Download, (self._url,)

    @cached_property
    def _content(self) -> Span:
        with self._naming_failures(), get(self._url) as (last_url, reply):
            if reply.status != http.HTTPStatus.OK:
                raise self._refusal(reply.status)
            if _is_folder(self._url, last_url, reply):
                raise EvidenceError("NOT_REGULAR", self._shown, f"is a folder's URL: {_NO_FOLDERS}")
            return self._spool.add(self._content_of(reply), self._shown)

    @cached_property
    def _stamped_entry(self) -> Entry:
        """Many servers make their ETag of the size and the mtime, both of which the sender chooses."""
        digest, content = blake3(), self._content.open()
        while chunk := content.read(CHUNK_BYTES):
            digest.update(chunk)
        return Entry(EntryType.FILE, self._content.size, (digest.hexdigest(),))

    def _content_of(self, reply: BaseHTTPResponse) -> Stream:
        if (reply.length_remaining or 0) > limits.DOWNLOAD_BYTES:
            raise past_limit(f"{limits.describe_bytes(limits.DOWNLOAD_BYTES)} for a download", self._shown)
        # A store sends the encoding that was uploaded, whatever is asked for. Any other one than gzip is
        # left to `unpacked`, which goes by the first bytes.
        is_gzipped = reply.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
        return Decompressed(reply, GZIP, self._shown) if is_gzipped else reply

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failure(hide_secrets(str(error), self._url)) from None
        except ValueError:
            raise EvidenceError("FILE_MISSING", self._shown, "is not a valid URL") from None

    def _refusal(self, status: int) -> EvidenceError:
        answer = f"the server answered {status} {http.client.responses.get(status, '')}".strip()
        if status in (403, 404) and urlsplit(self._url).path.endswith("/"):
            answer += f". If this is a folder's URL: {_NO_FOLDERS}"
        if status in (404, 410):
            return EvidenceError("FILE_MISSING", self._shown, f"does not exist: {answer}")
        return self._failure(answer)

    def _failure(self, cause: str) -> EvidenceError:
        return EvidenceError("READ_FAILED", self._shown, f"cannot be read: {cause}")


def _is_folder(url: str, last_url: str, reply: BaseHTTPResponse) -> bool:
    """A server answers with an index page, after a redirect that adds the slash if it was missing."""
    has_slash = urlsplit(last_url).path == urlsplit(url).path.rstrip("/") + "/" or not urlsplit(url).path
    return has_slash and reply.headers.get("Content-Type", "").lower().startswith("text/html")
