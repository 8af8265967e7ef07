"""List a handoff's files and check their types and sizes, before any of them is parsed."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, Findings, read_failure
from stream_verify._core.limits import describe_bytes
from stream_verify._formats.evalarc import kinds
from stream_verify._io.interface import Entry, EntryType, File, Source, has, join
from stream_verify._io.names import is_litter

_SIZE_LIMITS = {kinds.MANIFEST: limits.TOML_BYTES, kinds.JUNIT: limits.JUNIT_BYTES}


class Listed(NamedTuple):
    """A file that can be read, or the findings that say why not."""

    file: File | None
    findings: Findings


class RepetitionFiles(NamedTuple):
    folder: str
    summary: File | None
    attempts: dict[int, Listed] | None  # by number
    strangers: list[str]  # whatever else is in `attempts`
    findings: Findings


class Inventory:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.size = 0
        self.file_count = 0
        self._attempt_count = 0

    def file(self, path: str, findings: Findings) -> File | None:
        entry = self._entry(path, EntryType.FILE, findings)
        if entry is None:
            return None
        limit = _SIZE_LIMITS.get(path, limits.JSON_BYTES)
        if entry.size > limit:
            findings.error(
                "LIMIT_EXCEEDED", (), f"is larger than the limit of {describe_bytes(limit)}", file=path
            )
            return None
        self.size += entry.size
        self.file_count += 1
        if self.size > limits.HANDOFF_BYTES:
            limit_text = describe_bytes(limits.HANDOFF_BYTES)
            raise EvidenceError(
                "LIMIT_EXCEEDED", path, f"takes the handoff's files past the limit of {limit_text} in all"
            )
        return File(path, entry)

    def listed(self, path: str, findings: Findings) -> Listed:
        own_findings = findings.about(path)
        return Listed(self.file(path, own_findings), own_findings)

    def names(self, folder: str, findings: Findings) -> list[str] | None:
        """What is in `jobs` or `attempts`, without desktop litter."""
        if self._entry(folder, EntryType.FOLDER, findings) is None:
            return None
        try:
            names = sorted(islice(self._source.names(folder), limits.FOLDER_ENTRIES + 1))
        except OSError as error:
            findings.add(read_failure(folder, error).finding)
            return None
        if len(names) > limits.FOLDER_ENTRIES:
            raise EvidenceError(
                "LIMIT_EXCEEDED", folder, f"holds more than the limit of {limits.FOLDER_ENTRIES:,} entries"
            )
        litter = {
            name
            for name in names
            if is_litter(name) and has(self._source, join(folder, name), EntryType.FILE)
        }
        for name in sorted(litter):
            findings.note("LITTER_IGNORED", join(folder, name), "ignored what a desktop left here")
        return [name for name in names if name not in litter]

    def job(self, name: str, findings: Findings) -> RepetitionFiles:
        folder = join(kinds.JOBS, name)
        if self._entry(folder, EntryType.FOLDER, findings) is None:
            return RepetitionFiles(folder, None, None, [], findings)
        summary = self.file(join(folder, kinds.REPORT_NAMES[kinds.REPETITION]), findings)
        return self.repetition(folder, summary, findings)

    def repetition(self, folder: str, summary: File | None, findings: Findings) -> RepetitionFiles:
        names = self.names(join(folder, kinds.ATTEMPTS), findings)
        if names is None:
            return RepetitionFiles(folder, summary, None, [], findings)
        self._attempt_count += len(names)
        if self._attempt_count > limits.FOLDER_ENTRIES:
            limit = f"{limits.FOLDER_ENTRIES:,} entries in all `attempts` folders"
            raise EvidenceError("LIMIT_EXCEEDED", folder, f"takes the handoff past the limit of {limit}")
        numbers = {
            name: int(name) for name in names if kinds.is_attempt(name) and 1 <= int(name) <= limits.ATTEMPTS
        }
        attempts = {number: self._attempt(folder, number, findings.about("")) for number in numbers.values()}
        return RepetitionFiles(
            folder, summary, attempts, [name for name in names if name not in numbers], findings
        )

    def _attempt(self, folder: str, number: int, findings: Findings) -> Listed:
        attempt = attempt_folder(folder, number)
        if self._entry(attempt, EntryType.FOLDER, findings) is None:
            return Listed(None, findings)
        return self.listed(join(attempt, kinds.REPORT_NAMES[kinds.EVALUATION]), findings)

    def _entry(self, path: str, wanted: EntryType, findings: Findings) -> Entry | None:
        try:
            entry = self._source.entry(path)
            if entry is not None and entry.type is wanted:
                return entry
            code, message = self._absence(path) if entry is None else self._wrong_type(path, entry, wanted)
            findings.error(code, (), message, file=path)
        except OSError as error:
            findings.add(read_failure(path, error).finding)
        return None

    def _absence(self, path: str) -> tuple[str, str]:
        folder, _, name = path.rpartition("/")
        for other in islice(self._source.names(folder), limits.FOLDER_ENTRIES):
            if other.lower() == name.lower():
                return "NAME_CASE", f"is missing, but {other} differs from it only in letter case"
        from stream_verify._io.placeholders import not_pulled

        if refusal := not_pulled(self._source, path):
            return refusal.finding.code, refusal.finding.message
        return "FILE_MISSING", "is missing"

    def _wrong_type(self, path: str, entry: Entry, wanted: EntryType) -> tuple[str, str]:
        if entry.type is EntryType.LINK:
            from stream_verify._io.placeholders import link_refusal

            return "SYMLINK", link_refusal(self._source, path).finding.message
        return "NOT_REGULAR", f"is {entry.type.value}, not {wanted.value}"


def attempt_folder(repetition_folder: str, number: int) -> str:
    return join(repetition_folder, f"{kinds.ATTEMPTS}/{number:04}")
