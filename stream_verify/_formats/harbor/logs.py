"""Read what the tests and the agent left in the folder of a trial, or of one of its steps."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from typing import NamedTuple

from stream_verify._core.findings import EvidenceError
from stream_verify._formats.harbor import limits, records
from stream_verify._formats.harbor.job import FileType, Job
from stream_verify._formats.interface import Listing
from stream_verify._io.interface import EntryType, File
from stream_verify._scan.json_file import parse_json

Rewards = Mapping[str, float]

_TEST_REPORT = FileType(records.TEST_REPORT)
_TRAJECTORY = FileType(records.TRAJECTORY)
_FAULTS_OF_STORAGE = ("READ_FAILED", "FILE_CHANGED", "ARCHIVE_DAMAGED", "ARCHIVE_UNSAFE")
_FAILED_TESTS_KEPT = 10


class Logs(NamedTuple):
    rewards: list[Rewards | None]  # of each reward file; None if it holds none
    failed_tests: list[str]  # the first few
    has_trajectory: bool


def read_logs(job: Job, folder: str, *, was_stopped: bool) -> Logs:
    """`was_stopped` says that the trial has an exception, so its agent may have left half a file."""
    rewards, failed_tests, verifier = [], [], f"{folder}/verifier"
    if _is_folder(job, verifier):
        present = set(map(str.lower, job.files.source.names(verifier)))
        for name in filter(present.__contains__, ("reward.json", "reward.txt")):
            if file := job.files.file(f"{verifier}/{name}", job.findings, limits.REWARDS_BYTES):
                rewards.append(_rewards_in(job, file))
        if "ctrf.json" in present and (file := job.files.file(f"{verifier}/ctrf.json", job.findings)):
            failed_tests = _failed_tests_in(job, file)
    return Logs(rewards, failed_tests, _has_trajectory(job, f"{folder}/agent", was_stopped=was_stopped))


def _is_folder(job: Job, path: str) -> bool:
    """For a path below a trial's folder. A link on the way to it is an error."""
    parent = path.rpartition("/")[0]
    if "/" in parent and not _is_folder(job, parent):
        return False
    return job.files.entry(path, EntryType.FOLDER, job.findings, is_optional=True) is not None


def _rewards_in(job: Job, file: File) -> Rewards | None:
    """Like Harbor, take a Boolean or a string for its number."""
    content = b"".join(job.files.reader.chunks(file))
    try:
        if file.path.endswith(".txt"):
            return {"reward": float(content.removeprefix(codecs.BOM_UTF8))}
        return {name: float(value) for name, value in parse_json(content, file.path).items()}
    except (EvidenceError, ValueError, TypeError, OverflowError):
        return None


def _failed_tests_in(job: Job, report: File) -> list[str]:
    """A task's own script writes this file, so an honest job can have anything in it."""
    try:
        tests = job.read(report, _TEST_REPORT)["results"]["tests"]
    except EvidenceError as error:
        if error.finding.code in _FAULTS_OF_STORAGE:
            raise
        job.warn("JOB_FILE_UNREADABLE", report.path, "is not a report of tests, so it was not checked")
        return []
    return [str(test["name"]) for test in tests[:_FAILED_TESTS_KEPT]]


def _has_trajectory(job: Job, folder: str, *, was_stopped: bool) -> bool:
    path = f"{folder}/trajectory.json"
    file = _is_folder(job, folder) and job.files.file(path, job.findings, is_optional=True)
    try:
        return bool(file and job.read(file, _TRAJECTORY)["steps"])
    except EvidenceError as error:
        if was_stopped and error.finding.code in ("FILE_EMPTY", "FILE_CUT_OFF"):
            cause = "is cut off"
        elif error.finding.code == "ENCODING":  # Agents record output that ends inside a character.
            cause = "is not valid Unicode"
        elif error.finding.code == "JSON_SYNTAX" and Listing(job.files.source).preview(path).text[:1] == "[":
            cause = "starts as a list, in some agent's own format"
        else:
            raise
        job.warn("TRAJECTORY_MISSING", path, f"{cause}, so it was not proved to be JSON")
        return False
