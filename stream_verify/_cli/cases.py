"""`stream-verify cases`"""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice

from stream_verify._cli.terminal import say
from stream_verify._cli.verify import verified_facts
from stream_verify._core.records import Case
from stream_verify._engine.cases import cases_of
from stream_verify._reports import csv, text, wording

_CASES_PER_WRITE = 2048


def run(options: Namespace) -> int:
    _, facts = verified_facts(options)
    if facts is None:
        return 2
    # Without this, a run that lists nothing would look like one in which nothing failed.
    undecided = [run.name for run in facts.runs if run.cases_passed is None and not run.is_group]
    if options.failed and undecided:
        say([f"Not listed, as no case there passes or fails: {wording.names(undecided)}"], sys.stderr)
    cases = cases_of(facts, failed=options.failed)
    if options.csv:
        say([",".join(Case._fields)], sys.stdout)
    is_first = True
    while page := list(islice(cases, _CASES_PER_WRITE)):
        if options.json:
            say((json.dumps(case._asdict()) for case in page), sys.stdout)
        else:
            say(map(csv.line, page) if options.csv else _table(page, with_header=is_first), sys.stdout)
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
        for run, case_id, *counts, score, failed_checks in page
    ]
    return islice(text.aligned([Case._fields, *rows]), 0 if with_header else 1, None)
