"""The files of `--markdown` and `--junit`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress

from stream_verify._model.findings import Refusal
from stream_verify._model.result import Result
from stream_verify._reports import junit, markdown
from stream_verify._reports.totals import Totals
from stream_verify._sources.output import refuse_unsafe_outputs, replace_files


class ReportFiles:
    def __init__(self, options: Namespace, roots: Sequence[str]) -> None:
        """Refuses any output that could overwrite an input, before there is work to lose."""

        def given(*names: str) -> list[str]:
            return [path for name in names if (path := getattr(options, name, None)) is not None]

        outputs, inputs = given("output", "markdown", "junit"), given("policy", "against")
        refuse_unsafe_outputs(outputs, roots, inputs, roots_are_handoffs=options.command == "verify")
        self._paths = (options.markdown, options.junit)

    def write_result(self, result: Result) -> None:
        replace_files(self._result_contents(result))

    def write_batch(self, totals: Totals, cases: Sequence[junit.Case]) -> None:
        replace_files(self._contents(markdown.batch_lines(totals), junit.document_lines(sorted(cases))))

    def write_failure(self, result: Result) -> None:
        """Into each file that can still be written, so that no earlier pass is left standing."""
        for path, content in self._result_contents(result).items():
            with suppress(Refusal):
                replace_files({path: content})

    def _result_contents(self, result: Result) -> dict[str, Iterable[bytes]]:
        cases = junit.result_cases(result.to_dict())
        return self._contents(markdown.result_lines(result), junit.document_lines(cases))

    def _contents(self, *documents: Iterable[str]) -> dict[str, Iterable[bytes]]:
        pairs = zip(self._paths, documents, strict=True)
        return {path: (f"{line}\n".encode() for line in lines) for path, lines in pairs if path}
