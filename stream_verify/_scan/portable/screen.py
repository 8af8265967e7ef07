"""Stand between the text and ijson, which is no judge of JSON on its own.

ijson admits form feeds and unpaired surrogates, crashes on a long integer, knows no NaN, and holds each
string whole. So it gets only whole tokens of bounded size, with the bytes and odd numbers judged here.
Limits count bytes as they were written, so it is also kept from respelling anything: it gives each
string with its escapes still in it, and with one character for each byte.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from stream_verify._core.limits import JsonLimits
from stream_verify._scan.damage import ends_early

_ALLOWED = b"\t\n\r" + bytes(range(0x20, 0x100))
_BREAK = re.compile(rb"[\t\n\r]")
_HIGH, _LOW = rb"u[dD][89abAB][0-9a-fA-F]{2}", rb"u[dD][c-fC-F][0-9a-fA-F]{2}"
_OTHER, _PARTIAL = rb"u(?![dD][89a-fA-F])[0-9a-fA-F]{4}", rb"\\(?:u[0-9a-fA-F]{0,3})?"
_BAD_ESCAPE = re.compile(rb"\\(?![/bfnrt]|%b|%b\\%b|(?<=\\%b\\)%b)" % (_OTHER, _HIGH, _LOW, _HIGH, _LOW))
_UNFINISHED_ESCAPE = re.compile(rb"%b|\\%b(?:%b)?" % (_PARTIAL, _HIGH, _PARTIAL))
_SURROGATE = re.compile(rb"\\(?:%b|%b)" % (_HIGH, _LOW))

# A *word* is a number or a literal. In a text's outline, words are divided by spaces and numbers are zeros.
_OUTLINE = bytes.maketrans(b'\t\n\r,:[]{}"123456789.+-E', b" " * 10 + b"0" * 12 + b"e")
_NUMBER_SO_FAR = re.compile(rb"-?(?:(?:0|[1-9]\d*)(?:\.(?!\d)|(?:\.\d+)?(?:[eE][+-]?\d*)?))?")
_NOT_FINITE = (b"NaN", b"Infinity", b"-Infinity")
_WORDS = (b"true", b"false", b"null", *_NOT_FINITE)
_OVERFLOW_DIGITS = 309  # With no exponent, a shorter number fits a float.
_ODD_IN_TEXT = [re.compile(mark) for mark in (rb"NaN", rb"Infinity", rb"-0(?![.\w])", rb"\.000000")]
_EXPONENT = re.compile(rb"e(?<=0e)")


class Piece(NamedTuple):
    """The whole tokens that one chunk brought, and what stands after them."""

    text: bytes  # as long as it was written, with no quote inside a string
    for_ijson: bytes
    beginning: bytearray  # of its first token, if that is a string which began in an earlier chunk
    numbers: dict[str, str]  # the odd ones, by the numbers that stand for them
    stand_in: bytes  # for the token after `text`, so that ijson can say whether one may stand there
    reason: str  # what is wrong with that token. With "cut_off", more text may mend it.
    stop: int  # where it is wrong


class Screen:
    def __init__(self, limits: JsonLimits, allows_nan: bool) -> None:
        self._limits = limits
        self._allows_nan = allows_nan
        self._long_number = re.compile(b"0" * min(_OVERFLOW_DIGITS, limits.number_length + 1))
        # Past this, a string can only be dropped, clipped or refused, so its middle is not needed.
        self._longest_string = max(limits.head_bytes, limits.row_bytes, limits.one_key_bytes)
        self.held = b""  # an unfinished word; or a quote, and any unfinished character of its string
        self.open_string = bytearray()

    def take(self, chunk: bytes) -> Piece:
        """Places in the piece count from the start of what was `held` before."""
        data = self.held + chunk
        text = data.replace(b"\\\\", b"\1\1").replace(b'\\"', b"\1\2") if b"\\" in data else data
        stop, reason = min(_flaws(data, text))
        if text.count(b'"', 0, stop) % 2:
            end, stand_in = text.rindex(b'"', 0, stop), b'""'
            if line_break := _BREAK.search(text, end, stop):
                stop, reason = line_break.start(), "syntax"
            self.held, body = b'"' + data[stop:], data[end + 1 : stop]
        else:
            end = text[:stop].translate(_OUTLINE).rfind(b" ") + 1
            self.held, body = data[end:], b""
            stand_in = b"0" if self.held else b""
            stop, reason = end, self._judge_word(self.held)[1] or "syntax"

        beginning = bytearray()
        if end:
            beginning, self.open_string = self.open_string, beginning
        if len(self.open_string) <= self._longest_string:
            self.open_string += body

        parts: list[bytes] = []
        numbers, position = {}, 0
        # Most texts have no odd word, which is quickest to see without their strings and indents.
        words = b"".join(text[:end].split(b'"')[::2]).translate(None, b" \n")
        for start in self._odd_words(text[:end]) if self._odd_words(words) else ():
            word, fault = self._judge_word(text, start)
            if fault:
                end, stand_in, reason, stop = start, b"0", fault, start
                break
            number = f"1e{len(parts) + 1} "
            numbers[str(Decimal(number))] = word.decode()
            parts += text[position:start], number.encode()
            position = start + len(word)
        for_ijson = b"".join([*parts, text[position:end], b" "]).replace(b"\\", b"\1")
        for_ijson = for_ijson.replace(b"\1", b"\\\\").replace(b"\2", b'\\"').decode("latin-1").encode()
        return Piece(text[:end], for_ijson, beginning, numbers, stand_in, reason, stop)

    def _odd_words(self, text: bytes) -> list[int]:
        """Where the words start that ijson might refuse, misjudge or respell."""
        outline = text.translate(_OUTLINE)
        searches = [(_EXPONENT, outline), (self._long_number, outline), *((m, text) for m in _ODD_IN_TEXT)]
        starts = set()
        for mark, searched in searches:
            position = 0
            while found := mark.search(searched, position):
                if text.count(b'"', position, found.start()) % 2:
                    position = text.index(b'"', found.start()) + 1
                else:
                    starts.add(outline.rfind(b" ", 0, found.start()) + 1)
                    position = found.end()
        return sorted(starts)

    def _judge_word(self, text: bytes, start: int = 0) -> tuple[bytes, str]:
        """The word at `start`, and the reason to refuse it, if there is one."""
        for word in _NOT_FINITE:
            if text.startswith(word, start):
                is_last = start + len(word) == len(text)
                return word, "cut_off" if is_last else "" if self._allows_nan else "not_finite"
        number = _NUMBER_SO_FAR.match(text, start)
        word = number[0] if number else b""
        if len(word.removeprefix(b"-")) > self._limits.number_length:
            return word, "number_too_long"
        if start + len(word) == len(text) or any(
            known.startswith(text[start : start + 10]) for known in _WORDS
        ):
            return word, "cut_off"
        if not word[-1:].isdigit():
            return word, "syntax"
        is_finite = word.removeprefix(b"-").isdigit() or math.isfinite(float(word))
        return word, "" if is_finite or self._allows_nan else "not_finite"


def _flaws(data: bytes, text: bytes) -> Iterator[tuple[int, str]]:
    """The first place of each sort at which a string could not go on, and why."""
    yield len(data), "cut_off"
    if controls := data.translate(None, _ALLOWED):
        yield data.index(controls[0]), "syntax"
    try:
        data.decode()
    except UnicodeDecodeError as error:
        yield error.start, "cut_off" if ends_early(error) else "encoding"
    if escape := _BAD_ESCAPE.search(text):
        if _UNFINISHED_ESCAPE.fullmatch(text, escape.start()):
            yield escape.start(), "cut_off"
        else:
            yield escape.start(), "surrogate" if _SURROGATE.match(text, escape.start()) else "syntax"
