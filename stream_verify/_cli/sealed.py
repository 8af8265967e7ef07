"""`stream-verify sealed`"""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from stream_verify._cli.terminal import say
from stream_verify._core.findings import Finding, UsageError
from stream_verify._core.result import BaseResult, json_of
from stream_verify._core.text import printable
from stream_verify._core.urls import without_secrets
from stream_verify._formats.sealed.api import check_sealed, sealed_failure


def add_flags(parser: ArgumentParser) -> None:
    parser.epilog = "Exit 0: every record passes. 1: there are findings. 2: wrong usage, or no verdict."
    parser.add_argument("records", metavar="RECORD", nargs="*", help="a record's JSON file")
    parser.add_argument("--json", action="store_true", help="print each result as a line of JSON")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "--self-test", action="store_true", help="run six built-in records through the checker"
    )


def run(options: Namespace) -> int:
    if options.self_test and not (options.records or options.json):
        return _self_test()
    if options.self_test or not options.records:
        raise UsageError("stream-verify sealed: pass one or more records, or --self-test alone")
    records = list(map(without_secrets, options.records))  # A URL is not fetched, only shown as missing.
    results = check_sealed(*records, strict=options.strict)
    names = [os.path.basename(path) or path for path in records]
    if len(set(names)) < len(names):
        names = records
    for result, name in zip(results, names, strict=True):
        lines = [json_of(result)] if options.json else _lines(result, name, len(names) > 1)
        for line in lines:
            say([line], sys.stderr if line.startswith("WARN") else sys.stdout)
    return max(result.exit_code for result in results)


def _lines(result: BaseResult, name: str, is_one_of_several: bool) -> Iterator[str]:
    """Users' scripts match on these, so they are never coloured."""
    name = printable(name)
    for finding in result.findings:
        word = "FAIL" if finding.severity == "error" else "WARN"
        yield f"{word} {finding.code} {f'{name}: ' if is_one_of_several else ''}{finding.message}"
    if result.verified:
        yield f"PASS sealed_evaluation {name}"


def show_failure(error: Finding) -> None:
    say([json_of(sealed_failure(error))], sys.stdout)


def _self_test() -> int:
    from stream_verify._formats.sealed.self_test import run_fixtures

    failures = 0
    for name, expected, found in run_fixtures():
        failures += found != expected
        line = (
            f"FAIL fixture {name} gave {found}, not {expected}"
            if found != expected
            else f"PASS fixture {name}"
        )
        say([line], sys.stdout)
    say(["FAIL self_test" if failures else "PASS self_test"], sys.stdout)
    return 1 if failures else 0
