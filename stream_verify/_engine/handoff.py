"""From a place to a result. Whatever goes wrong on the way, the result is "not verified"."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import NamedTuple

from stream_verify._core.facts import Facts, fingerprint_of
from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, Finding, Findings, crash_finding
from stream_verify._core.result import Asked, Result, failed_result, verified_result
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._engine.locate import Located, locate_handoff, misnamed
from stream_verify._formats import FORMATS, all_kinds
from stream_verify._formats.interface import Handoff
from stream_verify._io.opening import Place
from stream_verify._io.reader import HashingReader, Progress
from stream_verify._policy.judges import Observed
from stream_verify._policy.requirements import Requirements


class Settings(NamedTuple):
    requirements: Requirements
    threads: int = 1
    max_findings: int = DEFAULT_MAX_FINDINGS
    max_cases: int = DEFAULT_MAX_CASES
    progress: Progress | None = None
    follow_links: bool = False


class Checked(NamedTuple):
    result: Result
    facts: Facts | None = None  # of verified evidence. It holds every case, and a result only the first few.


def result_of_error(path: str, error: Finding) -> Result:
    findings = Findings()
    findings.add(error)
    return failed_result(path, FORMATS[0], findings, Asked())


def verify_handoff(label: str, open_place: Callable[[ExitStack], Place], settings: Settings) -> Checked:
    findings = Findings(keep=settings.max_findings)
    format, location = FORMATS[0], ""
    try:
        with ExitStack() as resources:
            place = open_place(resources)
            location = place.source.location
            for note in place.source.refuse_unsafe_content():
                findings.add(note)
            located = locate_handoff(place, findings)
            format, location = located.format, located.source.location
            checked = _verify(label, located, settings, findings)
            if checked is None and (other := misnamed(located)):
                format, findings = other.format, Findings(keep=settings.max_findings)
                checked = _verify(label, other, settings, findings)
    except Exception as error:
        findings.add(crash_finding(error))
        checked = None
    asked = Asked(policy_sha256=settings.requirements.policy_sha256)
    result, facts = checked or Checked(failed_result(label, format, findings, asked))
    return Checked(replace(result, _location=location), facts)


def _verify(label: str, located: Located, settings: Settings, findings: Findings) -> Checked | None:
    format, source, report, refusal = located
    requirements, max_cases = settings.requirements, settings.max_cases
    if refusal:
        raise refusal
    with closing(HashingReader(source, settings.threads, settings.progress)) as reader:
        facts = format.verify(
            Handoff(reader, report, max_cases, requirements.allow_unchecked(format)), findings
        )
        if receipt := requirements.receipt:
            receipt.compare(reader, report, facts.kind if facts else receipt.kind, findings)
        files = reader.hashes
    if facts is None:
        assert findings.error_count
        return None
    standard_name = all_kinds()[facts.kind].report
    fingerprint = fingerprint_of({standard_name if path == report else path: files[path] for path in files})
    gates, asked = requirements.judge(
        Observed(facts, fingerprint, findings.warning_count), findings.about(report)
    )
    if findings.error_count:
        return None
    result = verified_result(label, format, facts, files, fingerprint, gates, findings, asked, max_cases)
    return Checked(result, facts)
