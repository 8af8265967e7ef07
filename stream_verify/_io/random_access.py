"""Open a file so that it can be read at any offset, wherever it is stored."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast

from stream_verify._io.archives.storage import Span, Spool, Storage
from stream_verify._io.interface import File, SeekableStream, Source


@contextmanager
def random_access(source: Source, file: File) -> Iterator[Span]:
    """Open a file so that it can seek. One that can only be read forwards is copied to a temporary file."""
    with closing(source.open(file)) as stream:
        if hasattr(stream, "seek") and getattr(stream, "seekable", lambda: True)():
            yield Span(Storage(lambda: cast(SeekableStream, stream)), 0, file.entry.size)
        else:
            with closing(Spool(file.entry.size)) as spool:
                yield spool.add(stream, file.path)
