"""Findings, and the bounded list that rules add them to."""

from __future__ import annotations

import json
from enum import Enum
from typing import Any

from stream_verify._core.frozen import Frozen, replace
from stream_verify._core.text import Pointer, brief_json, json_pointer, printable

DEFAULT_MAX_FINDINGS = 50


class Blank(Enum):
    MISSING = "a member that is not there"
    UNKNOWN = "a value that cannot be recomputed, because of a fault that is already reported"


MISSING: Any = Blank.MISSING
UNKNOWN: Any = Blank.UNKNOWN


class Finding(Frozen):
    """One thing that is wrong or worth knowing, and where it is."""

    code: str
    severity: str
    file: str
    pointer: str
    message: str
    line: int | None
    count: int
    # Held as JSON text, so that they cannot be changed and so that null differs from absent.
    _recorded: str | None
    _expected: str | None

    def __init__(
        self,
        code: str,
        severity: str,
        file: str,
        pointer: str,
        message: str,
        line: int | None = None,
        count: int = 1,
        _recorded: str | None = None,
        _expected: str | None = None,
    ) -> None:
        super().__init__(code=code, severity=severity, file=file, pointer=pointer, message=message)
        super().__init__(line=line, count=count, _recorded=_recorded, _expected=_expected)

    @property
    def recorded(self) -> Any:
        return json.loads(self._recorded or "null")

    @property
    def expected(self) -> Any:
        return json.loads(self._expected or "null")

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "code": self.code,
            "severity": self.severity,
            "file": self.file,
            "pointer": self.pointer,
            "message": self.message,
        }
        if self._recorded is not None:
            data["recorded"] = self.recorded
        if self._expected is not None:
            data["expected"] = self.expected
        if self.line is not None:
            data["line"] = self.line
        if self.count > 1:
            data["count"] = self.count
        return data


def make_finding(
    code: str,
    file: str,
    message: str,
    path: Pointer = (),
    *,
    severity: str = "error",
    recorded: Any = MISSING,
    expected: Any = MISSING,
    line: int | None = None,
    count: int = 1,
) -> Finding:
    values = (None if isinstance(value, Blank) else brief_json(value) for value in (recorded, expected))
    return Finding(code, severity, file, json_pointer(path), printable(message), line, count, *values)


def place_of(finding: dict[str, Any]) -> str:
    line = f":{finding['line']}" if "line" in finding else ""
    return printable(f"{finding['file']}{line} {finding['pointer']}".strip())


def values_of(finding: dict[str, Any]) -> str:
    shown = (
        f"{name} {json.dumps(finding[name], ensure_ascii=False)}"
        for name in ("recorded", "expected")
        if name in finding
    )
    return printable(", ".join(shown))


def one_line(finding: dict[str, Any]) -> str:
    place, values = place_of(finding), values_of(finding)
    return (
        (f"{place}: " if place else "") + printable(finding["message"]) + (f" ({values})" if values else "")
    )


class Fault(Exception):
    """An error finding that ends the work."""

    def __init__(self, code: str, file: str, message: str, path: Pointer = (), **details: Any) -> None:
        self.finding = make_finding(code, file, message, path, **details)
        super().__init__(one_line(self.finding.to_dict()))


class EvidenceError(Fault):
    """A file, or the whole handoff, cannot be read any further. Other files may still be."""


class UsageError(ValueError):
    """The caller's own input is wrong: an argument, a policy or a receipt."""


def read_failure(file: str, error: OSError) -> EvidenceError:
    return EvidenceError("READ_FAILED", file, f"cannot be read: {error.strerror or error}")


def crash_finding(error: Exception) -> Finding:
    """Whatever stopped a check, it ends as an error finding."""
    if isinstance(error, Fault):
        return error.finding
    if isinstance(error, UsageError):
        return make_finding("USAGE", "", str(error))
    if isinstance(error, OSError):
        return read_failure(str(error.filename or ""), error).finding
    if isinstance(error, MemoryError):
        return make_finding("OUT_OF_MEMORY", "", "ran out of memory")
    return make_finding("INTERNAL_ERROR", "", f"internal error: {type(error).__name__}: {error}")


class Findings:
    """Keeps the first `keep` errors and counts the rest. Repeats of a warning or note are counted."""

    def __init__(self, file: str = "", keep: int = DEFAULT_MAX_FINDINGS) -> None:
        self.file = file
        self.keep = keep
        self.errors: list[Finding] = []
        self.error_count = 0
        self.remarks: dict[str, Finding] = {}

    def about(self, file: str) -> Findings:
        """A new, empty list. Work that may be discarded gets its own."""
        return Findings(file, self.keep)

    def error(
        self, code: str, path: Pointer, message: str, *, file: str | None = None, **details: Any
    ) -> None:
        self.error_count += 1
        if len(self.errors) < self.keep:
            self.errors.append(make_finding(code, file or self.file, message, path, **details))

    def warn(
        self, code: str, path: Pointer, message: str, *, file: str | None = None, **details: Any
    ) -> None:
        self.add(make_finding(code, file or self.file, message, path, severity="warning", **details))

    def note(self, code: str, file: str, message: str) -> None:
        self.add(make_finding(code, file, message, severity="note"))

    def add(self, finding: Finding) -> None:
        if finding.severity == "error":
            self.error_count += 1
            if len(self.errors) < self.keep:
                self.errors.append(finding)
        elif first := self.remarks.get(finding.code):
            self.remarks[finding.code] = replace(first, count=first.count + finding.count)
        else:
            self.remarks[finding.code] = finding

    def absorb(self, other: Findings) -> None:
        self.errors += other.errors[: self.keep - len(self.errors)]
        self.error_count += other.error_count
        for remark in other.remarks.values():
            self.add(remark)

    @property
    def warning_count(self) -> int:
        return sum(remark.count for remark in self.remarks.values() if remark.severity == "warning")

    def shown(self) -> tuple[tuple[Finding, ...], int]:
        """Errors, then warnings, then notes, up to `keep`; and how many that leaves out."""
        remarks = sorted(self.remarks.values(), key=lambda remark: remark.severity == "note")
        shown = (*self.errors, *remarks)[: self.keep]
        return shown, self.error_count + len(remarks) - len(shown)
