"""Verify a repetition: first its attempts, then its summary against them."""

from __future__ import annotations

from typing import Any, NamedTuple

from stream_verify._core.facts import Facts
from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc import repetition as rules
from stream_verify._formats.evalarc.attempts import Attempts
from stream_verify._formats.evalarc.identity import DIGESTS
from stream_verify._formats.evalarc.inventory import RepetitionFiles, attempt_folder
from stream_verify._formats.evalarc.rows import RowLists
from stream_verify._formats.evalarc.steps.in_turn import read_evaluations
from stream_verify._formats.evalarc.steps.run import Run
from stream_verify._io.interface import File, join


class Repetition(NamedTuple):
    attempts: Attempts | None  # None when some are missing or extra
    totals: dict[str, Any]
    requested: Any  # as recorded
    findings: Findings


def verify_repetition(run: Run, report: File, findings: Findings) -> Facts | None:
    files = run.inventory.repetition("", report, findings.about(""))
    with run.sharing_threads():
        repetition = read_repetition(run, files)
    findings.absorb(repetition.findings)
    return None if findings.error_count else Facts(kinds.REPETITION, (facts_of(repetition),))


def read_repetition(run: Run, files: RepetitionFiles, planned_attempts: int | None = None) -> Repetition:
    findings = files.findings
    listed = files.attempts or {}
    attempts = Attempts()
    read_evaluations(run, list(listed.values()), attempts.add)
    attempts.count_distinct(run.reader.hashes)

    summary_findings = findings.about(files.summary.path if files.summary else "")
    lists = RowLists(summary_findings, files.summary.entry.size if files.summary else 0)
    rows = (
        lists.expect(("cases",), rules.expected_rows(attempts.total, len(listed)))
        if attempts.total
        else UNKNOWN
    )
    head = run.read_summary(files.summary, kinds.REPETITION, rules.SELECTION, lists, summary_findings)
    requested, completed = (
        (UNKNOWN, UNKNOWN)
        if head is None
        else rules.check_attempt_counts(head, len(listed), summary_findings)
    )

    is_whole = _check_folders(files, completed, findings)
    for number, attempt_findings in zip(listed, attempts.findings_of_each, strict=True):
        if completed is UNKNOWN or number <= completed:
            findings.absorb(attempt_findings)
    whole = attempts if is_whole else None
    is_as_planned = planned_attempts in (None, requested)
    totals = rules.recompute(whole, requested if is_as_planned else UNKNOWN, head and head.get("complete"))
    if head is not None:
        rules.check_summary(head, whole, totals, rows, summary_findings)
        attempts.versions.see(head.get("evalarc_version"), summary_findings.file, summary_findings)
    findings.absorb(summary_findings)
    return Repetition(whole, totals, requested, findings)


def _check_folders(files: RepetitionFiles, completed: Any, findings: Findings) -> bool:
    """True when `attempts` holds each completed attempt and no other."""
    for name in files.strangers:
        path = join(files.folder, f"{kinds.ATTEMPTS}/{name}")
        findings.error(
            "FILE_UNEXPECTED", (), "is not an attempt; nothing else may be in `attempts`", file=path
        )
    if files.attempts is None or completed is UNKNOWN:
        return False
    expected = set(range(1, completed + 1))
    for number in sorted(expected ^ files.attempts.keys()):
        code, state = ("FILE_MISSING", "missing") if number in expected else ("FILE_UNEXPECTED", "extra")
        message = f"is {state}: the summary's completed_attempts is {completed}"
        findings.error(code, (), message, file=attempt_folder(files.folder, number))
    return expected == files.attempts.keys()


def facts_of(repetition: Repetition) -> RunFacts:
    attempts, totals = repetition.attempts, repetition.totals
    assert attempts is not None and attempts.total is not None
    return RunFacts(
        valid=totals["valid"],
        resolved=totals["all_attempts_resolved"],
        score=totals["mean_score"],
        case_count=len(attempts.total.counts),
        distinct_assessed_attempts=attempts.distinct_assessed,
        unpassed_checks=attempts.unpassed_checks,
        name="",
        task=None,
        created_at=None,
        attempts=1,
        case_pages=lambda: iter(()),
        **dict(zip(("candidate", "grader", "dataset"), attempts.agreement.identity.pick(*DIGESTS).values())),
    )
