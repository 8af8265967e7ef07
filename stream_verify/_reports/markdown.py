"""For a step summary or a pull request.

Text from evidence goes in code spans, where markup, HTML, links and @mentions all stay text.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from stream_verify._core.findings import Finding, place_of, values_of
from stream_verify._core.result import Gate, Result
from stream_verify._core.text import count_of, printable
from stream_verify._core.version import VERSION
from stream_verify._reports import wording
from stream_verify._reports.codes import CODES
from stream_verify._reports.runs import Grid, run_grids
from stream_verify._reports.totals import Totals

# Spelt out, since they could end a span or a cell, or be taken for a tag by a careless renderer.
_STRUCTURAL = re.compile(r"[`|]|<(?=\S)")


def code_span(text: str) -> str:
    inert = _STRUCTURAL.sub(lambda match: f"\\x{ord(match[0]):02x}", printable(text))
    return f"`{inert}`" if text.strip() else ""


def table_lines(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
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
    yield f"## {wording.status_of(result.exit_code)}: {wording.headline(result)}"
    if result.verified:
        outcome = wording.outcome(result)
        yield from (
            "",
            f"**Outcome:** {code_span(outcome) if wording.is_benchmark(result.runs) else outcome}",
        )
        yield from ("", evidence_line(result))
    yield from chain.from_iterable(map(grid_lines, run_grids(result)))
    yield from condition_lines(result.gates)
    pins = (
        (code_span(wording.pin_or_gate_name(name, job)), code_span(value or ""))
        for name, job, value in result.expectations
    )
    yield from table_lines("Pins that held", ("pin", "value"), pins)
    yield from finding_lines("Findings", result)
    if result.verified:
        policy = f"the policy with SHA-256 `{result.policy_sha256}`" if result.policy_sha256 else "no policy"
        yield from closing_lines(
            result.scope, f", with {policy}{'' if result.expectations else ' and no pins'}"
        )


def evidence_line(result: Result) -> str:
    assert result.evidence is not None
    files = count_of(len(result.evidence.files), "file")
    return f"{code_span(result.path)}: {files}, fingerprint `{result.evidence.fingerprint}`"


def grid_lines(grid: Grid) -> Iterator[str]:
    yield from table_lines(grid.title, grid.columns, (list(map(code_span, row)) for row in grid.rows))
    if grid.rows and grid.footer:
        yield from ("", grid.footer)


def condition_lines(gates: Sequence[Gate]) -> Iterator[str]:
    rows = (
        (
            code_span(wording.gate_name(gate)),
            code_span(wording.gate_line(gate)),
            "yes" if gate.met else "**no**",
        )
        for gate in sorted(gates, key=lambda gate: gate.met)
    )
    return table_lines("Your conditions", ("condition", "values", "met"), rows)


def finding_lines(title: str, result: Result) -> Iterator[str]:
    yield from table_lines(
        title, ("finding", "where", "what", "what to do"), map(_finding_cells, result.findings)
    )
    if omitted := wording.omitted(result):
        yield from ("", omitted)


def closing_lines(scope: str, asked: str = "") -> Iterator[str]:
    """With this, the report can be filed as a note of acceptance."""
    now = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    yield from ("", f"Checked on {now} by stream-verify {VERSION}{asked}.")
    yield from ("", f"**What a pass does and does not prove:** {scope}")


def _finding_cells(finding: Finding) -> tuple[str, ...]:
    what = f"{code_span(finding.message)} {code_span(values_of(finding))}".rstrip() + wording.repeats(finding)
    name = f"{finding.severity} `{finding.code}`"
    return name, code_span(place_of(finding)), what, CODES[finding.code].advice


def batch_lines(totals: Totals) -> Iterator[str]:
    yield f"## {wording.status_of(totals.exit_code)}: {totals.headline()}"
    for note in totals.notes():
        yield from ("", code_span(note))
    for title, examples in totals.sections():
        yield from ("", f"### {code_span(title)}", "")
        yield from (f"- {code_span(example)}" for example in examples)
