"""From a place to a result. Whatever goes wrong on the way, the result is "not verified"."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from stream_verify._meter.crew import Crew
from stream_verify._meter.meter import Meter
from stream_verify._model import kinds, limits
from stream_verify._model.facts import Facts, FileHashes, fingerprint_of, with_standard_name
from stream_verify._model.findings import DEFAULT_MAX_FINDINGS, Findings, Refusal, crash_finding
from stream_verify._model.result import Result, failed_result, verified_result
from stream_verify._policy.conditions import Subject
from stream_verify._policy.demands import Demands
from stream_verify._readers.json_file import read_json
from stream_verify._rules.schema import HEADING_ONLY, UNSUPPORTED_KINDS
from stream_verify._sources.interface import EntryType, File, Source
from stream_verify._sources.opening import Place
from stream_verify._sources.report import find_report, note_if_part, step_in
from stream_verify._verify.run import OtherKind, Progress, Run, reporting


class Settings(NamedTuple):
    demands: Demands
    threads: int = 1
    max_findings: int = DEFAULT_MAX_FINDINGS
    progress: Progress | None = None


def verify_handoff(label: str, open_place: Callable[[ExitStack], Place], settings: Settings) -> Result:
    findings = Findings(keep=settings.max_findings)
    try:
        with ExitStack() as resources:
            place = open_place(resources)
            result = _verify_place(label, place, Crew(settings.threads), settings, findings)
        if result is not None:
            return result
    except Exception as error:
        findings.add(crash_finding(error))
    return failed_result(label, findings)


def _verify_place(
    label: str, place: Place, crew: Crew, settings: Settings, findings: Findings
) -> Result | None:
    place.source.refuse_unsafe_content()
    if not place.name:
        folder = step_in(place.source, findings)
        _refuse_unsupported_kinds(folder, crew)
        place = find_report(folder)
    run = Run(place.source, place.name, crew, settings.progress)
    kind, facts = _verify_as_its_kind(run, findings)
    note_if_part(place.source, kind, findings)

    files = with_standard_name(run.meter.hashes, place.name, kind)
    if receipt := settings.demands.receipt:
        receipt.compare(files, lambda path: _hash_if_there(run, path, place.name, kind), findings)
    if facts is None:
        assert findings.error_count
        return None
    fingerprint = fingerprint_of(files)
    gates = settings.demands.judge(Subject(facts, fingerprint, findings.warning_count), place.name, findings)
    if findings.error_count:
        return None
    return verified_result(label, facts, run.meter.hashes, fingerprint, gates, findings)


def _verify_as_its_kind(run: Run, findings: Findings) -> tuple[str, Facts | None]:
    """Guess the kind from the name, so that key order costs nothing. A wrong guess costs one more read."""
    kind = kinds.KIND_OF_REPORT.get(run.report_name, kinds.EVALUATION)
    try:
        return kind, _verify_as(kind, run, findings)
    except OtherKind as other:
        kind = other.kind
    run.start_over()
    try:
        return kind, _verify_as(kind, run, findings)
    except OtherKind:
        raise Refusal("FILE_CHANGED", run.report_name, "changed while it was being read") from None


def _verify_as(kind: str, run: Run, findings: Findings) -> Facts | None:
    # Imported here, so that a lone evaluation never waits for lxml and tomllib.
    if kind == kinds.EVALUATION:
        from stream_verify._verify.evaluation import verify_evaluation as verify
    elif kind == kinds.REPETITION:
        from stream_verify._verify.repetition import verify_repetition as verify
    elif kind == kinds.COMPARISON:
        from stream_verify._verify.comparison import verify_comparison as verify
    else:
        from stream_verify._verify.suite import verify_suite as verify

    own_findings, facts = findings.about(""), None
    with reporting(own_findings):
        if report := run.inventory.file(run.report_name, own_findings):
            facts = verify(run, report, own_findings)
    findings.absorb(own_findings)
    return facts


def _refuse_unsupported_kinds(folder: Source, crew: Crew) -> None:
    entry = folder.entry(kinds.PARAMS)
    if entry is None or entry.type is not EntryType.FILE or entry.size > limits.JSON_BYTES:
        return
    kind = None
    with suppress(Refusal):  # Any other params.json is none of our business.
        kind = read_json(Meter(folder, crew), File(kinds.PARAMS, entry), HEADING_ONLY).get("kind")
    if kind in UNSUPPORTED_KINDS:
        raise Refusal(
            "KIND_UNSUPPORTED",
            kinds.PARAMS,
            f"marks a {kind} report, a kind that is not supported",
            ("kind",),
        )


def _hash_if_there(run: Run, path: str, report_name: str, kind: str) -> FileHashes | None:
    """For a file of the receipt that a fault kept the pass from reading."""
    path = report_name if path == kinds.REPORT_NAMES[kind] else path
    with suppress(Refusal):
        if file := run.inventory.file(path, Findings()):
            return run.meter.hash(file)
    return None
