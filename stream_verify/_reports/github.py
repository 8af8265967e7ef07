"""GitHub Actions annotations. There is an `::error` exactly when the exit code is not 0."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from stream_verify._core.findings import Finding, one_line
from stream_verify._core.result import Gate, Result
from stream_verify._core.text import printable
from stream_verify._reports import wording

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def result_annotations(result: Result) -> Iterator[str]:
    for finding in result.findings:
        properties = {"title": finding.code, **_file_properties(finding, result)}
        yield _command(_LEVELS[finding.severity], one_line(finding) + wording.repeats(finding), properties)
    yield from gate_annotations(result.gates)
    if result.verified and result.exit_code == 2:
        yield _command("error", wording.headline(result), {"title": "records_valid"})


def gate_annotations(gates: Sequence[Gate]) -> Iterator[str]:
    for gate in gates:
        if not gate.met:
            yield _command("error", wording.gate_line(gate), {"title": wording.gate_name(gate)})


def batch_annotations(result: Result) -> Iterator[str]:
    for cause, detail in wording.causes(result).items():
        first = next((finding for finding in result.findings if finding.code == cause), None)
        properties = {"title": cause, **(_file_properties(first, result) if first else {})}
        yield _command("error", f"{result.path}: {detail}", properties)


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
