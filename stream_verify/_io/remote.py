"""Any file system that fsspec knows, by URL."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError, read_failure
from stream_verify._core.limits import MIB
from stream_verify._core.urls import hide_secrets, without_secrets
from stream_verify._io.folder import locate_local
from stream_verify._io.interface import Entry, EntryType, File, Source, join

# These stores set the fields below themselves. Elsewhere, as in a tar or over SFTP, the sender can.
_STAMPING_STORES = {"s3", "gs", "abfs"}
_STAMP_FIELDS = ("ETag", "etag", "generation", "VersionId", "LastModified")
_TYPES = {"file": EntryType.FILE, "directory": EntryType.FOLDER, "link": EntryType.LINK}
_HUB_BLOCK_BYTES = 8 * MIB
_HADOOP_MARKER = "_$folder$"
# A bucket may hold keys that no path leads to. They are listed as a folder that cannot be read.
_OUT_OF_REACH = " (out of reach)"


@contextmanager
def _as_os_errors(url: str) -> Iterator[None]:
    """Turn a back end's own exceptions into `OSError`, without the URL's secrets."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        # Under a chained URL, fsspec takes every refusal by a web server for a missing file.
        cause = error.__cause__ if getattr(error.__cause__, "status", 404) != 404 else error
        text = (
            cause.strerror or str(cause) if isinstance(cause, OSError) else f"{type(cause).__name__}: {cause}"
        )
        is_missing = isinstance(cause, FileNotFoundError | NotADirectoryError)
        raise (FileNotFoundError if is_missing else OSError)(hide_secrets(text, url)) from None


class _RemoteStream:
    """A file is fetched in blocks. On the Hugging Face Hub each block costs two requests, which are
    rationed, so there a file is streamed until it is read out of order, and then blocks are large."""

    def __init__(self, file_system: Any, path: str, url: str) -> None:
        self._open = partial(file_system.open, path, "rb")
        self._url = url
        self._is_streamed = "hf" in _protocols(file_system)
        with _as_os_errors(url):
            self._file = self._open(block_size=0 if self._is_streamed else MIB)

    def read(self, size: int, /) -> bytes:
        with _as_os_errors(self._url):
            return bytes(self._file.read(size))

    def seek(self, offset: int, whence: int = 0, /) -> int:
        with _as_os_errors(self._url):
            if self._is_streamed:
                position = self._file.tell()
                if (offset, whence) == (position, 0):
                    return offset
                self._file.close()
                self._file, self._is_streamed = self._open(block_size=_HUB_BLOCK_BYTES), False
                self._file.seek(position)
            return int(self._file.seek(offset, whence))

    def close(self) -> None:
        self._file.close()


class _Chosen(NamedTuple):
    """A file that was named directly. It is read even where listing is denied."""

    name: str
    entry: Entry
    store_path: str  # with the URL's query, if the back end takes that for a part of the path


class Remote:
    def __init__(
        self, file_system: Any, url: str, root: str, location: str, chosen: _Chosen | None = None
    ) -> None:
        self.location = location
        self._file_system = file_system
        self._url = url
        self._root = root
        self._chosen = chosen
        self._listings: dict[str, dict[str, Entry]] = {}

    def entry(self, path: str) -> Entry | None:
        if self._chosen and path == self._chosen.name:
            return self._chosen.entry
        folder, _, name = path.rpartition("/")
        return self._listing(folder).get(name)

    def names(self, folder: str) -> Iterator[str]:
        return iter(self._listing(folder))

    def open(self, file: File) -> _RemoteStream:
        chosen = self._chosen
        path = chosen.store_path if chosen and file.path == chosen.name else join(self._root, file.path)
        return _RemoteStream(self._file_system, path, self._url)

    def below(self, folder: str) -> Remote:
        return Remote(self._file_system, self._url, join(self._root, folder), join(self.location, folder))

    def refuse_unsafe_content(self) -> tuple[()]:
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it without the listings."""
        return Remote, (self._file_system, self._url, self._root, self.location, self._chosen)

    def _listing(self, folder: str) -> dict[str, Entry]:
        if folder not in self._listings:
            path = join(self._root, folder)
            if path.endswith(_OUT_OF_REACH):
                raise OSError(
                    "its name is empty (as in a//b), is . or .., holds ?versionId= or is also that of a file;"
                    " rename the keys below it"
                )
            try:
                with _as_os_errors(self._url):
                    self._listings[folder] = self._list(path)
            except FileNotFoundError:
                self._listings[folder] = {}
        return self._listings[folder]

    def _list(self, path: str) -> dict[str, Entry]:
        files, folders = {}, {}
        for info in self._file_system.ls(path, detail=True):
            name, entry = info["name"].rstrip("/").rpartition("/")[2], _entry_of(self._file_system, info)
            if info["name"].strip("/") == path.strip("/"):
                # The folder's own marker; or the folder without a name in `a//b`, which is listed alike.
                if entry.type is EntryType.FOLDER and self._has_nameless_folder(path):
                    folders[""] = entry
            elif entry.type is EntryType.FOLDER:
                folders[name] = entry
            elif entry.size or not name.endswith(_HADOOP_MARKER):
                files[name] = entry
        entries = {name: entry for name, entry in files.items() if entry.size or name not in folders}
        for name, entry in folders.items():
            if name in entries or name in ("", ".", "..") or "?versionId=" in name:
                name += _OUT_OF_REACH
            while name in entries:
                name += _OUT_OF_REACH
            entries[name] = entry
        return entries

    def _has_nameless_folder(self, path: str) -> bool:
        return any(key.startswith(f"{path}//") for key in self._file_system.find(path))


def _entry_of(file_system: Any, info: dict[str, Any]) -> Entry:
    kind = EntryType.LINK if info.get("islink") else _TYPES.get(info["type"], EntryType.SPECIAL)
    fields = () if _protocols(file_system).isdisjoint(_STAMPING_STORES) else _STAMP_FIELDS
    return Entry(kind, info.get("size") or 0, tuple(str(info[name]) for name in fields if info.get(name)))


def _protocols(file_system: Any) -> set[str]:
    protocol = type(file_system).protocol  # A cache's instance may pass for the store behind it.
    return {protocol} if isinstance(protocol, str) else set(protocol)


def locate_remote(url: str, follow_links: bool) -> tuple[Source, str]:
    """The folder at `url` and ""; or, for a file, its folder and its name."""
    shown = without_secrets(url).rstrip("/")
    try:
        file_system, path = _connect(url, shown)
        if "file" in _protocols(file_system):
            folder, name = (path, "") if os.path.isdir(path) else os.path.split(path)
            if not os.path.lexists(path):
                raise FileNotFoundError
            return locate_local(os.path.join(os.path.realpath(folder), name), follow_links)
        with _as_os_errors(url):
            entry = _entry_of(file_system, file_system.info(path))
            is_marker = entry.type is EntryType.FILE and not entry.size and _has_content(file_system, path)
    except FileNotFoundError:
        raise EvidenceError("FILE_MISSING", shown, "does not exist") from None
    except OSError as error:
        raise read_failure(shown, error) from None
    if entry.type is EntryType.FOLDER or is_marker:
        return Remote(file_system, url, path, shown), ""
    root, _, name = path.rpartition("/")
    if "?" in name or name not in shown:  # It holds a part of the query, which must not be shown.
        name = path.partition("?")[0].rpartition("/")[2] or "download"
    return Remote(file_system, url, root, shown.rpartition("/")[0], _Chosen(name, entry, path)), name


def _connect(url: str, shown: str) -> tuple[Any, str]:
    try:
        import fsspec
    except ImportError:
        advice = 'a URL needs the "remote" extra: in the stream-verify checkout, run pip install ".[remote]"'
        raise EvidenceError("EXTRA_MISSING", shown, advice) from None
    try:
        # A cached listing would hide a file that has changed since the last call.
        file_system, path = fsspec.core.url_to_fs(url, use_listings_cache=False)
    except Exception as error:
        if isinstance(error, ImportError) or str(error).startswith("Protocol not known"):
            message = f"fsspec cannot open this URL: {hide_secrets(str(error), url)}"
            raise EvidenceError("EXTRA_MISSING", shown, message) from None
        with _as_os_errors(url):  # Some back ends connect or read at once.
            raise
    return file_system, path.rstrip("/") or path


def _has_content(file_system: Any, path: str) -> bool:
    return any(name.strip("/") != path.strip("/") for name in file_system.ls(path, detail=False))
