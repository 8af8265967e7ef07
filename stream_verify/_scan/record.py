"""Declare a record's members once, and get both the scanner's shape and the type checks.

    SCORE = record(value=ANY, reason=optional(clipped(16)))
    SAMPLES = table_of(record(id=column(STRING), epoch=COUNT, scores=optional(map_of(SCORE), {})))
    LOG = record(task=STRING, samples=optional(SAMPLES))

Scan with `LOG.shape`, and pass the head to `LOG.read`. Read each batch of rows with `SAMPLES.values`,
`SAMPLES.cells` and `SAMPLES.rests`. Members that are not declared are dropped by the scanner. The first
value that does not fit raises MEMBER_MISSING or VALUE_INVALID, with its JSON pointer.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, EvidenceError
from stream_verify._core.text import Pointer
from stream_verify._core.types import ARRAY, OBJECT, Type
from stream_verify._scan import shape as shapes
from stream_verify._scan.json_file import Rows
from stream_verify._scan.shape import DROP, KEEP, Shape
from stream_verify._scan.table import Cells
from stream_verify._scan.values import decode_column

ANY = Type("a value", lambda value: value is not MISSING)
STRING = Type("a string", lambda value: type(value) is str)
COUNT = Type("an integer, 0 or more", lambda value: type(value) is int and 0 <= value < 2**63)


class Record(dict[str, Any]):
    """An object that has been read. It has every declared member, and `path` is its place in the file."""

    __slots__ = ("path",)
    path: Pointer


class _MismatchError(Exception):
    def __init__(self, wanted: Type, value: Any, path: Pointer) -> None:
        self.wanted, self.value, self.path = wanted, value, path

    def in_file(self, file: str, line: int | None = None, *, shows_value: bool = True) -> EvidenceError:
        wanted = f"must be {self.wanted.description}"
        if self.value is MISSING:
            return EvidenceError("MEMBER_MISSING", file, f"is missing; it {wanted}", self.path, line=line)
        shown = self.value if shows_value else MISSING
        return EvidenceError("VALUE_INVALID", file, wanted, self.path, recorded=shown, line=line)


class Declaration(NamedTuple):
    """What one JSON value must be. The functions below make these."""

    type: Type
    shape: Shape = KEEP
    default: Any = MISSING  # for a value that is absent or null; MISSING if the value is required
    members: Mapping[str, Declaration] = {}
    other: Declaration | None = None  # for an array's items, or for the members that are not named
    is_column: bool = False

    def read(self, value: Any, file: str = "", path: Pointer = (), *, shows_values: bool = True) -> Any:
        """Check a value that the scanner passed on, and return it with its defaults filled in.

        Turn `shows_values` off for a file that may hold secrets, so that a finding quotes nothing of it.
        """
        try:
            return _read(self, value, path)
        except _MismatchError as mismatch:
            raise mismatch.in_file(file, shows_value=shows_values) from None


def _read(declared: Declaration, value: Any, path: Pointer) -> Any:
    wanted, _, default, members, other, _ = declared
    if (value is None or value is MISSING) and default is not MISSING:
        if default is None or not (members or other):
            return default
        value = default
    if value is MISSING or not wanted.holds(value):
        raise _MismatchError(wanted, value, path)
    if not (members or other):
        return value
    if other and type(value) is list:
        return [_read(other, item, (*path, index)) for index, item in enumerate(value)]
    result = Record()
    result.path = path
    for name, member in members.items():
        if not member.is_column:
            result[name] = _read(member, value.get(name, MISSING), (*path, name))
    if other:
        for name, item in value.items():
            if name not in members:
                result[name] = _read(other, item, (*path, name))
    return result


class Table:
    """A long array, or a file of JSON Lines, whose rows the scanner streams in batches.

    A column is named by the keys that lead to it from the row, such as `"usage", "tokens"`.
    """

    def __init__(self, row: Declaration, wrap: Callable[[Shape], Shape]) -> None:
        self._row = row
        self._columns: dict[Pointer, tuple[int, Declaration]] = {}
        row_shape = self._number_columns(row, row.shape, ())
        self.shape = wrap(Shape(shapes.NodeKind.TABLE, len(self._columns), other=row_shape))

    def _number_columns(self, declared: Declaration, shape: Shape, name: Pointer) -> Shape:
        if declared.is_column:
            shape = shapes.in_column(len(self._columns), shape)
            self._columns[name] = shape.column, declared
        members = {
            key: self._number_columns(member, shape.members[key], (*name, key))
            for key, member in declared.members.items()
        }
        return shape._replace(members={**shape.members, **members})

    def text(self, rows: Rows, *name: str) -> bytes:
        """A column as the scanner gave it, unchecked: a line of JSON for each row, empty where absent."""
        return rows.columns[self._find(name)[0]]

    def values(self, rows: Rows, *name: str, file: str = "") -> list[Any]:
        """A column's checked value in each row. Use it where most rows differ, as their IDs do."""
        index, declared = self._find(name)
        values = decode_column(rows.columns[index])
        return _read_cells(declared, values, range(len(values)), rows, name, file)

    def cells(self, rows: Rows, *name: str, file: str = "") -> Cells:
        """A column's distinct values, each checked once, and each row's index into them."""
        index, declared = self._find(name)
        cells = Cells(rows.columns[index])
        cells.values = _read_cells(declared, cells.values, cells.codes.first_rows(), rows, name, file)
        return cells

    def rests(self, rows: Rows, file: str = "") -> Cells:
        """`cells`, for what is left of each row without its columns. Read these before the columns, so
        that a row that is no object is reported as that."""
        return self.cells(rows, file=file)

    def _find(self, name: Pointer) -> tuple[int, Declaration]:
        return self._columns[name] if name else (-1, self._row)


def _read_cells(
    declared: Declaration, values: list[Any], places: Iterable[int], rows: Rows, name: Pointer, file: str
) -> list[Any]:
    """Read the values of one column. `places` has the row of each, counted from the start of the batch."""
    needs_defaults = declared.members or declared.other or MISSING in values or None in values
    if not needs_defaults and all(map(declared.type.holds, values)):
        return values
    results = []
    for value, row in zip(values, places, strict=True):
        try:
            results.append(
                _read(declared, value, name if rows.lines else (*rows.table, rows.start + row, *name))
            )
        except _MismatchError as mismatch:
            raise mismatch.in_file(file, rows.lines[row] if rows.lines else None) from None
    return results


Declarable = Declaration | Table | Type  # A bare type declares a required value that is kept whole.


def _declare(what: Declarable) -> Declaration:
    if isinstance(what, Table):
        return Declaration(ARRAY, what.shape)  # The head has `[]` in the place of a table.
    return what if isinstance(what, Declaration) else Declaration(what)


def record(named: Mapping[str, Declarable] = {}, /, **more: Declarable) -> Declaration:
    """An object with these members. It is read as a `Record`."""
    members = {name: _declare(member) for name, member in {**named, **more}.items()}
    shape = shapes.members({name: member.shape for name, member in members.items()}, others=DROP)
    return Declaration(OBJECT, shape, members=members)


def map_of(each: Declarable, named: Mapping[str, Declarable] = {}) -> Declaration:
    """An object whose values are `each`, apart from those `named`. It is read as a `Record`."""
    other, known = _declare(each), record(named)
    return known._replace(shape=known.shape._replace(other=other.shape), other=other)


def array_of(each: Declarable) -> Declaration:
    other = _declare(each)
    return Declaration(ARRAY, shapes.items(other.shape), other=other)


def tagged_array_of(name: str, tags: Collection[str], each: Declaration) -> Declaration:
    """An array, of which only the records whose member `name` is one of `tags` are kept. A finding's
    pointer counts only those."""
    return Declaration(ARRAY, shapes.tagged_items(name, tags, each.shape), other=each)


def optional(what: Declarable, default: Any = None) -> Declaration:
    """A value that may be absent or null. With the default `{}`, a record gets its members' defaults."""
    return _declare(what)._replace(default=default)


def clipped(limit: int, wanted: Type = ANY) -> Declaration:
    """A value that is cut short past `limit` bytes, as `shape.clip` describes."""
    return Declaration(wanted, shapes.clip(limit))


def abridged(limit: int, what: Declarable = ANY) -> Declaration:
    """A value whose strings of over `limit` bytes end in a digest, as `shape.abridge` describes."""
    declared = _declare(what)
    return declared._replace(shape=shapes.abridge(limit, declared.shape))


def shaped(shape: Shape, wanted: Type = ANY) -> Declaration:
    """A value that the scanner passes on by `shape`, and whose inside is not checked."""
    return Declaration(wanted, shape)


def column(what: Declarable) -> Declaration:
    """A member of a table's row, or of a record in it, that is streamed in a column of its own.

    Put what differs from row to row in columns, so that the rests repeat and are read only once.
    """
    return _declare(what)._replace(is_column=True)


def table_of(row: Declarable) -> Table:
    """A long array of `row`. A table cannot hold another."""
    return Table(_declare(row), lambda shape: shape)


def lines_of(row: Declarable, *, allows_blank_lines: bool = False) -> Table:
    """A whole file of JSON Lines. A finding has the line's number, and a pointer into the line."""
    return Table(_declare(row), lambda shape: shapes.lines(shape, allows_blank_lines=allows_blank_lines))


IGNORED = optional(shaped(DROP))  # for a member of a `map_of` that is not to be read
