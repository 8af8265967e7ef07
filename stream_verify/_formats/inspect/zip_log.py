"""Read an `.eval` log into the same head and tables as a `.json` log has.

To start a scanner for each sample would cost as much as to scan it. So the samples go through one, as
JSON Lines: each member is a line, and the scanner proves that each line is exactly one object.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

from stream_verify._core.findings import EvidenceError
from stream_verify._formats.inspect import shapes
from stream_verify._formats.inspect.container import (
    HEADER,
    OTHER_MEMBERS,
    REDUCTIONS,
    START,
    SUMMARIES,
    Directory,
    Member,
    MemberReader,
    is_sample,
)
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.samples import Tables, name_samples
from stream_verify._io.interface import Entry, EntryType, File
from stream_verify._io.reader import CHUNK_BYTES
from stream_verify._scan.json_file import Rows, TakeRows, scan_json
from stream_verify._scan.shape import Shape, lines
from stream_verify._scan.values import decode_head


class ZipLog:
    def __init__(self, directory: Directory, chunks: Iterator[bytes], metadata_keys: set[str]) -> None:
        self._directory = directory
        self._reader = MemberReader(directory, chunks)
        self._metadata_keys = metadata_keys
        self._tables = Tables(self._check_name)
        self._heads: dict[bytes, Any] = {}
        self._waiting: deque[Member] = deque()  # the samples whose rows have yet to come
        self._names: Iterator[bytes] = iter(())  # of the samples in the batch that is being taken
        self._rows_taken = 0

    def read(self) -> Log:
        """I3: without a header the run is unfinished, and the record of its start stands in."""
        directory, heads = self._directory, self._heads
        if not (directory.find(HEADER) or directory.find(START)):
            message = f"holds neither {HEADER.decode()} nor {START.decode()}"
            raise EvidenceError("FILE_MISSING", directory.file, message)
        self._read_members()
        self._reader.finish()

        reductions = {"reductions": heads.get(REDUCTIONS)}
        if HEADER not in heads:
            return Log(heads[START] | {"status": "started", "results": None} | reductions, self._tables)
        return Log(heads[HEADER] | reductions, self._tables, heads.get(START), needs_summaries=True)

    def _read_members(self) -> None:
        if not self._directory.sample_count:
            _drain(self._lines())
            return
        file = File(self._directory.file, Entry(EntryType.FILE))
        selection = shapes.selection(lines(shapes.samples(self._metadata_keys)))
        try:
            scan_json(self._lines(), file, selection, self._take_samples)
        except EvidenceError as error:
            if error.finding.file != file.path or error.finding.line is None:
                raise
            index = min(error.finding.line - 1 - self._rows_taken, len(self._waiting) - 1)
            raise self._fault_in(self._waiting[index]) from None
        if self._rows_taken < self._directory.sample_count:  # The last ones are blank.
            raise self._fault_in(self._waiting[0])

    def _lines(self) -> Iterator[bytes]:
        """The samples, in chunks. The other members are read on the way."""
        parts, size = [b"  "], 0  # The spaces rule out UTF-16, in which a line would end elsewhere.
        for member in self._directory:
            if is_sample(member.name):
                if member.name.endswith(b"/sample.json"):
                    message = "is in the experimental chunked layout, which is not supported"
                    raise EvidenceError("LAYOUT_UNSUPPORTED", self._directory.path_of(member.name), message)
                self._waiting.append(member)
                for data in self._reader.content(member):
                    if size >= CHUNK_BYTES:
                        yield b"".join(parts)
                        parts, size = [], 0
                    # To JSON the two are alike: space between tokens, and forbidden in a string.
                    parts.append(data.replace(b"\n", b"\r"))
                    size += len(data)
                parts.append(b"\n")
            elif member.name in OTHER_MEMBERS:
                self._read_other(member)
        yield b"".join(parts)

    def _read_other(self, member: Member) -> None:
        shape, place = {
            HEADER: (shapes.HEADER, ()),
            START: (shapes.START if self._directory.find(HEADER) else shapes.HEADER, ()),
            SUMMARIES: (shapes.SUMMARIES, ("summaries",)),
            REDUCTIONS: (shapes.REDUCTIONS, ("reductions",)),
        }[member.name]

        def take(rows: Rows) -> None:
            self._tables.take(rows._replace(table=(*place, *rows.table)))

        head = self._scan(member, self._reader.content(member), shape, take)
        self._heads[member.name] = decode_head(head, self._directory.path_of(member.name))

    def _scan(self, member: Member, content: Iterator[bytes], shape: Shape, take: TakeRows) -> bytes:
        file = File(self._directory.path_of(member.name), Entry(EntryType.FILE, member.size))
        try:
            return scan_json(content, file, shapes.selection(shape), take)
        except EvidenceError as error:
            if error.finding.code != "LIMIT_EXCEEDED":
                _drain(content)  # A bad CRC, which shows only at the end, would be the deeper cause.
            raise

    def _fault_in(self, member: Member) -> EvidenceError:
        """The scanner refused this sample's line. Scanned alone, the fault gets its place in the member."""
        try:
            self._scan(member, self._directory.content(member), shapes.only(), lambda _: None)
        except EvidenceError as error:
            return error
        return EvidenceError("ENCODING", self._directory.path_of(member.name), "is not plain UTF-8")

    def _take_samples(self, rows: Rows) -> None:
        count = rows.columns[0].count(b"\n") + 1
        self._names = iter([self._waiting.popleft().name for _ in range(count)])
        self._rows_taken += count
        self._tables.take(rows._replace(table=("samples",)))

    def _check_name(self, case_id: str, epoch: int) -> None:
        """I4: a member is named after the sample that it holds. `Log` refuses one that is there twice."""
        name, own_name = next(self._names), f"samples/{case_id}_epoch_{epoch}.json".encode()
        # On Windows, `zipfile` writes a backslash as a slash.
        if name != own_name and name != own_name.replace(b"\\", b"/"):
            message = f"holds the sample {name_samples([(case_id, epoch)])}"
            raise EvidenceError("SAMPLE_MISNAMED", self._directory.path_of(name), message)


def _drain(chunks: Iterator[bytes]) -> None:
    deque(chunks, maxlen=0)
