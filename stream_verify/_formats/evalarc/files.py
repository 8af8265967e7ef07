"""Find a handoff's files, and read them. All are found, and their sizes checked, before any is read."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from typing import Any

from stream_verify._core.findings import EvidenceError, Findings, past_limit, read_failure, refuse_past
from stream_verify._core.limits import FOLDER_ENTRIES, describe_bytes
from stream_verify._formats.evalarc import limits
from stream_verify._formats.evalarc.schema import HEADING_ONLY, check_schema, kind_of
from stream_verify._formats.interface import Handoff
from stream_verify._io.interface import Entry, EntryType, File, has, join
from stream_verify._io.names import is_litter
from stream_verify._scan.json_file import TakeRows, read_json
from stream_verify._scan.selection import Selection


class Files:
    """Where a method returns None, it has added an error that says why."""

    def __init__(self, handoff: Handoff) -> None:
        self.reader = handoff.reader
        self.max_cases = handoff.max_cases
        self.attempt_entries = 0  # in all `attempts` folders that are listed so far
        self._source = handoff.reader.source
        self._kinds: dict[str, str | None] = {}  # what each file that was read says it is

    def entry(self, path: str, wanted: EntryType, findings: Findings) -> Entry | None:
        """E3: It is there, and is a real file or folder."""
        try:
            entry = self._source.entry(path)
            if entry is not None and entry.type is wanted:
                return entry
            refusal = self._refusal(path, entry, wanted).finding
            findings.error(refusal.code, (), refusal.message, file=path)
        except OSError as error:
            findings.add(read_failure(path, error).finding)
        return None

    def file(self, path: str, findings: Findings, limit: int = limits.JSON_BYTES) -> File | None:
        """E4: Each file, and all of them together, keep the limits on size."""
        entry = self.entry(path, EntryType.FILE, findings)
        if entry is None:
            return None
        if entry.size > limit:
            findings.add(past_limit(describe_bytes(limit), path).finding)
            return None
        self.reader.expected_bytes += entry.size
        if self.reader.expected_bytes > limits.HANDOFF_BYTES:
            raise past_limit(f"{describe_bytes(limits.HANDOFF_BYTES)} for a handoff's files together", path)
        return File(path, entry)

    def names(self, folder: str, findings: Findings) -> list[str] | None:
        """What is in `jobs` or `attempts`, without desktop litter."""
        if self.entry(folder, EntryType.FOLDER, findings) is None:
            return None
        try:
            names = sorted(islice(self._source.names(folder), FOLDER_ENTRIES + 1))
        except OSError as error:
            findings.add(read_failure(folder, error).finding)
            return None
        refuse_past(FOLDER_ENTRIES, len(names), "entries", folder)
        litter = {
            name
            for name in names
            if is_litter(name) and has(self._source, join(folder, name), EntryType.FILE)
        }
        for name in sorted(litter):
            findings.note("LITTER_IGNORED", join(folder, name), "ignored what a desktop left here")
        return [name for name in names if name not in litter]

    def read(
        self, file: File | None, selection: Selection, take_rows: TakeRows, findings: Findings
    ) -> dict[str, Any] | None:
        """E5: The file is strict JSON, also where no rule reads it. Returns its head."""
        if file is not None:
            with findings.catching():
                head: dict[str, Any] = read_json(self.reader, file, selection, take_rows)
                self._kinds[file.path] = kind_of(head)
                return head
        return None

    def read_report(
        self, file: File | None, kind: str, selection: Selection, take_rows: TakeRows, findings: Findings
    ) -> dict[str, Any] | None:
        head = self.read(file, selection, take_rows, findings)
        return head if head is not None and check_schema(head, kind, findings) else None

    def declared_kind(self, file: File) -> str | None:
        """The kind that a report says it is, even if it could not be read as the one expected."""
        if file.path not in self._kinds:
            with suppress(EvidenceError):
                return kind_of(read_json(self.reader, file, HEADING_ONLY))
        return self._kinds.get(file.path)

    def forget_all_but(self, report: File) -> None:
        """Start again. The report's hash is kept, because its second read must match it."""
        for path in self.reader.hashes.keys() - {report.path}:
            del self.reader.hashes[path]
        self.reader.expected_bytes, self.attempt_entries = report.entry.size, 0

    def _refusal(self, path: str, entry: Entry | None, wanted: EntryType) -> EvidenceError:
        from stream_verify._io.placeholders import not_pulled, wrong_type

        if entry:
            return wrong_type(self._source, path, entry, wanted)
        folder, _, name = path.rpartition("/")
        for other in islice(self._source.names(folder), FOLDER_ENTRIES):
            if other.lower() == name.lower():
                message = f"is missing, but {other} differs from it only in letter case"
                return EvidenceError("NAME_CASE", path, message)
        return not_pulled(self._source, path) or EvidenceError("FILE_MISSING", path, "is missing")
