"""Evaluations that are summed up together must be runs of the same thing."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._formats.evalarc.case_index import CaseIndex
from stream_verify._formats.evalarc.dimensions import NO_WEIGHT
from stream_verify._formats.evalarc.evaluation import Evaluation, read_evaluation
from stream_verify._formats.evalarc.exact import differences
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.evalarc.identity import SHARED_MEMBERS, Identity
from stream_verify._formats.evalarc.outcomes import Outcomes
from stream_verify._io.interface import File
from stream_verify._scan.table import Column, Groups, first_rows_not_in, rows_below


class Agreement:
    """Compares each evaluation with the first. A member is disputed only once: when the first
    evaluation is the odd one, all the others differ from it."""

    def __init__(self, id_bytes_before: int = 0, *, may_differ: tuple[str, ...] = ()) -> None:
        self.identity = Identity()  # what they all agree on
        self.outcomes = Outcomes(CaseIndex(id_bytes_before))  # for reading the next evaluation
        self.cases_agree = True
        self._id_bytes_before = id_bytes_before
        self._first: Evaluation | None = None
        self._undisputed = [name for name in SHARED_MEMBERS if name not in may_differ]
        self._origins: dict[str, str] = {}

    def read(self, files: Files, file: File | None, findings: Findings) -> Evaluation:
        """Read the next evaluation, without judging again what it repeats of the earlier ones."""
        return read_evaluation(files, file, self.outcomes, self.identity, findings)

    def add(self, evaluation: Evaluation, findings: Findings) -> None:
        self._undisputed = [name for name in self._undisputed if self._same(name, evaluation, findings)]
        first = self._first = self._first or evaluation
        self.cases_agree = (
            self.cases_agree
            and _same_weights(self.outcomes.index, first, evaluation, findings)
            and "seeds" in self._undisputed  # Other seeds, already reported, mean other cases.
            and _same_cases(first, evaluation, findings)
        )
        evaluation.case_order = Column()  # Only the comparison above needs it.
        if not self.cases_agree:  # Otherwise the index could grow with every evaluation.
            self.outcomes, self._first = Outcomes(CaseIndex(self._id_bytes_before)), None

    def _same(self, name: str, evaluation: Evaluation, findings: Findings) -> bool:
        """E27: The evaluations have the same task, runtime, seeds and digests."""
        packed = evaluation.identity.packed.get(name)
        if packed is None:
            return True
        origin = self._origins.setdefault(name, evaluation.file)
        if self.identity.packed.setdefault(name, packed) == packed:
            return True
        before = findings.error_count
        for path, recorded, expected in differences(evaluation.identity[name], self.identity[name], (name,)):
            message = f"differs from {origin}"
            findings.error("RUNS_DISAGREE", path, message, recorded=recorded, expected=expected)
        if findings.error_count > before:
            self.identity[name] = UNKNOWN
        return name in self.identity


def _same_weights(index: CaseIndex, first: Evaluation, other: Evaluation, findings: Findings) -> bool:
    """E28: The evaluations have the same dimensions, with the same weights."""
    if first.weights is None or other.weights is None or first.weights == other.weights:
        return True
    for code, pair in enumerate(zip_longest(other.weights, first.weights, fillvalue=NO_WEIGHT)):
        claims: list[Any] = [MISSING if weight == NO_WEIGHT else {"weight": weight} for weight in pair]
        for path, recorded, expected in differences(claims[0], claims[1], ("dimensions", index.name(code))):
            message = f"differs from {first.file}"
            findings.error("RUNS_DISAGREE", path, message, recorded=recorded, expected=expected)
    return False


def _same_cases(first: Evaluation, other: Evaluation, findings: Findings) -> bool:
    """E29: The evaluations have the same cases, in any order, and each case has the same checks in all."""
    if first.cases is None or other.cases is None:
        return False
    index, order = first.cases.index, other.case_order
    # The first's cases are numbered from 0 with no gap, and neither evaluation repeats a case.
    if order.bound() > len(first.cases):
        row = rows_below(order, len(first.cases))
        message = f"{index.describe(order[row])} is not in {first.file}"
        findings.error("RUNS_DISAGREE", ("cases", row, "case_id"), message)
    elif len(order) < len(first.cases):
        case = first_rows_not_in(Column(range(len(first.cases))), order)[0]
        findings.error("RUNS_DISAGREE", ("cases",), f"lacks {index.describe(case)}, which is in {first.file}")
    elif other.cases.name_sets != first.cases.name_sets:
        recorded, expected = other.cases.name_sets.take(order), first.cases.name_sets.take(order)
        row = Groups(recorded, expected).rows_where(int.__ne__)[0]
        findings.error(
            "RUNS_DISAGREE",
            ("cases", row, "checks"),
            f"has other checks than the same case in {first.file}",
            recorded=index.names_in(recorded[row]),
            expected=index.names_in(expected[row]),
        )
    else:
        return True
    return False
