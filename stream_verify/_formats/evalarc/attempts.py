"""Find a repetition's attempts, verify each, and add them up."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import MISSING, UNKNOWN, Findings, refuse_past
from stream_verify._core.limits import FOLDER_ENTRIES
from stream_verify._formats.evalarc import kinds, limits
from stream_verify._formats.evalarc.agreement import Agreement
from stream_verify._formats.evalarc.case_counts import CaseCounts
from stream_verify._formats.evalarc.case_errors import CaseErrors
from stream_verify._formats.evalarc.evaluation import Evaluation
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.evalarc.oddities import Versions
from stream_verify._io.interface import EntryType, File, join


class AttemptFile(NamedTuple):
    file: File | None
    findings: Findings  # a view for this attempt alone


class AttemptsFolder(NamedTuple):
    path: str
    attempts: dict[int, AttemptFile]  # by number
    other_names: list[str]


def list_attempts(files: Files, repetition_folder: str, findings: Findings) -> AttemptsFolder | None:
    folder = AttemptsFolder(join(repetition_folder, kinds.ATTEMPTS), {}, [])
    names = files.names(folder.path, findings)
    if names is None:
        return None
    files.attempt_entries += len(names)
    refuse_past(FOLDER_ENTRIES, files.attempt_entries, "entries in all `attempts` folders", repetition_folder)
    for name in names:
        if kinds.is_attempt(name) and 1 <= int(name) <= limits.ATTEMPTS:
            view = findings.about(f"{folder.path}/{name}/{kinds.REPORT_NAMES[kinds.EVALUATION]}")
            is_folder = files.entry(f"{folder.path}/{name}", EntryType.FOLDER, view)
            folder.attempts[int(name)] = AttemptFile(files.file(view.file, view) if is_folder else None, view)
        else:
            folder.other_names.append(name)
    return folder


def check_folder(folder: AttemptsFolder, completed: Any, findings: Findings) -> bool:
    """E30: `attempts` holds the completed attempts and nothing else. False if one is missing or extra."""
    for name in folder.other_names:
        message = "is not an attempt; nothing else may be in `attempts`"
        findings.error("FILE_UNEXPECTED", (), message, file=f"{folder.path}/{name}")
    if completed is UNKNOWN:
        return False
    expected = set(range(1, completed + 1))
    for number in sorted(expected ^ folder.attempts.keys()):
        code, state = ("FILE_MISSING", "missing") if number in expected else ("FILE_UNEXPECTED", "extra")
        message = f"is {state}: the summary's completed_attempts is {completed}"
        findings.error(code, (), message, file=f"{folder.path}/{number:04}")
        if number not in expected:
            folder.attempts[number].findings.withdraw()
    return expected == folder.attempts.keys()


class Attempts:
    """The attempts of a repetition. It reads them one at a time, and keeps only their sum."""

    def __init__(self, files: Files, attempts: list[AttemptFile]) -> None:
        self.versions = Versions()
        self.rows: list[dict[str, Any]] = []  # the summary's `attempts`
        self.cases: CaseCounts | None = None  # None if any is in doubt
        self.errors: CaseErrors | None = None  # the same
        self.weights: Sequence[float] = ()  # of the dimensions, on which all attempts agree
        agreement = Agreement(files.id_bytes)
        for file, findings in attempts:
            self._add(agreement.read(files, file, findings), agreement, findings)
        files.id_bytes = agreement.outcomes.index.id_bytes
        self.identity = agreement.identity
        self.distinct_assessed = self._count_distinct(attempts, files.reader.hashes)

    def _add(self, evaluation: Evaluation, agreement: Agreement, findings: Findings) -> None:
        agreement.add(evaluation, findings)
        self.versions.see(evaluation.version, evaluation.file, findings)
        if agreement.cases_agree and evaluation.cases and evaluation.errors:
            self.cases = self.cases.plus(evaluation.cases) if self.cases else evaluation.cases
            self.weights = evaluation.weights or ()
            self.errors = self.errors or evaluation.errors
            self.errors.add(evaluation.errors.by_number)
        else:
            self.cases = self.errors = None

        score = evaluation.score
        if score is MISSING:  # E31: An attempt records its score, even when it is not valid.
            findings.error("MEMBER_MISSING", ("score",), "is missing; an attempt must have one, if only null")
            score = UNKNOWN
        if self.rows and self.rows[-1]["valid"] is False:
            findings.warn("ATTEMPT_AFTER_INVALID", (), "follows an invalid attempt, at which EvalArc stops")
        number, created_at = len(self.rows) + 1, evaluation.created_at
        self.rows.append({"attempt": number, **evaluation.flags, "score": score, "created_at": created_at})

    def _count_distinct(self, attempts: list[AttemptFile], hashes: Mapping[str, FileHashes]) -> int:
        """How many valid attempts are not copies of an earlier one."""
        count = 0
        first_with: dict[FileHashes, str] = {}
        for (_, findings), row in zip(attempts, self.rows, strict=True):
            path = findings.file
            if path in hashes and (original := first_with.setdefault(hashes[path], path)) != path:
                findings.warn("IDENTICAL_ATTEMPTS", (), f"is byte for byte the same as {original}")
            else:
                count += row["valid"] is True
        return count
