"""Read a log of either container, in one hashed pass."""

from __future__ import annotations

from contextlib import closing

from stream_verify._core.findings import EvidenceError, Findings, past_limit, read_failure, refuse_past
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import count_of
from stream_verify._formats.inspect import limits, shapes
from stream_verify._formats.inspect.container import Directory
from stream_verify._formats.inspect.detect import ZIP_SIGNATURE
from stream_verify._formats.inspect.log import Log
from stream_verify._formats.inspect.look_ahead import Outline, metadata_keys_in
from stream_verify._formats.inspect.samples import Tables
from stream_verify._formats.inspect.zip_log import ZipLog
from stream_verify._formats.interface import Listing
from stream_verify._io.interface import File
from stream_verify._io.placeholders import regular_file
from stream_verify._io.random_access import random_access
from stream_verify._io.reader import HashingReader
from stream_verify._scan.json_file import read_json


def read_log(reader: HashingReader, name: str, outline: Outline, findings: Findings) -> Log:
    try:
        file = regular_file(reader.source, name)
        if file.entry.size > limits.LOG_BYTES:
            raise past_limit(describe_bytes(limits.LOG_BYTES), name)
        reader.expected_bytes = file.entry.size
        is_zip = Listing(reader.source).preview(name).first_bytes.startswith(ZIP_SIGNATURE)
        log = _read_zip(reader, file, outline, findings) if is_zip else _read_json(reader, file, outline)
    except OSError as error:
        raise read_failure(name, error) from None
    params: list[object] = [entry.params for row in log.header.rows for entry in row.entries]
    if not outline.metadata_keys.issuperset(metadata_keys_in(params)):
        raise EvidenceError("FILE_CHANGED", name, "changed while it was being read")
    return log


def _metadata_keys(outline: Outline) -> set[str]:
    refuse_past(
        limits.METADATA_KEYS, len(outline.metadata_keys), "metadata keys that metrics group or cluster by"
    )
    return outline.metadata_keys


def _read_json(reader: HashingReader, file: File, outline: Outline) -> Log:
    outline.read_json(reader.source, file)
    tables, selection = Tables(), shapes.selection(shapes.json_log(_metadata_keys(outline)))
    return Log(read_json(reader, file, selection, tables.take), tables)


def _read_zip(reader: HashingReader, file: File, outline: Outline, findings: Findings) -> Log:
    with random_access(reader.source, file) as span, closing(reader.chunks(file)) as chunks:
        directory = Directory(span, file.path)
        refuse_past(limits.SAMPLES, directory.sample_count, "samples")
        if directory.superseded_count:
            message = f"passed over {count_of(directory.superseded_count, 'member')} replaced by a later one"
            findings.warn("MEMBER_SUPERSEDED", (), message)
        outline.read_zip(directory, file)
        return ZipLog(directory, chunks, _metadata_keys(outline)).read()
