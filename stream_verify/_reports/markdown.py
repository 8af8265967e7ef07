"""For a step summary or a pull request.

Text from evidence goes in code spans, where markup, HTML, links and @mentions all stay text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from stream_verify._core.findings import place_of, values_of
from stream_verify._core.result import Result, jobs_of
from stream_verify._core.text import count_of, printable
from stream_verify._reports import wording
from stream_verify._reports.codes import CODES
from stream_verify._reports.totals import Totals

# Spelt out, since they could end a span or a cell, or be taken for a tag by a careless renderer.
_STRUCTURAL = re.compile(r"[`|]|<(?=\S)")


def _code(text: str) -> str:
    inert = _STRUCTURAL.sub(lambda match: f"\\x{ord(match[0]):02x}", printable(text))
    return f"`{inert}`" if text.strip() else ""


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    if rows := list(rows):
        yield from ("", f"### {title}", "")
        for cells in (columns, ["---"] * len(columns), *rows):
            yield f"| {' | '.join(cells)} |"


def is_heading(line: str) -> bool:
    """Whether a report of ours starts with this line."""
    return line.startswith(tuple(f"## {wording.status_of(exit_code)}: " for exit_code in (0, 2)))


def shows_pass(start: str) -> bool:
    return start.startswith(f"## {wording.status_of(0)}: ")


def result_lines(result: Result) -> Iterator[str]:
    data = result.to_dict()
    yield f"## {wording.status_of(result.exit_code)}: {wording.headline(data)}"
    if result.verified:
        files = count_of(len(data["files"]), "file")
        yield from ("", f"{_code(result.path)}: {files}, fingerprint `{data['fingerprint']}`")
    jobs = map(wording.job_cells, jobs_of(result))
    yield from _table(
        "Jobs", wording.JOB_COLUMNS, ((_code(job[0]), *job[1:-1], _code(job[-1])) for job in jobs)
    )
    gates = (
        (_code(wording.gate_name(gate)), _code(wording.gate_values(gate)), "yes" if gate["met"] else "**no**")
        for gate in sorted(data["gates"], key=lambda gate: gate["met"])
    )
    yield from _table("Gates", ("condition", "values", "met"), gates)
    columns = ("finding", "where", "what", "what to do")
    yield from _table("Findings", columns, map(_finding_cells, data["findings"]))
    if omitted := wording.omitted(data):
        yield from ("", omitted)


def _finding_cells(finding: wording.Json) -> tuple[str, ...]:
    what = f"{_code(finding['message'])} {_code(values_of(finding))}".rstrip() + wording.repeats(finding)
    name = f"{finding['severity']} `{finding['code']}`"
    return name, _code(place_of(finding)), what, CODES[finding["code"]].advice


def batch_lines(totals: Totals) -> Iterator[str]:
    yield f"## {wording.status_of(totals.exit_code)}: {totals.headline()}"
    if note := totals.passed_over_note():
        yield from ("", _code(note))
    for title, examples in totals.groups():
        yield from ("", f"### {_code(title)}", "")
        yield from (f"- {_code(example)}" for example in examples)
