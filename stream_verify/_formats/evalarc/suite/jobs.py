"""Verify a suite's jobs: each is a repetition that ran as configured."""

from dataclasses import replace
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, UNKNOWN, Findings, refuse_past
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import Pointer
from stream_verify._formats.evalarc import kinds, limits
from stream_verify._formats.evalarc.attempts import AttemptsFolder, list_attempts
from stream_verify._formats.evalarc.case_counts import CaseCounts
from stream_verify._formats.evalarc.exact import differences
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._formats.evalarc.repetition import UNKNOWN_TOTALS, Repetition, read_repetition
from stream_verify._formats.evalarc.rows import ExpectedRows, RowLists
from stream_verify._formats.evalarc.suite.across_jobs import AcrossJobs
from stream_verify._formats.evalarc.suite.gate import decide
from stream_verify._io.interface import EntryType, File, join


class JobFolder(NamedTuple):
    summary: File | None
    attempts: AttemptsFolder | None
    findings: Findings  # a view for this job alone, named after its summary


class Job:
    """What one job of a suite establishes. Whatever a fault has put in doubt stays UNKNOWN."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.repetition: Repetition | None = None
        self.identity = Identity()
        self.totals: dict[str, Any] = UNKNOWN_TOTALS.copy()
        self.case_count: Any = UNKNOWN
        self.decision: Any = UNKNOWN

    def as_run(self) -> RunFacts:
        assert self.repetition is not None
        name, accepted, reasons = self.config["id"], self.decision["accepted"], self.decision["reasons"]
        return replace(self.repetition.as_run(name), job=name, accepted=accepted, reasons=tuple(reasons))


def list_jobs(files: Files, findings: Findings) -> dict[str, JobFolder] | None:
    names = files.names(kinds.JOBS, findings)
    return None if names is None else {name: _list_job(files, name, findings) for name in names}


def _list_job(files: Files, name: str, findings: Findings) -> JobFolder:
    folder = join(kinds.JOBS, name)
    view = findings.about(join(folder, kinds.REPORT_NAMES[kinds.REPETITION]))
    if not files.entry(folder, EntryType.FOLDER, view):
        return JobFolder(None, None, view)
    return JobFolder(files.file(view.file, view), list_attempts(files, folder, view), view)


def check_folders(folders: dict[str, JobFolder], ids: list[str], findings: Findings) -> None:
    """E42: `jobs` holds a folder for each job, and nothing else."""
    extra = {name: name.lower() for name in folders if name not in ids}
    for job_id in ids:
        if job_id not in folders and job_id not in extra.values():
            message = f"is missing, though {kinds.MANIFEST} has this job"
            findings.error("FILE_MISSING", (), message, file=join(kinds.JOBS, job_id))
    for name, lowered in extra.items():
        code, message = "FILE_UNEXPECTED", f"is extra: {kinds.MANIFEST} has no such job"
        if lowered in ids and lowered not in folders:
            code, message = "NAME_CASE", f"differs from the job {lowered} only in letter case"
        folders[name].findings.withdraw()
        findings.error(code, (), message, file=join(kinds.JOBS, name))


class Jobs:
    """Checks a suite's jobs. `against_config` takes the errors that an edit to suite.toml would explain."""

    def __init__(self, lists: RowLists, against_config: Findings) -> None:
        self.jobs: list[Job] = []
        self.across_jobs = AcrossJobs()
        self._lists = lists
        self._against_config = against_config

    def add(self, files: Files, config: dict[str, Any], folder: JobFolder | None) -> None:
        number, job = len(self.jobs), Job(config)
        self.jobs.append(job)
        if folder is None:
            return
        job.repetition = repetition = read_repetition(files, *folder, planned_attempts=config["attempts"])
        attempts, findings = repetition.attempts, self._against_config.about(folder.findings.file)
        if attempts is None:
            return
        job.identity, job.totals = attempts.identity, repetition.totals
        _check_against_config(config, attempts.identity, repetition.requested, findings)
        self.across_jobs.see(attempts, folder.findings)
        if attempts.cases is None:
            return
        job.case_count = len(attempts.cases)
        _check_executions(self.jobs, findings.file)

        def expect(check: int, violations: ExpectedRows) -> Any:
            return self._lists.expect(("jobs", number, "decision", "checks", check, "violations"), violations)

        if _has_required_dimensions(config["gate"], attempts.cases, ("jobs", number, "gate"), findings):
            job.decision = decide(config["gate"], job.totals, attempts.cases, expect)


def _check_against_config(
    config: dict[str, Any], identity: Identity, requested: Any, findings: Findings
) -> None:
    """E43: The job ran with its configured task, seeds, attempts and runtime."""
    runtime = config["runtime"]
    wanted = {
        "task": {"id": config["task"]},
        "seeds": config["seeds"],
        "requested_attempts": config["attempts"],
        "runtime": {
            "backend": runtime["backend"],
            "image": runtime["image"] if runtime["backend"] == "docker" else None,
            "response_timeout_seconds": runtime["timeout"],
            "case_timeout_seconds": runtime["case_timeout"],
            "session_output_limit_bytes": runtime["output_limit"],
        },
    }
    found = identity.pick("task", "seeds", "runtime") | {"requested_attempts": requested}
    if found["runtime"] is not UNKNOWN and found["runtime"]["backend"] != runtime["backend"]:
        wanted["runtime"]["image"] = UNKNOWN  # It follows from the backend.
    for path, recorded, expected in differences(found, wanted):
        if recorded is not UNKNOWN and expected is not MISSING:
            message = f"differs from {kinds.MANIFEST}"
            findings.error("CONFIG_MISMATCH", path, message, recorded=recorded, expected=expected)


def _check_executions(jobs: list[Job], file: str) -> None:
    """E44: The suite keeps the limit on case executions."""
    planned = sum(job.config["attempts"] * job.case_count for job in jobs if job.case_count is not UNKNOWN)
    refuse_past(limits.PLANNED_CASE_EXECUTIONS, planned, "planned case executions in a suite", file)


def _has_required_dimensions(
    gate: dict[str, Any], cases: CaseCounts, path: Pointer, findings: Findings
) -> bool:
    """E45: Each required dimension is a check of the job's cases."""
    before, check_count, required = findings.error_count, len(cases.index.names), gate["required_dimensions"]
    for place, code in enumerate(cases.index.name_codes(required)):
        if code >= check_count:  # The index has only just given this name a code.
            pointer, message = (*path, "required_dimensions", place), "is not a check of the job's cases"
            findings.error("CHECK_UNKNOWN", pointer, message, file=kinds.MANIFEST, recorded=required[place])
    return findings.error_count == before
