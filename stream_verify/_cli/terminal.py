"""Everything that reaches stdout and stderr."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from stream_verify._core.findings import write_failure
from stream_verify._core.result import Result, json_of
from stream_verify._reports.text import result_lines

_QUIET_SECONDS = 0.5
_SECONDS_PER_FRAME = 0.1
_BAR_WIDTH = 30


def say(lines: Iterable[str], stream: TextIO | None) -> None:
    if stream is None:  # closed when the process started
        return
    # CI runners act on `##[` and `##vso[` anywhere in a line. This spelling is the same JSON.
    text = (
        "".join(f"{line}\n" for line in lines).replace("##[", r"##\u005b").replace("##vso[", r"##vso\u005b")
    )
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_failure("standard output" if stream is sys.stdout else "standard error", error) from None


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO | None) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def show_result(result: Result, *, as_json: bool, annotate: bool) -> None:
    stream = sys.stdout if as_json or result.verified else sys.stderr
    say([json_of(result)] if as_json else result_lines(result, wants_colour(stream)), stream)
    if annotate:
        from stream_verify._reports.github import result_annotations

        # The runner reads both streams, and stdout must stay one JSON object.
        say(result_annotations(result), sys.stderr if as_json else sys.stdout)


class ProgressBar:
    """One line on stderr. It shows only on a terminal, and only once the work has proved long."""

    def __init__(self, unit: str, unit_size: int = 1) -> None:
        self._unit, self._unit_size = unit, unit_size
        self._due = time.monotonic() + _QUIET_SECONDS if is_terminal(sys.stderr) else float("inf")
        self._width = 0

    def show(self, done: int, total: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_PER_FRAME
            done, total = done // self._unit_size, max(max(total, done) // self._unit_size, 1)
            self._draw(
                f"[{'=' * (_BAR_WIDTH * done // total):<{_BAR_WIDTH}}] {done:,} of {total:,} {self._unit}"
            )

    def clear(self) -> None:
        if self._width:
            self._draw("")

    def _draw(self, text: str) -> None:
        with suppress(OSError):  # A terminal that has gone says nothing about the evidence.
            sys.stderr.write(f"\r{text:<{self._width}}\r")
            sys.stderr.flush()
        self._width = len(text)
