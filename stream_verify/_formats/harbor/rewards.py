"""The rules on one trial's reward, and on the logs that back it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.types import OBJECT
from stream_verify._formats.harbor import RESULT, limits, records
from stream_verify._formats.harbor.job import FileType, Job
from stream_verify._formats.harbor.settings import Setup
from stream_verify._formats.metrics import agrees
from stream_verify._io.interface import EntryType, File
from stream_verify._runs.statistics import mean
from stream_verify._scan.json_file import parse_json
from stream_verify._scan.record import Declaration, Record

Rewards = Mapping[str, float]

_REWARD_JSON = FileType(Declaration(OBJECT))
_TEST_REPORT = FileType(records.TEST_REPORT)
_TRAJECTORY = FileType(records.TRAJECTORY)
_FOLDER_NAME = re.compile(r"(?!\.\.?\Z)[^/\\\0]+")
_READ_ERRORS = ("READ_FAILED", "FILE_CHANGED", "ARCHIVE_DAMAGED", "ARCHIVE_UNSAFE")  # not of a file's content


class Logs(NamedTuple):
    has_reward_files: bool
    failed_tests: list[str]


def rewards_of(work: Mapping[str, Any]) -> Rewards | None:
    """`work` is a trial's result, or one of its steps."""
    return work["verifier_result"]["rewards"] if work["verifier_result"] else None


def score_of(rewards: Rewards | None) -> float | None:
    """The reward that is named `reward`, or else the first by name."""
    return rewards.get("reward", rewards[min(rewards)]) if rewards else None


def exceptions_of(result: Mapping[str, Any], *, with_steps: bool) -> list[Record]:
    works = [result, *(result["step_results"] or ())] if with_steps else [result]
    return [work["exception_info"] for work in works if work["exception_info"]]


def check_rewards(job: Job, folder: str, result: Any, setup: Setup) -> Logs:
    file, rewards = f"{folder}/{RESULT}", rewards_of(result)
    exceptions = exceptions_of(result, with_steps=True)
    # H10: A reward counts unless an exception's policy voids it.
    if job.is_new:
        is_valid = bool(rewards) and all(each["policy"]["has_valid_reward"] for each in exceptions)
        if result["reward_valid"] is not is_valid:
            message = "does not follow from the trial's rewards and exceptions"
            values = {"recorded": result["reward_valid"], "expected": is_valid}
            job.findings.error("CLAIM_MISMATCH", ("reward_valid",), message, file=file, **values)
    elif result["reward_valid"] is not None:
        message = "is from release 0.26.0 or later, but the job's summary has lost its `schema_version`"
        job.findings.error("CLAIM_MISMATCH", ("reward_valid",), message, file=file)

    # H11: The rewards of the trial and of each step are those in one of their reward files.
    works, checked, failed_tests = _works(folder, result), 0, []
    has_trajectories = []
    for logs, work in works.items():
        own, files = rewards_of(work), _verifier_files(job, logs)
        in_files = [
            _read_rewards(job, files[name]) for name in ("reward.json", "reward.txt") if name in files
        ]
        if own is not None and any(_are_equal(own, each) for each in in_files):
            checked += 1
        elif own is not None and in_files:
            where, message = (*work.path, "verifier_result", "rewards"), "is not what the reward file holds"
            if "verifier.import_path" in dict(setup.verifier):
                job.warn("REWARD_MISMATCH", file, f"{message}; a custom verifier may compute its own", where)
            else:
                job.findings.error(
                    "REWARD_MISMATCH", where, message, file=file, recorded=own, expected=in_files[0]
                )
        if "ctrf.json" in files:
            failed_tests += _failed_tests(job, files["ctrf.json"], own)
        has_trajectories.append(_has_trajectory(job, logs, was_stopped=bool(exceptions)))

    # H12: A trial with steps has the rewards of the last one, or their means.
    if (steps := result["step_results"]) and rewards is not None:
        graded = [rewards_of(step) or {} for step in steps if step["verifier_result"]]
        names = {name for each in (rewards, *graded) for name in each}
        refuse_past(limits.METRIC_VALUES, len(names) * len(graded), "values of rewards", file)
        means = {name: mean([each.get(name, 0) for each in graded]) for name in names}
        if not _are_equal(rewards, means) and not _are_equal(rewards, rewards_of(steps[-1])):
            where, message = (
                ("verifier_result", "rewards"),
                "is neither the last step's nor the mean of the steps",
            )
            job.findings.error("REWARD_MISMATCH", where, message, file=file, recorded=rewards, expected=means)
        has_trajectories = [has_trajectories[0] or all(has_trajectories[1:])]

    if (score_of(rewards) or 0) > 0 and not all(has_trajectories):
        job.warn(
            "TRAJECTORY_MISSING", folder, "has a reward above 0, and no agent/trajectory.json with steps"
        )
    return Logs(checked >= max(1, sum(rewards_of(step) is not None for step in steps or ())), failed_tests)


def _works(folder: str, result: Any) -> dict[str, Any]:
    """The trial and each of its steps, by the folder that holds their logs."""
    works, file = {folder: result}, f"{folder}/{RESULT}"
    refuse_past(limits.STEPS, len(result["step_results"] or ()), "steps", file)
    for step in result["step_results"] or ():
        logs = f"{folder}/steps/{step['step_name']}"
        if logs in works or not _FOLDER_NAME.fullmatch(step["step_name"]):
            raise EvidenceError(
                "VALUE_INVALID", file, "must name a folder of its own", (*step.path, "step_name")
            )
        works[logs] = step
    return works


def _verifier_files(job: Job, logs: str) -> dict[str, File]:
    folder, files = f"{logs}/verifier", {}
    if _is_folder(job, folder):
        present = set(map(str.lower, job.files.source.names(folder)))
        for name, limit in (
            ("reward.json", limits.REWARDS_BYTES),
            ("reward.txt", limits.REWARDS_BYTES),
            ("ctrf.json", None),
        ):
            if name in present and (file := job.files.file(f"{folder}/{name}", job.findings, limit)):
                files[name] = file
    return files


def _is_folder(job: Job, path: str) -> bool:
    """For a path below a trial's folder. No step of it may be a link."""
    parent = path.rpartition("/")[0]
    if "/" in parent and not _is_folder(job, parent):
        return False
    return job.files.entry(path, EntryType.FOLDER, job.findings, is_optional=True) is not None


def _read_rewards(job: Job, file: File) -> Rewards | None:
    """None if the file holds no rewards. Like Harbor, take a Boolean or a string for its number."""
    content = b"".join(job.files.reader.chunks(file))
    try:
        if file.path.endswith(".txt"):
            return {"reward": float(content.decode("utf-8-sig"))}
        rewards = parse_json(content, file.path, _REWARD_JSON.selection)
        return {name: float(value) for name, value in rewards.items()}
    except (EvidenceError, ValueError, TypeError, OverflowError):
        return None


def _are_equal(rewards: Rewards, others: Rewards | None) -> bool:
    if others is None or rewards.keys() != others.keys():
        return False
    return all(agrees(value, others[name]) for name, value in rewards.items())


def _failed_tests(job: Job, report: File, rewards: Rewards | None) -> list[str]:
    try:
        failed = [str(test["name"]) for test in job.read(report, _TEST_REPORT)["results"]["tests"]]
    except EvidenceError as error:
        if error.finding.code in _READ_ERRORS:
            raise
        job.warn(
            "JOB_FILE_UNREADABLE", report.path, "is not a readable report of tests, so it was not checked"
        )
        return []
    # H21: A full reward goes with no failed test.
    if failed and score_of(rewards) == 1:
        job.warn("REWARDED_WITH_FAILED_TESTS", report.path, "has a failed test, though the reward is 1")
    return failed


def _has_trajectory(job: Job, logs: str, *, was_stopped: bool) -> bool:
    """H22: A trajectory is JSON, and a rewarded trial has one with steps."""
    path = f"{logs}/agent/trajectory.json"
    file = _is_folder(job, f"{logs}/agent") and job.files.file(path, job.findings, is_optional=True)
    try:
        return bool(file and job.read(file, _TRAJECTORY)["steps"])
    except EvidenceError as error:
        # An agent that is stopped can leave half a file, and a terminal's output can hold half a character.
        if error.finding.code not in ("ENCODING", *(("FILE_EMPTY", "FILE_CUT_OFF") if was_stopped else ())):
            raise
        job.warn(
            "TRAJECTORY_MISSING", path, "is cut off or is not valid text, so it was not proved to be JSON"
        )
        return False
