"""Read each trial's folder, and keep the little that the rules on the whole job need."""

from __future__ import annotations

import re
import sys
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._formats.harbor import CONFIG, LOCK, RESULT, limits, records
from stream_verify._formats.harbor.detect import is_trial_folder
from stream_verify._formats.harbor.job import FileType, Job
from stream_verify._formats.harbor.logs import Logs, Rewards, read_logs
from stream_verify._formats.harbor.rewards import check_rewards, is_in_reward_files, rewards_of
from stream_verify._formats.harbor.secrets import redact, secrets_in
from stream_verify._formats.harbor.settings import Setup
from stream_verify._io.interface import EntryType
from stream_verify._runs.texts import cut_short
from stream_verify._scan.record import Record

_RESULT = FileType(records.TRIAL)
_CONFIG = FileType(records.TRIAL_CONFIG, limits=limits.CONFIG_SCANNING)
_LOCK = FileType(records.TRIAL_LOCK)
_FOLDER_NAME = re.compile(r"(?!\.\.?\Z)[^/\\\0]+")


class Origin(NamedTuple):
    """Who ran on what. Most trials of a job share one."""

    agent: str
    version: str | None
    model: str | None
    dataset: str | None
    setup: Setup
    own_setup: Setup | None  # from the trial's own config file
    is_foreign: bool  # It carries another job's ID.
    is_regraded: bool

    @property
    def key(self) -> str:
        return "__".join(filter(None, (self.agent, self.model, self.dataset or "adhoc")))


class Trial(NamedTuple):
    name: str
    folder: str
    origin: Origin
    task: str
    locked_task: str | None  # its name in the trial's own lock, which can be another
    checksum: str
    is_task_locked: bool  # False if its own lock has a task that the job's lock lacks
    started_at: str
    rewards: Rewards | None  # None unless it is scored
    is_reward_checked: bool  # against its reward files
    exceptions: tuple[str, ...]  # their types
    usage: array[float]  # for each of `records.USAGE`
    text: str | None  # why it failed, where text is wanted

    @property
    def file(self) -> str:
        return f"{self.folder}/{RESULT}"


def count_missing_tasks(job: Job, trials: Sequence[Trial]) -> int:
    """How many more tasks the lock plans for a run's datasets than the run has. A result that was given
    another task's name does not stand in for that task."""
    planned = sum(len(job.locked_tasks.get(name, ())) for name in {trial.origin.dataset for trial in trials})
    by_result, by_lock = {t.task for t in trials}, {t.locked_task or t.task for t in trials}
    return max(0, planned - min(len(by_result), len(by_lock)))


class Trials:
    """The trials of one job. `read` fills them in."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._ids: set[str] = set()
        self._shared: dict[Any, Any] = {}  # one copy of each value that trials have in common
        self.by_name: dict[str, Trial] = {}
        self.unreadable: set[str] = set()  # the folders whose result is damaged

    def read(self) -> None:
        job = self._job
        names = job.files.names("", job.findings) or ()
        folders = [sys.intern(name) for name in names if is_trial_folder(job.files.source, name)]
        refuse_past(limits.TRIALS, len(folders), "trials", ".")
        for folder in folders:
            with job.findings.catching():
                is_folder = job.files.entry(folder, EntryType.FOLDER, job.findings)
                if is_folder and (result := self._result(folder)):
                    self._add(folder, result)
        self._ids.clear()

    def _result(self, folder: str) -> Any:
        """H2: Each trial's folder has a readable result. None where an honest job can lack it.

        `Job.read_optional` checks that the configs and the lock are there.
        """
        job, path = self._job, f"{folder}/{RESULT}"
        is_listed = folder in job.listed_keys
        file = job.files.file(path, job.findings, is_optional=not is_listed)
        if file is None:
            job.warn("JOB_FILE_UNREADABLE", path, "is missing, as when a job is killed during the trial")
            return None
        try:
            return job.read(file, _RESULT)
        except EvidenceError as error:
            if error.finding.code == "JSON_SYNTAX":
                message = "is not valid JSON; releases 0.20 to 0.24 can write [REDACTED] over digits"
            elif error.finding.code in ("FILE_EMPTY", "FILE_CUT_OFF") and not is_listed:
                message = "is cut off, as when a job is killed at the end of the trial"
            else:
                raise
        job.warn("JOB_FILE_UNREADABLE", path, message)
        self.unreadable.add(folder)
        return None

    def _add(self, folder: str, result: Record) -> None:
        job, path = self._job, f"{folder}/{RESULT}"
        name, config, info = sys.intern(result["trial_name"]), result["config"], result["agent_info"]
        # H3: No trial is there twice, and each has one name.
        for member, is_repeat in (("id", result["id"] in self._ids), ("trial_name", name in self.by_name)):
            if is_repeat:
                raise EvidenceError("DUPLICATE_VALUE", path, "is that of another trial too", (member,))
        if config.get("trial_name") != name:
            where = ("config", "trial_name")
            raise EvidenceError("CLAIM_MISMATCH", path, "is not the trial's name", where, expected=name)
        if folder != name:
            job.warn("TRIAL_RENAMED", folder, "has another name than the trial in it")
        self._ids.add(result["id"])

        setup = job.setups.of(config, path, "config")
        own_config = job.read_optional(f"{folder}/{CONFIG}", _CONFIG, is_expected=True)
        own_lock = job.read_optional(f"{folder}/{LOCK}", _LOCK, is_expected=False)
        origin = Origin(
            *(info["name"], info["version"], info["model_info"]["name"], result["source"], setup),
            own_setup=None if own_config is None else job.setups.of(own_config, f"{folder}/{CONFIG}"),
            is_foreign=config.get("job_id") != job.summary["id"],
            is_regraded=bool(config.get("source_trial")),
        )
        works = _works(job, folder, result)
        check_rewards(job, path, works, setup.verifier & (origin.own_setup or setup).verifier)
        rewards = rewards_of(result) if result["reward_valid"] or not job.is_new else None
        # Before 0.26.0, the summary leaves out the exceptions of steps.
        raised = (work["exception_info"] for work, _ in (works if job.is_new else works[:1]))
        self.by_name[name] = Trial(
            name,
            folder,
            self._shared.setdefault(origin, origin),
            sys.intern(result["task_name"]),
            own_lock and self._shared.setdefault(own_lock["task"]["name"], own_lock["task"]["name"]),
            sys.intern(result["task_checksum"] or ""),
            not (own_lock and job.locked_trials) or own_lock["task"]["digest"] in job.locked_digests,
            result["started_at"] or "",
            rewards and self._shared.setdefault(tuple(rewards.items()), rewards),
            is_in_reward_files(works),
            tuple(sys.intern(each["exception_type"]) for each in raised if each),
            _usage(result),
            _reason(job, works, [config, own_config]) if job.wants_text else None,
        )


def _works(job: Job, folder: str, result: Record) -> list[tuple[Record, Logs]]:
    """The trial's result and then each of its steps, with their logs."""
    works, file = {folder: result}, f"{folder}/{RESULT}"
    refuse_past(limits.STEPS, len(result["step_results"] or ()), "steps", file)
    for step in result["step_results"] or ():
        inner = f"{folder}/steps/{step['step_name']}"
        if inner in works or not _FOLDER_NAME.fullmatch(step["step_name"]):
            path = (*step.path, "step_name")
            raise EvidenceError("VALUE_INVALID", file, "must name a folder of its own", path)
        works[inner] = step
    was_stopped = any(work["exception_info"] for work in works.values())
    return [(work, read_logs(job, inner, was_stopped=was_stopped)) for inner, work in works.items()]


def _usage(result: Record) -> array[float]:
    """The trial's own, or else the sums over its steps."""
    works = [result] if result["agent_result"] else result["step_results"] or []
    sums = array("d", [0]) * len(records.USAGE)
    for usage in filter(None, (work["agent_result"] for work in works)):
        for place, amount in enumerate(usage.values()):
            sums[place] += amount or 0
    return sums


def _reason(job: Job, works: list[tuple[Record, Logs]], config: object) -> str | None:
    """The first exception, or else the first failed tests."""
    if raised := next(filter(None, (work["exception_info"] for work, _ in works)), None):
        label, texts = raised["exception_type"], [raised["exception_message"]]
    else:
        label, texts = "failed tests", next(filter(None, (logs.failed_tests for _, logs in works)), [])
    return cut_short(f"{label}: {redact(texts, job.secrets, secrets_in(config))}") if texts else None
