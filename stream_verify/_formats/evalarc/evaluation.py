"""Verify one evaluation file: its cases as they stream by, and then its claims about them."""

from __future__ import annotations

from array import array
from typing import Any

from stream_verify._core.facts import Facts
from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._core.types import FILLED_ARRAY, TEXT, member
from stream_verify._formats.evalarc import kinds, limits, oddities
from stream_verify._formats.evalarc.case import CASES
from stream_verify._formats.evalarc.case_counts import CaseCounts
from stream_verify._formats.evalarc.case_errors import CaseErrors
from stream_verify._formats.evalarc.case_index import CaseIndex
from stream_verify._formats.evalarc.case_stream import CaseStream
from stream_verify._formats.evalarc.dimensions import (
    DIMENSIONS,
    Dimensions,
    check_counts,
    check_names,
    check_score,
    check_weights,
)
from stream_verify._formats.evalarc.exact import compare
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.evalarc.identity import DIGESTS, Identity, check_identity
from stream_verify._formats.evalarc.outcomes import Outcomes
from stream_verify._formats.evalarc.runs import run_facts
from stream_verify._formats.evalarc.schema import REPORT_HEADING
from stream_verify._io.interface import File
from stream_verify._scan.json_file import Rows
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, KEEP, clip, keep, members
from stream_verify._scan.table import Column, first_rows_not_in, repeated_rows

_FLAGS = ("valid", "status", "resolved")
SELECTION = Selection(
    members(
        {
            **REPORT_HEADING,
            "created_at": keep(limits.TIMESTAMP_BYTES),
            "task": keep(limits.SETTING_BYTES),
            "runtime": keep(limits.SETTING_BYTES),
            **dict.fromkeys((*DIGESTS, *_FLAGS, "seeds", "score"), KEEP),
            "dimensions": DIMENSIONS,
            "cases": CASES,
            "evaluation_seconds": clip(64),
        },
        others=DROP,
    )
)


class Evaluation:
    """What one evaluation file establishes.

    Whatever a fault has put in doubt stays UNKNOWN or None, so that nothing else is blamed for it.
    """

    def __init__(self, file: str) -> None:
        self.file = file
        self.identity = Identity()
        self.created_at: Any = UNKNOWN
        self.version: Any = None
        self.weights: array[float] | None = None
        self.flags: dict[str, Any] = dict.fromkeys(_FLAGS, UNKNOWN)
        self.score: Any = UNKNOWN  # as recorded; MISSING when an invalid evaluation leaves it out
        self.cases: CaseCounts | None = None
        self.case_order = Column()  # the number of each case in the file
        self.errors: CaseErrors | None = None

    def as_run(self, name: str | None = None) -> RunFacts:
        assert self.cases is not None and self.errors is not None and self.weights is not None
        valid, resolved = self.flags["valid"], self.flags["resolved"]
        return run_facts(
            self.identity,
            self.cases,
            self.weights,
            self.errors.by_key(),
            name=name,
            planned_attempts=1,
            created_at=self.created_at,
            score=self.score if valid else None,
            valid=valid,
            resolved=resolved,
            assessed_attempts=int(valid),
            resolution_rate=float(resolved) if valid else None,
        )


def verify_evaluation(files: Files, report: File, findings: Findings) -> Facts | None:
    evaluation = read_evaluation(
        files, report, Outcomes(CaseIndex()), Identity(), findings.about(report.path)
    )
    return None if findings.error_count else Facts(kinds.EVALUATION, (evaluation.as_run(),))


def read_evaluation(
    files: Files, file: File | None, outcomes: Outcomes, judged: Identity, findings: Findings
) -> Evaluation:
    """Read and check one evaluation file.

    `judged` holds members that earlier files had, and `findings` is a view for this file alone.
    """
    cases, dimensions = (
        CaseStream(outcomes, files.max_cases, findings.about(findings.file)),
        Dimensions(outcomes.index),
    )

    def take_rows(rows: Rows) -> None:
        (cases if rows.table == ("cases",) else dimensions).take(rows)

    evaluation = Evaluation(findings.file)
    head = files.read_report(file, kinds.EVALUATION, SELECTION, take_rows, findings)
    if head is None:  # It is not JSON, or no evaluation, which explains any fault in its cases.
        cases.findings.withdraw()
    else:
        with findings.catching():  # A dimension is decoded only now, and may be too deep for that.
            _check_head(evaluation, head, judged, cases, dimensions, findings)
    return evaluation


def _check_head(
    evaluation: Evaluation,
    head: dict[str, Any],
    judged: Identity,
    cases: CaseStream,
    dimensions: Dimensions,
    findings: Findings,
) -> None:
    """Check all that is outside the cases, and fill in `evaluation` with what keeps the rules."""
    evaluation.version = head.get("evalarc_version")
    evaluation.created_at = member(head, "created_at", TEXT, (), findings)  # E7: It is text.
    evaluation.identity = identity = check_identity(head, judged, findings)
    evaluation.weights = weights = check_weights(head, dimensions, findings)
    oddities.warn_of_timestamp(evaluation.created_at, findings)
    cases.findings.move_last()
    if (
        cases.findings.error_count
        or not _has_cases(head, cases, findings)
        or not _are_unique(cases, findings)
    ):
        return

    if "seeds" in identity and not _seeds_match(head["seeds"], cases, findings):
        identity["seeds"] = UNKNOWN
    names_match = bool(dimensions.name_codes) and check_names(dimensions, cases, findings)
    counts_hold = names_match and check_counts(dimensions, cases, findings)
    score = head.get("score", MISSING)
    score_holds = names_match and weights and check_score(score, dimensions, weights, cases, findings)
    flags = _check_flags(head, cases.statuses, findings)
    oddities.warn_of_durations(head.get("evaluation_seconds"), cases.seconds, len(cases.numbers), findings)
    if counts_hold and flags and "seeds" in identity:
        evaluation.flags, evaluation.score = flags, score if score_holds else UNKNOWN
        evaluation.cases, evaluation.case_order = cases.table(), cases.numbers
        evaluation.errors = cases.errors


def _has_cases(head: dict[str, Any], cases: CaseStream, findings: Findings) -> bool:
    """E13: There is at least one case. The head has `[]` in the place of those that streamed by."""
    if not cases.numbers:
        member(head, "cases", FILLED_ARRAY, (), findings)
    return bool(cases.numbers)


def _are_unique(cases: CaseStream, findings: Findings) -> bool:
    """E18: No two cases have the same seed and ID."""
    before = findings.error_count
    for row, first_row in repeated_rows(cases.numbers):
        message = f"{cases.index.describe(cases.numbers[row])} is also at /cases/{first_row}"
        findings.error("DUPLICATE_VALUE", ("cases", row, "case_id"), message)
    return findings.error_count == before


def _seeds_match(seeds: list[int], cases: CaseStream, findings: Findings) -> bool:
    """E19: Each case's seed is one of `seeds`, and each of those is used."""
    declared, used = cases.index.seed_codes(seeds), cases.index.seed_of.take(cases.numbers)
    undeclared = first_rows_not_in(used, declared)
    for row in undeclared:
        seed = cases.index.seed(used[row])
        findings.error("SEED_UNDECLARED", ("cases", row, "seed"), "is not one of `seeds`", recorded=seed)
    if undeclared:  # Stop at these, or one mistyped seed would be reported twice.
        return False
    unused = first_rows_not_in(declared, used)
    for place in unused:
        findings.error("SEED_UNUSED", ("seeds", place), "is not used by any case", recorded=seeds[place])
    return not unused


def _check_flags(head: dict[str, Any], statuses: set[str], findings: Findings) -> dict[str, Any] | None:
    """E24: `valid`, `resolved` and `status` follow from the cases. Returns them, if they do."""
    valid, resolved = "environment_error" not in statuses, statuses == {"passed"}
    flags = {"valid": valid, "status": status_word(valid, resolved), "resolved": resolved}
    before = findings.error_count
    for name in ("valid", "resolved"):
        compare(head.get(name, MISSING), flags[name], findings, (name,))
    follows_the_others = head.get("status") == status_word(head.get("valid"), head.get("resolved"))
    if findings.error_count == before or not follows_the_others:
        compare(head.get("status", MISSING), flags["status"], findings, ("status",))
    return flags if findings.error_count == before else None


def status_word(valid: object, good: object) -> str:
    return "environment_error" if not valid else "passed" if good else "failed"
