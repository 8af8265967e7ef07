"""`stream-verify cases`"""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice

from stream_verify._cli import flags
from stream_verify._cli.terminal import say
from stream_verify._cli.verify import verified_facts
from stream_verify._core.records import Case
from stream_verify._engine.cases import cases_of
from stream_verify._reports import csv, text, wording

_CASES_PER_WRITE = 2048


def add_flags(parser: ArgumentParser) -> None:
    parser.epilog = "Exit 0: verified. 2: anything else, and then nothing is listed."
    parser.add_argument("path", metavar="PATH", help=flags.PATH)
    output = parser.add_argument_group("output")
    output.add_argument("--failed", action="store_true", help="only cases that failed in some attempt")
    flags.add_with_text(output)
    form = output.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="one JSON object on each line")
    form.add_argument("--csv", action="store_true", help="CSV, with a header")
    flags.add_samples(flags.add_reading(parser, flags.THREADS))


def run(options: Namespace) -> int:
    result, facts = verified_facts(options)
    if facts is None:
        return 2
    # Without this, a run that lists nothing would look like one in which nothing failed.
    undecided = [run.name for run in facts.runs if run.cases_passed is None and not run.is_group]
    if options.failed and undecided:
        say([f"Not listed, as no case there passes or fails: {wording.names(undecided)}"], sys.stderr)
    cases = cases_of(facts, result.path, failed=options.failed, with_text=options.with_text)
    if options.csv:
        say([",".join(Case._fields[:7])], sys.stdout)
    is_first = True
    while page := list(islice(cases, _CASES_PER_WRITE)):
        if options.json:
            say((json.dumps(case._asdict()) for case in page), sys.stdout)
        else:
            say(
                (csv.line(case[:7]) for case in page) if options.csv else _table(page, with_header=is_first),
                sys.stdout,
            )
        is_first = False
    return 0


def _table(page: list[Case], *, with_header: bool) -> Iterator[str]:
    rows = [
        (
            *map(wording.name, (run, case_id)),
            *("" if count is None else str(count) for count in counts),
            wording.number(score),
            wording.names(failed_checks),
        )
        for run, case_id, *counts, score, failed_checks in (case[:7] for case in page)
    ]
    return islice(text.aligned([Case._fields[:7], *rows]), 0 if with_header else 1, None)
