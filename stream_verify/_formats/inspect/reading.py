"""Read a log of either container, in one hashed pass."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

from stream_verify._core.findings import EvidenceError, Findings, read_failure
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import count_of
from stream_verify._formats.inspect import limits, shapes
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
    path_of,
)
from stream_verify._formats.inspect.detect import ZIP_SIGNATURE
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.look_ahead import Outline, metadata_keys_in
from stream_verify._formats.inspect.samples import Tables, name_samples, too_many_samples
from stream_verify._formats.interface import Listing
from stream_verify._io.interface import Entry, EntryType, File
from stream_verify._io.random_access import random_access
from stream_verify._io.reader import HashingReader
from stream_verify._scan.json_file import Rows, TakeRows, read_json, scan_json
from stream_verify._scan.selection import Selection
from stream_verify._scan.values import decode_head


def read_log(reader: HashingReader, name: str, outline: Outline, findings: Findings) -> Log:
    try:
        file = _regular_file(reader, name)
        is_zip = Listing(reader.source).preview(name).first_bytes.startswith(ZIP_SIGNATURE)
        log = _read_zip(reader, file, outline, findings) if is_zip else _read_json(reader, file, outline)
    except OSError as error:
        raise read_failure(name, error) from None
    params: list[object] = [entry.params for row in log.header.rows for entry in row.entries]
    if not outline.metadata_keys.issuperset(metadata_keys_in(params)):
        raise EvidenceError("FILE_CHANGED", name, "changed while it was being read")
    _refuse_repeats(log)
    return log


def _regular_file(reader: HashingReader, name: str) -> File:
    entry = reader.source.entry(name)
    if entry is None:
        raise EvidenceError("FILE_MISSING", name, "does not exist")
    if entry.type is not EntryType.FILE:
        code = "SYMLINK" if entry.type is EntryType.LINK else "NOT_REGULAR"
        raise EvidenceError(code, name, f"is {entry.type.value}, not a regular file")
    if entry.size > limits.LOG_BYTES:
        raise limits.past_limit(describe_bytes(limits.LOG_BYTES), name)
    reader.expected_bytes = entry.size
    return File(name, entry)


def _metadata_keys(outline: Outline) -> set[str]:
    if len(outline.metadata_keys) > limits.METADATA_KEYS:
        raise limits.past_limit(f"{limits.METADATA_KEYS} metadata keys that metrics group or cluster by")
    return outline.metadata_keys


def _read_json(reader: HashingReader, file: File, outline: Outline) -> Log:
    outline.read_json(reader.source, file)
    tables, selection = Tables(), shapes.selection(shapes.json_log(_metadata_keys(outline)))
    return Log(read_json(reader, file, selection, tables.take), tables)


def _read_zip(reader: HashingReader, file: File, outline: Outline, findings: Findings) -> Log:
    with random_access(reader.source, file) as span:
        directory = Directory(span, file.path)
        outline.read_zip(span, directory, file)
    if directory.sample_count > limits.SAMPLES:
        raise too_many_samples()
    if directory.superseded_count:
        message = f"passed over {count_of(directory.superseded_count, 'member')} that a later one replaces"
        findings.warn("MEMBER_SUPERSEDED", (), message)
    with closing(reader.chunks(file)) as chunks:
        return _ZipPass(directory, chunks, _metadata_keys(outline)).read()


class _ZipPass:
    """Each sample is scanned as a document of its own. What is left of them is then scanned as one array,
    which gives the same rows as a `.json` log does."""

    def __init__(self, directory: Directory, chunks: Iterator[bytes], metadata_keys: set[str]) -> None:
        self._directory = directory
        self._reader = MemberReader(directory, chunks)
        self._metadata_keys = metadata_keys
        self._tables = Tables(self._check_name)
        self._heads: dict[bytes, Any] = {}
        self._sample_names: deque[bytes] = deque()  # of the samples whose rows have yet to come

    def read(self) -> Log:
        directory, heads = self._directory, self._heads
        # I3: without a header the run is unfinished, and its first record stands in.
        if not (directory.find(HEADER) or directory.find(START)):
            message = f"holds neither {HEADER.decode()} nor {START.decode()}"
            raise EvidenceError("FILE_MISSING", directory.file, message)
        file = File(directory.file, Entry(EntryType.FILE))
        array = shapes.selection(shapes.samples(self._metadata_keys))
        scan_json(self._array_of_samples(), file, array, self._take_samples)
        self._reader.finish()

        head = heads[HEADER] if HEADER in heads else heads[START] | {"status": "started", "results": None}
        head["reductions"] = heads.get(REDUCTIONS)
        if HEADER not in heads:
            return Log(head, self._tables)
        return Log(head, self._tables, heads.get(START), needs_summaries=True)

    def _array_of_samples(self) -> Iterator[bytes]:
        """The other members are read on the way."""
        selection, separator = shapes.selection(shapes.sample(self._metadata_keys)), b""
        yield b"["
        for member in self._directory:
            if is_sample(member.name):
                if member.name.endswith(b"/sample.json") and re.search(rb"_epoch_\d+/[^/]+\Z", member.name):
                    message = "is in the experimental chunked layout, which is not supported"
                    raise EvidenceError(
                        "LAYOUT_UNSUPPORTED", path_of(self._directory.file, member.name), message
                    )
                self._sample_names.append(member.name)
                yield separator + self._scan(member, selection)
                separator = b","
            elif member.name in OTHER_MEMBERS:
                self._read_other(member)
        yield b"]"

    def _read_other(self, member: Member) -> None:
        start = shapes.START if self._directory.find(HEADER) else shapes.HEADER
        shape, place = {
            HEADER: (shapes.HEADER, ()),
            START: (start, ()),
            SUMMARIES: (shapes.SUMMARIES, ("summaries",)),
            REDUCTIONS: (shapes.REDUCTIONS, ("reductions",)),
        }[member.name]

        def take(rows: Rows) -> None:
            self._tables.take(rows._replace(table=(*place, *rows.table)))

        head = self._scan(member, shapes.selection(shape), take)
        self._heads[member.name] = decode_head(head, path_of(self._directory.file, member.name))

    def _scan(self, member: Member, selection: Selection, take: TakeRows = lambda _: None) -> bytes:
        path = path_of(self._directory.file, member.name)
        content = self._reader.content(member, path)
        try:
            return scan_json(content, File(path, Entry(EntryType.FILE, member.size)), selection, take)
        except EvidenceError as error:
            if error.finding.code != "LIMIT_EXCEEDED":
                deque(content, maxlen=0)  # A bad CRC, which shows only at the end, would be the deeper cause.
            raise

    def _take_samples(self, rows: Rows) -> None:
        self._tables.take(rows._replace(table=("samples",)))

    def _check_name(self, case_id: str, epoch: int) -> None:
        name, own_name = self._sample_names.popleft(), f"samples/{case_id}_epoch_{epoch}.json".encode()
        # On Windows, `zipfile` writes a backslash as a slash.
        if name != own_name and name != own_name.replace(b"\\", b"/"):
            message = f"holds the sample {name_samples([(case_id, epoch)])}"
            raise EvidenceError("SAMPLE_MISNAMED", path_of(self._directory.file, name), message)


def _refuse_repeats(log: Log) -> None:
    """I4: a case has each epoch once. `_check_name` holds a member of a zip to its sample."""
    for epochs, ids in log.cases.items():
        for before, sample in pairwise(epochs):
            if before.epoch == sample.epoch:
                message = f"has the sample {name_samples([(ids[0], sample.epoch)])} twice"
                raise EvidenceError("DUPLICATE_VALUE", "", message, ("samples",))
