"""Any file system that fsspec knows, by URL."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import MIB
from stream_verify._io.interface import Entry, EntryType, File, join
from stream_verify._io.names import without_password

_STAMP_FIELDS = (
    "ETag",
    "etag",
    "generation",
    "VersionId",
    "LastModified",
    "mtime",
    "updated",
    "created",
    "ino",
)
_TYPES = {"file": EntryType.FILE, "directory": EntryType.FOLDER, "link": EntryType.LINK}


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each back end has exceptions of its own."""
    try:
        yield
    except (OSError, MemoryError):
        raise
    except Exception as error:
        raise OSError(f"{type(error).__name__}: {error}") from error


class _RemoteStream:
    def __init__(self, file: Any) -> None:
        self._file = file

    def read(self, size: int, /) -> bytes:
        with _as_os_errors():
            return bytes(self._file.read(size))

    def seek(self, offset: int, whence: int = 0, /) -> int:
        with _as_os_errors():
            return int(self._file.seek(offset, whence))

    def close(self) -> None:
        self._file.close()


class Remote:
    def __init__(self, file_system: Any, root: str, location: str) -> None:
        self.location = location
        self._file_system = file_system
        self._root = root
        self._listings: dict[str, dict[str, Entry]] = {}

    def entry(self, path: str) -> Entry | None:
        folder, _, name = path.rpartition("/")
        return self._listing(folder).get(name)

    def names(self, folder: str) -> Iterator[str]:
        return iter(self._listing(folder))

    def open(self, file: File) -> _RemoteStream:
        with _as_os_errors():
            return _RemoteStream(self._file_system.open(join(self._root, file.path), "rb", block_size=MIB))

    def below(self, folder: str) -> Remote:
        return Remote(self._file_system, join(self._root, folder), join(self.location, folder))

    def refuse_unsafe_content(self) -> None:
        pass

    def __reduce__(self) -> tuple[type[Remote], tuple[Any, str, str]]:
        return Remote, (self._file_system, self._root, self.location)  # without the listings

    def _listing(self, folder: str) -> dict[str, Entry]:
        if folder not in self._listings:
            path = join(self._root, folder)
            try:
                with _as_os_errors():
                    found = self._file_system.ls(path, detail=True)
            except (FileNotFoundError, NotADirectoryError):
                found = []
            # Object stores list a folder's own marker among its content.
            inside = (info for info in found if info["name"].strip("/") != path.strip("/"))
            self._listings[folder] = {_name_of(info): _entry_of(info) for info in inside}
        return self._listings[folder]


def _name_of(info: dict[str, Any]) -> str:
    return str(info["name"]).rstrip("/").rpartition("/")[2]


def _entry_of(info: dict[str, Any]) -> Entry:
    kind = EntryType.LINK if info.get("islink") else _TYPES.get(info["type"], EntryType.SPECIAL)
    return Entry(
        kind, info.get("size") or 0, tuple(str(info[name]) for name in _STAMP_FIELDS if info.get(name))
    )


def locate_remote(url: str) -> tuple[Remote, str]:
    """The folder at `url` and ""; or, for a file, its folder and its name."""
    shown = without_password(url).rstrip("/")
    try:
        import fsspec
    except ImportError:
        advice = 'a URL needs the "remote" extra: in the stream-verify checkout, run pip install ".[remote]"'
        raise EvidenceError("EXTRA_MISSING", shown, advice) from None
    try:
        # A cached listing would hide a file that has changed since the last call.
        file_system, path = fsspec.core.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise EvidenceError("EXTRA_MISSING", shown, f"fsspec cannot open this URL: {error}") from None
    path = path.rstrip("/")
    try:
        with _as_os_errors():
            info = file_system.info(path)
    except FileNotFoundError:
        raise EvidenceError("FILE_MISSING", shown, "does not exist") from None
    if info["type"] == "directory":
        return Remote(file_system, path, shown), ""
    root, _, name = path.rpartition("/")
    return _BesideFile(file_system, root, shown.rpartition("/")[0], name, _entry_of(info)), name


class _BesideFile(Remote):
    """The folder of a file that was named directly. The file is read even where listing is denied."""

    def __init__(self, file_system: Any, root: str, location: str, name: str, entry: Entry) -> None:
        super().__init__(file_system, root, location)
        self._known = {name: entry}

    def entry(self, path: str) -> Entry | None:
        return self._known.get(path) or super().entry(path)
