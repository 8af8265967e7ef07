"""A shape tells the scanner what to pass on. A value of another type than its shape expects is kept."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    """In the order of NodeKind in native/scanner.h."""

    DROP = 0
    KEEP = 1
    CLIP = 2
    OBJECT = 3
    ARRAY = 4
    TABLE = 5
    ENTRIES = 6
    LINES = 7


class Shape(NamedTuple):
    kind: Kind
    limit: int = 0  # KEEP and CLIP: the most bytes, without whitespace. From TABLE on: how many columns.
    members: Mapping[str, Shape] = {}
    other: Shape | None = None  # for an array's items, or for the members that are not named
    column: int = -1


CLIPPED = "..."


def keep(limit: int) -> Shape:
    """Pass a value on whole; refuse one of more than `limit` bytes."""
    return Shape(Kind.KEEP, limit)


def clip(limit: int) -> Shape:
    """Pass a value on whole, up to `limit` bytes. Of a longer string, pass on the characters that
    fit, followed by `CLIPPED`. Any other longer value becomes `CLIPPED`."""
    return Shape(Kind.CLIP, limit)


DROP = Shape(Kind.DROP)
KEEP = keep(2**31 - 1)  # bounded by the limit on its row or head


def members(named: Mapping[str, Shape], *, others: Shape) -> Shape:
    return Shape(Kind.OBJECT, members=named, other=others)


def items(each: Shape) -> Shape:
    return Shape(Kind.ARRAY, other=each)


def table(columns: Mapping[str, Shape], rest: Mapping[str, Shape], *, others: Shape) -> Shape:
    """Stream a long array as rows. The head gets `[]` in its place. A table cannot hold another.

    A row is one cell for each of `columns`, and then one cell with the rest of the object, or with the
    whole item if that is no object. Put what differs from row to row in columns, so that the rests repeat.
    """
    cells = {name: in_column(index, shape) for index, (name, shape) in enumerate(columns.items())}
    row = members({**cells, **rest}, others=others)
    return Shape(Kind.TABLE, _count_columns(row), other=row)


def in_column(index: int, shape: Shape) -> Shape:
    """For a named member deeper in the `rest` of a table: give it a column too, numbered after `columns`."""
    return shape._replace(column=index)


def _count_columns(shape: Shape) -> int:
    return (shape.column >= 0) + sum(map(_count_columns, shape.members.values()))


def entries(each: Shape) -> Shape:
    """Stream a large object as rows of two cells: a key and its value. The head gets `{}` in its place."""
    return Shape(Kind.ENTRIES, 1, other=each)


def lines(rows: Shape) -> Shape:
    """For a whole file of JSON Lines: the `table` `rows`, with one object on each line. Lines are divided
    by LF, and only those at the end may be blank, so row n is on line n + 1."""
    return rows._replace(kind=Kind.LINES)


FlatNode = tuple[int, int, int, int, int, bytes, int]


def flatten(root: Shape) -> tuple[FlatNode, ...]:
    """The form that the native scanner loads: children follow their parents, and are named by index."""
    queue = [("", root)]
    nodes = []
    for name, shape in queue:
        first_member = len(queue)
        queue += shape.members.items()
        other = len(queue) if shape.other else 0
        if shape.other:
            queue.append(("", shape.other))
        nodes.append(
            (
                int(shape.kind),
                shape.limit,
                other,
                first_member,
                len(shape.members),
                name.encode(),
                shape.column,
            )
        )
    return tuple(nodes)
