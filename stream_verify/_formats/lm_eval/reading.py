"""Read a task's samples, a batch of lines at a time: from a file of their own, or from the results file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from itertools import chain

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._formats.compressed_files import CompressedFiles
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.hashes import joined_hashes
from stream_verify._formats.lm_eval.lines import Lines, ListedLines
from stream_verify._formats.lm_eval.names import COMPRESSED
from stream_verify._formats.patterns import Patterns
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.damage import reading
from stream_verify._scan.json_file import Rows, scan_json
from stream_verify._scan.record import map_of, record
from stream_verify._scan.selection import Selection

_LINES, _LIST, _IN_RESULTS = (
    Selection(declared.shape, limits.SCANNING, allows_nan=True)
    for declared in (Lines.TABLE, ListedLines.TABLE, record(samples=map_of(ListedLines.TABLE)))
)
_START_OF_LINE = 64  # bytes, enough to show its doc_id


class SamplesReader:
    """Reads the samples of all a run's tasks, and keeps the limits on all of them together."""

    def __init__(self, reader: HashingReader) -> None:
        self.patterns = Patterns()  # What is read earns them time.
        self._reader = reader
        self._compressed = CompressedFiles(reader, COMPRESSED, limits.UNPACKED_BYTES)
        self._line_count = 0
        self._last_line = b""

    @property
    def is_past_a_limit(self) -> bool:
        return self._line_count > limits.LINES or self._compressed.is_past_limit

    def read(self, file: File, take: Callable[[Lines], None]) -> None:
        """L3: the file is JSON Lines or one array, and each line has the members that `Lines` declares."""
        self._last_line = b""
        try:
            with self._compressed.reading(file) as chunks:
                first = next(chunks, b"")
                selection = _LIST if first.lstrip().startswith(b"[") else _LINES
                chunks = self._noting_last_line(chain([first], chunks))
                scan_json(chunks, file, selection, lambda rows: take(self._lines(rows)))
        except EvidenceError as error:
            doc_id = re.match(rb'\{\s*"doc_id":\s*(\d+),', self._last_line)
            if error.finding.code != "FILE_CUT_OFF" or not doc_id:
                raise
            message = f"{error.finding.message}, in the line of doc_id {int(doc_id[1])}"
            raise EvidenceError("FILE_CUT_OFF", file.path, message, line=error.finding.line) from None

    def read_from_results(self, file: File, takers: Mapping[str, Callable[[Lines], None]]) -> None:
        """The members of a results file can be in any order, so its samples are read in a second pass."""

        def take(rows: Rows) -> None:
            task, lines = str(rows.table[1]), self._lines(rows)
            if task in takers:
                takers[task](lines)

        self._reader.expected_bytes += file.entry.size
        with reading(self._reader, file) as chunks:
            scan_json(chunks, file, _IN_RESULTS, take)

    def task_hash(self, file: File) -> str | None:
        """The hash that a task with these samples has. None if the file holds no samples."""
        digest = sha256()
        try:
            self.read(file, lambda lines: digest.update(joined_hashes(lines)))
        except (EvidenceError, TypeError):
            return None
        return digest.hexdigest()

    def _lines(self, rows: Rows) -> Lines:
        lines = Lines(rows, rows.lines) if rows.lines else ListedLines.of(rows)
        self._line_count += len(lines)
        refuse_past(limits.LINES, self._line_count, "lines in a run")
        self.patterns.allow_for(sum(map(len, rows.columns)))
        return lines

    def _noting_last_line(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Keeps the start of the latest line, to say in which document a file was cut off."""
        has_ended = False
        for chunk in chunks:
            start = chunk.rfind(b"\n", 0, -1) + 1
            so_far = b"" if start or has_ended else self._last_line
            self._last_line = (so_far + chunk[start : start + _START_OF_LINE])[:_START_OF_LINE]
            has_ended = chunk.endswith(b"\n")
            yield chunk
