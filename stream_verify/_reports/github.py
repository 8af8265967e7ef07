"""GitHub Actions annotations. There is an `::error` exactly when the exit code is not 0."""

from __future__ import annotations

import os
from collections.abc import Iterator

from stream_verify._core.findings import one_line
from stream_verify._core.text import printable
from stream_verify._reports import wording
from stream_verify._reports.wording import Json

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def result_annotations(result: Json, path: str) -> Iterator[str]:
    for finding in result["findings"]:
        properties = {"title": finding["code"], **_file_properties(finding, path)}
        yield _command(_LEVELS[finding["severity"]], one_line(finding) + wording.repeats(finding), properties)
    for gate in result["gates"]:
        if not gate["met"]:
            yield _command("error", wording.gate_values(gate), {"title": wording.gate_name(gate)})
    if result["verified"] and result["exit_code"] == 2:
        yield _command("error", wording.headline(result), {"title": "records_valid"})


def batch_annotations(result: Json) -> Iterator[str]:
    for cause, detail in wording.causes(result).items():
        yield _command("error", f"{result['path']}: {detail}", {"title": cause})


def _file_properties(finding: Json, path: str) -> dict[str, str]:
    """Only a file in the checkout can carry an annotation."""
    file = os.path.join(path if os.path.isdir(path) else os.path.dirname(path), finding["file"])
    if not os.path.isfile(file):
        return {}
    line = {"line": str(finding["line"])} if "line" in finding else {}
    return {"file": os.path.normpath(file).replace(os.sep, "/"), **line}


def _command(level: str, message: str, properties: dict[str, str]) -> str:
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
