"""The commands and their flags."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, UsageError
from stream_verify._core.version import VERSION
from stream_verify._policy.conditions import CONDITIONS, NAMES, SWITCH
from stream_verify._scan.backend import scanner_name

_FOLLOW_LINKS = "follow symlinks, in a store of your own"
_EXIT_CODES = "Exit 0: verified, and every condition met. 1: verified, but not good enough. 2: anything else."


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today could be ambiguous once there is a new flag.
        super().__init__(allow_abbrev=False, formatter_class=_Formatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message}")


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32, width=100)  # Asking the terminal costs start-up time.


class _Once(argparse.Action):
    """argparse would silently keep only the last of two values."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} is given twice, with different values")
        setattr(namespace, self.dest, value)


class _Version(argparse.Action):
    def __call__(self, parser: Any, *_: Any) -> None:
        print(f"stream-verify {VERSION}\nscanner: {scanner_name()}")
        parser.exit()


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer, 1 or more, not {text!r}")
    return int(text)


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="stream-verify",
        description="Check that the claims in AI-evaluation evidence follow from its records.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version, and which scanner runs")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, add_flags, usage, summary in (
        ("verify", _verify, "PATH [options]", "verify one EvalArc handoff"),
        ("batch", _batch, "ROOT... [options]", "verify every handoff below some folders or in archives"),
        ("sealed", _sealed, "RECORD... [options]", "check sealed-evaluation records"),
        ("explain", _explain, "[CODE]", "say what a finding code means, and what to do"),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, usage=f"%(prog)s {usage}")
        if name in arguments:
            add_flags(command)
    options = parser.parse_args(arguments)
    if options.command is None:
        parser.error(f"name a command: {', '.join(commands.choices)}")
    return options


def condition_values(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in CONDITIONS}


def _verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a folder, report, archive or URL; - for stdin")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument("--follow-links", action="store_true", help=_FOLLOW_LINKS)
    expectations = _conditions(parser)
    expectations.add_argument(
        "--against", metavar="RECEIPT", action=_Once, help="the files of an earlier --json result"
    )
    _reports_and_tuning(parser, "1 keeps to one thread (default: a second one hashes)")


def _batch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("roots", metavar="ROOT", nargs="+", help="a folder, archive or URL to search")
    parser.add_argument("--json", action="store_true", help="print each result as a line of JSON")
    parser.add_argument("--output", metavar="FILE", action=_Once, help="write each result as a line of JSON")
    parser.add_argument("--resume", action="store_true", help="continue --output; reuse what is unchanged")
    parser.add_argument(
        "--exclude", metavar="GLOB", action="append", default=[], help="skip a name or path (repeatable)"
    )
    parser.add_argument("--follow-links", action="store_true", help=_FOLLOW_LINKS)
    _conditions(parser)
    tuning = _reports_and_tuning(parser, "processes (default: the usable CPUs)")
    tuning.add_argument("--scheduler", metavar="ADDRESS", action=_Once, help="run on this Dask cluster")


def _sealed(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit 0: every record passes. 1: there are findings. 2: wrong usage, or no verdict."
    parser.add_argument("records", metavar="RECORD", nargs="*", help="a record's JSON file")
    parser.add_argument("--json", action="store_true", help="print each result as a line of JSON")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "--self-test", action="store_true", help="run six built-in records through the checker"
    )


def _explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", metavar="CODE", nargs="?", help="such as CLAIM_MISMATCH; omit it for all")


def _conditions(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    parser.epilog = _EXIT_CODES
    gates = parser.add_argument_group("is it good enough? (exit 1 if not)")
    expectations = parser.add_argument_group("is it the evidence that you expected? (exit 2 if not)")
    for condition in CONDITIONS.values():
        syntax = condition.syntax
        how: dict[str, Any] = {"action": "store_true"}
        if syntax is not SWITCH:
            how = {
                "action": "append" if syntax is NAMES else _Once,
                "metavar": syntax.metavar,
                "type": syntax.from_text,
            }
        group = expectations if condition.is_expectation else gates
        group.add_argument(condition.flag, help=condition.help, **how)
    gates.add_argument("--policy", metavar="FILE", action=_Once, help="conditions of both sorts, from TOML")
    return expectations


def _reports_and_tuning(parser: argparse.ArgumentParser, jobs_help: str) -> argparse._ArgumentGroup:
    reports = parser.add_argument_group("reports for CI")
    reports.add_argument("--markdown", metavar="FILE", action=_Once, help="write a step summary or comment")
    reports.add_argument("--junit", metavar="FILE", action=_Once, help="write a JUnit report")
    reports.add_argument("--github", action="store_true", help="print GitHub Actions annotations")
    tuning = parser.add_argument_group("tuning")
    tuning.add_argument("--jobs", metavar="N", type=_count, help=jobs_help)
    tuning.add_argument(
        "--max-findings",
        metavar="N",
        type=_count,
        default=DEFAULT_MAX_FINDINGS,
        help="show at most N (default: %(default)s)",
    )
    return tuning
