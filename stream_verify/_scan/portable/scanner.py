"""The portable scanner: text goes through the screen, then ijson, then the walker and its selector."""

from __future__ import annotations

import re
from itertools import islice
from operator import length_hint

import ijson
from ijson.backends import yajl2_c  # The backend in pure Python admits more than JSON does.

from stream_verify._core.limits import KIB, JsonLimits
from stream_verify._scan.interface import Batch, ScanError
from stream_verify._scan.portable.screen import Piece, Screen
from stream_verify._scan.portable.selector import Refusal
from stream_verify._scan.portable.walker import Walker
from stream_verify._scan.shape import ARRAY_KINDS, NodeKind, Shape

_SLICE_BYTES = 32 * KIB  # ijson queues all the events of a slice, at up to 100 bytes for each byte.
_LINE = re.compile(rb"[^\n]*[ \t\r\n]*")  # with any blank lines after it
_EVENT = re.compile(rb'"[^"]*"|[][{}]|[^][{}",:\s]+')


class PortableScanner:
    def __init__(self, shape: Shape, limits: JsonLimits, allows_nan: bool) -> None:
        self._limits = limits
        self._is_lines = shape.kind >= NodeKind.LINES
        self._allows_blank_lines = shape.kind is NodeKind.SPACED_LINES
        self._openers = (b"{", b"[") if shape.kind in ARRAY_KINDS else (b"{",)
        self._screen = Screen(limits, allows_nan)
        self._events = ijson.sendable_list()
        self._parser = yajl2_c.basic_parse_coro(self._events, multiple_values=self._is_lines)
        self._walker = Walker(shape, limits)
        self._piece = self._screen.take(b"")
        self._start = self._size = 0  # the offsets of the piece, and of the end of the text so far
        self._line = 1  # on which the piece starts
        self._whole_values = 0  # at the top level
        self._row_line = 1  # JSON Lines: the line of the unfinished row, or the first that the next may have

    def feed(self, chunk: bytes, /) -> list[Batch]:
        for start in range(0, len(chunk), _SLICE_BYTES):
            text = chunk[start : start + _SLICE_BYTES]
            for part in filter(None, _LINE.findall(text)) if self._is_lines else [text]:
                self._scan(part)
        selector = self._walker.selector
        if not chunk:
            selector.hand_over_rows()
        batches, selector.batches = selector.batches, []
        return batches

    def finish(self) -> bytes:
        if self._walker.outer or self._piece.stand_in or not self._whole_values:
            if self._allows_blank_lines and not self._walker.outer:
                self._row_line = max(self._row_line, self._line + self._piece.text.count(b"\n"))
            raise self._refuse_next_token()
        return bytes(self._walker.selector.head)

    def _scan(self, text: bytes) -> None:
        self._start = self._size - len(self._screen.held)
        self._size += len(text)
        self._line += self._piece.text.count(b"\n")
        piece = self._piece = self._screen.take(text)
        if self._allows_blank_lines and not self._walker.outer:
            self._row_line = max(self._row_line, self._line)
        self._walker.selector.line = self._row_line if self._is_lines else None
        self._check_top_level(piece.text.lstrip()[:1], len(piece.text) - len(piece.text.lstrip()))
        is_well_formed = self._parse(piece.for_ijson)
        if piece.beginning and self._events:
            event, rest = self._events[0]
            piece.beginning.extend(rest.encode("latin-1"))
            self._events[0] = event, piece.beginning.decode("latin-1")
            piece.beginning.clear()
        events = iter(self._events)
        try:
            self._walker.walk(events, piece.numbers)
        except Refusal as refusal:
            walked = len(self._events) - length_hint(events)
            raise self._error(refusal.args[0], _place_of_event(piece, walked - 1)) from None
        if self._events and not self._walker.outer:
            if self._is_on_wrong_line():
                raise self._error("syntax", 0)
            self._whole_values += 1
            self._row_line += 1
        if length_hint(events) or not is_well_formed:
            raise self._error("syntax", _place_of_event(piece, len(self._events) - length_hint(events)))
        self._events.clear()
        if piece.reason != "cut_off":
            raise self._refuse_next_token()
        if self._screen.open_string and (abridger := self._walker.abridger_of_next_value()):
            abridger.take(self._screen.open_string)
            self._screen.open_string.clear()

    def _parse(self, text: bytes) -> bool:
        try:
            self._parser.send(text)
        except ijson.JSONError:
            return False
        return True

    def _check_top_level(self, first_byte: bytes, place: int) -> None:
        if first_byte and not self._walker.outer:
            if self._whole_values and (not self._is_lines or self._is_on_wrong_line()):
                raise self._error("syntax", place)
            if first_byte not in self._openers:
                raise self._error("not_object", place)
            if self._is_on_wrong_line():  # The first line is blank.
                raise self._error("syntax", place)

    def _is_on_wrong_line(self) -> bool:
        """In JSON Lines, a row must start and end on one line of its own."""
        return self._is_lines and self._line != self._row_line

    def _refuse_next_token(self) -> ScanError:
        """What is wrong inside a token counts only if such a token may stand there."""
        piece = self._piece
        self._check_top_level(piece.stand_in, len(piece.text))
        if not self._parse(piece.stand_in + b" "):
            return self._error("syntax", len(piece.text))
        is_key = self._events and self._events[0][0] == "map_key"
        if is_key and len(self._screen.open_string) >= self._limits.one_key_bytes:
            return self._error("key_too_long", len(piece.text))
        return self._error(
            piece.reason, self._size - self._start if piece.reason == "cut_off" else piece.stop
        )

    def _error(self, reason: str, place: int) -> ScanError:
        line = self._line + self._piece.text.count(b"\n", 0, place)
        if self._is_lines:  # A row that is cut short shows only on the line after it.
            line = min(line, self._row_line)
        return ScanError(reason, self._start + place, line, self._walker.path(reason))


def _place_of_event(piece: Piece, number: int) -> int:
    """ijson gives no places, so the tokens are counted."""
    token = next(islice(_EVENT.finditer(piece.text), max(number, 0), None), None)
    return token.start() if token else len(piece.text.rstrip())
