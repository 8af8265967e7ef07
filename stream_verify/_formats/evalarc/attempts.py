"""Add up a repetition's attempts, one at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._formats.evalarc.agreement import Agreement
from stream_verify._formats.evalarc.evaluation import Evaluation
from stream_verify._formats.evalarc.oddities import Versions
from stream_verify._formats.evalarc.reducers.case_table import CaseTable


class Attempts:
    def __init__(self) -> None:
        self.agreement = Agreement()
        self.versions = Versions()
        self.rows: list[dict[str, Any]] = []  # the summary's `attempts`
        self.findings_of_each: list[Findings] = []
        self.unpassed_checks: Counter[str] = Counter()
        self.distinct_assessed = 0
        self._total: CaseTable | None = None
        self._files: list[str] = []

    @property
    def total(self) -> CaseTable | None:
        """The counts of all attempts together, unless any is in doubt."""
        return self._total if self.agreement.cases_agree else None

    def add(self, evaluation: Evaluation, findings: Findings) -> None:
        self.agreement.add(evaluation, findings)
        self.versions.see(evaluation.version, evaluation.file, findings)
        if evaluation.cases and evaluation.tally and self.agreement.cases_agree:
            self._total = self._total.plus(evaluation.cases) if self._total else evaluation.cases
            self.unpassed_checks.update(evaluation.tally.unpassed)

        score, flags = evaluation.score, evaluation.flags
        if score is MISSING:
            findings.error("MEMBER_MISSING", ("score",), "is missing; an attempt must have one, if only null")
            score = UNKNOWN
        if self.rows and self.rows[-1]["valid"] is False:
            findings.warn("ATTEMPT_AFTER_INVALID", (), "follows an invalid attempt, at which EvalArc stops")
        self._files.append(evaluation.file)
        self.findings_of_each.append(findings)
        self.rows.append(
            {"attempt": len(self.rows) + 1, **flags, "score": score, "created_at": evaluation.created_at}
        )

    def count_distinct(self, hashes: Mapping[str, FileHashes]) -> None:
        """Once all are added, and so hashed."""
        first_with: dict[FileHashes, str] = {}
        for file, row, findings in zip(self._files, self.rows, self.findings_of_each, strict=True):
            if file in hashes and (twin := first_with.setdefault(hashes[file], file)) != file:
                findings.warn("IDENTICAL_ATTEMPTS", (), f"is byte for byte the same as {twin}")
            else:
                self.distinct_assessed += row["valid"] is True
