"""A receipt is an earlier `--json` result, of ours or of a format's own verifier."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from stream_verify._core import limits
from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import EvidenceError, Findings, UsageError
from stream_verify._core.types import DIGEST, INT, OBJECT
from stream_verify._formats import FORMATS, all_kinds
from stream_verify._io.interface import Entry, EntryType, File
from stream_verify._io.reader import CHUNK_BYTES, HashingReader
from stream_verify._policy.receiver_files import read_receiver_file
from stream_verify._scan.json_file import Rows, scan_json
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, KEEP, entries, members
from stream_verify._scan.values import decode_column, decode_head

# A handoff can have 600,000 files, so they are streamed.
_FILES = entries(members({"sha256": KEEP, "bytes": KEEP}, others=DROP))
_SELECTION = Selection(
    members({"schema_version": KEEP, "verified": KEEP, "kind": KEEP, "files": _FILES}, others=DROP),
    limits.JSON._replace(key_count=limits.ARCHIVE.members, key_bytes=limits.RECEIPT_BYTES),
)


class Receipt(NamedTuple):
    kind: str
    files: dict[str, tuple[str, int]]  # SHA-256 and size, with the report under its standard name
    file_bytes: int  # its format's limit
    sha256: str | None = None  # of its file, if it came from one

    def compare(self, reader: HashingReader, report: str, kind: str, findings: Findings) -> None:
        standard_name = all_kinds()[kind].report
        files = {standard_name if path == report else path: now for path, now in reader.hashes.items()}
        for path in sorted(self.files.keys() | files.keys()):
            now = files.get(path) or self._hash_unread(reader, report if path == standard_name else path)
            if now is None:
                findings.error(
                    "RECEIPT_MISSING", (), "is in the receipt, but is missing or unreadable now", file=path
                )
            elif path not in self.files:
                findings.error("RECEIPT_ADDED", (), "was added since the receipt", file=path)
            elif (now.sha256, now.bytes) != self.files[path]:
                values = {"recorded": now.sha256, "expected": self.files[path][0]}
                findings.error("RECEIPT_CHANGED", (), "has changed since the receipt", file=path, **values)

    def _hash_unread(self, reader: HashingReader, path: str) -> FileHashes | None:
        """For a file that a fault kept the format from reading."""
        with suppress(EvidenceError, OSError):
            entry = reader.source.entry(path)
            if entry and entry.type is EntryType.FILE and entry.size <= self.file_bytes:
                return reader.hash(File(path, entry))
        return None


def load_receipt(path: str | os.PathLike[str]) -> Receipt:
    content, name = read_receiver_file(path, limits.RECEIPT_BYTES), os.fspath(path)
    files: dict[str, Any] = {}

    def take(rows: Rows) -> None:
        files.update(zip(*map(decode_column, rows.columns), strict=True))

    try:
        chunks = (content[start : start + CHUNK_BYTES] for start in range(0, len(content), CHUNK_BYTES))
        head = decode_head(
            scan_json(chunks, File(name, Entry(EntryType.FILE, len(content))), _SELECTION, take), name
        )
        receipt = receipt_of(head | {"files": files} if files else head, name)
        return receipt._replace(sha256=hashlib.sha256(content).hexdigest())
    except EvidenceError as refusal:
        raise UsageError(f"the receipt {refusal}") from None


def receipt_of(result: Mapping[str, Any], name: str = "the receipt") -> Receipt:
    formats = [known for known in FORMATS if known.schema_version == result.get("schema_version")]
    if not formats:
        raise UsageError(f"{name} is not a receipt: it must be the output of `verify --json`")
    if result.get("verified") is not True:
        raise UsageError(f"{name} records a failed verification, which lists no files")
    fitting = ((each, kind) for each in formats for kind in each.kinds if kind.name == result.get("kind"))
    format, kind = next(fitting, (formats[0], None))
    files = result.get("files")
    if kind is None or not isinstance(files, dict) or not all(map(_is_entry, files.values())):
        raise UsageError(
            f"{name} is damaged: it needs a known `kind`, and `sha256` and `bytes` for each of its `files`"
        )
    # Only paths that the kind allows are ever looked up, so a receipt cannot point outside the handoff.
    reports = [path for path in files if not re.fullmatch(kind.other_files, path)]
    if len(reports) != 1:
        raise UsageError(f"{name} is damaged: its `files` are not those of one {kind.name}")
    digests = {path: (entry["sha256"], entry["bytes"]) for path, entry in files.items()}
    digests[kind.report] = digests.pop(reports[0])
    return Receipt(kind.name, digests, format.file_bytes)


def _is_entry(entry: Any) -> bool:
    return OBJECT.holds(entry) and DIGEST.holds(entry.get("sha256")) and INT.holds(entry.get("bytes"))
