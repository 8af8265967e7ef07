"""Read a log of either container, in one hashed pass."""

from __future__ import annotations

from contextlib import closing

from stream_verify._core.findings import EvidenceError, Findings, past_limit, read_failure, refuse_past
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import count_of
from stream_verify._formats.inspect import limits, records
from stream_verify._formats.inspect.container import Container
from stream_verify._formats.inspect.detect import ZIP_SIGNATURE
from stream_verify._formats.inspect.header import Header
from stream_verify._formats.inspect.look_ahead import Outline, metadata_keys_in
from stream_verify._formats.inspect.samples import Tables
from stream_verify._formats.inspect.zip_log import ZipLog
from stream_verify._formats.interface import Handoff, Listing
from stream_verify._io.interface import File
from stream_verify._io.placeholders import regular_file
from stream_verify._io.random_access import random_access
from stream_verify._scan.json_file import read_json


def read_log(handoff: Handoff, outline: Outline, findings: Findings) -> tuple[Header, Tables]:
    reader, name = handoff.reader, handoff.report
    try:
        file = regular_file(reader.source, name)
        if file.entry.size > limits.LOG_BYTES:
            raise past_limit(describe_bytes(limits.LOG_BYTES), name)
        reader.expected_bytes = max(reader.expected_bytes, file.entry.size)
        is_zip = Listing(reader.source).preview(name).first_bytes.startswith(ZIP_SIGNATURE)
        if is_zip:
            header, tables = _read_zip(handoff, file, outline, findings)
        else:
            header, tables = _read_json(handoff, file, outline)
    except OSError as error:
        raise read_failure(name, error) from None
    params = (figure.params for result in header.results for figure in result.figures)
    if not outline.metadata_keys.issuperset(metadata_keys_in(params)):
        raise EvidenceError("FILE_CHANGED", name, "changed while it was being read")
    return header, tables


def _new_tables(handoff: Handoff, outline: Outline) -> Tables:
    keys = outline.metadata_keys
    refuse_past(limits.METADATA_KEYS, len(keys), "metadata keys that metrics group or cluster by")
    return Tables(handoff, keys)


def _read_json(handoff: Handoff, file: File, outline: Outline) -> tuple[Header, Tables]:
    outline.read_json(handoff.reader.source, file)
    tables = _new_tables(handoff, outline)
    selection = records.selection(records.whole_log(tables.sample_table).shape)
    return Header(read_json(handoff.reader, file, selection, tables.take)), tables


def _read_zip(handoff: Handoff, file: File, outline: Outline, findings: Findings) -> tuple[Header, Tables]:
    with random_access(handoff.reader.source, file) as span, closing(handoff.reader.chunks(file)) as chunks:
        container = Container(span, file.path)
        refuse_past(limits.SAMPLES, container.sample_count, "samples")
        # I2: no name is in the zip twice.
        if count := len(container.members.superseded):
            message = f"passed over {count_of(count, 'member')} replaced by a later one"
            findings.warn("MEMBER_SUPERSEDED", (), message)
        outline.read_zip(container, file)
        tables = _new_tables(handoff, outline)
        return ZipLog(container, chunks, tables).read(), tables
