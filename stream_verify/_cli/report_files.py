"""The files of `--markdown` and `--junit`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress

from stream_verify._core.findings import EvidenceError, UsageError, make_finding
from stream_verify._core.result import Result
from stream_verify._engine.handoff import result_of_error
from stream_verify._engine.outputs import refuse_unsafe_outputs
from stream_verify._io.output import replace_files
from stream_verify._reports import junit, markdown
from stream_verify._reports.totals import Totals

_HEADING_BYTES = 200


class ReportFiles:
    def __init__(self, markdown_path: str | None = None, junit_path: str | None = None) -> None:
        self._paths = (markdown_path, junit_path)

    def write_result(self, result: Result) -> None:
        replace_files(self._result_contents(result))

    def write_batch(self, totals: Totals, cases: Sequence[junit.Case]) -> None:
        replace_files(self._contents(markdown.batch_lines(totals), junit.document_lines(sorted(cases))))

    def write_failure(self, result: Result) -> None:
        """Into each file that can still be written, so that no earlier pass is left standing."""
        for path, content in self._result_contents(result).items():
            with suppress(EvidenceError):
                replace_files({path: content})

    def _result_contents(self, result: Result) -> dict[str, Iterable[bytes]]:
        cases = junit.result_cases(result.to_dict())
        return self._contents(markdown.result_lines(result), junit.document_lines(cases))

    def _contents(self, *documents: Iterable[str]) -> dict[str, Iterable[bytes]]:
        pairs = zip(self._paths, documents, strict=True)
        return {path: (f"{line}\n".encode() for line in lines) for path, lines in pairs if path}


def checked_report_files(options: Namespace, roots: Sequence[str]) -> ReportFiles:
    """Refuses any output that could overwrite an input, before there is work to lose."""

    def given(*names: str) -> list[str]:
        return [path for name in names if (path := getattr(options, name, None)) is not None]

    outputs, inputs = given("output", "markdown", "junit"), given("policy", "against")
    refuse_unsafe_outputs(outputs, roots, inputs, roots_are_handoffs=options.command == "verify")
    return ReportFiles(options.markdown, options.junit)


def withdraw_passes(arguments: Sequence[str]) -> None:
    """Turn a report of ours that shows a pass into "did not finish". The arguments may be wrong in
    any way, so no other file is touched."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--markdown", dest="markdown_path", nargs="?")
    parser.add_argument("--junit", dest="junit_path", nargs="?")
    options, others = parser.parse_known_args(arguments)
    unfinished = result_of_error("", make_finding("UNFINISHED", "", "the run did not finish"))
    for name, path in vars(options).items():
        if path and os.path.isfile(path):
            with suppress(OSError, EvidenceError, UsageError):
                with open(path, "rb") as file:
                    heading = file.read(_HEADING_BYTES).decode(errors="replace")
                if markdown.shows_pass(heading) or junit.shows_pass(heading):
                    refuse_unsafe_outputs([path], others[1:], [], roots_are_handoffs=arguments[0] == "verify")
                    ReportFiles(**{name: path}).write_result(unfinished)
