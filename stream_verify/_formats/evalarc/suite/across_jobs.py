"""Warnings that only show when a suite's jobs are seen side by side."""

from blake3 import blake3

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._formats.evalarc.reducers.case_table import CaseTable


class AcrossJobs:
    def __init__(self) -> None:
        self._case_lists: dict[str, tuple[bytes, str]] = {}
        self._graders: dict[bytes, tuple[str, str]] = {}

    def see(self, identity: Identity, cases: CaseTable, file: str, findings: Findings) -> None:
        task, grader, declared = identity["task"], identity["grader_sha256"], identity["cases_sha256"]
        if UNKNOWN in (task, grader, declared):
            return
        case_list = blake3(b"\n".join(cases.key_pages)).digest()
        first_list, first_file = self._case_lists.setdefault(declared, (case_list, file))
        if case_list != first_list:
            message = f"is also that of {first_file}, which has other cases"
            findings.warn("CASES_DIGEST_REUSED", ("cases_sha256",), message, file=file, recorded=declared)

        task_version = blake3(repr((task["id"], task["version"])).encode()).digest()
        first_grader, first_file = self._graders.setdefault(task_version, (grader, file))
        if grader != first_grader:
            message = f"differs from that of {first_file}, which has the same task and version"
            findings.warn(
                "GRADERS_DIFFER",
                ("grader_sha256",),
                message,
                file=file,
                recorded=grader,
                expected=first_grader,
            )
