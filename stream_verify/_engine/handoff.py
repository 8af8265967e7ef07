"""From a place to a result. Whatever goes wrong on the way, the result is "not verified"."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, NamedTuple

from stream_verify._core.facts import Facts, FileHashes, fingerprint_of
from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, Finding, Findings, crash_finding
from stream_verify._core.records import FrozenDict, run_record
from stream_verify._core.result import Result, Verified
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._engine.locate import Located, locate_handoff, misnamed
from stream_verify._formats import FORMATS, all_kinds
from stream_verify._formats.interface import Format, Handoff
from stream_verify._io.opening import Place
from stream_verify._io.reader import HashingReader, Progress
from stream_verify._policy.requirements import Requirements


class Request(NamedTuple):
    """What the caller asks of each handoff, and how it is to be read."""

    requirements: Requirements
    threads: int = 1
    max_findings: int = DEFAULT_MAX_FINDINGS
    max_cases: int = DEFAULT_MAX_CASES
    progress: Progress | None = None
    follow_links: bool = False
    with_text: bool = False
    with_responses: bool = False
    samples: Mapping[str, str] = {}  # the name of a samples file, by task


class Checked(NamedTuple):
    result: Result
    facts: Facts | None = None  # of verified evidence. It holds every case, and a result only the first few.


def result_of_error(path: str, error: Finding) -> Result:
    findings = Findings()
    findings.add(error)
    return _result(path, FORMATS[0], findings)


def verify_handoff(label: str, open_place: Callable[[ExitStack], Place], request: Request) -> Checked:
    findings = Findings(keep=request.max_findings)
    format, location = FORMATS[0], ""
    try:
        with ExitStack() as resources:
            place = open_place(resources)
            location = place.source.location
            for note in place.source.refuse_unsafe_content():
                findings.add(note)
            located = locate_handoff(place, findings)
            format, location = located.format, located.source.location
            checked = _verify(label, located, request, findings)
            if checked is None and (other := misnamed(located)):
                format, findings = other.format, Findings(keep=request.max_findings)
                checked = _verify(label, other, request, findings)
    except Exception as error:
        findings.add(crash_finding(error))
        checked = None
    result, facts = checked or Checked(_result(label, format, findings))
    return Checked(
        replace(result, location=location, policy_sha256=request.requirements.policy_sha256), facts
    )


def _verify(label: str, located: Located, request: Request, findings: Findings) -> Checked | None:
    """None where the format found a fault."""
    format, source, report, refusal = located
    if refusal:
        raise refusal
    findings.allows_unchecked = request.requirements.allow_unchecked(format)
    texts = None
    if request.with_text:
        from stream_verify._runs.texts import TextFile

        texts = TextFile()
    with closing(HashingReader(source, request.threads, request.progress)) as reader:
        handoff = Handoff(reader, report, request.max_cases, texts, request.with_responses, request.samples)
        facts = format.verify(handoff, findings)
        if receipt := request.requirements.receipt:
            receipt.compare(reader, report, facts.kind if facts else receipt.kind, findings)
        files = reader.hashes
    if facts is None:
        assert findings.error_count
        return None
    return conclude(label, format, facts, report, files, request, findings)


def conclude(
    label: str,
    format: Format,
    facts: Facts,
    report: str,
    files: Mapping[str, FileHashes],
    request: Request,
    findings: Findings,
) -> Checked:
    """Judge what a format has established, and make the result. `report` is the main one of `files`."""
    if findings.error_count:
        is_only_unchecked = all(error.code == "NOTHING_CHECKED" for error in findings.errors)
        recorded = tuple(run_record(run, 0) for run in facts.runs if is_only_unchecked)
        return Checked(_result(label, format, findings, unchecked_runs=recorded, case_noun=facts.case_noun))

    fingerprint = fingerprint_of(files, report, all_kinds()[facts.kind].report)
    facts, gates, expectations = request.requirements.judge(
        facts, fingerprint, request.max_cases, findings.about(report)
    )
    if findings.error_count:
        return Checked(_result(label, format, findings))
    own_keys = FrozenDict(facts.result_keys)
    result = _result(
        label,
        format,
        findings,
        exit_code=2 if gates and not facts.valid else 0 if all(gate.met for gate in gates) else 1,
        runs=tuple(run_record(run, request.max_cases) for run in facts.runs),
        evidence=Verified(
            facts.kind, facts.valid, facts.resolved, files, fingerprint, own_keys, facts.remarks
        ),
        gates=gates,
        expectations=expectations,
        case_noun=facts.case_noun,
    )
    return Checked(result, facts)


def _result(path: str, format: Format, findings: Findings, exit_code: int = 2, **members: Any) -> Result:
    shown, omitted = findings.shown()
    verified = not findings.error_count
    return Result(
        path,
        verified,
        exit_code,
        shown,
        format.schema_version,
        format.scope,
        findings_omitted=omitted,
        **members,
    )
