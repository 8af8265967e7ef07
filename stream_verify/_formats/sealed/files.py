"""Hash the output and the accessed sources. A sealed file is never opened, under any name."""

from __future__ import annotations

import os
from contextlib import closing
from functools import partial
from pathlib import PurePath

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import MISSING, EvidenceError, read_failure
from stream_verify._formats.sealed.paths import KnownFiles
from stream_verify._formats.sealed.record import SEALED, DeclaredFile, SealedRecord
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


def check_files(record: SealedRecord, folder: str, sealed: KnownFiles, threads: int) -> dict[str, FileHashes]:
    source = Folder(folder)
    with closing(HashingReader(source, threads)) as reader:
        check = partial(_check_digest, record, source, reader, sealed)
        # S25: the output has its recorded digest.
        if record.output and record.output.path:
            check(record.output, "OUTPUT_MISSING", "OUTPUT_DIGEST_MISMATCH")
        # S26: so has each accessed source that is not sealed.
        for source_id in sorted(record.first_access):
            if record.sources[source_id].zone != SEALED:
                check(record.sources[source_id], "ACCESSED_SOURCE_MISSING", "SOURCE_DIGEST_MISMATCH")
        return dict(reader.hashes)


def _check_digest(
    record: SealedRecord,
    source: Folder,
    reader: HashingReader,
    sealed: KnownFiles,
    declared: DeclaredFile,
    missing_code: str,
    mismatch_code: str,
) -> None:
    if declared.path is None:
        record.fail(missing_code, (*declared.pointer, "path"), f"{declared.name} has no safe path")
        return
    path = PurePath(os.path.relpath(declared.path, source.location)).as_posix()
    try:
        file = regular_file(source, path)
        if alias := sealed.name_of(declared.path, declared.digest):
            record.unopened[declared.pointer] = alias
            return
        actual = (reader.hashes.get(path) or reader.hash(file)).sha256
    except EvidenceError as error:
        record.fail(missing_code, (*declared.pointer, "path"), f"{declared.name}: {error}")
        return
    if actual != declared.digest:
        message = f"{declared.name} ({path}) does not have its recorded SHA-256"
        values = {"recorded": declared.digest or MISSING, "expected": actual}
        record.fail(mismatch_code, (*declared.pointer, "sha256"), message, **values)
