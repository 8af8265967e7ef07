"""Read an `.eval` log into the same head and tables as a `.json` log has.

To start a scanner for each sample would cost as much as to scan it. So the samples go through one, as
JSON Lines: each member is a line, and the scanner proves that each line is exactly one object.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

from stream_verify._core.findings import EvidenceError
from stream_verify._core.text import quote
from stream_verify._formats.inspect import records
from stream_verify._formats.inspect.container import (
    HEADER,
    REDUCTIONS,
    START,
    SUMMARIES,
    Container,
    is_sample,
)
from stream_verify._formats.inspect.header import Header
from stream_verify._formats.inspect.samples import Tables
from stream_verify._io.archives.zip_content import MemberReader, content_at
from stream_verify._io.archives.zip_directory import ZipMember
from stream_verify._io.interface import Entry, EntryType, File
from stream_verify._io.reader import CHUNK_BYTES
from stream_verify._scan.json_file import Rows, TakeRows, scan_json
from stream_verify._scan.record import record
from stream_verify._scan.shape import Shape, lines
from stream_verify._scan.values import decode_head


class ZipLog:
    def __init__(self, container: Container, chunks: Iterator[bytes], tables: Tables) -> None:
        self._container, self._directory, self._tables = container, container.directory, tables
        self._reader = MemberReader(container.directory, chunks)
        self._heads: dict[bytes, Any] = {}
        self._waiting: deque[ZipMember] = deque()  # the samples whose rows have yet to come
        self._rows_taken = 0
        self._header_name = container.header().name

    def read(self) -> Header:
        """Without `header.json` the run is unfinished, and the record of its start stands in (I3)."""
        self._read_members()
        self._reader.finish()
        heads, reductions = self._heads, {"samples": None, "reductions": self._heads.get(REDUCTIONS)}
        if HEADER not in heads:
            return Header(heads[START] | {"status": "started", "results": None} | reductions)
        self._tables.needs_summaries = True
        return Header(heads[HEADER] | reductions, heads.get(START))

    def _read_members(self) -> None:
        if not self._container.sample_count:
            _drain(self._lines())
            return
        file = File(self._container.file, Entry(EntryType.FILE))
        selection = records.selection(lines(self._tables.sample_table.shape))
        try:
            scan_json(self._lines(), file, selection, self._take_samples)
        except EvidenceError as error:
            if error.finding.file != file.path or error.finding.line is None:
                raise
            index = min(error.finding.line - 1 - self._rows_taken, len(self._waiting) - 1)
            raise self._fault_in(self._waiting[index]) from None
        if self._rows_taken < self._container.sample_count:  # The last ones are blank.
            raise self._fault_in(self._waiting[0])

    def _lines(self) -> Iterator[bytes]:
        """The samples, in chunks. The other members are read on the way."""
        parts, size = [b"  "], 0  # The spaces rule out UTF-16, in which a line would end elsewhere.
        for member in self._container.members:
            if is_sample(member.name):
                if member.name.endswith(b"/sample.json"):  # This layout is refused (I3).
                    message = "is in the experimental chunked layout, which is not supported"
                    raise EvidenceError("LAYOUT_UNSUPPORTED", self._directory.path_of(member.name), message)
                self._waiting.append(member)
                for data in self._reader.content(member):
                    if size >= CHUNK_BYTES:
                        yield b"".join(parts)
                        parts, size = [], 0
                    # Replace LF with CR, so that each sample is one line. JSON treats both as white space.
                    parts.append(data.replace(b"\n", b"\r"))
                    size += len(data)
                parts.append(b"\n")
            elif member.name in self._container.others:
                self._read_other(member)
        yield b"".join(parts)

    def _read_other(self, member: ZipMember) -> None:
        shape, place = {
            HEADER: (records.HEADER.shape, ()),
            START: ((records.START if self._header_name == HEADER else records.HEADER).shape, ()),
            SUMMARIES: (records.SUMMARIES.shape, ("summaries",)),
            REDUCTIONS: (records.REDUCTIONS.shape, ("reductions",)),
        }[member.name]

        def take(rows: Rows) -> None:
            self._tables.take(rows._replace(table=(*place, *rows.table)))

        head = self._scan(member, self._reader.content(member), shape, take)
        self._heads[member.name] = decode_head(head, self._directory.path_of(member.name))

    def _scan(self, member: ZipMember, content: Iterator[bytes], shape: Shape, take: TakeRows) -> bytes:
        file = File(self._directory.path_of(member.name), Entry(EntryType.FILE, member.size))
        try:
            return scan_json(content, file, records.selection(shape), take)
        except EvidenceError as error:
            if error.finding.code != "LIMIT_EXCEEDED":
                _drain(content)  # A bad CRC, which shows only at the end, would be the deeper cause.
            raise

    def _fault_in(self, member: ZipMember) -> EvidenceError:
        """Scan a refused sample alone, so that the error has its place in the member."""
        try:
            self._scan(member, content_at(self._directory, member), record().shape, lambda _: None)
        except EvidenceError as error:
            return error
        return EvidenceError("ENCODING", self._directory.path_of(member.name), "is not plain UTF-8")

    def _take_samples(self, rows: Rows) -> None:
        names = [self._waiting.popleft().name for _ in rows.lines]
        self._rows_taken += len(names)
        self._tables.take(Rows(("samples",), rows.start, rows.columns), partial(self._check_names, names))

    def _check_names(self, names: list[bytes], ids: list[Any], epochs: list[int]) -> None:
        for name, case_id, epoch in zip(names, ids, epochs, strict=True):
            # I4: a member is named after its sample. On Windows, `zipfile` writes a backslash as a slash.
            own_name = f"samples/{case_id}_epoch_{epoch}.json".encode()
            if name != own_name and name != own_name.replace(b"\\", b"/"):
                message = f"holds the sample {quote(str(case_id))} epoch {epoch}"
                raise EvidenceError("SAMPLE_MISNAMED", self._directory.path_of(name), message)


def _drain(chunks: Iterator[bytes]) -> None:
    deque(chunks, maxlen=0)
