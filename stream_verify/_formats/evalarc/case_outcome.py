"""The rules for how a case went: its checks, status, passed and error."""

from __future__ import annotations

from collections.abc import Collection
from types import NoneType
from typing import Any

from stream_verify._core import limits
from stream_verify._core.findings import UNKNOWN
from stream_verify._core.memo import Cache
from stream_verify._core.text import Pointer
from stream_verify._core.types import BOOLEAN, FILLED_OBJECT, NULL, member, one_of
from stream_verify._formats.evalarc.reducers.outcome import CheckNames, as_bytes, pack
from stream_verify._formats.evalarc.separate import Findings
from stream_verify._scan.values import decode_column

_STATUS = one_of("passed", "failed", "agent_error", "environment_error")

Oddity = tuple[str, str]  # a warning's code and message
# The counts come twice: as bytes for the tally, and packed for the table. A plain tuple is made quickest.
Outcome = tuple[CheckNames, bytes, int, Oddity | None]

# Real cases repeat a handful of outcomes, so each distinct one is judged once.
_SOUND = Cache[bytes, Outcome](len)


def sound_outcomes(texts: Collection[bytes]) -> dict[bytes, Outcome]:
    """Those of the distinct `texts` that keep the rules."""
    known = {text: outcome for text in texts if (outcome := _SOUND.get(text))}
    if len(known) == len(texts):
        return known
    unseen, ignored = [text for text in texts if text not in known], Findings(keep=0)
    judged = {
        text: outcome
        for text, case in zip(unseen, decode_column(b"\n".join(unseen)), strict=True)
        if type(case) is dict and (outcome := judge_outcome(case, (), ignored))
    }
    if len(judged) <= limits.OUTCOMES_TOLD_APART:
        _SOUND.remember(judged)
    return known | judged


def judge_outcome(case: dict[str, Any], path: Pointer, findings: Findings) -> Outcome | None:
    checks = member(case, "checks", FILLED_OBJECT, path, findings)
    status = member(case, "status", _STATUS, path, findings)
    passed = member(case, "passed", BOOLEAN, path, findings)
    if checks is UNKNOWN or status is UNKNOWN:
        return None
    if not _check_values_fit(checks, status, path, findings) or passed is UNKNOWN:
        return None

    all_true = all(checks.values())
    reason = "every check is true" if all_true else "not every check is true"
    if passed != all_true:
        findings.error("CASE_CONTRADICTS", (*path, "passed"), reason, recorded=passed, expected=all_true)
    elif (status == "passed") != all_true:
        findings.error("CASE_CONTRADICTS", (*path, "status"), reason, recorded=status)
    else:
        names = tuple(sorted(checks))
        counts = as_bytes(status, [checks[name] is True for name in names])
        return names, counts, pack(counts), _oddity(status, case.get("error"))
    return None


def _check_values_fit(checks: dict[str, Any], status: str, path: Pointer, findings: Findings) -> bool:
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


def _oddity(status: str, error: Any) -> Oddity | None:
    has_error = error is not None and error != ""
    if status == "passed" and has_error:
        return "PASSED_WITH_ERROR", "the case passed, yet it records an error"
    if status == "agent_error" and not has_error:
        return "AGENT_ERROR_UNEXPLAINED", "the case is an agent error, yet it records no error"
    return None
