"""`stream-verify diff`"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from stream_verify._cli import flags
from stream_verify._cli.terminal import say, show_result, wants_colour
from stream_verify._core.findings import crash_finding
from stream_verify._core.result import json_of
from stream_verify._engine.diff import diff
from stream_verify._engine.handoff import result_of_error
from stream_verify._policy.diff.options import ALLOWED_CHANGES, CONDITIONS, DEFAULT_ALPHA, DiffOptions
from stream_verify._reports import diff_forms

_ARGUMENTS = (
    *DiffOptions._fields,
    *flags.READING_KEYS,
    *("with_text", "jobs", "max_findings", "max_cases", "follow_links"),
)
_NUMBER: dict[str, Any] = {"action": flags.Once, "metavar": "X", "type": float}


def add_flags(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Exit 0: both verified, and every condition met. 1: a condition is unmet. 2: anything else."
    )
    parser.add_argument("old", metavar="OLD", help=f"the earlier handoff: {flags.PATH}")
    parser.add_argument("new", metavar="NEW", help="the later one")
    conditions = parser.add_argument_group("is the new one good enough? (exit 1 if not)")
    for name, meaning in CONDITIONS.items():
        how = _NUMBER if name.startswith("max_") else {"action": "store_true"}
        conditions.add_argument(f"--{name.replace('_', '-')}", help=meaning, **how)
    judging = parser.add_argument_group("how that is judged")
    judging.add_argument(
        "--metric", metavar="NAME", action="append", help="only these metrics; * is any text (repeatable)"
    )
    judging.add_argument(
        "--allow-change",
        metavar="WHAT",
        action="append",
        choices=ALLOWED_CHANGES,
        help="cases: accept dropped ones; grader: accept another (repeatable)",
    )
    judging.add_argument(
        "--alpha", help=f"the chance of a false alarm, over all tests (default: {DEFAULT_ALPHA})", **_NUMBER
    )
    output = flags.add_output(parser, "print the result as one JSON object")
    flags.add_html(output)
    flags.add_with_text(output)
    flags.add_reading(parser, flags.THREADS)


def run(options: Namespace) -> int:
    report_files = None
    try:
        if (options.markdown, options.junit, options.html) != (None, None, None):
            from stream_verify._cli.report_files import checked_report_files

            report_files = checked_report_files(options, [options.old, options.new])
        result = diff(options.old, options.new, **{name: getattr(options, name) for name in _ARGUMENTS})
        if report_files:
            report_files.write_diff(result)
    except Exception as error:
        failure = result_of_error("", crash_finding(error))
        if report_files:
            report_files.write_failure(failure)
        show_result(failure, as_json=options.json, annotate=options.github)
        return 2
    stream = sys.stdout if options.json or result.verified else sys.stderr
    say([json_of(result)] if options.json else diff_forms.text_lines(result, wants_colour(stream)), stream)
    if options.github:
        say(diff_forms.annotation_lines(result), sys.stderr if options.json else sys.stdout)
    return result.exit_code
