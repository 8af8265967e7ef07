"""The JSON grammar, a token at a time."""

from __future__ import annotations

import codecs
import json
import math
import re
from collections.abc import Callable
from typing import NoReturn

from stream_verify._core.limits import JsonLimits
from stream_verify._core.text import Pointer
from stream_verify._scan.interface import Batch, Rejection
from stream_verify._scan.portable.selection import Selector, TooLarge
from stream_verify._scan.portable.shortcut import Shortcut
from stream_verify._scan.shape import Shape

_WHITESPACE = re.compile(r"[ \t\r\n]*")
_NOT_WHITESPACE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[^" \t\r\n]+')  # in text that is known to be JSON
_NEXT_ROW = re.compile(r"[ \t\r\n]*,[ \t\r\n]*(?=\{)")
_SCALAR = re.compile(
    r"true|false|null|-?(?P<digits>(?:0|[1-9][0-9]*)(?P<float>(\.[0-9]+)?([eE][-+]?[0-9]+)?))"
)
# A bounded piece of a string, because `re` keeps state for each repeat.
_STRING_PIECE = re.compile(
    r"""(?: [^"\\\x00-\x1f]+ | \\["\\/bfnrt]
          | \\u[dD][89abAB][0-9a-fA-F]{2} \\u[dD][c-fC-F][0-9a-fA-F]{2}
          | \\u(?![dD][89a-fA-F])[0-9a-fA-F]{4} ){0,256}""",
    re.VERBOSE,
)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_UNFINISHED_TOKEN = re.compile(r"t(ru?)?|f(a(ls?)?)?|n(ul?)?|-|\.|[eE][-+]?")
_UNFINISHED_ESCAPE = re.compile(r"(\\u[dD][89abAB]..)?(\\(u[0-9a-fA-F]{0,3})?)?")
_LONGEST_ESCAPE = 12
_BYTES_PER_KEY = 100  # for a string in a set, besides its text


class _Frame:
    """One open object or array."""

    def __init__(self, bracket: str) -> None:
        self.closer = "}" if bracket == "{" else "]"
        self.keys: set[str] = set()
        self.key_bytes = 0
        self.key = ""
        self.index = 0


class PortableSieve:
    """It stays `lookahead` characters behind its input, so that only a string can be unfinished."""

    def __init__(self, shape: Shape, limits: JsonLimits, lookahead: int = 65_536) -> None:
        self._limits = limits
        self._lookahead = lookahead
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._selector = Selector(shape, limits)
        self._shortcut = Shortcut(limits, longest=lookahead)
        self._text = ""
        self._position = 0
        self._bytes_before = 0
        self._lines_before = 0
        self._ended = False
        self._waiting = False
        self._bad_bytes_at = -1
        self._expect: Callable[[PortableSieve], None] = PortableSieve._value
        self._frames: list[_Frame] = []
        self._key_count = 0
        self._key_bytes = 0
        self._batches: list[Batch] = []

    def feed(self, chunk: bytes, /) -> list[Batch]:
        self._ended = not chunk
        try:
            self._extend_window(self._decoder.decode(chunk))
        except UnicodeDecodeError as error:
            # NUL stands in for the bad bytes. It is allowed nowhere, so the scan stops at it or before.
            self._extend_window(error.object[: error.start].decode() + "\0")
            self._bad_bytes_at = len(self._text) - 1
            self._ended = True
        self._scan_window()
        self._collect_rows()
        batches, self._batches = self._batches, []
        return batches

    def size(self) -> int:
        return self._key_count * _BYTES_PER_KEY + self._key_bytes + len(self._selector.head)

    def finish(self) -> bytes:
        unfinished_character = self._decoder.getstate()[0]
        if unfinished_character and not (self._waiting or self._expect is PortableSieve._string_rest):
            self._reject("syntax")
        if self._frames or self._expect is not PortableSieve._comma_or_close:
            self._reject("cut_off")
        return bytes(self._selector.head)

    def _extend_window(self, text: str) -> None:
        done = self._text[: self._position]
        self._bytes_before += len(done.encode())
        self._lines_before += done.count("\n")
        self._text = self._text[self._position :] + text
        self._position = 0

    def _scan_window(self) -> None:
        text = self._text
        stop = len(text) - (0 if self._ended else self._lookahead)
        if stop > 0:
            self._shortcut.enter_window(text)
        self._waiting = False
        try:
            while self._position < stop and not self._waiting:
                if text[self._position] in " \n\r\t" and self._expect is not PortableSieve._string_rest:
                    self._position = _end_of(_WHITESPACE, text, self._position)
                else:
                    self._expect(self)
        except TooLarge:
            self._reject("value_too_large", depth=len(self._selector.guides))

    # The states. Each takes one token, at a character that is not whitespace.

    def _key_or_close(self) -> None:
        self._expect = PortableSieve._close if self._text[self._position] == "}" else PortableSieve._key

    def _value_or_close(self) -> None:
        self._expect = PortableSieve._close if self._text[self._position] == "]" else PortableSieve._value

    def _key(self) -> None:
        if self._text[self._position] != '"':
            self._reject("syntax")
        end = self._string_stop(self._position + 1)
        quoted = self._text[self._position : end + 1]
        if len(quoted.encode()) > self._limits.key_length:
            self._reject("key_too_long")
        if not self._string_closes_at(end):
            return
        frame = self._frames[-1]
        frame.key = json.loads(quoted) if "\\" in quoted else quoted[1:-1]
        size = len(frame.key.encode())
        frame.key_bytes += size
        self._key_bytes += size
        self._key_count += 1
        if self._key_count > self._limits.key_count or self._key_bytes > self._limits.key_bytes:
            self._reject("too_many_keys")
        if frame.key in frame.keys:
            self._reject("duplicate", depth=len(self._frames))
        frame.keys.add(frame.key)
        if self._is_guided():
            self._selector.select_member(frame.key, quoted)
        self._take(end + 1, PortableSieve._colon)

    def _colon(self) -> None:
        if self._text[self._position] != ":":
            self._reject("syntax")
        self._take(self._position + 1, PortableSieve._value)

    def _value(self) -> None:
        first = self._text[self._position]
        if not self._frames and first != "{":
            self._reject("not_object")
        if first == "{" and len(self._frames) == self._selector.table_depth and self._take_whole_rows():
            return
        if self._is_guided():
            self._selector.begin_value(first)
        if first == '"':
            self._take(self._position + 1, PortableSieve._string_rest)
        elif first in "{[":
            self._open(first)
        else:
            self._scalar()

    def _string_rest(self) -> None:
        end = self._string_stop(self._position)
        if self._string_closes_at(end):
            self._take_last(end + 1)
        else:
            self._take(end, PortableSieve._string_rest)

    def _comma_or_close(self) -> None:
        character = self._text[self._position]
        if not self._frames or character not in (",", self._frames[-1].closer):
            self._reject_token("syntax")
        frame = self._frames[-1]
        if character == ",":
            frame.index += 1
            self._take(
                self._position + 1, PortableSieve._key if frame.closer == "}" else PortableSieve._value
            )
        else:
            self._close()

    def _close(self) -> None:
        if self._is_guided():
            if len(self._frames) == self._selector.table_depth:
                self._collect_rows()
            self._selector.close_guide(self._frames[-1].closer)
        frame = self._frames.pop()
        self._key_count -= len(frame.keys)
        self._key_bytes -= frame.key_bytes
        self._take_last(self._position + 1)

    # Parts of states

    def _open(self, bracket: str) -> None:
        if len(self._frames) == self._limits.depth:
            self._reject("too_deep")
        if self._take_whole_value():
            return
        self._frames.append(_Frame(bracket))
        following = PortableSieve._key_or_close if bracket == "{" else PortableSieve._value_or_close
        self._take(self._position + 1, following)

    def _take_whole_value(self) -> bool:
        selector, start = self._selector, self._position
        has_guide = len(selector.guides) > len(self._frames)
        if not self._keys_have_room() or (has_guide and selector.guide_meets_a_table()):
            return False
        whole = self._shortcut.scan(start, self._limits.depth - len(self._frames))
        if not whole or (has_guide and not selector.copy_in_place_of_guide(whole[0])):
            return False
        self._position = whole[1]
        if selector.copying:
            selector.copy("".join(_NOT_WHITESPACE.findall(self._text, start, self._position)))
        self._take_last(self._position)
        return True

    def _take_whole_rows(self) -> bool:
        if not self._keys_have_room():
            return False
        text, frame = self._text, self._frames[-1]
        stop = len(text) - (0 if self._ended else self._lookahead)
        depth_left = self._limits.depth - len(self._frames)
        start = self._position
        while self._position < stop and (whole := self._shortcut.scan(self._position, depth_left)):
            try:
                self._selector.add_row(whole[0])
            except RecursionError:
                break
            separator = _NEXT_ROW.match(text, whole[1])
            if not separator:
                self._take(whole[1], PortableSieve._comma_or_close)
                break
            frame.index += 1
            self._position = separator.end()
        return self._position > start

    def _scalar(self) -> None:
        match = _SCALAR.match(self._text, self._position)
        if not match:
            is_constant = self._text.startswith(("N", "I", "-N", "-I"), self._position)
            self._reject_token("not_finite" if is_constant else "syntax")
        if len(match["digits"] or "") > self._limits.number_length:
            self._reject("number_too_long")
        if match["float"] and math.isinf(float(match[0])):
            self._reject("not_finite")
        self._take_last(match.end())

    def _string_stop(self, position: int) -> int:
        while (end := _end_of(_STRING_PIECE, self._text, position)) > position:
            position = end
        return position

    def _string_closes_at(self, end: int) -> bool:
        if self._text.startswith('"', end):
            return True
        may_go_on = not self._ended and len(self._text) - end < _LONGEST_ESCAPE
        if not (may_go_on or _UNFINISHED_ESCAPE.fullmatch(self._text, end)):
            self._position = end
            if end == self._bad_bytes_at:
                self._reject("encoding")
            self._reject("surrogate" if _SURROGATE.match(self._text, end) else "syntax")
        self._waiting = True
        return False

    def _keys_have_room(self) -> bool:
        """For all the keys that a shortcut could pass over without counting them."""
        return (
            self._key_count + self._lookahead <= self._limits.key_count
            and self._key_bytes + 4 * self._lookahead <= self._limits.key_bytes
        )

    def _is_guided(self) -> bool:
        return len(self._frames) == len(self._selector.guides)

    def _take(self, end: int, following: Callable[[PortableSieve], None]) -> None:
        if self._selector.copying:
            self._selector.copy(self._text[self._position : end])
        self._position = end
        self._expect = following

    def _take_last(self, end: int) -> None:
        """Take the last token of a value."""
        self._take(end, PortableSieve._comma_or_close)
        if self._is_guided():
            self._selector.end_value()

    def _collect_rows(self) -> None:
        if rows := self._selector.rows:
            columns = tuple(map(b"\n".join, zip(*rows, strict=True)))
            self._batches.append((self._path(self._selector.table_depth - 1), columns))
            rows.clear()

    def _path(self, depth: int) -> Pointer:
        return tuple(frame.key if frame.closer == "}" else frame.index for frame in self._frames[:depth])

    def _reject_token(self, reason: str) -> NoReturn:
        is_cut_off = self._ended and self._frames and _UNFINISHED_TOKEN.fullmatch(self._text, self._position)
        self._reject("cut_off" if is_cut_off else reason)

    def _reject(self, reason: str, depth: int | None = None) -> NoReturn:
        if depth is None:
            in_value = self._expect in (
                PortableSieve._colon,
                PortableSieve._value,
                PortableSieve._string_rest,
            )
            depth = len(self._frames) - (not in_value)
        before = self._text if reason == "cut_off" else self._text[: self._position]
        line = self._lines_before + before.count("\n") + 1
        raise Rejection(reason, self._bytes_before + len(before.encode()), line, self._path(depth))


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    assert match is not None  # These patterns also match nothing.
    return match.end()
