"""Evaluations that are summed up together must be runs of the same thing."""

from __future__ import annotations

from itertools import compress, count, zip_longest
from operator import ne

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._formats.evalarc.evaluation import Evaluation
from stream_verify._formats.evalarc.exact import differences
from stream_verify._formats.evalarc.identity import SHARED_MEMBERS, WEIGHTS, Identity
from stream_verify._formats.evalarc.reducers.case_keys import describe
from stream_verify._formats.evalarc.reducers.case_table import CaseTable


class Agreement:
    """Holds each evaluation against the first, and keeps what they agree on."""

    def __init__(self, *, may_differ: tuple[str, ...] = ()) -> None:
        self.identity = Identity()
        self.cases: CaseTable | None = None
        self.cases_agree = True
        self._names = [name for name in (*SHARED_MEMBERS, WEIGHTS) if name not in may_differ]
        self._origins: dict[str, str] = {}
        self._disputed: set[str] = set()

    def add(self, evaluation: Evaluation, findings: Findings) -> None:
        """Each member is disputed once: when the first is the odd one, all the others differ."""
        for name in self._names:
            packed = evaluation.identity.packed.get(name)
            if packed is None or name in self._disputed:
                continue
            origin = self._origins.setdefault(name, evaluation.file)
            if self.identity.packed.setdefault(name, packed) != packed:
                self._compare(name, evaluation, origin, findings)

        # Other seeds or dimensions, already reported, mean other cases.
        if evaluation.cases is None or not self._disputed.isdisjoint(("seeds", WEIGHTS)):
            self.cases_agree = False
        elif "cases" not in self._disputed:
            self.cases = self.cases or evaluation.cases
            origin = self._origins.setdefault("cases", evaluation.file)
            if not _same_cases(self.cases, origin, evaluation.cases, findings):
                self._disputed.add("cases")
                self.cases_agree = False

    def _compare(self, name: str, evaluation: Evaluation, origin: str, findings: Findings) -> None:
        for path, recorded, expected in differences(evaluation.identity[name], self.identity[name], (name,)):
            findings.error(
                "RUNS_DISAGREE", path, f"differs from {origin}", recorded=recorded, expected=expected
            )
            self._disputed.add(name)
        if name in self._disputed:
            self.identity[name] = UNKNOWN


def _same_cases(first: CaseTable, origin: str, other: CaseTable, findings: Findings) -> bool:
    if other.key_pages != first.key_pages:
        _report_other_cases(first, origin, other, findings)
        return False
    if other.check_names != first.check_names:
        place = next(compress(count(), map(ne, other.check_names, first.check_names)))
        findings.error(
            "RUNS_DISAGREE",
            ("cases", other.file_order[place], "checks"),
            f"has other checks than the same case in {origin}",
            recorded=list(other.check_names[place]),
            expected=list(first.check_names[place]),
        )
        return False
    return True


def _report_other_cases(first: CaseTable, origin: str, other: CaseTable, findings: Findings) -> None:
    pairs = enumerate(zip_longest(first.each_key(), other.each_key()))
    place, (expected, recorded) = next((place, pair) for place, pair in pairs if pair[0] != pair[1])
    if expected is None or (recorded is not None and recorded < expected):
        path = ("cases", other.file_order[place], "case_id")
        findings.error("RUNS_DISAGREE", path, f"{describe(recorded)} is not in {origin}")
    else:
        findings.error("RUNS_DISAGREE", ("cases",), f"lacks {describe(expected)}, which is in {origin}")
