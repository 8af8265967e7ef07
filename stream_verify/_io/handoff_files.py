"""Find the files of a handoff in its folder: their types and sizes are checked before any is read."""

from __future__ import annotations

from itertools import islice

from stream_verify._core.findings import EvidenceError, Findings, past_limit, read_failure, refuse_past
from stream_verify._core.limits import FOLDER_ENTRIES, describe_bytes
from stream_verify._io.interface import Entry, EntryType, File, Unlisted, has, join
from stream_verify._io.names import is_litter
from stream_verify._io.reader import HashingReader


class HandoffFiles:
    """Where a method returns None, it has added an error that says why, unless what `is_optional` is absent.

    `file_bytes` limits one file, `total_bytes` all that `file` has returned, and `folder_entries` one
    folder's listing. Past either of the last two, the work on the handoff ends with an `EvidenceError`.
    """

    def __init__(
        self, reader: HashingReader, file_bytes: int, total_bytes: int, folder_entries: int = FOLDER_ENTRIES
    ) -> None:
        self.reader = reader
        self.source = reader.source
        self._file_bytes = file_bytes
        self._total_bytes = total_bytes
        self._folder_entries = folder_entries
        self._spellings: tuple[str, dict[str, str]] | None = None  # a folder, and its names by lower case

    def entry(
        self, path: str, wanted: EntryType, findings: Findings, *, is_optional: bool = False
    ) -> Entry | None:
        """What is at `path`, if it is there and is a real file or folder, as wanted."""
        try:
            entry = self.source.entry(path)
            if entry is not None and entry.type is wanted:
                return entry
            if entry is None and not is_optional and isinstance(self.source, Unlisted):
                self.source.names("")  # It raises, and says why the file could not be looked for.
            refusal = self._refusal(path, entry, wanted).finding
            if not (is_optional and refusal.code == "FILE_MISSING"):
                findings.error(refusal.code, (), refusal.message, file=path)
        except OSError as error:
            findings.add(read_failure(path, error).finding)
        return None

    def file(
        self, path: str, findings: Findings, limit: int | None = None, *, is_optional: bool = False
    ) -> File | None:
        """A file that will be read. `limit` takes the place of `file_bytes`."""
        limit = self._file_bytes if limit is None else limit
        entry = self.entry(path, EntryType.FILE, findings, is_optional=is_optional)
        if entry is None:
            return None
        if entry.size > limit:
            findings.add(past_limit(describe_bytes(limit), path).finding)
            return None
        self.reader.expected_bytes += entry.size
        if self.reader.expected_bytes > self._total_bytes:
            raise past_limit(f"{describe_bytes(self._total_bytes)} for a handoff's files together", path)
        return File(path, entry)

    def names(self, folder: str, findings: Findings) -> list[str] | None:
        """What is in a folder, sorted and without desktop litter. "" is the handoff's own folder."""
        if folder and self.entry(folder, EntryType.FOLDER, findings) is None:
            return None
        try:
            names = sorted(islice(self.source.names(folder), self._folder_entries + 1))
        except OSError as error:
            findings.add(read_failure(folder, error).finding)
            return None
        refuse_past(self._folder_entries, len(names), "entries", folder)
        litter = {
            name for name in names if is_litter(name) and has(self.source, join(folder, name), EntryType.FILE)
        }
        for name in sorted(litter):
            findings.note("LITTER_IGNORED", join(folder, name), "ignored what a desktop left here")
        return [name for name in names if name not in litter]

    def in_other_case(self, path: str) -> str | None:
        """For a path that is missing, the name in its folder that differs from it only in letter case."""
        folder, _, name = path.rpartition("/")
        # Many files can be missing from one folder, which is then listed once.
        if self._spellings is None or self._spellings[0] != folder:
            try:
                names = list(islice(self.source.names(folder), self._folder_entries))
            except OSError:  # A web server lists nothing, and the folder may be missing too.
                names = []
            self._spellings = folder, {other.lower(): other for other in names}
        return self._spellings[1].get(name.lower())

    def _refusal(self, path: str, entry: Entry | None, wanted: EntryType) -> EvidenceError:
        from stream_verify._io.placeholders import not_pulled, wrong_type

        if entry:
            return wrong_type(self.source, path, entry, wanted)
        if other := self.in_other_case(path):
            message = f"is missing, but {other} differs from it only in letter case"
            return EvidenceError("NAME_CASE", path, message)
        return not_pulled(self.source, path) or EvidenceError("FILE_MISSING", path, "is missing")
