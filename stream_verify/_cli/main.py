"""Start and end the process. However it ends, there is no traceback."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def run() -> NoReturn:
    gc.disable()  # Checking makes many objects and next to no cycles. `batch`, which runs long, turns it on.
    bytes(2**20)  # Once glibc has freed a large block, it stops giving pages back after every file.
    exit_code = main(sys.argv[1:])
    os._exit(exit_code)  # Taking the interpreter apart would cost as much as a small handoff does.


def main(arguments: Sequence[str]) -> int:
    try:
        _withdraw_passes(arguments)  # in case we are killed
        return _run_command(arguments)
    except KeyboardInterrupt:
        exit_code = _INTERRUPTED
    except BrokenPipeError:
        exit_code = _PIPE_CLOSED
    except Exception as error:  # The failure could not even be reported in the usual way.
        with suppress(Exception):
            from stream_verify._core.urls import hide_secrets

            print(hide_secrets(f"stream-verify: {type(error).__name__}: {error}"), file=sys.stderr, flush=True)
        exit_code = 2
    with suppress(Exception, KeyboardInterrupt):
        _withdraw_passes(arguments)
    return exit_code


def _withdraw_passes(arguments: Sequence[str]) -> None:
    if any(argument.startswith(("--markdown", "--junit")) for argument in arguments):
        from stream_verify._cli.report_files import withdraw_passes

        withdraw_passes(arguments)


def _run_command(arguments: Sequence[str]) -> int:
    from stream_verify._cli.arguments import parse_arguments
    from stream_verify._cli.terminal import show_result
    from stream_verify._core.findings import crash_finding
    from stream_verify._engine.handoff import result_of_error

    try:
        options = parse_arguments(arguments)
        exit_code: int = import_module(f"stream_verify._cli.{options.command}").run(options)
    except SystemExit:  # after --help or --version
        sys.stdout.flush()
        return 0
    except BrokenPipeError:
        raise
    except Exception as error:
        _withdraw_passes(arguments)
        result = result_of_error("", crash_finding(error))
        show_result(result, as_json="--json" in arguments, annotate="--github" in arguments)
        return 2
    return exit_code
