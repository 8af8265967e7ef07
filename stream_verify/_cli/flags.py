"""The flags that several commands share. Each command's module has an `add_flags` that calls these."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from stream_verify._core.findings import DEFAULT_MAX_FINDINGS
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._policy.conditions import BOUNDS, CONDITIONS, NAMES, SWITCH

if TYPE_CHECKING:
    from stream_verify._engine.handoff import Request

Group = argparse._ArgumentGroup

PATH = "a folder, report, archive or URL; - for stdin"
THREADS = "1 keeps to one thread (default: a second one hashes)"
PROCESSES = "processes (default: the usable CPUs)"
EXIT_CODES = "Exit 0: verified, and every condition met. 1: verified, but not good enough. 2: anything else."
# Written like conditions, but they change how the evidence is read.
READING_KEYS = ("allow_unchecked", "lower_is_better", "higher_is_better")


class Once(argparse.Action):
    """Refuses a flag that is given two values, of which argparse would silently keep the last."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} is given twice, with different values")
        setattr(namespace, self.dest, value)


class Pairs(argparse.Action):
    """Collects each `NAME=VALUE` in a dict. `const` divides the text into the two."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, text: Any, flag: str | None = None
    ) -> None:
        pairs = getattr(namespace, self.dest) or {}
        try:
            name, value = self.const(text)
            if pairs.setdefault(name, value) != value or not name:
                raise ValueError
        except ValueError:
            parser.error(f"{flag} takes {self.metavar}, with one value for each name, not {text!r}")
        setattr(namespace, self.dest, pairs)


def _name_and_number(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    return name, float(number)


def count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"must be an integer, {least} or more, not {text!r}")
    return int(text)


def request_of(options: argparse.Namespace, against: str | None, threads: int | None) -> Request:
    """What the flags ask for. One that the command lacks has its default."""
    from stream_verify._engine.api import request_from

    given: Callable[..., Any] = vars(options).get
    return request_from(
        {name: given(name) for name in CONDITIONS},
        given("policy"),
        against,
        threads,
        given("max_findings", DEFAULT_MAX_FINDINGS),
        given("max_cases", 0),
        options.follow_links,
        given("with_text", False),
        given("samples"),
    )


def add_condition(group: Group, name: str) -> None:
    condition = CONDITIONS[name]
    syntax = condition.syntax
    how: dict[str, Any] = {"action": "append" if syntax is NAMES else Once, "type": syntax.from_text}
    if syntax is BOUNDS:
        how = {"action": Pairs, "const": _name_and_number}
    how = {"action": "store_true"} if syntax is SWITCH else how | {"metavar": syntax.metavar}
    group.add_argument(condition.label, help=condition.help, **how)


def add_conditions(parser: argparse.ArgumentParser) -> Group:
    """Add a flag for each condition. Returns the group of the `--expect` flags."""
    parser.epilog = EXIT_CODES
    minimums = parser.add_argument_group("is it good enough? (exit 1 if not)")
    expectations = parser.add_argument_group("is it the evidence that you expected? (exit 2 if not)")
    for name, condition in CONDITIONS.items():
        if condition.flag and name not in READING_KEYS:
            add_condition(expectations if condition.is_expectation else minimums, name)
    minimums.add_argument("--policy", metavar="FILE", action=Once, help="conditions of both sorts, from TOML")
    return expectations


def add_output(parser: argparse.ArgumentParser, json_help: str) -> Group:
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help=json_help)
    output.add_argument("--markdown", metavar="FILE", action=Once, help="write a step summary or comment")
    output.add_argument("--junit", metavar="FILE", action=Once, help="write a JUnit report")
    output.add_argument("--github", action="store_true", help="print GitHub Actions annotations")
    add_most(output, "--max-cases", DEFAULT_MAX_CASES, "name at most N cases in each list", least=0)
    add_most(output, "--max-findings", DEFAULT_MAX_FINDINGS, "show at most N findings")
    return output


def add_most(output: Group, flag: str, default: int, what: str, least: int = 1) -> None:
    """Add a flag for how many of something are shown."""
    help = f"{what} (default: {default})"
    output.add_argument(flag, metavar="N", type=partial(count, least=least), default=default, help=help)


def add_html(output: Group) -> None:
    output.add_argument("--html", metavar="FILE", action=Once, help="write one page to look at")


def add_with_text(output: Group) -> None:
    output.add_argument(
        "--with-text", action="store_true", help="show the listed cases' questions and answers"
    )


def add_reading(parser: argparse.ArgumentParser, jobs_help: str) -> Group:
    reading = parser.add_argument_group("reading")
    for name in READING_KEYS:
        add_condition(reading, name)
    reading.add_argument(
        "--follow-links", action="store_true", help="follow symlinks, in a store of your own"
    )
    reading.add_argument("--jobs", metavar="N", type=count, help=jobs_help)
    return reading


def add_samples(reading: Group) -> None:
    reading.add_argument(
        "--samples",
        metavar="TASK=FILE",
        action=Pairs,
        const=lambda text: text.split("=", 1),
        help="a task's renamed samples file, beside the results (repeatable)",
    )


def add_exclude(reading: Group) -> None:
    reading.add_argument(
        "--exclude", metavar="GLOB", action="append", default=[], help="skip a name or path (repeatable)"
    )
