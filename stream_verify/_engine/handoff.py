"""From a place to a result. Whatever goes wrong on the way, the result is "not verified"."""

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
from stream_verify._formats import all_kinds
from stream_verify._formats.interface import Format, Handoff, Part, is_fault
from stream_verify._io.opening import Place
from stream_verify._io.reader import HashingReader, Progress
from stream_verify._policy.requirements import Requirements

# For a result that is about no known format. Programs have always been given this version for one.
_NO_FORMAT = ("evalarc.verification.v1", "No evidence was checked.")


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


class Examined(NamedTuple):
    """`Checked`, with what a batch needs to know of evidence that is not verified."""

    result: Result
    facts: Facts | None = None  # also of evidence whose only fault is that it could not be checked
    hashes: Mapping[str, FileHashes] = {}  # of the files that were read to their end, verified or not


def result_of_error(path: str, error: Finding) -> Result:
    findings = Findings()
    findings.add(error)
    return _result(path, None, findings)


def verify_handoff(label: str, open_place: Callable[[ExitStack], Place], request: Request) -> Checked:
    examined = examine_handoff(label, open_place, request)
    return Checked(examined.result, examined.facts if examined.result.verified else None)


def examine_handoff(
    label: str,
    open_place: Callable[[ExitStack], Place],
    request: Request,
    parts: Mapping[str, Part] | None = None,
) -> Examined:
    """`parts` are those of the handoff, if they have been read already."""
    findings = Findings(keep=request.max_findings)
    format, location = None, ""
    try:
        with ExitStack() as resources:
            place = open_place(resources)
            location = place.source.location
            for note in place.source.refuse_unsafe_content():
                findings.add(note)
            located = locate_handoff(place, findings)
            format, location = located.format, located.source.location
            facts, files = _read(located, request, findings, parts)
            if facts is None and (other := misnamed(located)):
                format, findings = other.format, Findings(keep=request.max_findings)
                facts, files = _read(other, request, findings, parts)
            examined = _conclude(label, format, facts, located.report, files, request, findings)
    except Exception as error:
        findings.add(crash_finding(error))
        examined = Examined(_result(label, format, findings))
    return _placed(examined, location, request)


def conclude_part(label: str, place: Place, format: Format, part: Part, request: Request) -> Examined:
    """The result of a part as the handoff of its own that it is too."""
    findings = Findings(keep=request.max_findings)
    for finding in part.findings:
        findings.add(finding)
    files = {place.name: part.hashes} if part.hashes else {}
    examined = _conclude(label, format, part.facts, place.name, files, request, findings)
    return _placed(examined, place.source.location, request)


def handoff_for(reader: HashingReader, report: str, request: Request) -> Handoff:
    texts = None
    if request.with_text:
        from stream_verify._runs.texts import TextFile

        texts = TextFile()
    return Handoff(reader, report, request.max_cases, texts, request.with_responses, request.samples)


def _placed(examined: Examined, location: str, request: Request) -> Examined:
    policy_sha256 = request.requirements.policy_sha256
    return examined._replace(result=replace(examined.result, location=location, policy_sha256=policy_sha256))


def _read(
    located: Located, request: Request, findings: Findings, parts: Mapping[str, Part] | None
) -> tuple[Facts | None, Mapping[str, FileHashes]]:
    """What the format establishes, or None where it found a fault; and the hashes of what it read."""
    format, source, report, refusal = located
    if refusal:
        raise refusal
    findings.allows_unchecked = request.requirements.allow_unchecked(format)
    with closing(HashingReader(source, request.threads, request.progress)) as reader:
        facts = format.verify(handoff_for(reader, report, request)._replace(parts=parts), findings)
        if receipt := request.requirements.receipt:
            receipt.compare(reader, report, facts.kind if facts else receipt.kind, findings)
        of_parts = {name: part.hashes for name, part in (parts or {}).items() if part.hashes}
        return facts, {**reader.hashes, **of_parts} if of_parts else reader.hashes


def _conclude(
    label: str,
    format: Format,
    facts: Facts | None,
    report: str,
    files: Mapping[str, FileHashes],
    request: Request,
    findings: Findings,
) -> Examined:
    """Judge what a format has established, and make the result. `report` is the main one of `files`."""
    if facts is None or findings.error_count:
        assert findings.error_count
        if facts is None or any(map(is_fault, findings.errors)):
            return Examined(_result(label, format, findings), hashes=files)
        recorded = tuple(run_record(run, 0) for run in facts.runs)
        result = _result(label, format, findings, unchecked_runs=recorded, case_noun=facts.case_noun)
        return Examined(result, facts, files)

    fingerprint = fingerprint_of(files, report, all_kinds()[facts.kind].report)
    facts, gates, expectations = request.requirements.judge(
        facts, fingerprint, request.max_cases, findings.about(report)
    )
    if findings.error_count:
        return Examined(_result(label, format, findings), hashes=files)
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
    return Examined(result, facts, hashes=files)


def _result(
    path: str, format: Format | None, findings: Findings, exit_code: int = 2, **members: Any
) -> Result:
    shown, omitted = findings.shown()
    verified = not findings.error_count
    schema_version, scope = (format.schema_version, format.scope) if format else _NO_FORMAT
    return Result(
        path, verified, exit_code, shown, schema_version, scope, findings_omitted=omitted, **members
    )
