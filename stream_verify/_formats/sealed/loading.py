"""Read a record's own file."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any, NamedTuple

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import EvidenceError, one_line
from stream_verify._core.limits import describe_bytes
from stream_verify._formats import all_kinds, detect_file
from stream_verify._formats.sealed.files import regular_file
from stream_verify._formats.sealed.paths import KnownFiles
from stream_verify._io.folder import Folder
from stream_verify._io.names import has_archive_suffix
from stream_verify._io.reader import HashingReader
from stream_verify._scan.json_file import read_json

RECORD_BYTES = 1_000_000  # set by the format
_USE_VERIFY = "check it with `stream-verify verify`"


class LoadedRecord(NamedTuple):
    folder: str
    document: dict[str, Any]
    hashes: dict[str, FileHashes]


def load_record(path: str, sealed: KnownFiles) -> LoadedRecord:
    """S1: the record is one JSON object within the limit. Raises CASE_LOAD or WRONG_COMMAND."""
    try:
        real_path = os.path.realpath(path)
        loaded = _load(real_path, sealed)
    except (EvidenceError, OSError, ValueError) as error:
        cause = one_line(replace(error.finding, file=path)) if isinstance(error, EvidenceError) else error
        if not _is_named_like_a_handoff(path):
            raise EvidenceError("CASE_LOAD", path, str(cause)) from None
    else:
        if "evaluation_id" in loaded.document or not detect_file(
            Folder(loaded.folder), os.path.basename(real_path)
        ):
            return loaded
    raise EvidenceError("WRONG_COMMAND", path, f"{path} looks like a handoff; {_USE_VERIFY}")


def _load(real_path: str, sealed: KnownFiles) -> LoadedRecord:
    location, name = os.path.split(real_path)
    if alias := sealed.name_of(real_path):
        raise EvidenceError("CASE_LOAD", name, f"is {alias}, so it was not opened")
    folder = Folder(location)
    file = regular_file(folder, name)
    if file.entry.size > RECORD_BYTES:
        limit = describe_bytes(RECORD_BYTES)
        raise EvidenceError(
            "CASE_LOAD", name, f"is past the limit of {limit}; if it is a handoff's report, {_USE_VERIFY}"
        )
    reader = HashingReader(folder)
    return LoadedRecord(location, read_json(reader, file), dict(reader.hashes))


def _is_named_like_a_handoff(path: str) -> bool:
    name = os.path.basename(path)
    if os.path.isfile(path):
        is_part = any(re.fullmatch(kind.other_files, name) for kind in all_kinds().values())
        return has_archive_suffix(name) or (is_part and not name.endswith(".json"))
    return any(os.path.exists(os.path.join(path, kind.report)) for kind in all_kinds().values())
