"""Warnings that only show when a suite's jobs are seen side by side."""

from blake3 import blake3

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._formats.evalarc.attempts import Attempts
from stream_verify._formats.evalarc.oddities import Versions


class AcrossJobs:
    def __init__(self) -> None:
        self.versions = Versions()
        self._case_sets: dict[str, tuple[str | None, str]] = {}
        self._graders: dict[bytes, tuple[str, str]] = {}

    def see(self, attempts: Attempts, findings: Findings) -> None:
        if attempts.versions.first:
            self.versions.see(*attempts.versions.first, findings)
        task, grader, declared = attempts.identity.pick("task", "grader_sha256", "cases_sha256").values()
        if attempts.cases is None or UNKNOWN in (task, grader, declared):
            return
        case_set = attempts.cases.index.case_set
        first_set, first_file = self._case_sets.setdefault(declared, (case_set, findings.file))
        if case_set != first_set:
            message = f"is also that of {first_file}, which has other cases"
            findings.warn("CASES_DIGEST_REUSED", ("cases_sha256",), message, recorded=declared)

        task_version = blake3(repr((task["id"], task["version"])).encode()).digest()
        first_grader, first_file = self._graders.setdefault(task_version, (grader, findings.file))
        if grader != first_grader:
            message = f"differs from that of {first_file}, which has the same task and version"
            findings.warn(
                "GRADERS_DIFFER", ("grader_sha256",), message, recorded=grader, expected=first_grader
            )
