"""Findings about the lines of one task's samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._core.text import Pointer
from stream_verify._formats.lm_eval.lines import Lines


class LineFindings:
    """Gives each finding its line. What many lines have is counted, and reported once."""

    def __init__(self, file: Findings, samples_path: Pointer) -> None:
        self.file = file
        self.samples_path = samples_path  # where in that file the task's samples are
        self.are_listed = bool(samples_path)  # They are the items of an array, and not lines of the file.
        self._firsts: dict[tuple[str, ...], Callable[..., None]] = {}
        self._counts: Counter[tuple[str, ...]] = Counter()

    def place(self, number: int, path: Pointer = ()) -> dict[str, Any]:
        """Where a finding about this member of this line is."""
        if self.are_listed:
            return {"path": (*self.samples_path, number, *path)}
        return {"path": path, "line": number}

    def error(self, code: str, number: int, path: Pointer, message: str, **details: Any) -> None:
        self.file.error(code, message=message, **self.place(number, path), **details)

    def count(
        self,
        report: Callable[..., None],
        code: str,
        lines: Lines,
        row: int,
        member: str,
        message: str,
        **details: Any,
    ) -> None:
        """Something that every line may have. `finish` reports it once, at the first line, with a count."""
        key = code, member, message
        self._counts[key] += 1
        if key not in self._firsts:
            message = f"{message} (doc_id {lines.member('doc_id')[row]})"
            place = self.place(lines.numbers[row], (member,))
            self._firsts[key] = partial(report, code, message=message, **place, **details)

    def finish(self) -> None:
        for key, report in self._firsts.items():
            report(count=self._counts[key])
