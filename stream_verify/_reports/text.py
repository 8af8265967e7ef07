"""For a terminal or a log. No line starts with text from evidence, which could pass for a command."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from stream_verify._core.findings import place_of, values_of
from stream_verify._core.result import Gate, Result
from stream_verify._core.text import count_of
from stream_verify._reports import wording
from stream_verify._reports.runs import MOST_ROWS, Grid, left_out, run_grids

if TYPE_CHECKING:
    from stream_verify._reports.totals import Totals

_MOST_OF_ONE_WARNING = 5
_COLOURS = {"PASS": 32, "FAIL": 31, "error": 31, "unmet": 31, "warning": 33}


def marked(word: str, colour: bool) -> str:
    return f"\x1b[1;{_COLOURS[word]}m{word}\x1b[0m" if colour and word in _COLOURS else word


def result_lines(result: Result, colour: bool) -> Iterator[str]:
    yield f"{marked(wording.status_of(result.exit_code), colour)} {wording.headline(result)}"
    if result.evidence:
        yield f"Outcome: {wording.outcome(result)}"
        yield f"{count_of(len(result.evidence.files), 'file')}, fingerprint {result.evidence.fingerprint}"
        if pins := wording.pins_held(result):
            yield f"Pins that held: {pins}"
    for each in run_grids(result):
        yield from grid_lines(each)
    yield from unmet_lines(result.gates, colour)
    yield from finding_lines(result, colour)


def grid_lines(grid: Grid) -> Iterator[str]:
    if grid.rows:
        yield ""
        yield from aligned([grid.columns, *grid.rows])
        if grid.footer:
            yield f"  {grid.footer}"


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(["", *map(str.ljust, row, widths)]).rstrip()


def unmet_lines(gates: Sequence[Gate], colour: bool) -> Iterator[str]:
    if unmet := [gate for gate in gates if not gate.met]:
        yield ""
        for gate in unmet[:MOST_ROWS]:
            yield f"{marked('unmet', colour)} {wording.gate_name(gate)}: {wording.gate_values(gate)}"
            if cases := wording.gate_cases(gate):
                yield f"  - {cases}"
        if len(unmet) > MOST_ROWS:
            yield left_out(len(unmet) - MOST_ROWS, "unmet condition")


def finding_lines(result: Result, colour: bool) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for finding in result.findings:
        seen[finding.code] += 1
        if finding.severity != "error" and seen[finding.code] > _MOST_OF_ONE_WARNING:
            continue
        yield ""
        yield f"{marked(finding.severity, colour)} {finding.code} {place_of(finding)}".rstrip()
        yield f"  - {finding.message}{wording.repeats(finding)}"
        if values := values_of(finding):
            yield f"  - {values}"
        if finding.severity != "note" and seen[finding.code] == 1:
            from stream_verify._reports.codes import CODES

            yield f"  What to do: {CODES[finding.code].advice}"
        if finding.severity != "error" and seen[finding.code] == _MOST_OF_ONE_WARNING:
            same = sum(each.code == finding.code for each in result.findings)
            yield from filter(None, [left_out(same - _MOST_OF_ONE_WARNING, f"{finding.code} finding")])
    if omitted := wording.omitted(result):
        yield from ("", omitted)


def batch_lines(totals: Totals, colour: bool) -> Iterator[str]:
    yield f"{marked(wording.status_of(totals.exit_code), colour)} {totals.headline()}"
    yield from totals.notes()
    for title, examples in totals.sections():
        yield from ("", title)
        yield from (f"  - {example}" for example in examples)
