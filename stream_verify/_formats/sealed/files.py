"""Hash the output and the accessed sources. A sealed file is never opened, under any name."""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import PurePath

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import MISSING, EvidenceError, read_failure
from stream_verify._formats.sealed.paths import KnownFiles
from stream_verify._formats.sealed.record import SEALED, Declared, Record
from stream_verify._io.folder import Folder
from stream_verify._io.interface import EntryType, File
from stream_verify._io.reader import HashingReader


def regular_file(folder: Folder, path: str) -> File:
    try:
        entry = folder.entry(path)
    except OSError as error:
        raise read_failure(path, error) from None
    if entry is None:
        raise EvidenceError("FILE_MISSING", path, "does not exist")
    if entry.type is not EntryType.FILE:
        raise EvidenceError("NOT_REGULAR", path, f"is {entry.type.value}, not a file")
    return File(path, entry)


def _files_to_hash(record: Record) -> list[Declared]:
    accessed = (record.sources[source_id] for source_id in sorted(record.first_access))
    output = [record.output] if record.output and record.output.path else []
    return output + [source for source in accessed if source.zone != SEALED]


def check_files(record: Record, folder: str, sealed: KnownFiles, threads: int) -> dict[str, FileHashes]:
    source = Folder(folder)
    with closing(HashingReader(source, threads)) as reader:
        _check_digests(record, source, reader, sealed)
        return reader.hashes


def _check_digests(record: Record, source: Folder, reader: HashingReader, sealed: KnownFiles) -> None:
    for declared in _files_to_hash(record):
        missing, mismatch = (
            ("OUTPUT_MISSING", "OUTPUT_DIGEST_MISMATCH")
            if declared is record.output
            else ("ACCESSED_SOURCE_MISSING", "SOURCE_DIGEST_MISMATCH")
        )
        if declared.path is None:
            record.fail(missing, (*declared.pointer, "path"), f"{declared.name} has no safe path")
            continue
        path = PurePath(os.path.relpath(declared.path, source.location)).as_posix()
        try:
            file = regular_file(source, path)
            if alias := sealed.name_of(declared.path, declared.digest):
                record.withheld[declared.pointer] = alias
                continue
            actual = (reader.hashes.get(path) or reader.hash(file)).sha256
        except EvidenceError as refusal:
            record.fail(missing, (*declared.pointer, "path"), f"{declared.name}: {refusal}")
            continue
        if actual != declared.digest:
            message = f"{declared.name} ({path}) does not have its recorded SHA-256"
            values = {"recorded": declared.digest or MISSING, "expected": actual}
            record.fail(mismatch, (*declared.pointer, "sha256"), message, **values)
