"""Apply regular expressions that came with the evidence, in bounded time and memory.

A pattern means what it means to Python's `re`, which cannot be stopped. It is run by the `regex` package,
which can. Where a bound would be passed, the result for that text is `GIVEN_UP`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, Any

from stream_verify._core.findings import UNKNOWN

if TYPE_CHECKING:
    from stream_verify._formats.pattern_syntax import Compiled

GIVEN_UP = UNKNOWN

RESERVE_SECONDS = 3.0  # for all the patterns of one handoff
SECONDS_PER_BYTE = 1e-6  # Each byte of evidence that is read refills the reserve by this much.
_UNTIMED_SECONDS = 0.25  # the most that a search can take in a text of `Compiled.untimed_length`
_LEAST_SECONDS = 50e-6  # With less than this left, no search is begun.
_KEPT_NODES = 20_000  # of all the compiled patterns that are kept for their next use
_FURTHEST_MATCH = 100  # from either end


class Patterns:
    """The patterns of one handoff, and the time that is left for them.

    One search may use half of that time, so a few costly texts leave enough for the texts around them.
    """

    def __init__(self) -> None:
        self._seconds_left = RESERVE_SECONDS
        self._compiled: dict[str, Compiled | None] = {}
        self._node_count = 0

    def allow_for(self, byte_count: int) -> None:
        self._seconds_left = min(RESERVE_SECONDS, self._seconds_left + byte_count * SECONDS_PER_BYTE)

    def find(self, pattern: str, texts: Iterable[str], index: int) -> list[Any]:
        """For each text, the groups of match number `index`, or None if it has no such match.

        A pattern without groups counts as one group. An index below 0 counts from the end.
        """

        def find_one(compiled: Compiled, text: str, timeout: float | None) -> tuple[str, ...] | None:
            if index == 0:
                match = compiled.regex.search(text, None, None, False, False, timeout)
            else:
                matches = compiled.regex.finditer(text, None, None, False, False, False, timeout)
                if index > 0:
                    match = next(islice(matches, index, None), None)
                else:
                    last = deque(matches, -index)
                    match = last[0] if len(last) == -index else None
            return (match.groups("") or (match[0],)) if match else None

        if abs(index) > _FURTHEST_MATCH:
            return [GIVEN_UP for _ in texts]
        return self._apply(pattern, texts, find_one)

    def delete(self, pattern: str, texts: Iterable[str]) -> list[Any]:
        """Each text without the pattern's matches."""
        return self._apply(
            pattern,
            texts,
            lambda compiled, text, timeout: compiled.regex.sub("", text, 0, None, None, False, timeout),
        )

    def _apply(
        self, pattern: str, texts: Iterable[str], search: Callable[[Compiled, str, float | None], Any]
    ) -> list[Any]:
        compiled, results = self._compile(pattern), []
        left, start = self._seconds_left, perf_counter()
        for text in texts:
            if text is GIVEN_UP or not compiled or len(text) > compiled.longest_text or left < _LEAST_SECONDS:
                results.append(GIVEN_UP)
                continue
            # A timeout makes each match ask the system for the time, which costs more than most matches.
            is_timed = len(text) > compiled.untimed_length or left < 2 * _UNTIMED_SECONDS
            try:
                results.append(search(compiled, text, left / 2 if is_timed else None))
            except (TimeoutError, MemoryError):
                results.append(GIVEN_UP)
            # Any time past the timeout was spent waiting for a busy machine, and is not the pattern's.
            took = -start + (start := perf_counter())
            left -= took if took < left / 2 else left / 2
        self._seconds_left = left
        return results

    def _compile(self, pattern: str) -> Compiled | None:
        if pattern not in self._compiled and self._seconds_left >= _UNTIMED_SECONDS:
            from stream_verify._formats.pattern_syntax import compile_pattern

            if self._node_count > _KEPT_NODES:
                self._compiled, self._node_count = {}, 0
            start = perf_counter()
            compiled = self._compiled[pattern] = compile_pattern(pattern)
            self._node_count += compiled.node_count if compiled else 1
            self._seconds_left -= min(perf_counter() - start, _UNTIMED_SECONDS)
        return self._compiled.get(pattern)
