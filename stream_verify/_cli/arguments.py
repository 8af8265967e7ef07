"""The commands and their flags."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, UsageError
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._core.version import VERSION
from stream_verify._policy.conditions import BOUNDS, CONDITIONS, DIFF_CONDITIONS, NAMES, SWITCH
from stream_verify._scan.backend import scanner_name

if TYPE_CHECKING:
    from stream_verify._engine.handoff import Settings

_ALLOW_UNCHECKED = CONDITIONS["allow_unchecked"]
_PATH = "a folder, report, archive or URL; - for stdin"
_THREADS = "1 keeps to one thread (default: a second one hashes)"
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


def _count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"must be an integer, {least} or more, not {text!r}")
    return int(text)


class _Bound(argparse.Action):
    """Collects each `NAME=X` in a dict."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, text: Any, flag: str | None = None
    ) -> None:
        name, _, number = text.rpartition("=")
        bounds = getattr(namespace, self.dest) or {}
        try:
            if bounds.setdefault(name, float(number)) != float(number) or not name:
                raise ValueError
        except ValueError:
            parser.error(f"{flag} takes NAME=X, with one number for each name, not {text!r}")
        setattr(namespace, self.dest, bounds)


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="stream-verify",
        description="Check that the claims in AI-evaluation evidence follow from its records.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, help="show the version, and which scanner runs"
    )
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    known = (
        ("verify", _verify, "PATH [options]", "verify one handoff: the files of an evaluation run"),
        ("cases", _cases, "PATH [options]", "verify one handoff, and list its cases"),
        ("diff", _diff, "OLD NEW [options]", "verify two handoffs, and compare them case by case"),
        ("policy", _policy, "PATH [options]", "print a policy file that pins what one handoff says"),
        ("batch", _batch, "ROOT... [options]", "verify every handoff below some folders or in archives"),
        ("sealed", _sealed, "RECORD... [options]", "check sealed-evaluation records"),
        ("explain", _explain, "[CODE]", "say what a finding code or a condition means"),
    )
    # Each parser costs start-up time, so a command that is named first gets only its own.
    for name, add_flags, usage, summary in [row for row in known if row[0] in arguments[:1]] or known:
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, usage=f"%(prog)s {usage}")
        if name in arguments:
            add_flags(command)
    options = parser.parse_args(arguments)
    if options.command is None:
        parser.error(f"name a command: {', '.join(commands.choices)}")
    return options


def settings_of(options: argparse.Namespace, against: str | None, threads: int | None) -> Settings:
    from stream_verify._engine.api import settings_from

    values = {name: getattr(options, name, None) for name in CONDITIONS}
    shown = options.max_findings, options.max_cases
    return settings_from(values, options.policy, against, threads, *shown, options.follow_links)


def _verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help=_PATH)
    _conditions(parser).add_argument(
        "--against", metavar="RECEIPT", action=_Once, help="the files of an earlier --json result"
    )
    _output(parser, "print the result as one JSON object")
    _reading(parser, _THREADS)


def _cases(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit 0: verified. 2: anything else, and then nothing is listed."
    _policy(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--failed", action="store_true", help="only cases that failed in some attempt")
    form = output.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="one JSON object on each line")
    form.add_argument("--csv", action="store_true", help="CSV, with a header")


def _policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help=_PATH)
    parser.set_defaults(policy=None, against=None, max_findings=DEFAULT_MAX_FINDINGS, max_cases=0)
    _reading(parser, _THREADS)


def _diff(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit 0: both verified, and every condition met. 1: a condition is unmet. 2: anything else."
    )
    parser.add_argument("old", metavar="OLD", help=f"the earlier handoff: {_PATH}")
    parser.add_argument("new", metavar="NEW", help="the later one")
    conditions = parser.add_argument_group("is the new one good enough? (exit 1 if not)")
    for name, meaning in DIFF_CONDITIONS.items():
        how: dict[str, Any] = {"action": "store_true"}
        if name == "max_drop":
            how = {"action": _Once, "metavar": "X", "type": float}
        conditions.add_argument(f"--{name.replace('_', '-')}", help=meaning, **how)
    _output(parser, "print the result as one JSON object")
    _reading(parser, _THREADS)


def _batch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("roots", metavar="ROOT", nargs="+", help="a folder, archive or URL to search")
    _conditions(parser).add_argument(
        "--against", metavar="EARLIER", action=_Once, help="the handoffs of an earlier --output file"
    )
    output = _output(parser, "print each result as a line of JSON")
    output.add_argument("--output", metavar="FILE", action=_Once, help="write each result as a line of JSON")
    output.add_argument("--resume", action="store_true", help="continue --output; reuse what is unchanged")
    output.add_argument("--csv", metavar="FILE", action=_Once, help="write a row for each run")
    reading = _reading(parser, "processes (default: the usable CPUs)")
    reading.add_argument(
        "--exclude", metavar="GLOB", action="append", default=[], help="skip a name or path (repeatable)"
    )
    reading.add_argument("--scheduler", metavar="ADDRESS", action=_Once, help="run on this Dask cluster")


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
    minimums = parser.add_argument_group("is it good enough? (exit 1 if not)")
    expectations = parser.add_argument_group("is it the evidence that you expected? (exit 2 if not)")
    for condition in CONDITIONS.values():
        syntax = condition.syntax
        how: dict[str, Any] = {"action": "store_true"}
        if syntax is not SWITCH:
            action = "append" if syntax is NAMES else _Bound if syntax is BOUNDS else _Once
            how = {"action": action, "metavar": syntax.metavar, "type": syntax.from_text}
        if condition is not _ALLOW_UNCHECKED:
            group = expectations if condition.is_expectation else minimums
            group.add_argument(condition.flag, help=condition.help, **how)
    minimums.add_argument(
        "--policy", metavar="FILE", action=_Once, help="conditions of both sorts, from TOML"
    )
    return expectations


def _output(parser: argparse.ArgumentParser, json_help: str) -> argparse._ArgumentGroup:
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help=json_help)
    output.add_argument("--markdown", metavar="FILE", action=_Once, help="write a step summary or comment")
    output.add_argument("--junit", metavar="FILE", action=_Once, help="write a JUnit report")
    output.add_argument("--github", action="store_true", help="print GitHub Actions annotations")
    for flag, default, least, what in (
        ("--max-cases", DEFAULT_MAX_CASES, 0, "name at most N cases in each list"),
        ("--max-findings", DEFAULT_MAX_FINDINGS, 1, "show at most N findings"),
    ):
        count = partial(_count, least=least)
        output.add_argument(
            flag, metavar="N", type=count, default=default, help=f"{what} (default: {default})"
        )
    return output


def _reading(parser: argparse.ArgumentParser, jobs_help: str) -> argparse._ArgumentGroup:
    reading = parser.add_argument_group("reading")
    reading.add_argument(_ALLOW_UNCHECKED.flag, action="store_true", help=_ALLOW_UNCHECKED.help)
    reading.add_argument(
        "--follow-links", action="store_true", help="follow symlinks, in a store of your own"
    )
    reading.add_argument("--jobs", metavar="N", type=_count, help=jobs_help)
    return reading
