"""Recognise a file that was replaced in transit, by its first bytes."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import NoReturn

from stream_verify._core.findings import EvidenceError
from stream_verify._core.text import quote
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._io.signatures import SNIFFED_BYTES, packing_of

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
    (
        rb"(/|(\.\./)*\.git/)annex/objects/",
        "CONTENT_NOT_FETCHED",
        "is a git-annex pointer, not the file itself; run `git annex get`",
    ),
)


@contextmanager
def reading(reader: HashingReader, file: File) -> Iterator[Iterator[bytes]]:
    """The file's chunks. When a parser refuses them, the deeper cause is raised if there is one."""
    with closing(reader.chunks(file)) as chunks:
        start = b""
        for chunk in chunks:
            start += chunk
            if len(start) >= SNIFFED_BYTES:
                break
        if not start:
            raise EvidenceError("FILE_EMPTY", file.path, "is empty")
        try:
            if not start.startswith(b"{"):
                _refuse_impostor(file.path, start[:SNIFFED_BYTES])
            yield chain([start], chunks)
        except EvidenceError:
            for _ in chunks:  # A bad CRC shows only at the end, and a receipt needs the hash.
                pass
            raise


def _refuse_impostor(name: str, start: bytes) -> None:
    for pattern, code, message in _IMPOSTORS:
        if re.match(pattern, start):
            raise EvidenceError(code, name, message)
    if packing := packing_of(start):
        advice = "unpack it, or pass the file itself"
        raise EvidenceError(
            "ENCODING", name, f"is a {packing} file, though its name does not say so; {advice}"
        )


def refuse_as_archive(name: str, start: bytes) -> NoReturn:
    """Refuse a file that is only named like an archive, such as a server's reply to a failed download."""
    _refuse_impostor(name, start)
    shown = quote(start.decode(errors="replace").strip())
    raise EvidenceError(
        "ARCHIVE_DAMAGED", name, f"is not a zip, a tar or a compressed file: it starts with {shown}"
    )


def cut_off(file: File, line: int | None = None, path: tuple[str | int, ...] = ()) -> EvidenceError:
    return EvidenceError("FILE_CUT_OFF", file.path, f"is cut off at byte {file.entry.size}", path, line=line)


def ends_early(error: UnicodeDecodeError) -> bool:
    """Whether the file ends inside a character."""
    return error.reason in ("unexpected end of data", "truncated data")
