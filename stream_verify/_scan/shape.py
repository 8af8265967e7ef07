"""A shape tells the sieve what to pass on. A value of another type than its shape expects is kept."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from stream_verify._core import limits


class Kind(IntEnum):
    """In the order of NodeKind in native/state.h."""

    DROP = 0
    KEEP = 1
    CLIP = 2
    OBJECT = 3
    ARRAY = 4
    TABLE = 5


class Shape(NamedTuple):
    kind: Kind
    limit: int = 0  # KEEP and CLIP: the most bytes, without whitespace. TABLE: how many columns.
    members: Mapping[str, Shape] = {}
    other: Shape | None = None  # for an array's items, or for the members that are not named
    column: int = -1


CLIPPED = "..."


def keep(limit: int) -> Shape:
    """Pass a value on whole; refuse one of more than `limit` bytes."""
    return Shape(Kind.KEEP, limit)


def clip(limit: int) -> Shape:
    """Pass a value on whole; in place of one of more than `limit` bytes, pass on `CLIPPED`."""
    return Shape(Kind.CLIP, limit)


DROP = Shape(Kind.DROP)
KEEP = keep(limits.JSON.head_bytes)


def members(named: Mapping[str, Shape], *, others: Shape) -> Shape:
    return Shape(Kind.OBJECT, members=named, other=others)


def items(each: Shape) -> Shape:
    return Shape(Kind.ARRAY, other=each)


def table(columns: tuple[str, ...], rest: Mapping[str, Shape], *, others: Shape) -> Shape:
    """Stream a long array of objects as rows. The head gets `[]` in its place.

    A row is one cell for each of `columns`, and then one cell with the rest of the object. Rests
    repeat, so their text makes a cheap cache key, and one that tells `true` from `1` and `1.0`.
    The shapes in `rest` may only keep, clip or drop.
    """
    cells = {name: KEEP._replace(column=index) for index, name in enumerate(columns)}
    return Shape(Kind.TABLE, len(columns), other=members({**cells, **rest}, others=others))


FlatNode = tuple[int, int, int, int, int, bytes, int]


def flatten(root: Shape) -> tuple[FlatNode, ...]:
    """The form that the native sieve loads: children follow their parents, and are named by index."""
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
