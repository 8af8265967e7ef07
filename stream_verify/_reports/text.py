"""For a terminal or a log. No line starts with text from evidence, which could pass for a command."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from stream_verify._core.findings import place_of, values_of
from stream_verify._core.result import Result, jobs_of
from stream_verify._core.text import count_of, printable
from stream_verify._reports import wording
from stream_verify._reports.wording import Json

if TYPE_CHECKING:
    from stream_verify._reports.totals import Totals

_COLOURS = {"PASS": 32, "FAIL": 31, "error": 31, "unmet": 31, "warning": 33}


def _marked(word: str, colour: bool) -> str:
    return f"\x1b[1;{_COLOURS[word]}m{word}\x1b[0m" if colour and word in _COLOURS else word


def result_lines(result: Result, colour: bool) -> Iterator[str]:
    data = result.to_dict()
    yield f"{_marked(wording.status_of(result.exit_code), colour)} {wording.headline(data)}"
    if result.verified:
        yield f"{count_of(len(data['files']), 'file')}, fingerprint {data['fingerprint']}"
    if jobs := jobs_of(result):
        yield ""
        yield from _table([wording.JOB_COLUMNS, *map(wording.job_cells, jobs)])
    if unmet := [gate for gate in data["gates"] if not gate["met"]]:
        yield ""
        for gate in unmet:
            yield f"{_marked('unmet', colour)} {wording.gate_name(gate)}: {wording.gate_values(gate)}"
    yield from _finding_lines(data["findings"], colour)
    if omitted := wording.omitted(data):
        yield from ("", omitted)


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(["", *map(str.ljust, row, widths)]).rstrip()


def _finding_lines(findings: list[Json], colour: bool) -> Iterator[str]:
    advised = set()
    for finding in findings:
        code = finding["code"]
        yield ""
        yield f"{_marked(finding['severity'], colour)} {code} {place_of(finding)}".rstrip()
        yield f"  - {finding['message']}{wording.repeats(finding)}"
        if values := values_of(finding):
            yield f"  - {values}"
        if finding["severity"] != "note" and code not in advised:
            from stream_verify._reports.codes import CODES

            advised.add(code)
            yield f"  What to do: {CODES[code].advice}"


def batch_lines(totals: Totals, colour: bool) -> Iterator[str]:
    yield f"{_marked(wording.status_of(totals.exit_code), colour)} {totals.headline()}"
    if note := totals.passed_over_note():
        yield note
    for title, examples in totals.groups():
        yield from ("", title)
        yield from (f"  - {example}" for example in examples)


def sealed_lines(result: Json, name: str, is_one_of_several: bool) -> Iterator[str]:
    """Users' scripts match on these, so they are never coloured."""
    name = printable(name)
    for finding in result["findings"]:
        word = "FAIL" if finding["severity"] == "error" else "WARN"
        yield f"{word} {finding['code']} {f'{name}: ' if is_one_of_several else ''}{finding['message']}"
    if result["verified"]:
        yield f"PASS sealed_evaluation {name}"
