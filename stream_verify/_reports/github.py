"""GitHub Actions annotations. There is an `::error` exactly when the exit code is not 0."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from stream_verify._core.findings import Finding, one_line
from stream_verify._core.limits import KIB, MIB
from stream_verify._core.result import Gate, Result
from stream_verify._core.text import count_of, printable
from stream_verify._reports import wording

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_SHOWN = 10  # of each level, for one step. GitHub drops the rest without a word.
_SUMMARY_BYTES = MIB
_KEPT_FREE = 16 * KIB


class _Annotation(NamedTuple):
    level: str
    message: str
    properties: dict[str, str]


class Annotations:
    """Those of one command, within GitHub's limit. The last of each level says how many were left out."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._last: dict[str, _Annotation] = {}  # It waits, since more may come.

    def of_result(self, result: Result) -> Iterator[str]:
        for finding in result.findings:
            properties = {"title": finding.code, **_file_properties(finding, result)}
            yield from self.add(
                _LEVELS[finding.severity], one_line(finding) + wording.repeats(finding), properties
            )
        yield from self.of_gates(result.gates)
        if result.verified and result.exit_code == 2:
            yield from self.add("error", wording.headline(result), {"title": "records_valid"})

    def of_gates(self, gates: Iterable[Gate]) -> Iterator[str]:
        for gate in gates:
            if not gate.met:
                yield from self.add("error", wording.gate_line(gate), {"title": wording.gate_name(gate)})

    def of_batch_result(self, result: Result) -> Iterator[str]:
        for cause, detail in wording.causes(result).items():
            first = next((finding for finding in result.findings if finding.code == cause), None)
            properties = {"title": cause, **(_file_properties(first, result) if first else {})}
            yield from self.add("error", f"{result.path}: {detail}", properties)

    def finish(self) -> Iterator[str]:
        for level, last in self._last.items():
            if (left := self._counts[level] - _SHOWN + 1) == 1:
                yield _command(*last)
            else:
                message = (
                    f"{count_of(left, f'more {level}')} left out, because GitHub shows {_SHOWN} for a step. "
                    "See the log, or a report from --markdown or --json."
                )
                yield _command(level, message, {"title": "left out"})

    def add(self, level: str, message: str, properties: dict[str, str]) -> Iterator[str]:
        self._counts[level] += 1
        if self._counts[level] < _SHOWN:
            yield _command(level, message, properties)
        else:
            self._last[level] = _Annotation(level, message, properties)


def result_annotations(result: Result) -> Iterator[str]:
    annotations = Annotations()
    yield from annotations.of_result(result)
    yield from annotations.finish()


def within_summary(lines: Iterable[bytes], used: int) -> Iterator[bytes]:
    """As many lines of a report as fit into a step summary that has `used` bytes already.

    GitHub shows nothing of one that is past its limit. Some room is left for the verdicts of later commands.
    """
    lines = iter(lines)
    for number, line in enumerate(lines):
        if used + len(line) > (_SUMMARY_BYTES - _KEPT_FREE if number else _SUMMARY_BYTES):
            left = count_of(1 + sum(1 for _ in lines), "line")
            note = f"\n**{left} left out,** because GitHub shows no summary above 1 MiB.\n"
            if used + len(note) <= _SUMMARY_BYTES:
                yield note.encode()
            return
        used += len(line)
        yield line


def _file_properties(finding: Finding, result: Result) -> dict[str, str]:
    """Only a file in the checkout can carry an annotation, so an archive stands for its members."""
    if not finding.file:
        return {}
    location = result.location or result.path
    file = os.path.join(location, finding.file)
    line = {} if finding.line is None else {"line": str(finding.line)}
    if not os.path.isdir(location):
        # Each `!` may end an archive's name, or be a part of some other name.
        ends = [index for index, character in enumerate(location) if character == "!"]
        file = next(filter(os.path.isfile, (location[:end] for end in (*ends, None))), "")
        line = {}
    name = _in_checkout(file) if os.path.isfile(file) else None
    return {"file": name, **line} if name else {}


def _in_checkout(file: str) -> str | None:
    """GitHub takes a path from the top of the checkout, whatever the step's working directory."""
    path, workspace = Path(file).resolve(), os.environ.get("GITHUB_WORKSPACE")
    top = Path(workspace or os.curdir).resolve()
    if path.is_relative_to(top):
        return path.relative_to(top).as_posix()
    return None if workspace else path.as_posix()


def _command(level: str, message: str, properties: dict[str, str]) -> str:
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
