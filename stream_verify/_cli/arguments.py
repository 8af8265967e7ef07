"""The list of commands. Each is a module of this folder, with `add_flags(parser)` and `run(options)`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from stream_verify._cli.flags import EXIT_CODES
from stream_verify._core.findings import UsageError
from stream_verify._core.version import VERSION
from stream_verify._scan.backend import scanner_name

_COMMANDS = {
    "verify": ("PATH [options]", "verify one handoff: the files of an evaluation run"),
    "diff": ("OLD NEW [options]", "verify two handoffs, and say whether the new one is really worse"),
    "table": ("ROOT... [options]", "verify many runs, rank their models, and check a published table"),
    "cases": ("PATH... [options]", "verify handoffs, and list their cases"),
    "policy": ("PATH [options]", "print a policy file that pins what one handoff says"),
    "batch": ("ROOT... [options]", "verify every handoff below some folders or in archives"),
    "sealed": ("RECORD... [options]", "check sealed-evaluation records"),
    "explain": ("[CODE]", "say what a finding code or a condition means"),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today could be ambiguous once there is a new flag.
        super().__init__(allow_abbrev=False, formatter_class=_Formatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message}")


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32, width=100)  # Asking the terminal costs start-up time.


class _Version(argparse.Action):
    def __call__(self, parser: Any, *_: Any) -> None:
        print(f"stream-verify {VERSION}\nscanner: {scanner_name()}")
        parser.exit()


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    # Each parser costs start-up time, so a command that is named first gets only its own.
    if arguments and (name := arguments[0]) in _COMMANDS:
        command = _Parser(prog=f"stream-verify {name}", **_heading(name))
        _add_flags(name, command)
        options, unknown = command.parse_known_args(arguments[1:], argparse.Namespace(command=name))
        if unknown:
            raise UsageError(f"stream-verify: unrecognized arguments: {' '.join(unknown)}")
        return options

    parser = _Parser(
        prog="stream-verify",
        description="Check that the claims in AI-evaluation evidence follow from its records.",
        epilog=EXIT_CODES,
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, help="show the version, and which scanner runs"
    )
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, (_, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, **_heading(name))
        if name in arguments:
            _add_flags(name, command)
    options = parser.parse_args(arguments)
    if options.command is None:
        parser.error(f"name a command: {', '.join(commands.choices)}")
    return options


def _heading(name: str) -> dict[str, Any]:
    """What a command's help starts with."""
    usage, summary = _COMMANDS[name]
    return {"usage": f"%(prog)s {usage}", "description": f"{summary[0].upper()}{summary[1:]}."}


def _add_flags(name: str, command: argparse.ArgumentParser) -> None:
    import_module(f"stream_verify._cli.{name}").add_flags(command)
