"""`stream-verify diff`"""

from __future__ import annotations

import sys
from argparse import Namespace

from stream_verify._cli.report_files import checked_report_files
from stream_verify._cli.terminal import say, show_result, wants_colour
from stream_verify._core.findings import crash_finding
from stream_verify._core.result import json_of, location_of
from stream_verify._engine.diff import diff
from stream_verify._engine.handoff import result_of_error
from stream_verify._policy.conditions import DIFF_CONDITIONS
from stream_verify._reports import github, text

_ARGUMENTS = (*DIFF_CONDITIONS, "allow_unchecked", "jobs", "max_findings", "max_cases", "follow_links")


def run(options: Namespace) -> int:
    report_files = None
    try:
        report_files = checked_report_files(options, [options.old, options.new])
        result = diff(options.old, options.new, **{name: getattr(options, name) for name in _ARGUMENTS})
        data = result.to_dict()
        report_files.write_diff(data)
    except Exception as error:
        failure = result_of_error("", crash_finding(error))
        if report_files:
            report_files.write_failure(failure)
        show_result(failure, as_json=options.json, annotate=options.github)
        return 2
    stream = sys.stdout if options.json or result.verified else sys.stderr
    say([json_of(result)] if options.json else text.diff_lines(data, wants_colour(stream)), stream)
    if options.github:
        stream = sys.stderr if options.json else sys.stdout
        for side in (result.old, result.new):
            say(github.result_annotations(side.to_dict(), location_of(side) or side.path), stream)
        say(github.gate_annotations(data["gates"]), stream)
    return result.exit_code
