"""Recognise a file that was replaced in transit, by its first bytes."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain

from stream_verify._core.findings import EvidenceError
from stream_verify._io.interface import File
from stream_verify._io.names import has_archive_suffix
from stream_verify._io.reader import HashingReader

_START_BYTES = 256
_IMPOSTORS = (
    (
        rb"version https://git-lfs\.github\.com/spec/",
        "LFS_POINTER",
        "is a Git LFS pointer, not the file itself",
    ),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)\b",
        "HTML_PAGE",
        "is an HTML page, not the file itself",
    ),
    (rb"\x1f\x8b|PK\x03\x04", "ENCODING", "is compressed, though its name does not say so"),
)


@contextmanager
def reading(reader: HashingReader, file: File) -> Iterator[Iterator[bytes]]:
    """The file's chunks. When a parser refuses them, the deeper cause is raised if there is one."""
    with closing(reader.chunks(file)) as chunks:
        start = b""
        for chunk in chunks:
            start += chunk
            if len(start) >= _START_BYTES:
                break
        if not start:
            raise EvidenceError("FILE_EMPTY", file.path, "is empty")
        try:
            for pattern, code, message in () if start.startswith(b"{") else _IMPOSTORS:
                if re.match(pattern, start[:_START_BYTES]):
                    raise EvidenceError(code, file.path, message)
            yield chain([start], chunks)
        except EvidenceError as refusal:
            for _ in chunks:  # A bad CRC shows only at the end, and a receipt needs the hash.
                pass
            if has_archive_suffix(file.path) and refusal.finding.code in ("JSON_SYNTAX", "ENCODING"):
                raise EvidenceError(
                    "ARCHIVE_DAMAGED", file.path, "does not start like a zip, tar or gzip file"
                ) from None
            raise


def cut_off(file: File, line: int | None = None, path: tuple[str | int, ...] = ()) -> EvidenceError:
    return EvidenceError("FILE_CUT_OFF", file.path, f"is cut off at byte {file.entry.size}", path, line=line)


def ends_early(error: UnicodeDecodeError) -> bool:
    """Whether the file ends inside a character."""
    return error.reason in ("unexpected end of data", "truncated data")
