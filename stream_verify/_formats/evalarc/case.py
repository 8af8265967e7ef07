"""The rules for one case of an evaluation."""

from __future__ import annotations

from typing import Any

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.limits import CASE_ID_BYTES
from stream_verify._core.text import SHOWN_CHARACTERS, Pointer
from stream_verify._core.types import BOOLEAN, FILLED_OBJECT, INT, NOT_NEGATIVE, NULL, TEXT, member, one_of
from stream_verify._scan.shape import DROP, KEEP, clip, keep, table

# E14: These differ from case to case, so each is a column of its own.
COLUMN_TYPES = {"seed": INT, "case_id": TEXT, "duration_seconds": NOT_NEGATIVE}

_ERROR_BYTES = 13 * SHOWN_CHARACTERS  # more than is shown of it, even if each character takes two escapes

# The rest of a case is its *outcome*. Real cases repeat a handful of them.
CASES = table(
    {**dict.fromkeys(COLUMN_TYPES, KEEP), "case_id": keep(CASE_ID_BYTES), "error": clip(_ERROR_BYTES)},
    dict.fromkeys(("checks", "status", "passed"), KEEP),
    others=DROP,
)
_STATUS = one_of("passed", "failed", "agent_error", "environment_error")


def check_outcome(case: dict[str, Any], path: Pointer, findings: Findings) -> None:
    # E15: It has checks, a status and `passed`.
    checks = member(case, "checks", FILLED_OBJECT, path, findings)
    status = member(case, "status", _STATUS, path, findings)
    passed = member(case, "passed", BOOLEAN, path, findings)
    if checks is UNKNOWN or status is UNKNOWN:
        return

    # E16: The checks are null after an environment error, and otherwise Booleans.
    wanted, opposite = (NULL, BOOLEAN) if status == "environment_error" else (BOOLEAN, NULL)
    if not all(map(wanted.holds, checks.values())):
        if all(map(opposite.holds, checks.values())):
            rule = 'checks are null when the status is "environment_error", and only then'
            findings.error("CASE_CONTRADICTS", (*path, "status"), rule, recorded=status)
        else:
            for name in checks:
                member(checks, name, wanted, (*path, "checks"), findings)
        return

    # E17: The case passed exactly when every check did.
    all_true = all(checks.values())
    reason = "every check is true" if all_true else "not every check is true"
    if passed is (not all_true):
        findings.error("CASE_CONTRADICTS", (*path, "passed"), reason, recorded=passed, expected=all_true)
    elif passed is not UNKNOWN and (status == "passed") != all_true:
        findings.error("CASE_CONTRADICTS", (*path, "status"), reason, recorded=status)


def error_text(error: Any) -> str:
    """A case's `error` as text, which is empty if it has none."""
    return "" if error is None or error is MISSING else str(error)
