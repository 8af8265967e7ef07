"""Warnings that only show when a suite's jobs are seen side by side."""

from blake3 import blake3

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._formats.evalarc.attempts import Attempts
from stream_verify._formats.evalarc.case_table import CaseTable
from stream_verify._formats.evalarc.oddities import Versions


class AcrossJobs:
    def __init__(self) -> None:
        self.versions = Versions()
        self._cases: dict[str, tuple[CaseTable, str]] = {}
        self._graders: dict[bytes, tuple[str, str]] = {}

    def see(self, attempts: Attempts, findings: Findings) -> None:
        if attempts.versions.first:
            self.versions.see(*attempts.versions.first, findings)
        task, grader, declared = attempts.identity.pick("task", "grader_sha256", "cases_sha256").values()
        if attempts.cases is None or UNKNOWN in (task, grader, declared):
            return
        first_cases, first_file = self._cases.setdefault(declared, (attempts.cases, findings.file))
        if first_cases is not attempts.cases and not _same_keys(first_cases, attempts.cases):
            message = f"is also that of {first_file}, which has other cases"
            findings.warn("CASES_DIGEST_REUSED", ("cases_sha256",), message, recorded=declared)

        task_version = blake3(repr((task["id"], task["version"])).encode()).digest()
        first_grader, first_file = self._graders.setdefault(task_version, (grader, findings.file))
        if grader != first_grader:
            message = f"differs from that of {first_file}, which has the same task and version"
            findings.warn(
                "GRADERS_DIFFER", ("grader_sha256",), message, recorded=grader, expected=first_grader
            )


def _same_keys(first: CaseTable, second: CaseTable) -> bool:
    pages = zip(first.index.pages(), second.index.pages(), strict=False)
    return len(first) == len(second) and all(
        first.index.keys_of(a) == second.index.keys_of(b) for a, b in pages
    )
