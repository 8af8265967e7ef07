"""The rules for each case of an evaluation, applied as the cases stream by."""

from __future__ import annotations

import sys
from collections import Counter
from operator import attrgetter
from types import NoneType
from typing import Any, NamedTuple

from stream_verify._model.findings import UNKNOWN, Findings
from stream_verify._model.memo import Memo
from stream_verify._model.text import Path
from stream_verify._readers.json_file import Rows
from stream_verify._readers.values import decode, decode_column
from stream_verify._reducers.case_keys import case_key, plain_keys
from stream_verify._reducers.case_table import CaseTableBuilder
from stream_verify._reducers.outcome import CheckNames, pack
from stream_verify._reducers.tally import Tally
from stream_verify._rules.patience import Patience
from stream_verify._rules.types import (
    BOOLEAN,
    DURATION,
    FILLED_OBJECT,
    INT,
    NULL,
    OBJECT,
    TEXT,
    member,
    one_of,
    require,
)
from stream_verify._sieve.shape import DROP, KEEP, clip, table

# Of `error`, only "null, empty or something" matters.
CASES = table(
    ("seed", "case_id", "duration_seconds"),
    {"checks": KEEP, "status": KEEP, "passed": KEEP, "error": clip(len("null"))},
    others=DROP,
)
_STATUS = one_of("passed", "failed", "agent_error", "environment_error")


class Outcome(NamedTuple):
    names: CheckNames
    counts: int
    oddity: tuple[str, str] | None


def judge_outcome(case: dict[str, Any], path: Path, findings: Findings) -> Outcome | None:
    checks = member(case, "checks", FILLED_OBJECT, path, findings)
    status = member(case, "status", _STATUS, path, findings)
    passed = member(case, "passed", BOOLEAN, path, findings)
    if (
        UNKNOWN in (checks, status)
        or not _check_values_fit(checks, status, path, findings)
        or passed is UNKNOWN
    ):
        return None

    all_true = all(checks.values())
    reason = "every check is true" if all_true else "not every check is true"
    if passed != all_true:
        findings.error("CASE_CONTRADICTS", (*path, "passed"), reason, recorded=passed, expected=all_true)
    elif (status == "passed") != all_true:
        findings.error("CASE_CONTRADICTS", (*path, "status"), reason, recorded=status)
    else:
        names = tuple(sorted(checks))
        return Outcome(
            names, pack(status, map(checks.__getitem__, names)), _oddity(status, case.get("error"))
        )
    return None


def _check_values_fit(checks: dict[str, Any], status: str, path: Path, findings: Findings) -> bool:
    wanted, wanted_type = (NULL, NoneType) if status == "environment_error" else (BOOLEAN, bool)
    types = set(map(type, checks.values()))
    if types == {wanted_type}:
        return True
    if types in ({bool}, {NoneType}):
        rule = 'checks are null when the status is "environment_error", and only then'
        findings.error("CASE_CONTRADICTS", (*path, "status"), rule, recorded=status)
    else:
        for name in checks:
            member(checks, name, wanted, (*path, "checks"), findings)
    return False


def _oddity(status: str, error: Any) -> tuple[str, str] | None:
    has_error = error is not None and error != ""
    if status == "passed" and has_error:
        return "PASSED_WITH_ERROR", "the case passed, yet it records an error"
    if status == "agent_error" and not has_error:
        return "AGENT_ERROR_UNEXPLAINED", "the case is an agent error, yet it records no error"
    return None


def _sound_outcome(text: bytes) -> Outcome | None:
    case = decode(text)
    return judge_outcome(case, (), Findings(keep=0)) if type(case) is dict else None


# Real cases repeat a handful of outcomes, so each distinct one is judged once.
_OUTCOMES = Memo(_sound_outcome, len)
_KEY_PAGES = Memo[tuple[bytes, bytes], bytes](
    lambda columns: b"\n".join(plain_keys(*columns) or ()), lambda columns: 2 * sum(map(len, columns))
)


class CaseStream:
    def __init__(self, findings: Findings, file_size: int) -> None:
        self.findings = findings
        self.tally = Tally(findings.file)
        self.table = CaseTableBuilder()
        self.length = 0
        self._patience = Patience(file_size)
        self._shared_names: dict[CheckNames, CheckNames] = {}

    def take(self, rows: Rows) -> None:
        if self._patience.is_spent:
            return
        seeds, case_ids, durations, rests = rows.columns
        seconds, texts = _total_seconds(durations), rests.split(b"\n")
        times = Counter(texts)
        outcomes = {text: outcome for text in times if (outcome := _OUTCOMES[text])}

        keys = _KEY_PAGES[seeds, case_ids]
        if not keys or len(outcomes) < len(times) or seconds is None:
            keys = self._judge_one_by_one(rows.columns[:-1], texts)
        if self.findings.error_count == 0:  # Once a case is at fault, no total means anything.
            self._count(keys, texts, times, outcomes)
            self.tally.seconds += seconds or 0
        self.length += len(texts)

    def _judge_one_by_one(self, columns: tuple[bytes, ...], texts: list[bytes]) -> bytes:
        keys = []
        findings = self.findings
        rows = zip(*map(decode_column, columns), texts, strict=True)
        for index, (seed, case_id, duration, text) in enumerate(rows, self.length):
            path, before = ("cases", index), findings.error_count
            if text.startswith(b"{"):
                require(seed, INT, (*path, "seed"), findings)
                require(case_id, TEXT, (*path, "case_id"), findings)
                if _OUTCOMES[text] is None:
                    judge_outcome(decode(text), path, findings)
                require(duration, DURATION, (*path, "duration_seconds"), findings)
            else:
                require(decode(text), OBJECT, path, findings)
            if findings.error_count == before:
                keys.append(case_key(seed, case_id))
            elif not self._patience.spend(findings.error_count - before, findings):
                break
        return b"\n".join(keys)

    def _count(
        self, keys: bytes, texts: list[bytes], times: Counter[bytes], outcomes: dict[bytes, Outcome]
    ) -> None:
        first = 0
        groups: dict[CheckNames, tuple[list[tuple[int, int]], int]] = {}
        for text, (names, counts, oddity) in outcomes.items():  # in the order of their first cases
            first = texts.index(text, first)
            groups.setdefault(names, ([], self.length + first))[0].append((counts, times[text]))
            outcomes[text] = Outcome(self._shared_names.setdefault(names, names), counts, oddity)
            if oddity:
                code, message = oddity
                self.findings.warn(code, ("cases", self.length + first, "error"), message, count=times[text])
        for names, (group, first_index) in groups.items():
            self.tally.add(names, group, first_index)
        each = list(map(outcomes.__getitem__, texts))
        self.table.add(keys, map(attrgetter("names"), each), map(attrgetter("counts"), each))


def _total_seconds(column: bytes) -> float | None:
    """None unless each cell is a duration. Of all strict JSON, `float` reads only the numbers."""
    try:
        seconds = list(map(float, column.split(b"\n")))
    except ValueError:
        return None
    return sum(seconds) if min(seconds) >= 0 and max(seconds) <= sys.float_info.max else None
