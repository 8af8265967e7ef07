"""Contradictions that the format allows. They are warnings, and leave the records verified."""

from typing import Any

from stream_verify._core.findings import Blank, Findings
from stream_verify._core.timestamps import match_timestamp
from stream_verify._core.types import is_number

_ROUNDING_SECONDS = 1e-6  # Durations are recorded to six places.
_ODD_ERRORS = {  # by a case's status, and whether it records an error
    ("passed", True): ("PASSED_WITH_ERROR", "the case passed, yet it records an error"),
    ("agent_error", False): (
        "AGENT_ERROR_UNEXPLAINED",
        "the case is an agent error, yet it records no error",
    ),
}


def warn_of_timestamp(created_at: Any, findings: Findings) -> None:
    if not isinstance(created_at, Blank) and match_timestamp(created_at) is None:
        findings.warn(
            "TIMESTAMP_INVALID", ("created_at",), "is not an ISO 8601 timestamp", recorded=created_at
        )


def warn_of_durations(whole: Any, seconds: float, case_count: int, findings: Findings) -> None:
    if is_number(whole) and seconds > whole + _ROUNDING_SECONDS * (case_count + 1):
        message = f"is less than the {seconds:.6g} seconds that its cases add up to"
        findings.warn("DURATIONS_EXCEED_WHOLE", ("evaluation_seconds",), message, recorded=whole)


def warn_of_error(status: str, has_error: bool, first_row: int, count: int, findings: Findings) -> None:
    """Warn if a status and the presence of an error contradict each other, in `count` such cases."""
    if warning := _ODD_ERRORS.get((status, has_error)):
        findings.warn(warning[0], ("cases", first_row, "error"), warning[1], count=count)


class Versions:
    """Warns of files that different versions of EvalArc wrote. One run writes all with one version."""

    def __init__(self) -> None:
        self.first: tuple[Any, str] | None = None

    def see(self, version: Any, file: str, findings: Findings) -> None:
        if version is None:
            return
        self.first = first_version, first_file = self.first or (version, file)
        if version != first_version:
            message = f"differs from that of {first_file}"
            findings.warn(
                "MIXED_VERSIONS",
                ("evalarc_version",),
                message,
                file=file,
                recorded=version,
                expected=first_version,
            )
