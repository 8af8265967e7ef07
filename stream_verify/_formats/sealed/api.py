"""`check_sealed`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import Finding, UsageError, crash_finding
from stream_verify._core.result import BaseResult
from stream_verify._formats.sealed.files import check_files
from stream_verify._formats.sealed.leaks import check_leaks, retirements_of
from stream_verify._formats.sealed.loading import LoadedRecord, load_record
from stream_verify._formats.sealed.paths import KnownFiles, declared_as_sealed, safe_path
from stream_verify._formats.sealed.record import SealedRecord
from stream_verify._formats.sealed.rules import check_record
from stream_verify._io.names import path_text
from stream_verify._io.threads import usable_cpus

_SCHEMA_VERSION = "stream-verify.sealed.v1"
_SCOPE = (
    "Checks that the record and the local files keep the rules of their zones. "
    "Does not show that the log is complete or honest, and does not judge the output."
)
_NO_VERDICT = ("USAGE", "WRONG_COMMAND", "READ_FAILED", "WRITE_FAILED", "OUT_OF_MEMORY", "INTERNAL_ERROR")


@dataclass(frozen=True)
class SealedResult(BaseResult):
    """The verdict on one sealed-evaluation record."""

    _json: str = field(repr=False)  # as text, so that no caller can change it for the next

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = json.loads(self._json)
        return data


def check_sealed(*records: str | os.PathLike[str], strict: bool = False) -> list[SealedResult]:
    """Check sealed-evaluation records together, and return one result for each, in their order.

    With `strict`, warnings are failures. A bad record gives a result that is not `ok`.
    """
    if not records:  # An empty list of results would pass `all(result.ok ...)`.
        raise UsageError("check_sealed needs at least one record")
    checked = [SealedRecord(path_text(path, "a record")) for path in records]
    hashes: list[dict[str, FileHashes]] = [{} for _ in checked]
    threads = usable_cpus()
    # All are loaded before any other file is opened: what one of them seals, none opens.
    sealed = KnownFiles()
    loaded = [_load(record, sealed) for record in checked]
    retirements = retirements_of(checked)
    for record, content, files in zip(checked, loaded, hashes, strict=True):
        if content:
            with _errors_as_findings(record):
                files |= content.hashes | check_files(record, content.folder, sealed, threads)
                check_leaks(record, retirements)
    return [_result(record, files, strict) for record, files in zip(checked, hashes, strict=True)]


def sealed_failure(error: Finding) -> SealedResult:
    """For a command that ends before it reaches any record."""
    return _result(SealedRecord("", [error]), {}, strict=False)


def _load(record: SealedRecord, sealed: KnownFiles) -> LoadedRecord | None:
    with _errors_as_findings(record):
        loaded = load_record(record.file, sealed)
        sealed.add(declared_as_sealed(loaded.document, loaded.folder, record.file))
        check_record(loaded.document, record, partial(safe_path, loaded.folder))
        return loaded._replace(document={})
    return None


@contextmanager
def _errors_as_findings(record: SealedRecord) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        record.findings.append(replace(crash_finding(error), file=record.file))


def _result(record: SealedRecord, files: Mapping[str, FileHashes], strict: bool) -> SealedResult:
    findings = tuple(replace(finding, severity="error") if strict else finding for finding in record.findings)
    errors = [finding.code for finding in findings if finding.severity == "error"]
    exit_code = 2 if any(code in _NO_VERDICT for code in errors) else 1 if errors else 0
    data = {
        "schema_version": _SCHEMA_VERSION,
        "path": record.file,
        "verified": not errors,
        "files": {name: files[name]._asdict() for name in sorted(files)},
        "exit_code": exit_code,
        "findings": [finding.to_dict() for finding in findings],
        "scope": _SCOPE,
    }
    return SealedResult(
        path=record.file, verified=not errors, exit_code=exit_code, findings=findings, _json=json.dumps(data)
    )
