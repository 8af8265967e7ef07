"""Turn a shape into routes, which say where each token goes, and collect what arrives.

Text has one character for each byte.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from functools import partial

from stream_verify._core.limits import JsonLimits
from stream_verify._core.text import Pointer
from stream_verify._scan.interface import Batch
from stream_verify._scan.portable.abridger import Abridger
from stream_verify._scan.shape import ARRAY_KINDS, CLIPPED, KEEP, NodeKind, Shape, keep

Tokens = list[str]

_CHARACTER = re.compile(r"\\u[dD][89abAB].{8}|\\u....|\\.|.[\x80-\xbf]*")
_LONGEST_CHARACTER = len(r"\ud83d\ude00")


class Refusal(Exception):
    """Its argument is a `ScanError`'s reason. The scanner adds the place."""


class Route:
    """What becomes of a value. A new one passes on all that is in the value, or drops it all."""

    __slots__ = ("abridger", "end", "in_array", "in_object", "key_out", "members", "other", "out", "row")

    def __init__(self, out: Tokens | None, abridger: Abridger | None = None) -> None:
        self.out = out  # for its tokens
        self.abridger = abridger  # for its strings
        self.key_out = out  # for the comma and key before it
        self.end: Callable[[], None] | None = None  # called after it
        # If the value is a container, one of these takes over.
        self.in_object = self.in_array = self
        # Once it has taken over: the routes of what is in the container, and a table's unfinished row
        self.members: dict[str, Route] = {}
        self.other = self
        self.row: list[Tokens] = []


class Selector:
    def __init__(self, shape: Shape, limits: JsonLimits) -> None:
        self._limits = limits
        self.head = bytearray()
        self.line: int | None = None  # in JSON Lines, of the row that is being read
        self._head: Tokens = []  # what is not yet in `head`
        self._held: list[tuple[Shape, Tokens]] = []  # A value with a limit of its own waits to be measured.
        self._is_item_wanted = self._has_passed_item = False  # in an array of tagged items
        self.batches: list[Batch] = []
        self.document = Route(None)
        self.document.other = self._route(shape, self._head, None)
        self.begin_table((), [])
        if shape.kind >= NodeKind.LINES:
            self.head += b"[]"
            self.document = self.document.other
            self.begin_table((), self.document.row)

    def _route(self, shape: Shape, out: Tokens, key_out: Tokens | None, row: Sequence[Tokens] = ()) -> Route:
        route = Route(out, Abridger(shape.longest_string) if shape.longest_string else None)
        if shape.kind is NodeKind.DROP:
            route.out = route.abridger = key_out = None
        elif shape.kind <= NodeKind.CLIP and shape.limit < KEEP.limit:
            held: Tokens = []
            route.out, route.end = held, partial(_pass_on, shape, held, out)
            self._held.append((shape, held))
        route.key_out, whole = key_out, Route(route.out, route.abridger)
        route.in_object = route if shape.kind in (NodeKind.OBJECT, NodeKind.ENTRIES) else whole
        route.in_array = route if shape.kind in ARRAY_KINDS else whole
        if shape.kind is NodeKind.CLIP:
            if shape.members:
                route.end = partial(self._end_tag, shape, held, out)
            return route
        for name, member in shape.members.items():
            cell, key = (out, out) if member.column < 0 else (row[member.column], None)
            route.members[name.encode().decode("latin-1")] = self._route(member, cell, key, row)
        if shape.other and shape.kind >= NodeKind.TABLE:
            route.row = row = [[] for _ in range(shape.limit + 1)]
            route.other = self._route(shape.other, row[-1], None, row)
            route.other.key_out = row[0] if shape.kind is NodeKind.ENTRIES else None
            route.other.end = partial(self._end_row, route.other.end, shape.kind is NodeKind.ENTRIES)
        elif shape.other and shape.kind is NodeKind.TAGGED_ITEMS:
            item: Tokens = []
            self._held.append((keep(self._limits.row_bytes), item))
            route.other = self._route(shape.other, item, None)
            route.other.end = partial(self._end_tagged_item, item, out)
            route.end = self._end_tagged_items
        elif shape.other:
            route.other = self._route(shape.other, out, out)
        return route

    def _end_tag(self, shape: Shape, held: Tokens, out: Tokens) -> None:
        _pass_on(shape, held, out)
        self._is_item_wanted = out[-1][0] == '"' and json.loads(out[-1].encode("latin-1")) in shape.members

    def _end_tagged_item(self, item: Tokens, out: Tokens) -> None:
        text = "".join(item)
        item.clear()
        if len(text) > self._limits.row_bytes:
            raise Refusal("value_too_large")
        if self._is_item_wanted:
            out.append("," + text if self._has_passed_item else text)
            self._has_passed_item = True
        self._is_item_wanted = False

    def _end_tagged_items(self) -> None:
        self._has_passed_item = False

    def begin_table(self, path: Pointer, row: list[Tokens]) -> None:
        self._table, self._row = path, row
        self._rows: list[list[str]] = []
        self._lines: list[int] = []
        self._rows_taken = self._batch_bytes = 0

    def _end_row(self, end_value: Callable[[], None] | None, is_entry: bool) -> None:
        if end_value:
            end_value()
        cells = list(map("".join, self._row))
        for tokens in self._row:
            tokens.clear()
        if is_entry:
            cells[0] = cells[0].strip(",:")
        size = len("".join(cells))
        if size > self._limits.row_bytes:
            raise Refusal("value_too_large")
        self._rows.append(cells)
        if self.line:
            self._lines.append(self.line)
        self._batch_bytes += size + len(cells)
        if self._batch_bytes >= self._limits.batch_bytes:
            self.hand_over_rows()

    def hand_over_rows(self) -> None:
        if self._rows:
            columns = tuple("\n".join(cells).encode("latin-1") for cells in zip(*self._rows, strict=True))
            self.batches.append((self._table, self._rows_taken, columns, self._lines))
            self._rows_taken += len(self._rows)
            self._rows, self._lines, self._batch_bytes = [], [], 0

    def pause(self) -> None:
        """The text so far has run out. Join its tokens to save memory, and apply the limits."""
        self.head += "".join(self._head).encode("latin-1")
        self._head.clear()
        for tokens in self._row:
            tokens[:] = ["".join(tokens)]
        row_bytes = sum(len(tokens[0].strip(",:")) for tokens in self._row)
        if len(self.head) > self._limits.head_bytes or row_bytes > self._limits.row_bytes:
            raise Refusal("value_too_large")
        for shape, held in self._held:
            held[:] = ["".join(held)[: shape.limit + _LONGEST_CHARACTER]]
            if shape.kind is NodeKind.KEEP and len(held[0]) > shape.limit:
                raise Refusal("value_too_large")


def _pass_on(shape: Shape, held: Tokens, out: Tokens) -> None:
    text = "".join(held)
    held.clear()
    if len(text) > shape.limit:
        if shape.kind is NodeKind.KEEP:
            raise Refusal("value_too_large")
        characters = _CHARACTER.finditer(text, 0, shape.limit + _LONGEST_CHARACTER) if text[0] == '"' else ()
        fitting = max((found.end() for found in characters if found.end() <= shape.limit), default=1)
        text = f'"{text[1:fitting]}{CLIPPED}"'
    out.append(text)
