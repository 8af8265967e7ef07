"""Follow the shape: decide where each piece of text goes."""

import json
import marshal
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stream_verify._core.limits import JsonLimits
from stream_verify._core.memo import Memo
from stream_verify._scan.shape import CLIPPED, DROP, KEEP, Kind, Shape

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
# marshal is several times as fast as the JSON encoder, and tells `true` from `1` just as well.
_TEXTS = Memo[bytes, bytes](lambda packed: _encode(marshal.loads(packed)).encode(), len)
_CLIPPED = _encode(CLIPPED).encode()
_KEEP = Kind.KEEP  # Looking up a member of an enum is slow.
_ABSENT = object()
_CELL_TEXT: dict[type, Callable[[Any], str]] = {
    int: repr,
    float: repr,
    str: json.encoder.encode_basestring,
    object: lambda _: "",
}


class TooLarge(Exception):
    pass


@dataclass
class _Guide:
    """An open object or array that the shape describes."""

    shape: Shape
    out: bytearray
    wrote: bool = False

    def separate(self) -> None:
        if self.wrote:
            self.out += b","
        self.wrote = True


class Selector:
    def __init__(self, shape: Shape, limits: JsonLimits) -> None:
        self._limits = limits
        self.head = bytearray()
        self.rows: list[tuple[bytes, ...]] = []
        self.guides: list[_Guide] = []
        self.table_depth = -1
        self.copying = False
        self._cells: list[bytearray] = []
        self._shape = shape  # of the value being read in the innermost guide
        self._out = self.head
        self._copy_start = 0

    def select_member(self, name: str, quoted: str) -> None:
        guide = self.guides[-1]
        self._shape = guide.shape.members.get(name) or guide.shape.other or DROP
        if self._shape.column >= 0:
            self._out = self._cells[self._shape.column]
        elif self._shape.kind is not Kind.DROP:
            guide.separate()
            self._out = guide.out
            self._out += quoted.encode() + b":"

    def begin_value(self, first: str) -> None:
        guide = self.guides[-1] if self.guides else None
        if guide and guide.shape.kind is Kind.TABLE:
            self._shape, self._out = guide.shape.other or DROP, self._cells[-1]
        elif guide and guide.shape.kind is Kind.ARRAY:
            self._shape, self._out = guide.shape.other or DROP, guide.out
            guide.separate()
        kind = self._shape.kind
        if (first, kind) in (("{", Kind.OBJECT), ("[", Kind.ARRAY), ("[", Kind.TABLE)):
            self._out += first.encode()
            self.guides.append(_Guide(self._shape, self._out))
            if kind is Kind.TABLE:
                self.table_depth = len(self.guides)
                self._cells = [bytearray() for _ in range(self._shape.limit + 1)]
        else:
            self.copying = kind is not Kind.DROP
            self._copy_start = len(self._out)

    def copy(self, text: str) -> None:
        self._out += text.encode()
        kind = self._shape.kind
        if kind <= Kind.CLIP and len(self._out) - self._copy_start > self._shape.limit:
            if kind is Kind.KEEP:
                raise TooLarge
            self._out[self._copy_start :] = _CLIPPED
            self.copying = False
        if kind is not Kind.CLIP:
            self._check_total()

    def close_guide(self, bracket: str) -> None:
        if len(self.guides) == self.table_depth:
            self.table_depth = -1
        self.guides.pop().out.extend(bracket.encode())

    def end_value(self) -> None:
        self.copying = False
        self._check_total()
        if len(self.guides) == self.table_depth:
            self.rows.append(tuple(map(bytes, self._cells)))
            for cell in self._cells:
                cell.clear()

    def guide_meets_a_table(self) -> bool:
        return self.table_depth >= 0 or _has_table(self.guides[-1].shape)

    def copy_in_place_of_guide(self, value: Any) -> bool:
        """If the guide that has just opened would pass on all of its value anyway."""
        self.copying = _keeps_all(self.guides[-1].shape, value)
        if self.copying:
            del self.guides.pop().out[-1]  # its bracket
        return self.copying

    def add_row(self, row: dict[str, Any]) -> None:
        """Take a whole row that the shortcut has parsed. It is too small to meet any limit."""
        table = self.guides[-1].shape
        assert table.other is not None
        cells = []
        rest = row if table.other.other is not DROP else {}
        for name, shape in table.other.members.items():  # The columns come first, in order.
            value = row.pop(name, _ABSENT)
            if shape.column >= 0:
                cells.append(_CELL_TEXT.get(type(value), _encode)(value).encode())
            elif value is _ABSENT or shape is DROP:
                continue
            elif shape.kind is _KEEP:
                rest[name] = value
            else:
                length = 4 if value is None else len(_encode(value).encode())
                rest[name] = value if length <= shape.limit else CLIPPED
        self.rows.append((*cells, _TEXTS[marshal.dumps(rest, 2)]))

    def _check_total(self) -> None:
        if self.table_depth < 0:
            fits = len(self.head) <= self._limits.head_bytes
        else:
            fits = sum(map(len, self._cells)) <= self._limits.row_bytes
        if not fits:
            raise TooLarge


def _has_table(shape: Shape | None) -> bool:
    return shape is not None and (
        shape.kind is Kind.TABLE or any(map(_has_table, (shape.other, *shape.members.values())))
    )


def _keeps_all(shape: Shape | None, value: Any) -> bool:
    if shape and shape.kind is Kind.OBJECT and type(value) is dict:
        return all(_keeps_all(shape.members.get(name, shape.other), value[name]) for name in value)
    return shape is KEEP
