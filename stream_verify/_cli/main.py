"""Start and end the process. However it ends, there is no traceback."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from stream_verify._core.urls import hide_secrets

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def run() -> NoReturn:
    gc.disable()  # Checking makes many objects and next to no cycles. `batch`, which runs long, turns it on.
    bytes(2**20)  # Once glibc has freed a large block, it stops giving pages back after every file.
    exit_code = main(sys.argv[1:])
    os._exit(exit_code)  # Taking the interpreter apart would cost as much as a small handoff does.


def main(arguments: Sequence[str]) -> int:
    try:
        return _run_command(arguments)
    except (Exception, KeyboardInterrupt) as error:
        exit_code = _exit_code_after(error)
    with suppress(Exception, KeyboardInterrupt):
        _withdraw_passes(arguments, has_failed=True)
    return exit_code


def _run_command(arguments: Sequence[str]) -> int:
    from stream_verify._cli.arguments import parse_arguments

    try:
        options = parse_arguments(arguments)
        _withdraw_passes(arguments, has_failed=False)  # in case we are killed
        exit_code: int = import_module(f"stream_verify._cli.{options.command}").run(options)
    except SystemExit:  # After --help or --version, no report is touched, whatever else happens.
        try:
            sys.stdout.flush()
        except OSError as error:
            return _exit_code_after(error)
        return 0
    except BrokenPipeError:
        raise
    except Exception as error:
        _withdraw_passes(arguments, has_failed=True)
        _show_failure(error, arguments)
        return 2
    return exit_code


def _show_failure(error: Exception, arguments: Sequence[str]) -> None:
    from stream_verify._cli.terminal import show_result
    from stream_verify._core.findings import crash_finding
    from stream_verify._engine.handoff import result_of_error

    finding, as_json = crash_finding(error), "--json" in arguments
    command = next((argument for argument in arguments if not argument.startswith("-")), None)
    if as_json and command == "sealed":
        from stream_verify._cli.sealed import show_failure

        show_failure(finding)
    else:
        as_json = as_json and command != "cases"  # There, each line of JSON is a case.
        show_result(result_of_error("", finding), as_json=as_json, annotate="--github" in arguments)


def _exit_code_after(error: BaseException) -> int:
    """The exit code for an error that could not be reported in the usual way. It tries stderr."""
    if isinstance(error, KeyboardInterrupt):
        return _INTERRUPTED
    if isinstance(error, BrokenPipeError):
        return _PIPE_CLOSED
    with suppress(Exception):
        # By attribute, since the failure may be that nothing more can be imported.
        cause = error.finding.code if hasattr(error, "finding") else type(error).__name__
        print(hide_secrets(f"stream-verify: {cause}: {error}"), file=sys.stderr, flush=True)
    return 2


def _withdraw_passes(arguments: Sequence[str], *, has_failed: bool) -> None:
    if any(argument.startswith(("--markdown", "--junit", "--csv", "--html")) for argument in arguments):
        from stream_verify._cli.report_files import withdraw_passes

        withdraw_passes(arguments, has_failed=has_failed)
