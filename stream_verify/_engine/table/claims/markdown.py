"""The tables of a Markdown file: pipe tables, HTML tables, and pipe tables pasted into a code block."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from stream_verify._core.findings import refuse_past
from stream_verify._engine.table.claims.log import ClaimLog
from stream_verify._engine.table.claims.sheets import CELLS, Row, Sheet, plain

_MOST_MARKS = 75_000  # The parser keeps over a kilobyte for each, before any cell can be counted.
_FRONT_MATTER = re.compile(r"---[ \t]*\n.*?\n---[ \t]*\n", re.DOTALL)
_NUMBER_BETWEEN_PIPES = re.compile(r"\|[\s*_]*[-+]?\d[\d.,]*[\s*_%]*(\||±|$)", re.MULTILINE)
_FOOTNOTE = re.compile(r"\[\^[^\]]{1,40}\]")
_NOT_A_TABLE = (
    "looks like a table, but Markdown does not show it as one; "
    "under its header it needs a row of dashes with as many columns, and no empty line inside"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "summary", "caption")


def read_markdown(text: str, log: ClaimLog) -> list[Sheet]:
    text = text.replace("\r\n", "\n")
    refuse_past(_MOST_MARKS, sum(map(text.count, "\n|*_`[<>")), "lines and marks of Markdown", log.file)
    if front_matter := _FRONT_MATTER.match(text):
        if "model-index" in front_matter[0]:
            message = "the results under model-index in the front matter were not checked"
            log.warn("CLAIM_NOT_CHECKED", 1, message)
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    tables = _Tables(log.file)
    for line, html in _blocks(text, 1, log):
        tables.read(html, line)
    return tables.finish()


def _blocks(text: str, first_line: int, log: ClaimLog, in_code: bool = False) -> Iterator[tuple[int, str]]:
    """The file as pieces of HTML, each with the line on which it starts."""
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    line, in_table = first_line, False
    for token in parser.parse(text):
        line = first_line + token.map[0] if token.map else line
        in_table = token.type == "table_open" or (in_table and token.type != "table_close")
        if token.type in ("fence", "code_block") and not in_code:
            yield from _blocks(token.content, line + (token.type == "fence"), log, in_code=True)
            continue
        if not in_table and _NUMBER_BETWEEN_PIPES.search(token.content):
            if in_code:
                log.warn("CLAIM_NOT_CHECKED", line, "the numbers in this code block were not checked")
            else:
                log.add("CLAIM_UNREADABLE", line, _NOT_A_TABLE)
        if in_table or not in_code:
            yield line, parser.renderer.render([token], parser.options, {}) or escape(token.content)


class _Tables(HTMLParser):
    """Collects the text of each cell. A merged cell is repeated in every place that it covers."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self._file = file
        self._sheets: list[Sheet] = []
        self._headings: dict[str, str] = {}
        self._line_offset = 0
        self._row_lines: list[int] = []
        self._cells: dict[int, dict[int, str]] = {}  # by row and column
        self._column = 0
        self._cell_count = 0
        self._span: tuple[int, int] | None = None  # rows and columns of the open cell
        self._text: list[str] = []
        self._hidden_from: int | None = None

    def read(self, html: str, line: int) -> None:
        self._line_offset = line - self.getpos()[0]
        self.feed(html)

    def finish(self) -> list[Sheet]:
        self.close()
        self._end_table()
        return self._sheets

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self._end_table()
        elif tag in ("tr", "td", "th"):
            self._end_cell()
            if tag == "tr" or not self._row_lines:
                self._row_lines.append(self._line_offset + self.getpos()[0])
                self._column = 0
            if tag != "tr":
                self._text, self._span = [], (_span(attrs, "rowspan"), _span(attrs, "colspan"))
        elif tag in _HEADINGS and not self._span:
            self._text = []
        elif tag in ("sup", "s", "del"):
            self._hidden_from = len(self._text)
        elif tag in ("br", "p", "div", "sub"):
            self._text.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag == "table":
            self._end_table()
        elif tag in ("tr", "td", "th"):
            self._end_cell()
        elif tag in _HEADINGS and not self._span:
            level = _HEADINGS.index(tag)
            self._headings = {
                above: self._headings[above] for above in _HEADINGS[:level] if above in self._headings
            }
            self._headings[tag] = plain("".join(self._text))
        elif tag in ("sup", "s", "del") and self._hidden_from is not None:
            # Text that is struck out is withdrawn, and a short superscript is the mark of a footnote.
            if tag != "sup" or len("".join(self._text[self._hidden_from :])) <= 2:
                del self._text[self._hidden_from :]
            else:
                self._text.insert(self._hidden_from, " ")
            self._hidden_from = None

    def handle_data(self, data: str) -> None:
        self._text.append(data)

    def _end_cell(self) -> None:
        if self._span:
            (rows, columns), self._span = self._span, None
            row = len(self._row_lines) - 1
            while self._column in self._cells.get(row, ()):
                self._column += 1
            self._cell_count += rows * columns
            refuse_past(CELLS, self._cell_count, "cells", self._file)
            text = plain(_FOOTNOTE.sub("", "".join(self._text)))
            covered = dict.fromkeys(range(self._column, self._column + columns), text)
            for index in range(row, row + rows):
                self._cells.setdefault(index, {}).update(covered)

    def _end_table(self) -> None:
        self._end_cell()
        rows = [
            Row(line, tuple(cells.get(column, "") for column in range(max(cells) + 1)))
            for index, line in enumerate(self._row_lines)
            if (cells := self._cells.get(index))
        ]
        if rows:
            self._sheets.append(Sheet(rows, tuple(reversed(self._headings.values()))))
            self._headings.pop("caption", None)
        self._row_lines, self._cells = [], {}


def _span(attributes: list[tuple[str, str | None]], name: str) -> int:
    value = (dict(attributes).get(name) or "").strip()
    return max(1, int(value)) if value.isdecimal() and len(value) <= 3 else 1
