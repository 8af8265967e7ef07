"""Find a handoff's files, and read them. All are found, and their sizes checked, before any is read."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from stream_verify._core.findings import EvidenceError, Findings
from stream_verify._core.limits import FOLDER_ENTRIES
from stream_verify._formats.evalarc import limits
from stream_verify._formats.evalarc.schema import HEADING_ONLY, check_schema, kind_of
from stream_verify._formats.interface import Handoff
from stream_verify._io.handoff_files import HandoffFiles
from stream_verify._io.interface import File
from stream_verify._scan.json_file import TakeRows, read_json
from stream_verify._scan.selection import Selection


class Files(HandoffFiles):
    """The files of an EvalArc handoff. A method that returns None has added an error that says why."""

    def __init__(self, handoff: Handoff) -> None:
        # E3: Each is there, and is a real file or folder.
        # E4: Each file, and all of them together, keep the limits on size.
        super().__init__(handoff.reader, limits.JSON_BYTES, limits.HANDOFF_BYTES, FOLDER_ENTRIES)
        self.max_cases = handoff.max_cases
        self.attempt_entries = 0  # in all `attempts` folders that are listed so far
        self.id_bytes = 0  # of the case IDs that are held for the jobs so far
        self._kinds: dict[str, str | None] = {}  # what each file that was read says it is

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
            del self.reader.hashes.packed[path]
        self.reader.expected_bytes, self.attempt_entries, self.id_bytes = report.entry.size, 0, 0
