"""Findings that are kept apart until they are absorbed."""

from __future__ import annotations
from dataclasses import replace
from typing import Any
from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, Finding, make_finding
from stream_verify._core.text import Pointer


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
