"""The rules for an evaluation's dimensions and score.

A claim that merely follows from another wrong claim is not reported again.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import Pointer
from stream_verify._core.types import FILLED_OBJECT, FRACTION, INT, OBJECT, is_number, member, require
from stream_verify._formats.evalarc.case_index import CaseIndex
from stream_verify._formats.evalarc.case_stream import CaseStream
from stream_verify._formats.evalarc.exact import Difference, report
from stream_verify._scan.json_file import Rows
from stream_verify._scan.shape import DROP, KEEP, entries, members
from stream_verify._scan.table import Column, Dictionary, Groups, first_rows_not_in
from stream_verify._scan.values import decode_filled_column

DIMENSIONS = entries(
    members(dict.fromkeys(("passed", "total", "assessed", "score", "weight"), KEEP), others=DROP)
)
NO_WEIGHT = -1.0  # of a name that is not a dimension

# At its very edge, rounding decides. So to give EvalArc's verdict, weights are added with `sum`, and
# the parts of the score one by one.
_TOLERANCE = 1e-8


class Dimensions:
    """An evaluation's dimensions, kept as text: they may come before the cases, and may be as many."""

    def __init__(self, index: CaseIndex) -> None:
        self.index = index
        self.name_codes = Column()
        self._claims = Dictionary()
        self._batches: list[tuple[Column, Column]] = []  # the codes of the names, and of the claims

    def take(self, rows: Rows) -> None:
        names, claims = rows.columns
        name_codes = self.index.names.add_strings(names)
        self.name_codes.extend(name_codes)
        self._batches.append((name_codes, self._claims.add_lines(claims)))

    def __iter__(self) -> Iterator[tuple[int, Pointer, Any]]:
        """The code of each one's name, its place in the file, and what it claims."""
        return chain(self._first_batch, chain.from_iterable(map(self._decode, self._batches[1:])))

    @cached_property
    def _first_batch(self) -> list[tuple[int, Pointer, Any]]:
        """Nearly every evaluation has only this one, so it is decoded only once."""
        return self._decode(self._batches[0]) if self._batches else []

    def _decode(self, batch: tuple[Column, Column]) -> list[tuple[int, Pointer, Any]]:
        names, claims = batch
        paths = zip(repeat("dimensions"), self.index.names.texts(names))
        values = decode_filled_column(b"\n".join(map(self._claims.__getitem__, claims.tolist())))
        return list(zip(names.tolist(), paths, values, strict=True))


def check_weights(head: dict[str, Any], dimensions: Dimensions, findings: Findings) -> array[float] | None:
    """E12: The weights add up to 1. Returns them by the code of their name, unless they are at fault."""
    if not dimensions.name_codes:
        member(head, "dimensions", FILLED_OBJECT, (), findings)
        return None
    before = findings.error_count
    weights = array("d", [NO_WEIGHT]) * len(dimensions.index.names)
    for code, path, claim in dimensions:
        if not path[-1]:
            findings.error("VALUE_INVALID", path, "a dimension's name must not be empty")
        elif require(claim, OBJECT, path, findings) is not UNKNOWN:
            weight = member(claim, "weight", FRACTION, path, findings)
            weights[code] = NO_WEIGHT if weight is UNKNOWN else weight
    total = sum(map(weights.__getitem__, dimensions.name_codes.tolist()))
    if findings.error_count == before and not _is_close(total, 1):
        message = "the weights must add up to 1"
        findings.error("WEIGHTS_SUM", ("dimensions",), message, recorded=total, expected=1)
    return weights if findings.error_count == before else None


def check_names(dimensions: Dimensions, cases: CaseStream, findings: Findings) -> bool:
    """E20: Each check is a dimension, and each dimension is a check of some case."""
    index, used = cases.index, Column(cases.total).nonzero_rows()
    unknown = set(used.take(first_rows_not_in(used, dimensions.name_codes)))
    if unknown:  # Stop at these, or one renamed dimension would be reported twice.
        name_sets = Groups(cases.name_sets)
        for row, (name_set,) in zip(name_sets.first_rows, name_sets, strict=True):
            for code in filter(unknown.__contains__, index.codes_in(name_set)):
                unknown.remove(code)
                path = ("cases", row, "checks", index.name(code))
                findings.error("CHECK_UNKNOWN", path, "is not a dimension")
        return False
    unused = dimensions.name_codes.take(first_rows_not_in(dimensions.name_codes, used))
    for code in unused:
        findings.error("DIMENSION_UNUSED", ("dimensions", index.name(code)), "no case has this check")
    return not unused


def check_counts(dimensions: Dimensions, cases: CaseStream, findings: Findings) -> bool:
    """Whether the counts hold."""
    all_hold = True
    for code, path, claim in dimensions:
        if not OBJECT.holds(claim):
            continue
        # E21: A dimension counts the cases that have its check.
        before, total = findings.error_count, cases.total[code]
        counts = {"total": total, "assessed": total - cases.unassessed[code], "passed": cases.passed[code]}
        for name, expected in counts.items():
            if member(claim, name, INT, path, findings) not in (expected, UNKNOWN):
                report(Difference((*path, name), claim[name], expected), findings)
        counts_hold = findings.error_count == before
        all_hold &= counts_hold

        # E22: Its score is the share of the assessed ones that passed.
        recorded, score = claim.get("score", MISSING), _rate(counts)
        if not _is_close(recorded, score) and (counts_hold or not _is_close(recorded, _rate(claim))):
            report(Difference((*path, "score"), recorded, score), findings)
    return all_hold


def check_score(
    recorded: Any, dimensions: Dimensions, weights: array[float], cases: CaseStream, findings: Findings
) -> bool:
    """E23: The score is the weighted sum of the dimensions' scores, or null after an environment error."""
    expected = None
    if "environment_error" not in cases.statuses:
        expected = 0.0
        for code in dimensions.name_codes.tolist():
            expected += weights[code] * (cases.passed[code] / cases.total[code])
    if _is_close(recorded, expected):
        return True
    if not (findings.error_count and _is_close(recorded, _claimed_score(dimensions, weights))):
        report(Difference(("score",), recorded, expected), findings)
    return False


def _claimed_score(dimensions: Dimensions, weights: array[float]) -> float | None:
    """What the recorded scores of the dimensions add up to."""
    total = 0.0
    for code, _, claim in dimensions:
        if not FRACTION.holds(claim.get("score")):
            return None
        total += weights[code] * claim["score"]
    return total


def _rate(counts: dict[str, Any]) -> float | None:
    passed, assessed = counts.get("passed"), counts.get("assessed")
    return passed / assessed if is_number(passed) and is_number(assessed) and abs(assessed) >= 1 else None


def _is_close(recorded: Any, expected: float | None) -> bool:
    if expected is None:
        return recorded is None or recorded is MISSING
    return is_number(recorded) and abs(recorded - expected) <= _TOLERANCE
