"""The files of `--markdown`, `--junit`, `--html` and `--csv`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from stream_verify._core.findings import EvidenceError, UsageError, make_finding
from stream_verify._core.result import Result
from stream_verify._engine.handoff import result_of_error
from stream_verify._engine.outputs import refuse_unsafe_outputs
from stream_verify._io.output import is_same_file, write_files
from stream_verify._reports import csv, github, junit, markdown
from stream_verify._reports.html import page
from stream_verify._reports.totals import Totals

if TYPE_CHECKING:
    from stream_verify._core.runs import RunFacts
    from stream_verify._engine.diff import DiffResult
    from stream_verify._engine.table.result import TableResult

_HEADING_CHARACTERS = 200
_SEARCHING_COMMANDS = ("batch", "table")  # Their roots hold handoffs, and may hold other files too.


class ReportFiles:
    def __init__(
        self, markdown_path: str | None = None, junit_path: str | None = None, html_path: str | None = None
    ) -> None:
        self._paths = (markdown_path, junit_path)
        self._html_path = html_path

    def write_result(self, result: Result, runs: Sequence[RunFacts] = ()) -> None:
        _write(self._result_contents(result, runs))

    def write_diff(self, diff: DiffResult) -> None:
        from stream_verify._reports.diff_forms import junit_cases, markdown_lines

        contents = self._contents(markdown_lines(diff), junit.document_lines(junit_cases(diff)))
        if self._html_path:
            from stream_verify._reports.html.diff import diff_page

            contents[self._html_path] = map(str.encode, diff_page(diff))
        _write(contents)

    def write_table(self, result: TableResult, csv_path: str | None) -> None:
        from stream_verify._reports.html.table import table_page
        from stream_verify._reports.table import csv_lines, markdown_lines

        contents = self._contents(markdown_lines(result), ())
        if csv_path:
            contents[csv_path] = _encoded(csv_lines(result))
        if self._html_path:
            contents[self._html_path] = map(str.encode, table_page(result))
        _write(contents)

    def write_batch(
        self, totals: Totals, cases: Sequence[junit.JunitCase], others: dict[str, Iterable[bytes]]
    ) -> None:
        _write(self._contents(markdown.batch_lines(totals), junit.document_lines(sorted(cases))) | others)

    def write_failure(self, result: Result) -> None:
        """Write a failure into each file that can still be written, so that no earlier pass is left."""
        for path, content in self._result_contents(result).items():
            with suppress(EvidenceError):
                _write({path: content})

    def _result_contents(self, result: Result, runs: Sequence[RunFacts] = ()) -> dict[str, Iterable[bytes]]:
        contents = self._contents(
            markdown.result_lines(result), junit.document_lines(junit.result_cases(result))
        )
        if self._html_path:
            from stream_verify._reports.html.result import result_page

            contents[self._html_path] = map(str.encode, result_page(result, runs))
        return contents

    def _contents(self, *documents: Iterable[str]) -> dict[str, Iterable[bytes]]:
        return {path: _encoded(lines) for path, lines in zip(self._paths, documents, strict=True) if path}


def _encoded(lines: Iterable[str]) -> Iterable[bytes]:
    return (f"{line}\n".encode() for line in lines)


def _write(contents: dict[str, Iterable[bytes]]) -> None:
    summaries = [path for path in contents if _is_step_summary(path)]
    for path in summaries:
        used = os.path.getsize(path) if os.path.isfile(path) else 0
        gap = b"\n\n" if used else b""  # A blank line ends whatever block is open.
        if lines := list(github.within_summary(contents[path], used + len(gap))):
            lines.insert(0, gap)
        contents[path] = lines
    write_files(contents, appended=summaries)


def _is_step_summary(path: str) -> bool:
    """Whether it is the summary that all commands of a GitHub Actions step share, and add to."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return is_same_file(path, summary) if summary else False


def checked_report_files(options: Namespace, roots: Sequence[str]) -> ReportFiles:
    """Refuses any output that could overwrite an input, before there is work to lose."""

    def given(*names: str) -> list[str]:
        return [path for name in names if (path := getattr(options, name, None)) is not None]

    outputs, inputs = (
        given("output", "csv", "markdown", "junit", "html"),
        given("policy", "against", "claims"),
    )
    refuse_unsafe_outputs(
        outputs, roots, inputs, roots_are_handoffs=options.command not in _SEARCHING_COMMANDS
    )
    return ReportFiles(*map(vars(options).get, ("markdown", "junit", "html")))


def withdraw_passes(arguments: Sequence[str], *, has_failed: bool) -> None:
    """Turn a report of ours that shows a pass into "did not finish". The arguments may be wrong in
    any way, so no other file is touched. A CSV has no one verdict, and is always withdrawn.

    A pass in a step summary may be another command's. It stays, and only a failure is added after it.
    """
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--markdown", dest="markdown_path", nargs="?")
    parser.add_argument("--junit", dest="junit_path", nargs="?")
    parser.add_argument("--html", dest="html_path", nargs="?")
    if arguments[0] in _SEARCHING_COMMANDS:
        parser.add_argument("--csv", dest="csv_path", nargs="?")
    options, others = parser.parse_known_args(arguments)
    unfinished = result_of_error("", make_finding("UNFINISHED", "", "the run did not finish"))
    for name, path in vars(options).items():
        if path and os.path.isfile(path):
            with suppress(OSError, EvidenceError, UsageError):
                if (has_failed or not _is_step_summary(path)) and _shows_pass(path):
                    refuse_unsafe_outputs(
                        [path], others[1:], [], roots_are_handoffs=arguments[0] not in _SEARCHING_COMMANDS
                    )
                    if name == "csv_path":
                        rows = (csv.BATCH_HEADER, *csv.batch_lines(unfinished))
                        write_files({path: _encoded(rows if arguments[0] == "batch" else [csv.TABLE_HEADER])})
                    else:
                        ReportFiles(**{name: path}).write_result(unfinished)


def _shows_pass(path: str) -> bool:
    with open(path, encoding="utf-8", errors="replace") as file:
        if _is_step_summary(path):
            headings = [line for line in file if markdown.is_heading(line)]
            start = headings[-1] if headings else ""
        else:
            start = file.read(_HEADING_CHARACTERS)
    is_csv = csv.is_of_a_batch(start) or start.startswith(f"{csv.TABLE_HEADER}\n")
    return is_csv or markdown.shows_pass(start) or junit.shows_pass(start) or page.shows_pass(start)
