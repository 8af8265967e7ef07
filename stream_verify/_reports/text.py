"""For a terminal or a log. No line starts with text from evidence, which could pass for a command."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from stream_verify._core.findings import place_of, values_of
from stream_verify._core.text import count_of, printable
from stream_verify._reports import wording
from stream_verify._reports.runs import MOST_ROWS, Table, left_out, run_tables
from stream_verify._reports.wording import Json

if TYPE_CHECKING:
    from stream_verify._reports.totals import Totals

_COLOURS = {"PASS": 32, "FAIL": 31, "error": 31, "unmet": 31, "warning": 33}


def _marked(word: str, colour: bool) -> str:
    return f"\x1b[1;{_COLOURS[word]}m{word}\x1b[0m" if colour and word in _COLOURS else word


def result_lines(result: Json, colour: bool) -> Iterator[str]:
    yield f"{_marked(wording.status_of(result['exit_code']), colour)} {wording.headline(result)}"
    if result["verified"]:
        yield f"Outcome: {wording.outcome(result)}"
        yield f"{count_of(len(result['files']), 'file')}, fingerprint {result['fingerprint']}"
        if pins := wording.pins_held(result):
            yield f"Pins that held: {pins}"
        for table in run_tables(result["runs"]):
            yield from _table_lines(table)
    yield from _unmet_lines(result["gates"], colour)
    yield from finding_lines(result, colour)


def diff_lines(result: Json, colour: bool) -> Iterator[str]:
    from stream_verify._reports import diff

    yield f"{_marked(wording.status_of(result['exit_code']), colour)} {diff.headline(result)}"
    if result["verified"]:
        yield f"Difference: {diff.outcome(result)}"
        for table in diff.diff_tables(result["runs"]):
            yield from _table_lines(table)
    yield from _unmet_lines(result["gates"], colour)
    for side in diff.SIDES:
        if result[side]["findings"]:
            yield from ("", f"In {side}, {printable(result[side]['path'])}:")
            yield from finding_lines(result[side], colour)


def _table_lines(table: Table) -> Iterator[str]:
    if table.rows:
        yield ""
        yield from aligned([table.columns, *table.rows])
        if table.footer:
            yield f"  {table.footer}"


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(["", *map(str.ljust, row, widths)]).rstrip()


def _unmet_lines(gates: list[Json], colour: bool) -> Iterator[str]:
    if unmet := [gate for gate in gates if not gate["met"]]:
        yield ""
        for gate in unmet[:MOST_ROWS]:
            yield f"{_marked('unmet', colour)} {wording.gate_name(gate)}: {wording.gate_values(gate)}"
            if cases := wording.gate_cases(gate):
                yield f"  - {cases}"
        if len(unmet) > MOST_ROWS:
            yield left_out(len(unmet) - MOST_ROWS, "unmet condition")


def finding_lines(result: Json, colour: bool) -> Iterator[str]:
    advised = set()
    for finding in result["findings"]:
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
    if omitted := wording.omitted(result):
        yield from ("", omitted)


def batch_lines(totals: Totals, colour: bool) -> Iterator[str]:
    yield f"{_marked(wording.status_of(totals.exit_code), colour)} {totals.headline()}"
    yield from totals.notes()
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
