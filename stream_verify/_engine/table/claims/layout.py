"""Find the headers and labels of a published table, whichever way round it is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._engine.table.claims.names import Meaning, Names, column_role
from stream_verify._engine.table.claims.numbers import has_no_value, is_number, starts_with_number
from stream_verify._engine.table.claims.sheets import Row, Sheet

_HEADER_ROWS = 4  # Rows above these are titles.


class Label(NamedTuple):
    text: str
    meaning: Meaning | None  # None if the evidence has no such name
    must_be_known: bool
    header: str = ""  # of its column, if that may hold mere remarks


class Labels(NamedTuple):
    """The labels of one row or one column."""

    kind: str
    line: int
    labels: tuple[Label, ...]
    meaning: Meaning  # of the known labels together

    @property
    def name(self) -> str:
        telling = [label.text for label in self.labels if label.must_be_known or label.meaning]
        return " ".join(telling or (label.text for label in self.labels))

    @property
    def unknown(self) -> Label | None:
        unknown = [label for label in self.labels if label.meaning is None]
        return max(unknown, key=lambda label: label.must_be_known, default=None)

    @property
    def is_understood(self) -> bool:
        """A category or a licence may stand beside the name of a model or task."""
        label = self.unknown
        return label is None or (self.meaning.has_subject and not label.must_be_known)


class ValueCell(NamedTuple):
    """A cell that is no label, and is not empty."""

    text: str
    row: Labels
    column: Labels
    position: tuple[int, int]
    meaning: Meaning  # of its section: what the last row that stood alone above it names


class Layout(NamedTuple):
    line: int
    titles: tuple[str, ...]  # title rows and headings, the nearest first
    corner: str  # the first header
    places: list[ValueCell]


def layouts(sheet: Sheet, names: Names) -> Iterator[Layout]:
    """A header that follows rows of numbers starts another table."""
    head: list[Row] = []
    body: list[Row] = []
    number_columns: set[int] = set()
    for row in sheet.rows:
        if all(set(cell) <= set("-:= ") for cell in row.cells):
            continue
        numbers = {index for index, cell in enumerate(row.cells) if _is_value(cell, names)}
        if not body and not any(map(is_number, row.cells)) and all(map(_lone_text, head)):
            numbers.clear()  # The first header may have labels such as 7B.
        if body and not numbers and any(_is_header(row, index, names) for index in number_columns):
            titles = [body.pop()] if _lone_text(body[-1]) else []
            yield _layout(head, body, sheet.headings, names)
            head, body, number_columns = titles, [], set()
        number_columns |= numbers
        is_body = body or numbers or (head and _has_only_dashes(row))
        (body if is_body else head).append(row)
    if not body:  # Its cells are all text, which may yet stand where results belong.
        start = next((at for at, row in enumerate(head, 1) if not _lone_text(row)), len(head))
        head, body = head[:start], head[start:]
    if body:
        yield _layout(head, body, sheet.headings, names)


def _is_value(cell: str, names: Names) -> bool:
    """A model or task may have a name that starts with a number."""
    if not starts_with_number(cell):
        return False
    meaning = names.meaning(cell)
    return meaning is None or not (meaning.has_subject or meaning.shots is not None)


def _is_header(row: Row, index: int, names: Names) -> bool:
    cell = _cell(row, index)
    return index > 0 and not _lone_text(row) and not has_no_value(cell) and names.meaning(cell) is not None


def _has_only_dashes(row: Row) -> bool:
    return any(row.cells[1:]) and all(map(has_no_value, row.cells[1:]))


def _lone_text(row: Row) -> str:
    """The text of a row that has no other: a title, or the name of a section."""
    texts = set(row.cells) - {""}
    return texts.pop() if len(texts) == 1 and not starts_with_number(next(iter(texts))) else ""


def _cell(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _layout(head: list[Row], body: list[Row], headings: tuple[str, ...], names: Names) -> Layout:
    # Empty columns may stand to the left of the table. A text alone in the first column is no header.
    first = min(next(index for index, cell in enumerate(row.cells) if cell) for row in body)
    headers = [
        row for row in head if any(row.cells[first + 1 :]) and not (_lone_text(row) and _cell(row, first))
    ]
    headers = headers[-_HEADER_ROWS:]
    while len(headers) > 1 and _is_title(headers[0], headers[-1], first, names):
        del headers[0]
    last = headers[-1].line if headers else body[0].line
    body = [row for row in head if row.line > last] + body
    above = [row for row in head if row.line <= last and row not in headers]
    titles = (*(" ".join(dict.fromkeys(filter(None, row.cells))) for row in reversed(above)), *headings)
    width = max(len(row.cells) for row in (*headers, *body))
    columns = _columns(headers, range(first, width), last, names)
    roles = _label_columns(columns, body, names)
    return Layout(last, titles, columns[first].name, list(_places(body, columns, roles, names)))


def _is_title(row: Row, header: Row, first: int, names: Names) -> bool:
    """A title with a comma fills several cells. An upper header differs in leaving the corner alone."""
    corner = _cell(row, first)
    if corner in ("", _cell(header, first)) or column_role(corner):
        return False
    return not any(map(names.meaning, filter(None, row.cells[first + 1 :])))


def _side(kind: str, line: int, labels: list[Label]) -> Labels:
    meaning = Meaning()
    for label in labels:
        meaning = meaning.joined(label.meaning or Meaning())
    return Labels(kind, line, tuple(labels), meaning)


def _columns(headers: list[Row], indexes: range, line: int, names: Names) -> dict[int, Labels]:
    columns: dict[int, Labels] = {}
    texts = [""] * len(headers)
    for index in indexes:
        cells = [_cell(row, index) for row in headers]
        # A spreadsheet saves a merged cell of an upper header in its first column only.
        texts = [
            cell or (left if any(cells[depth:]) else "")
            for depth, (cell, left) in enumerate(zip(cells, texts, strict=True))
        ]
        distinct = list(dict.fromkeys(filter(None, texts)))
        labels = [Label(text, names.meaning(text), text == distinct[-1]) for text in distinct]
        columns[index] = _side("column", line, labels)
    return columns


def _label_columns(columns: dict[int, Labels], body: list[Row], names: Names) -> dict[int, str | None]:
    """The columns whose cells say what a row is about, each with the role that its header gives it."""
    cells: dict[int, list[str]] = {index: [] for index in columns}
    for row in body:
        for index, cell in enumerate(row.cells):
            if cell and not (index > min(columns) and has_no_value(cell)):
                cells[index].append(cell)
    roles: dict[int, str | None] = {}
    for index, column in columns.items():
        role = column_role(column.labels[-1].text) if column.labels else None
        has_numbers = any(map(is_number, cells[index]))
        has_names = any(meaning and meaning.has_subject for meaning in map(names.meaning, set(cells[index])))
        if roles and column.meaning.is_ignored:
            continue
        if role == "shots" or (role and not has_numbers):
            roles[index] = role
        elif has_names and (role or not column.meaning.has_subject):
            roles[index] = "name"
        elif cells[index] and not has_numbers and not column.meaning.has_subject:
            is_unknown_text = column.unknown and not any(map(starts_with_number, cells[index]))
            if not roles or is_unknown_text:
                roles[index] = None
    return roles


def _places(
    body: list[Row], columns: dict[int, Labels], roles: dict[int, str | None], names: Names
) -> Iterator[ValueCell]:
    section, above = Meaning(), dict[int, str]()
    for number, row in enumerate(body):
        if title := _lone_text(row):
            meaning = names.meaning(title)
            is_empty_row = (
                meaning and meaning.has_subject and not roles.keys().isdisjoint(range(len(row.cells)))
            )
            section, above = meaning if is_empty_row and meaning else Meaning(), {}
            continue
        texts = {index: _cell(row, index) for index in roles}
        # An empty label repeats the one above it, if the row has a label further to the right.
        last = max((index for index, text in texts.items() if text), default=0)
        above = texts = {
            index: text or (above.get(index, "") if index < last else "") for index, text in texts.items()
        }
        labels = [
            label._replace(header=columns[index].name if index > min(roles) and not roles[index] else "")
            for index, text in texts.items()
            if (label := _label(text, roles[index], names))
        ]
        side = _side("row", row.line, _joined_names(labels, names))
        for index, cell in enumerate(row.cells):
            if index not in roles and not has_no_value(cell):
                yield ValueCell(cell, side, columns[index], (number, index), section)


def _joined_names(labels: list[Label], names: Names) -> list[Label]:
    """One name may be spread over two columns, such as those of an agent and its model."""
    parts = [label for label in labels if label.must_be_known]
    if all(part.meaning and not part.meaning.doubt for part in parts) or len(parts) < 2:
        return labels
    for ordered in (parts, parts[::-1]):
        text = " ".join(part.text for part in ordered)
        if (meaning := names.meaning(text)) and not meaning.doubt:
            return [Label(text, meaning, True), *(label for label in labels if not label.must_be_known)]
    return labels


def _label(text: str, role: str | None, names: Names) -> Label | None:
    meaning = names.meaning(f"{text} shot" if role == "shots" and text.isdecimal() else text)
    if has_no_value(text) and text.lower() != "none":
        return None
    if role in ("aside", "shots") and not (
        meaning and (meaning.is_ignored or meaning.average or role == "shots")
    ):
        return None
    return Label(text, meaning, role == "name")
