"""From a place to a result. Whatever goes wrong on the way, the result is "not verified"."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from stream_verify._core import kinds, limits
from stream_verify._core.facts import FileHashes, fingerprint_of, with_standard_name
from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, EvidenceError, Findings, crash_finding
from stream_verify._core.frozen import replace
from stream_verify._core.result import Result, failed_result, verified_result
from stream_verify._formats.evalarc.inventory import Inventory
from stream_verify._formats.evalarc.schema import HEADING_ONLY, UNSUPPORTED_KINDS
from stream_verify._formats.evalarc.verify import verify
from stream_verify._formats.interface import Handoff
from stream_verify._io.interface import EntryType, File, Source
from stream_verify._io.opening import Place
from stream_verify._io.reader import HashingReader, Progress
from stream_verify._io.report import find_report, note_if_part, step_in
from stream_verify._policy.conditions import Subject
from stream_verify._policy.demands import Demands
from stream_verify._scan.json_file import read_json


class Settings(NamedTuple):
    demands: Demands
    threads: int = 1
    max_findings: int = DEFAULT_MAX_FINDINGS
    progress: Progress | None = None


def verify_handoff(label: str, open_place: Callable[[ExitStack], Place], settings: Settings) -> Result:
    findings = Findings(keep=settings.max_findings)
    location = ""
    try:
        with ExitStack() as resources:
            place = open_place(resources)
            place.source.refuse_unsafe_content()
            place = place if place.name else Place(step_in(place.source, findings))
            location = place.source.location
            result = _verify_place(label, place, resources, settings, findings)
    except Exception as error:
        findings.add(crash_finding(error))
        result = None
    return replace(failed_result(label, findings) if result is None else result, _location=location)


def _verify_place(
    label: str, place: Place, resources: ExitStack, settings: Settings, findings: Findings
) -> Result | None:
    if not place.name:
        _refuse_unsupported_kinds(place.source)
        place = find_report(place.source)
    reader = resources.enter_context(
        closing(HashingReader(place.source, settings.threads, settings.progress))
    )
    kind, facts = verify(Handoff(reader, place.name), findings)
    note_if_part(place.source, kind, findings)

    files = with_standard_name(reader.hashes, place.name, kind)
    if receipt := settings.demands.receipt:
        receipt.compare(files, lambda path: _hash_if_there(reader, path, place.name, kind), findings)
    if facts is None:
        assert findings.error_count
        return None
    fingerprint = fingerprint_of(files)
    gates = settings.demands.judge(Subject(facts, fingerprint, findings.warning_count), place.name, findings)
    if findings.error_count:
        return None
    return verified_result(label, facts, reader.hashes, fingerprint, gates, findings)


def _refuse_unsupported_kinds(folder: Source) -> None:
    entry = folder.entry(kinds.PARAMS)
    if entry is None or entry.type is not EntryType.FILE or entry.size > limits.JSON_BYTES:
        return
    kind = None
    with suppress(EvidenceError):  # Any other params.json is none of our business.
        kind = read_json(HashingReader(folder), File(kinds.PARAMS, entry), HEADING_ONLY).get("kind")
    if kind in UNSUPPORTED_KINDS:
        raise EvidenceError(
            "KIND_UNSUPPORTED",
            kinds.PARAMS,
            f"marks a {kind} report, a kind that is not supported",
            ("kind",),
        )


def _hash_if_there(reader: HashingReader, path: str, report_name: str, kind: str) -> FileHashes | None:
    """For a file of the receipt that a fault kept the pass from reading."""
    path = report_name if path == kinds.REPORT_NAMES[kind] else path
    with suppress(EvidenceError):
        if file := Inventory(reader.source).file(path, Findings()):
            return reader.hash(file)
    return None
