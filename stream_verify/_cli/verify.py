"""`stream-verify verify`"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from stream_verify._cli import flags
from stream_verify._cli.terminal import ProgressBar, show_result
from stream_verify._core.findings import crash_finding
from stream_verify._core.limits import MIB
from stream_verify._core.urls import without_secrets
from stream_verify._engine.api import verify_with
from stream_verify._engine.handoff import Checked, result_of_error


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help=flags.PATH)
    flags.add_conditions(parser).add_argument(
        "--against", metavar="RECEIPT", action=flags.Once, help="the files of an earlier --json result"
    )
    output = flags.add_output(parser, "print the result as one JSON object")
    flags.add_html(output)
    flags.add_with_text(output)
    flags.add_samples(flags.add_reading(parser, flags.THREADS))


def run(options: Namespace) -> int:
    report_files = None
    try:
        if (options.markdown, options.junit, options.html) != (None, None, None):
            from stream_verify._cli.report_files import checked_report_files

            report_files = checked_report_files(options, [options.path])
        result, facts = verify_path(options)
        if report_files:
            report_files.write_result(result, facts.runs if facts and result.verified else ())
    except Exception as error:
        result = result_of_error(without_secrets(options.path), crash_finding(error))
        if report_files:
            report_files.write_failure(result)
    show_result(result, as_json=options.json, annotate=options.github)
    return result.exit_code


def verify_path(options: Namespace) -> Checked:
    request = flags.request_of(options, vars(options).get("against"), options.jobs)
    bar = ProgressBar("MiB", MIB)
    try:
        return verify_with(options.path, request._replace(progress=bar.show))
    finally:
        bar.clear()
