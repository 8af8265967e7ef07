"""For a step summary or a pull request.

Text from evidence goes in code spans, where markup, HTML, links and @mentions all stay text.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from stream_verify._core.findings import place_of, values_of
from stream_verify._core.text import count_of, printable
from stream_verify._reports import diff, wording
from stream_verify._reports.codes import CODES
from stream_verify._reports.runs import Table, run_tables
from stream_verify._reports.totals import Totals
from stream_verify._reports.wording import Json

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


def result_lines(result: Json, path: str) -> Iterator[str]:
    yield f"## {wording.status_of(result['exit_code'])}: {wording.headline(result)}"
    if result["verified"]:
        yield from ("", f"**Outcome:** {wording.outcome(result)}", "", _evidence(result, path))
        yield from chain.from_iterable(map(_evidence_table, run_tables(result["runs"])))
    yield from _conditions(result["gates"])
    pins = ((_code(wording.gate_name(pin)), _code(pin["value"] or "")) for pin in result["expectations"])
    yield from _table("Pins that held", ("pin", "value"), pins)
    yield from _findings("Findings", result)
    if result["verified"]:
        policy = (
            f"the policy with SHA-256 `{result['policy_sha256']}`" if result["policy_sha256"] else "no policy"
        )
        yield from _closing(result, f", with {policy}{'' if result['expectations'] else ' and no pins'}")


def diff_lines(result: Json) -> Iterator[str]:
    yield f"## {wording.status_of(result['exit_code'])}: {diff.headline(result)}"
    if result["verified"]:
        yield from ("", f"**Difference:** {diff.outcome(result)}", "")
        yield from (f"- {side}: {_evidence(result[side], result[side]['path'])}" for side in diff.SIDES)
        yield from chain.from_iterable(map(_evidence_table, diff.diff_tables(result["runs"])))
    yield from _conditions(result["gates"])
    for side in diff.SIDES:
        yield from _findings(f"Findings in {side}", result[side])
    if result["verified"]:
        yield from _closing(result)


def _evidence(result: Json, path: str) -> str:
    return f"{_code(path)}: {count_of(len(result['files']), 'file')}, fingerprint `{result['fingerprint']}`"


def _evidence_table(table: Table) -> Iterator[str]:
    yield from _table(table.title, table.columns, (list(map(_code, row)) for row in table.rows))
    if table.rows and table.footer:
        yield from ("", table.footer)


def _conditions(gates: list[Json]) -> Iterator[str]:
    rows = (
        (_code(wording.gate_name(gate)), _code(wording.gate_line(gate)), "yes" if gate["met"] else "**no**")
        for gate in sorted(gates, key=lambda gate: gate["met"])
    )
    return _table("Your conditions", ("condition", "values", "met"), rows)


def _findings(title: str, result: Json) -> Iterator[str]:
    yield from _table(
        title, ("finding", "where", "what", "what to do"), map(_finding_cells, result["findings"])
    )
    if omitted := wording.omitted(result):
        yield from ("", omitted)


def _closing(result: Json, asked: str = "") -> Iterator[str]:
    """With this, the report can be filed as a note of acceptance."""
    now = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    yield from ("", f"Checked on {now} by stream-verify {result['verifier']}{asked}.")
    yield from ("", f"**What a pass does and does not prove:** {result['scope']}")


def _finding_cells(finding: Json) -> tuple[str, ...]:
    what = f"{_code(finding['message'])} {_code(values_of(finding))}".rstrip() + wording.repeats(finding)
    name = f"{finding['severity']} `{finding['code']}`"
    return name, _code(place_of(finding)), what, CODES[finding["code"]].advice


def batch_lines(totals: Totals) -> Iterator[str]:
    yield f"## {wording.status_of(totals.exit_code)}: {totals.headline()}"
    for note in totals.notes():
        yield from ("", _code(note))
    for title, examples in totals.groups():
        yield from ("", f"### {_code(title)}", "")
        yield from (f"- {_code(example)}" for example in examples)
