"""`stream-verify table`"""

from __future__ import annotations

import gc
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from stream_verify._cli import flags
from stream_verify._cli.report_files import checked_report_files
from stream_verify._cli.terminal import ProgressBar, say, wants_colour
from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, UsageError, crash_finding
from stream_verify._core.result import json_of
from stream_verify._engine.batch.workers import Workers
from stream_verify._engine.handoff import result_of_error
from stream_verify._engine.recognise import is_packed_name
from stream_verify._engine.table.api import DEFAULT_MAX_CASES, TableRequest, failed_table, make_table
from stream_verify._engine.table.result import TableResult
from stream_verify._io.threads import usable_cpus
from stream_verify._reports import table


def add_flags(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Exit 0: all the evidence is verified, and every published number follows. 2: anything else."
    )
    parser.add_argument("roots", metavar="ROOT", nargs="+", help="a folder, archive or URL to search")
    parser.add_argument(
        "--metric",
        metavar="NAME",
        action="append",
        default=[],
        help="show this metric (repeatable; * is any text)",
    )

    claims = parser.add_argument_group("are the published numbers right? (exit 2 if not)")
    claims.add_argument(
        "--claims", metavar="FILE", action=flags.Once, help="CSV, TSV, or Markdown with tables"
    )
    claims.add_argument(
        "--alias",
        metavar="LABEL=NAME",
        action=flags.Pairs,
        const=lambda text: text.split("=", 1),
        help="what a label is called in the evidence (repeatable)",
    )
    claims.add_argument(
        "--ignore",
        metavar="LABEL",
        action="append",
        default=[],
        help="leave a row, column or table unchecked (repeatable)",
    )

    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print the table as one JSON object")
    for flag, what in (
        ("--csv", "a row for each model, task and run"),
        ("--markdown", "the table for a README"),
    ):
        name = f"prints_{flag[2:]}"
        output.add_argument(
            flag,
            metavar="FILE",
            nargs="?",
            action=_FileOrPrint,
            const=name,
            help=f"write {what}; with no FILE, print it",
        )
        parser.set_defaults(**{name: False})
    flags.add_html(output)
    flags.add_with_text(output)
    flags.add_most(
        output, "--max-cases", DEFAULT_MAX_CASES, "list at most N failed cases of each run", least=0
    )
    flags.add_most(output, "--max-findings", DEFAULT_MAX_FINDINGS, "show at most N findings of each code")
    flags.add_exclude(flags.add_reading(parser, flags.PROCESSES))


class _FileOrPrint(flags.Once):
    """Without a file, it sets the switch that `const` names."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, value: object, flag: str | None = None
    ) -> None:
        if value is self.const:
            setattr(namespace, str(self.const), True)
        elif is_packed_name(str(value)):  # It is the first root, which would be overwritten.
            parser.error(f"{flag} would write to {value}; to print instead, put {flag} after the roots")
        else:
            super().__call__(parser, namespace, value, flag)


def run(options: Namespace) -> int:
    gc.freeze()  # Forked workers then share what is loaded so far.
    gc.enable()
    report_files = None
    try:
        if options.json + options.prints_csv + options.prints_markdown > 1:
            raise UsageError(
                "only one of --json, --csv and --markdown can be printed; give the others a FILE"
            )
        report_files = checked_report_files(options, options.roots)
        result = _table(options)
        report_files.write_table(result, options.csv)
    except Exception as error:
        finding = crash_finding(error)
        result = failed_table("", finding)
        if report_files:
            report_files.write_failure(result_of_error("", finding))
    _show(result, options)
    return result.exit_code


def _table(options: Namespace) -> TableResult:
    asked = TableRequest(
        options.roots, options.metric, options.claims, options.alias or {}, options.ignore, options.exclude
    )
    count, bar = options.jobs or usable_cpus(), ProgressBar("handoffs")
    try:
        return make_table(
            asked, flags.request_of(options, None, 1), Workers(count) if count > 1 else None, bar.show
        )
    finally:
        bar.clear()


def _show(result: TableResult, options: Namespace) -> None:
    lines: Iterable[str] = table.text_lines(result, wants_colour(sys.stdout))
    if options.json:
        lines = [json_of(result)]
    elif options.prints_markdown:
        lines = table.markdown_lines(result)
    elif options.prints_csv:  # It has no place for the verdict.
        lines = table.csv_lines(result)
        colour = wants_colour(sys.stderr)
        say([table.verdict_line(result, colour), *table.finding_lines(result, colour)], sys.stderr)
    say(lines, sys.stdout if options.json or result.sources else sys.stderr)
