"""Judge a small object or array in one call to the standard library's compiled scanner.

The shortcut only ever says "certainly fine". On any doubt the grammar goes token by token.
"""

import json
import math
import re
from typing import Any, NoReturn

from stream_verify._core.limits import JsonLimits

# A failed scan may have cost a whole window, so a window gets only a few.
_FAILURES_PER_WINDOW = 8
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_WHOLE_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]|[^u])")


def _object_without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError
    return members


def _refuse(_: str) -> NoReturn:
    raise ValueError


class Shortcut:
    def __init__(self, limits: JsonLimits, longest: int) -> None:
        def finite_float(text: str) -> float:
            value = float(text)
            if len(text) > number_length or math.isinf(value):
                raise ValueError
            return value

        number_length = limits.number_length
        self._scan = json.JSONDecoder(
            object_pairs_hook=_object_without_duplicates, parse_float=finite_float, parse_constant=_refuse
        ).raw_decode
        self._too_many_digits = b"0" * (number_length + 1)
        self._longest = longest
        self._text = ""
        self._tries = 0
        self._may_have_surrogates = False

    def enter_window(self, text: str) -> None:
        self._text = text
        # A sample of every 32nd character rules out nearly every window.
        has_long_number = all(
            self._too_many_digits[step - 1 :: step] in text[::step].encode().translate(_DIGITS_ALIKE)
            for step in (32, 1)
        )
        self._tries = 0 if has_long_number else _FAILURES_PER_WINDOW
        self._may_have_surrogates = "\\" in text and _SURROGATE_ESCAPE.search(text) is not None

    def scan(self, start: int, depth_left: int) -> tuple[Any, int] | None:
        """The value at `start` and where it ends."""
        if not self._tries:
            return None
        try:
            value, end = self._scan(self._text, start)
            if end - start <= self._longest and self._is_plain(start, end, depth_left):
                return value, end
        except (ValueError, RecursionError):
            pass
        self._tries -= 1
        return None

    def _is_plain(self, start: int, end: int, depth_left: int) -> bool:
        text = self._text
        if (
            end - start > 2 * depth_left
            and text.count("[", start, end) + text.count("{", start, end) > depth_left
        ):
            return False
        return not (
            self._may_have_surrogates and _SURROGATE_ESCAPE.search(_WHOLE_ESCAPE.sub("", text[start:end]))
        )
