"""For CI test tabs. There is a failure or an error exactly when the exit code is not 0."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from stream_verify._core.findings import one_line
from stream_verify._core.result import Gate, Result
from stream_verify._core.text import printable, unused_name
from stream_verify._reports import wording


class JunitCase(NamedTuple):
    name: str
    exit_code: int
    lines: tuple[str, ...] = ()  # the first is the message


def result_cases(result: Result) -> list[JunitCase]:
    """One for the records, and one for each condition."""
    return [records_case("records", result), *map(gate_case, result.gates)]


def records_case(name: str, result: Result) -> JunitCase:
    findings = (f"{item.severity} {item.code} {one_line(item)}" for item in result.findings)
    start = [wording.headline(result), wording.outcome(result)] if result.verified else [result.error]
    lines = (*start, *findings, wording.omitted(result))
    return JunitCase(name, 2 if result.exit_code == 2 else 0, tuple(filter(None, lines)))


def gate_case(gate: Gate) -> JunitCase:
    return JunitCase(wording.gate_name(gate), 0 if gate.met else 1, (wording.gate_line(gate),))


def batch_case(result: Result) -> JunitCase:
    lines = tuple(f"{cause}: {detail}" for cause, detail in wording.causes(result).items())
    return JunitCase(result.path, result.exit_code, lines)


def document_lines(cases: Sequence[JunitCase]) -> Iterator[str]:
    failures, errors = (sum(case.exit_code == code for case in cases) for code in (1, 2))
    totals = f'name="stream-verify" tests="{len(cases)}" failures="{failures}" errors="{errors}" skipped="0"'
    yield from ('<?xml version="1.0" encoding="utf-8"?>', f"<testsuites {totals}>", f"  <testsuite {totals}>")
    for case, name in zip(cases, _distinct_names(cases), strict=True):
        text = "\n".join(map(_text, case.lines))
        inside = f"<system-out>{text}</system-out>" if text else ""
        if case.exit_code:
            tag = "failure" if case.exit_code == 1 else "error"
            message = text.partition("\n")[0]
            inside = f'<{tag} message="{message}">{text}</{tag}>'
        yield f'    <testcase classname="stream-verify" name="{name}">{inside}</testcase>'
    yield from ("  </testsuite>", "</testsuites>")


def _distinct_names(cases: Sequence[JunitCase]) -> Iterator[str]:
    """GitLab keeps only the first of two cases with one name, so a pass could hide a failure."""
    uses: dict[str, int] = {}
    return (unused_name(_text(case.name), uses, " #") for case in cases)


def shows_pass(start: str) -> bool:
    return '<testsuites name="stream-verify"' in start and 'failures="0" errors="0"' in start


def _text(text: str) -> str:
    return escape(printable(text))  # Everything printable is allowed in XML.
