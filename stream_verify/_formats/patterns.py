"""Apply regular expressions that came with the evidence, in bounded time and memory.

A pattern is written for Python's `re`, which cannot be stopped. So `re` runs only the searches that are sure
to be short, and the `regex` package runs the others with a timeout. Where a bound would be passed, the result
for that text is `GIVEN_UP`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import islice, repeat
from time import perf_counter
from typing import Any

from stream_verify._core.findings import UNKNOWN
from stream_verify._formats.pattern_syntax import Compiled, compile_pattern

GIVEN_UP = UNKNOWN

RESERVE_SECONDS = 3.0  # for all the patterns of one handoff
SECONDS_PER_BYTE = 1e-6  # Each byte of evidence that is read refills the reserve by this much.
_UNTIMED_STEPS = 2e7  # the most that `re` may need before the clock is read again
_UNTIMED_SECONDS = 0.25  # what those steps, or compiling a pattern, take at the most
_LEAST_SECONDS = 50e-6  # With less than this left, no search is begun.
_KEPT_NODES = 20_000  # of all the compiled patterns that are kept for their next use
_END_CHARACTERS = 16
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

    def find(self, pattern: str, texts: list[Any], index: int) -> list[Any]:
        """For each text, `re.findall(pattern, text)[index]`, or None if it has no such match."""

        def untimed(compiled: Compiled, some: list[str]) -> list[Any]:
            findall = compiled.for_re.findall
            if index == -1 and not compiled.takes_space:
                # No match reaches across a space, so the last few words decide if they have one.
                found = [
                    findall(text, text.rfind(" ", 0, -_END_CHARACTERS) + 1) or findall(text) for text in some
                ]
            else:
                found = list(map(findall, some))
            return [each[index] if -len(each) <= index < len(each) else None for each in found]

        def timed(compiled: Any, text: str, timeout: float) -> Any:
            # Only the matches that are needed are kept, and only one of them is copied out of the text.
            matches = compiled.finditer(text, timeout=timeout)
            kept = deque(islice(matches, index, index + 1)) if index >= 0 else deque(matches, -index)
            if len(kept) < max(1, -index):
                return None
            groups = kept[0].groups("") or (kept[0][0],)
            return groups if len(groups) > 1 else groups[0]

        return (
            self._apply(pattern, texts, untimed, timed)
            if abs(index) <= _FURTHEST_MATCH
            else [GIVEN_UP] * len(texts)
        )

    def delete(self, pattern: str, texts: list[Any]) -> list[Any]:
        """Each text without the pattern's matches."""
        return self._apply(
            pattern,
            texts,
            lambda compiled, some: list(map(compiled.for_re.sub, repeat(""), some)),
            lambda compiled, text, timeout: compiled.sub("", text, timeout=timeout),
        )

    def _apply(
        self,
        pattern: str,
        texts: list[Any],
        untimed: Callable[[Compiled, list[str]], list[Any]],
        timed: Callable[[Any, str, float], Any],
    ) -> list[Any]:
        """A text that is `GIVEN_UP` stays so."""
        if (compiled := self._compile(pattern)) is None:
            return [GIVEN_UP] * len(texts)
        results: list[Any] = []
        size = (
            0
            if GIVEN_UP in texts
            else int(_UNTIMED_STEPS / compiled.most_steps(max(map(len, texts), default=0)))
        )
        while some := texts[len(results) : len(results) + (size or 1)]:
            left, start = self._seconds_left, perf_counter()
            if some[0] is GIVEN_UP or len(some[0]) > compiled.longest_text or left < _LEAST_SECONDS:
                results.append(GIVEN_UP)
                continue
            if left >= 2 * _UNTIMED_SECONDS and (size or compiled.most_steps(len(some[0])) <= _UNTIMED_STEPS):
                results += untimed(compiled, some)
            else:
                try:
                    results.append(timed(compiled.for_regex, some[0], left / 2))
                except (TimeoutError, MemoryError, RecursionError):
                    results.append(GIVEN_UP)
            # Any time past the timeout was spent waiting for a busy machine, and is not the pattern's.
            self._seconds_left -= min(perf_counter() - start, left / 2)
        return results

    def _compile(self, pattern: str) -> Compiled | None:
        if pattern not in self._compiled and self._seconds_left >= _UNTIMED_SECONDS:
            if self._node_count > _KEPT_NODES:
                self._compiled, self._node_count = {}, 0
            start = perf_counter()
            compiled = self._compiled[pattern] = compile_pattern(pattern)
            self._node_count += compiled.node_count if compiled else 1
            self._seconds_left -= min(perf_counter() - start, _UNTIMED_SECONDS)
        return self._compiled.get(pattern)
