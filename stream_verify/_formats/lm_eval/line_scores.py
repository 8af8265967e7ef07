"""Score lines again, and compare the outcome with what they record."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING
from stream_verify._formats.lm_eval.aggregations import WRONG_SHAPE, listed, number
from stream_verify._formats.lm_eval.line_findings import LineFindings
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.metrics import agrees
from stream_verify._formats.patterns import GIVEN_UP

# What one member should be on each line. It gives MISSING where the task's own code decides that, and
# GIVEN_UP where a pattern would take too long. It may raise WRONG_SHAPE.
Reading = Callable[[Lines], list[Any]]

_PRINTED_PRECISION = 1e-7  # of the probabilities in a Brier score's value


class Unreadable(Enum):
    LINE = "a line whose responses or requests have another shape than lm-eval gives them"


_WHY_NOT_CHECKED = {
    GIVEN_UP: "a regular expression or a text was given up on, because it would take too much time or memory",
    Unreadable.LINE: "the responses, or the task's options, are missing or not as lm-eval writes them",
}


def _is_same(recorded: Any, expected: Any) -> bool:
    """A number may be written as a string, and in single precision."""
    if recorded == expected:
        return True
    try:
        if type(expected) is list:
            return len(items := listed(recorded)) == len(expected) and all(map(_is_same, items, expected))
        if type(expected) is str:
            return str(recorded) == expected
        value = number(recorded)
        return abs(value - expected) <= _PRINTED_PRECISION or agrees(value, expected, relative=1e-6)
    except WRONG_SHAPE:
        return False


class Check(NamedTuple):
    """How one member of a line follows from the others."""

    member: str
    readings: Sequence[Reading]  # A line can be open to several, and any one will do.
    known_faults: Sequence[Reading] = ()  # what the release that wrote the file is known to do wrongly
    is_same: Callable[[Any, Any], bool] = _is_same

    def rows_not_confirmed(self, lines: Lines, findings: LineFindings) -> set[int]:
        """Report each line whose member does not follow, or could not be checked."""
        member = self.member
        recorded, expected = lines.member(member), read_each(self.readings[0], lines)
        if recorded == expected and MISSING not in expected:
            return set()
        pairs = enumerate(zip(recorded, expected, strict=True))
        rows = [row for row, pair in pairs if MISSING in pair or not self.is_same(*pair)]
        # A line may have no value for a metric, but it always has `filtered_resps`.
        unchecked = {row for row in rows if recorded[row] is MISSING and member != "filtered_resps"}
        for row in rows:
            if row not in unchecked and isinstance(expected[row], Enum):
                unchecked.add(row)
                if why := _WHY_NOT_CHECKED.get(expected[row]):
                    message = f"was not checked: {why}"
                    findings.count(findings.file.warn, "LINE_NOT_CHECKED", lines, row, member, message)
        rows = self._still_differing(self.readings[1:], lines, [row for row in rows if row not in unchecked])
        unexplained = set(self._still_differing(self.known_faults, lines, rows))
        for row in rows:
            report, message = findings.file.unproven, "does not follow from the responses"
            if row not in unexplained:
                report, message = findings.file.warn, f"{message}, by a known fault of its release"
            details = {"recorded": recorded[row], "expected": expected[row]}
            findings.count(report, "SCORE_UNEXPLAINED", lines, row, member, message, **details)
        return unchecked.union(rows)

    def _still_differing(self, readings: Sequence[Reading], lines: Lines, rows: list[int]) -> list[int]:
        for reading in readings:
            if rows:
                some = lines.take(rows)
                columns = zip(rows, some.member(self.member), read_each(reading, some), strict=True)
                rows = [row for row, *pair in columns if pair[0] is MISSING or not self.is_same(*pair)]
        return rows


def read_each(reading: Reading, lines: Lines) -> list[Any]:
    """A line that cannot be read must not keep the others from being checked."""
    try:
        return reading(lines)
    except WRONG_SHAPE:
        if len(lines) == 1:
            return [Unreadable.LINE]
    return [read_each(reading, lines.take([row]))[0] for row in range(len(lines))]
