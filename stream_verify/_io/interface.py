"""What a folder, an archive and a bucket have in common. Paths are relative and use `/`."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple, Protocol, runtime_checkable

from stream_verify._core.findings import Finding


class EntryType(Enum):
    FILE = "a file"
    FOLDER = "a folder"
    LINK = "a symlink"
    SPECIAL = "a FIFO, socket or device"


class Entry(NamedTuple):
    type: EntryType
    size: int = 0
    # Differs once the content may have changed. Empty where the sender could keep it the same.
    stamp: tuple[object, ...] = ()
    identity: tuple[int, ...] = ()  # of a local file; equal for two names of it


class File(NamedTuple):
    """A regular file, as it was when it was listed."""

    path: str
    entry: Entry


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def close(self) -> None: ...


class SeekableStream(Stream, Protocol):
    def seek(self, offset: int, whence: int = 0, /) -> int: ...


class Source(Protocol):
    """A tree of files: a folder, an archive or a bucket.

    Methods raise `OSError` when the storage fails, and `EvidenceError` when its content is at fault.
    """

    @property
    def location(self) -> str:
        """Where this is, for people."""

    def entry(self, path: str) -> Entry | None:
        """Describe `path` without following a link. None when nothing is there."""

    def names(self, folder: str) -> Iterator[str]: ...

    def open(self, file: File) -> Stream: ...

    def below(self, folder: str) -> "Source": ...

    def refuse_unsafe_content(self) -> Sequence[Finding]:
        """Raise if anything in here, read or not, could mislead whoever unpacks it.

        Return notes on what is odd but harmless.
        """


@runtime_checkable
class Unlisted(Protocol):
    """A source that has no listing, and holds only the files that were asked for: a web server."""

    def fetch(self, name: str) -> None:
        """Ask for one more file. If there is none, `entry` still gives None."""


class Recogniser(Protocol):
    """What unpacking needs to know about evidence. It knows no format itself."""

    def bytes_to_keep(self, name: str, first_bytes: bytes, *, is_alone: bool = False) -> int:
        """The largest size at which this file could be evidence, or 0. `is_alone`: it is a whole stream."""

    def claims(self, source: Source, name: str) -> bool:
        """Whether this zip is itself evidence, and so is not to be unpacked."""

    def name_for(self, source: Source, name: str) -> str:
        """What to call this file, which is all that a stream held."""


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def has(source: Source, path: str, type: EntryType) -> bool:
    entry = source.entry(path)
    return entry is not None and entry.type is type


def read_fully(stream: Stream, size: int) -> bytes:
    """Read `size` bytes, or to the end. One read of a pipe or a socket may give less."""
    parts = []
    while size > 0 and (part := stream.read(size)):
        parts.append(part)
        size -= len(part)
    return b"".join(parts)
