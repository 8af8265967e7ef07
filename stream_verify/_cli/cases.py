"""`stream-verify cases`"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from itertools import islice

from stream_verify._cli import flags
from stream_verify._cli.terminal import ProgressBar, say, wants_colour
from stream_verify._core.limits import MIB
from stream_verify._core.text import printable
from stream_verify._engine.cases import cases_of, each_handoff
from stream_verify._engine.handoff import Checked
from stream_verify._reports import wording
from stream_verify._reports.cases import CaseList, CsvCases, JsonCases
from stream_verify._reports.text import finding_lines, result_lines

_CASES_PER_WRITE = 2048


def add_flags(parser: ArgumentParser) -> None:
    parser.epilog = "Exit 0: all is verified. 2: anything else. Nothing is listed of a handoff that fails."
    parser.add_argument("paths", metavar="PATH", nargs="+", help=f"{flags.PATH}. It may hold many handoffs")
    output = parser.add_argument_group("output")
    output.add_argument("--failed", action="store_true", help="only cases that failed in some attempt")
    flags.add_with_text(output)
    form = output.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="one JSON object on each line")
    form.add_argument("--csv", action="store_true", help="CSV, with a header and a column for each metric")
    flags.add_samples(flags.add_reading(parser, flags.THREADS))


def run(options: Namespace) -> int:
    bar, exit_code = ProgressBar("MiB", MIB), 0
    request = flags.request_of(options, None, options.jobs)._replace(progress=bar.show)
    form = CsvCases if options.csv else JsonCases if options.json else CaseList
    with closing(form(with_text=options.with_text)) as listing:
        for checked in each_handoff(options.paths, request):
            bar.clear()
            _tell(checked, options)
            result, facts = checked
            if facts is None:
                exit_code = 2
                continue
            listing.start(result)
            for each in facts.runs:
                cases = cases_of(each, result.path, failed=options.failed, with_text=options.with_text)
                while page := list(islice(cases, _CASES_PER_WRITE)):
                    say(listing.add(page), sys.stdout)
        for lines in listing.finish():
            say(lines, sys.stdout)
    return exit_code


def _tell(checked: Checked, options: Namespace) -> None:
    """A failure, or a warning, goes to stderr."""
    (result, facts), colour = checked, wants_colour(sys.stderr)
    lines = list(finding_lines(result, colour) if facts else result_lines(result, colour))
    # Without this, a run that lists nothing would look like one in which nothing failed.
    undecided = [run.name for run in result.runs if run.cases_passed is None and run.members is None]
    if options.failed and undecided:
        lines.append(f"Not listed, as no case there passes or fails: {wording.names(undecided)}")
    say([f"In {printable(result.path)}:", *lines] if lines and result.is_in_batch else lines, sys.stderr)
