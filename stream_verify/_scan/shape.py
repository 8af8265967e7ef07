"""A shape tells the scanner what to pass on. A value of another type than its shape expects is kept."""

from collections.abc import Collection, Mapping
from enum import IntEnum
from typing import NamedTuple


class NodeKind(IntEnum):
    """What a shape does with its value. The numbers are those of NodeKind in native/scanner.h."""

    DROP = 0
    KEEP = 1
    CLIP = 2
    OBJECT = 3
    ARRAY = 4
    TAGGED_ITEMS = 5
    TABLE = 6
    ENTRIES = 7
    LINES = 8
    SPACED_LINES = 9


ARRAY_KINDS = (NodeKind.ARRAY, NodeKind.TAGGED_ITEMS, NodeKind.TABLE)


class Shape(NamedTuple):
    kind: NodeKind
    limit: int = 0  # KEEP and CLIP: the most bytes, without whitespace. From TABLE on: how many columns.
    members: Mapping[str, "Shape"] = {}  # For the CLIP of a tag, their names are the tags that are wanted.
    other: "Shape | None" = None  # for an array's items, or for the members that are not named
    column: int = -1
    longest_string: int = 0  # If it is not 0, longer strings are abridged.


CLIPPED = "..."
DIGEST_BYTES = 32
_LONGEST_ESCAPE = len(r"\u0000")


def keep(limit: int) -> Shape:
    """Pass a value on whole; refuse one of more than `limit` bytes."""
    return Shape(NodeKind.KEEP, limit)


def clip(limit: int) -> Shape:
    """Pass a value on whole, up to `limit` bytes. Of a longer string, pass on the characters that
    fit, followed by `CLIPPED`. Any other longer value becomes `CLIPPED`."""
    return Shape(NodeKind.CLIP, limit)


DROP = Shape(NodeKind.DROP)
KEEP = keep(2**31 - 1)  # bounded by the limit on its row or head


def members(named: Mapping[str, Shape], *, others: Shape) -> Shape:
    return Shape(NodeKind.OBJECT, members=named, other=others)


def items(each: Shape) -> Shape:
    return Shape(NodeKind.ARRAY, other=each)


def tagged_items(name: str, tags: Collection[str], each: Shape) -> Shape:
    """An array, of which only the objects whose member `name` is one of the strings `tags` are passed on.

    `each` is their `members` shape, and the tag is added to it. An item that is left out costs no memory.
    """
    if _has_kind_from(NodeKind.TAGGED_ITEMS, each):
        raise ValueError("tagged items cannot hold tagged items or a table")
    longest = len('""') + _LONGEST_ESCAPE * max(len(tag.encode()) for tag in tags)
    tag = clip(longest)._replace(members=dict.fromkeys(tags, DROP))
    return Shape(NodeKind.TAGGED_ITEMS, other=each._replace(members={**each.members, name: tag}))


def _has_kind_from(kind: NodeKind, shape: Shape) -> bool:
    inner = filter(None, [*shape.members.values(), shape.other])
    return shape.kind >= kind or any(_has_kind_from(kind, part) for part in inner)


def abridge(limit: int, shape: Shape = KEEP) -> Shape:
    """`shape`, but each string that it keeps, at any depth, is abridged if its UTF-8 is over `limit` bytes.

    An abridged string is the characters that fit the limit, then `CLIPPED`, then the BLAKE2b-256 of the
    whole UTF-8 in hex. That is longer than the limit, so no string that is kept whole can imitate it. Long or
    short, strings are spelled as by `json.dumps(ensure_ascii=False)`. Keys, clipped values and parts of
    `shape` that are already abridged stay as they are.
    """
    if shape.kind is NodeKind.CLIP or shape.longest_string:
        return shape
    named = {name: abridge(limit, member) for name, member in shape.members.items()}
    return shape._replace(
        members=named, other=shape.other and abridge(limit, shape.other), longest_string=limit
    )


def table(columns: Mapping[str, Shape], rest: Mapping[str, Shape], *, others: Shape) -> Shape:
    """Stream a long array as rows. The head gets `[]` in its place. A table cannot hold another.

    A row is one cell for each of `columns`, and then one cell with the rest of the object, or with the
    whole item if that is no object. Put what differs from row to row in columns, so that the rests repeat.
    """
    cells = {name: in_column(index, shape) for index, (name, shape) in enumerate(columns.items())}
    row = members({**cells, **rest}, others=others)
    return Shape(NodeKind.TABLE, _count_columns(row), other=row)


def in_column(index: int, shape: Shape) -> Shape:
    """For a named member deeper in the `rest` of a table: give it a column too, numbered after `columns`."""
    return shape._replace(column=index)


def _count_columns(shape: Shape) -> int:
    return (shape.column >= 0) + sum(map(_count_columns, shape.members.values()))


def entries(each: Shape) -> Shape:
    """Stream a large object as rows of two cells: a key and its value. The head gets `{}` in its place."""
    return Shape(NodeKind.ENTRIES, 1, other=each)


def lines(rows: Shape, *, allows_blank_lines: bool = False) -> Shape:
    """For a whole file of JSON Lines: the `table` `rows`, with one object on each line. Lines are divided
    by LF. Unless blank lines are allowed, only those at the end may be blank, so row n is on line n + 1."""
    return rows._replace(kind=NodeKind.SPACED_LINES if allows_blank_lines else NodeKind.LINES)


FlatNode = tuple[int, int, int, int, int, bytes, int, int]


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
                shape.longest_string,
            )
        )
    return tuple(nodes)
