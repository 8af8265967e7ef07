"""A file that no format recognises by its name or first bytes: say what is wrong with it."""

from __future__ import annotations

import json

from stream_verify import _formats
from stream_verify._core.findings import MISSING, EvidenceError, past_limit
from stream_verify._core.limits import describe_bytes
from stream_verify._engine.recognise import UNKNOWN_FILE_BYTES, what_is_read
from stream_verify._formats.interface import Format, Listing, Preview
from stream_verify._io.interface import Source
from stream_verify._io.placeholders import regular_file
from stream_verify._io.reader import HashingReader
from stream_verify._scan.json_file import read_json
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, clip, members

_MARKS = Selection(
    members({"schema_version": clip(256), "evaluation_id": clip(256)}, others=DROP), allows_nan=True
)


def format_by_late_mark(source: Source, name: str) -> Format:
    """With its keys in another order, a file can have its `schema_version` past the first bytes.

    Raises if it has none that is known: with the cause where the file is damaged, or else with what is read.
    """
    file = regular_file(source, name)
    start = Listing(source).preview(name).text.lstrip()
    is_meant_as_json = name.lower().endswith(".json") or (
        start.startswith("{") and not name.lower().endswith((".jsonl", ".ndjson"))
    )
    if file.entry.size > UNKNOWN_FILE_BYTES:
        limit = f"{describe_bytes(UNKNOWN_FILE_BYTES)} for a file whose first bytes do not show its format"
        raise past_limit(f"{limit}. {what_is_read()}", name)
    try:
        marks = read_json(HashingReader(source), file, _MARKS)
    except EvidenceError as error:
        is_other_content = start.startswith("[") or not is_meant_as_json
        if not (is_other_content and _is_fault_of_syntax(error)):
            raise
        marks = {}
    version = marks.get("schema_version", MISSING)
    if type(version) is str:
        mark = Preview("", json.dumps({"schema_version": version}).encode())
        if format := next((format for format in _formats.FORMATS if format.may_read(mark)), None):
            return format
    elif "evaluation_id" in marks:
        message = "is a sealed-evaluation record; check it with `stream-verify sealed`"
        raise EvidenceError("WRONG_COMMAND", name, message)
    path = () if version is MISSING else ("schema_version",)
    message = f"is not evidence of a known format. {what_is_read()}"
    raise EvidenceError("SCHEMA_UNKNOWN", name, message, path, recorded=version)


def _is_fault_of_syntax(error: EvidenceError) -> bool:
    """Not a pointer, an error page, an archive or an empty file, each of which has its own message."""
    finding = error.finding
    return finding.code in ("JSON_SYNTAX", "ENCODING") and "its name does not say so" not in finding.message
