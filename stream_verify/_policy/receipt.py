"""A receipt is an earlier `--json` result, of ours or of `evalarc verify`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stream_verify._core import kinds, limits
from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import EvidenceError, Findings, UsageError
from stream_verify._core.result import SCHEMA_VERSION
from stream_verify._core.types import DIGEST, INT, OBJECT
from stream_verify._policy.own_files import read_own_file
from stream_verify._scan.json_file import parse_json

_JOB = r"jobs/[a-z0-9][a-z0-9_-]*/"
_INNER_FILE = re.compile(rf"({_JOB})?attempts/[0-9]{{4}}/evaluation\.json|{_JOB}repetition\.json")


class Receipt(NamedTuple):
    files: dict[str, tuple[str, int]]  # SHA-256 and size, with the report under its standard name

    def compare(
        self,
        files: Mapping[str, FileHashes],
        hash_unread: Callable[[str], FileHashes | None],
        findings: Findings,
    ) -> None:
        for path in sorted(self.files.keys() | files.keys()):
            now = files.get(path) or hash_unread(path)
            if now is None:
                findings.error(
                    "RECEIPT_MISSING", (), "is in the receipt, but is missing or unreadable now", file=path
                )
            elif path not in self.files:
                findings.error("RECEIPT_ADDED", (), "was added since the receipt", file=path)
            elif (now.sha256, now.bytes) != self.files[path]:
                values = {"recorded": now.sha256, "expected": self.files[path][0]}
                findings.error("RECEIPT_CHANGED", (), "has changed since the receipt", file=path, **values)


def load_receipt(path: str | os.PathLike[str]) -> Receipt:
    try:
        return receipt_of(
            parse_json(read_own_file(path, limits.RECEIPT_BYTES), os.fspath(path)), os.fspath(path)
        )
    except EvidenceError as refusal:
        raise UsageError(f"the receipt {refusal}") from None


def receipt_of(result: Mapping[str, Any], name: str = "the receipt") -> Receipt:
    kind, files = result.get("kind", ""), result.get("files")
    if result.get("schema_version") != SCHEMA_VERSION:
        raise UsageError(f"{name} is not a receipt: it must be the output of `verify --json`")
    if result.get("verified") is not True:
        raise UsageError(f"{name} records a failed verification, which lists no files")
    if kind not in kinds.KINDS or not isinstance(files, dict) or not all(map(_is_entry, files.values())):
        raise UsageError(
            f"{name} is damaged: it needs a known `kind`, and `sha256` and `bytes` for each of its `files`"
        )
    reports = [path for path in files if not _is_companion(path, kind)]
    if len(reports) != 1:
        raise UsageError(f"{name} is damaged: its `files` are not those of one {kind}")
    standard = {reports[0]: kinds.REPORT_NAMES[kind]}
    return Receipt(
        {standard.get(path, str(path)): (entry["sha256"], entry["bytes"]) for path, entry in files.items()}
    )


def _is_entry(entry: Any) -> bool:
    return OBJECT.holds(entry) and DIGEST.holds(entry.get("sha256")) and INT.holds(entry.get("bytes"))


def _is_companion(path: str, kind: str) -> bool:
    """Only such paths are ever looked up, so a receipt cannot point outside the handoff."""
    return path in kinds.COMPANIONS[kind] or _INNER_FILE.fullmatch(path) is not None
