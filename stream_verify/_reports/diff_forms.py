"""A diff as text, as a pull-request comment in Markdown, as JUnit cases and as annotations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from stream_verify._core.text import count_of, printable
from stream_verify._policy.diff.records import CHANGES
from stream_verify._reports import diff, text, wording
from stream_verify._reports.runs import left_out

if TYPE_CHECKING:
    from stream_verify._engine.diff import DiffResult
    from stream_verify._reports.junit import JunitCase

_MOST_UNMET = 5  # in a comment


def text_lines(result: DiffResult, colour: bool) -> Iterator[str]:
    yield f"{text.marked(wording.status_of(result.exit_code), colour)} {diff.headline(result)}"
    if result.verified:
        yield f"Models: {diff.models(result.old)} → {diff.models(result.new)}"
        yield f"Difference: {diff.outcome(result)}"
        yield from filter(None, [diff.same_settings(result)])
        yield from text.grid_lines(diff.changes_grid(result))
        yield from text.grid_lines(diff.metrics_grid(result))
        yield from (f"  - {note}" for note in diff.notes(result))
        yield from _case_lines(result)
    yield from text.unmet_lines(result.gates, colour)
    for name, side in sorted(result.sides.items(), key=lambda item: item[1].verified):  # Errors come first.
        if side.findings:
            yield from ("", f"In {name}, {printable(side.path)}:")
            yield from text.finding_lines(side, colour)


def _case_lines(result: DiffResult) -> Iterator[str]:
    """Questions and answers are too long for columns, so a case that has them gets several lines."""
    listed = diff.listed_cases(result)
    if any(any(diff.texts_of(case).values()) for _, case in listed):
        for run, case in listed:
            yield ""
            yield "  " + "  ".join(filter(None, (case.change, run, diff.name_of(case), diff.move_of(case))))
            yield from (f"    {label + ':':12}{each}" for label, each in diff.texts_of(case).items() if each)
        yield from filter(None, [diff.cases_left_out(result, CHANGES, len(listed))])
        return
    yield from text.grid_lines(diff.cases_grid(result, CHANGES[:1]))
    for change in CHANGES[1:]:
        if cases := [f"{run} {diff.name_of(case)}".strip() for run, case in listed if case.change == change]:
            more = diff.cases_left_out(result, [change], len(cases))
            yield from ("", f"  {change}: {', '.join(cases)} {more}".rstrip())


def markdown_lines(result: DiffResult) -> Iterator[str]:
    """What a reviewer must see fits a screen, and the rest is folded away."""
    from stream_verify._engine.diff import SCOPE
    from stream_verify._reports.markdown import (
        closing_lines,
        code_span,
        evidence_line,
        finding_lines,
        grid_lines,
    )

    yield f"## {wording.status_of(result.exit_code)}: {diff.headline(result)}"
    findings = chain.from_iterable(
        finding_lines(f"Findings in {name}", side) for name, side in result.sides.items()
    )
    if not result.verified:
        yield from findings
        return
    old, new = (code_span(diff.models(side)) for side in result.sides.values())
    yield from ("", f"{old} → {new}: {diff.outcome(result)}")
    if unmet := [gate for gate in result.gates if not gate.met]:
        yield ""
        for gate in unmet[:_MOST_UNMET]:
            yield f"- **Unmet** {code_span(wording.gate_name(gate))}: {code_span(wording.gate_line(gate))}"
        yield from (f"- {more}" for more in [left_out(len(unmet[_MOST_UNMET:]), "unmet condition")] if more)
    if met := sorted({gate.name for gate in result.gates} - {gate.name for gate in unmet}):
        yield from ("", f"**Met:** {', '.join(map(code_span, met))}")
    yield from grid_lines(diff.changes_grid(result))
    yield from grid_lines(diff.metrics_grid(result))
    if notes := diff.notes(result):
        yield from ("", *(f"- {code_span(note)}" for note in notes))

    cases = diff.cases_grid(result)
    yield from _folded("The cases that changed most", grid_lines(cases))
    count = sum(len(side.findings) + side.findings_omitted for side in result.sides.values())
    yield from _folded(count_of(count, "finding"), findings)
    sides = [f"- {name}: {evidence_line(side)}" for name, side in result.sides.items()]
    sides += [f"- {code_span(same)}" for same in [diff.same_settings(result)] if same]
    yield from _folded("What was checked", chain([""], sides, closing_lines(SCOPE)))


def _folded(summary: str, lines: Iterable[str]) -> Iterator[str]:
    if lines := list(lines):
        yield from ("", f"<details><summary>{summary}</summary>", *lines, "", "</details>")


def junit_cases(result: DiffResult) -> list[JunitCase]:
    from stream_verify._reports import junit

    cases = [junit.records_case(f"records ({name})", side) for name, side in result.sides.items()]
    if result.verified:
        grids = diff.changes_grid(result), diff.metrics_grid(result), diff.cases_grid(result)
        lines = [diff.outcome(result), *chain.from_iterable(map(text.grid_lines, grids)), *diff.notes(result)]
        if result.exit_code == 2:
            lines.insert(0, diff.headline(result))
        cases.append(junit.JunitCase("difference", 2 if result.exit_code == 2 else 0, tuple(lines)))
    return [*cases, *map(junit.gate_case, result.gates)]


def annotation_lines(result: DiffResult) -> Iterator[str]:
    from stream_verify._reports import github

    annotations = github.Annotations()
    if result.verified and result.exit_code == 2:
        yield from annotations.add("error", diff.headline(result), {"title": "records_valid"})
    yield from annotations.of_gates(result.gates)
    for side in result.sides.values():
        yield from annotations.of_result(side)
    yield from annotations.finish()
