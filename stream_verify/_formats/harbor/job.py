"""Read a job's own three files: its summary, its config and its lock."""

from __future__ import annotations

import sys
from collections import defaultdict
from typing import Any

from stream_verify._core.findings import EvidenceError, Findings, refuse_past
from stream_verify._core.text import Pointer
from stream_verify._formats.harbor import CONFIG, LOCK, limits, records
from stream_verify._formats.harbor.secrets import secrets_in
from stream_verify._formats.harbor.settings import Setups
from stream_verify._formats.interface import Handoff
from stream_verify._io.handoff_files import HandoffFiles
from stream_verify._io.interface import File
from stream_verify._scan.damage import reading
from stream_verify._scan.json_file import Rows, TakeRows, scan_json
from stream_verify._scan.record import STRING, Declaration, array_of
from stream_verify._scan.selection import Selection
from stream_verify._scan.table import Cells
from stream_verify._scan.values import decode_head

EVALS = ("stats", "evals")
_NAMES = array_of(STRING)


class FileType:
    """How one sort of file is scanned and checked."""

    def __init__(self, declaration: Declaration, **scanning: Any) -> None:
        self.declaration = declaration
        self.selection = Selection(declaration.shape, allows_nan=True, **scanning)


_SUMMARY = FileType(records.SUMMARY, limits=limits.SUMMARY_SCANNING)
_CONFIG = FileType(records.JOB_CONFIG)
_LOCK = FileType(records.JOB_LOCK)


class Job:
    """A job's folder, and what its own files say. `read_own_files` fills that in."""

    def __init__(self, handoff: Handoff, findings: Findings) -> None:
        self.files = HandoffFiles(handoff.reader, limits.JOB_BYTES, limits.JOB_BYTES, limits.FOLDER_ENTRIES)
        self.findings = findings  # about the summary
        self.wants_text = handoff.texts is not None
        self.setups = Setups()
        self._metric_values = 0
        self._last_read: dict[FileType, tuple[bytes, Any]] = {}
        self._first_files: dict[tuple[str, str], str] = {}

        self.summary: dict[str, Any] = {}
        self.is_new = False  # From 0.26.0, a mean leaves out the trials that are not scored.
        self.is_finished = False
        # The summary's `reward_stats`: by key and reward name, the value of each trial
        self.listed_rewards: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
        self.listed_keys: dict[str, str] = {}  # for each trial that the summary names, the key it is under

        self.has_config = False
        self.config: dict[str, Any] = records.JOB_CONFIG.read({})
        self.planned_attempts: int | None = None  # of each task, where the config says
        self.releases: dict[str | None, str] = {}  # each published dataset's name with its version
        self.task_filters: list[Pointer] = []  # where the config leaves tasks out
        self.secrets: set[str] = set()  # only where text is wanted

        self.locked_trials: int | None = None  # None without a lock
        self.locked_digests: set[str] = set()
        self.locked_tasks: dict[str | None, set[str]] = defaultdict(set)  # their names, by dataset

    def read(self, file: File, file_type: FileType, take_rows: TakeRows = lambda _: None) -> Any:
        """No finding quotes a value of the wrong type, because it could be a secret."""
        with reading(self.files.reader, file) as chunks:
            head = scan_json(chunks, file, file_type.selection, take_rows)
        # What is kept of a config, a lock or a report is mostly the same as in the trial before.
        last_head, value = self._last_read.get(file_type, (None, None))
        if head != last_head:
            value = file_type.declaration.read(decode_head(head, file.path), file.path, shows_values=False)
            self._last_read[file_type] = head, value
        return value

    def read_optional(self, path: str, *how: Any, is_expected: bool) -> Any:
        """`read`, for a config or a lock, with a warning and None if it is missing (H2)."""
        file = self.files.file(path, self.findings, is_optional=True)
        if file is None and is_expected:
            self.warn("JOB_FILE_UNREADABLE", path, "is missing, so no result was compared with it")
        return file and self.read(file, *how)

    def warn(self, code: str, file: str, message: str, path: Pointer = ()) -> None:
        """For what many trials can have in common: the first one's file is named, and all are counted."""
        self.findings.warn(code, path, message, file=self._first_files.setdefault((code, message), file))

    def read_own_files(self, summary: File) -> None:
        self.summary = self.read(summary, _SUMMARY, self._take_rewards)
        self.is_new = self.summary["schema_version"] is not None
        self.is_finished = bool(self.summary["finished_at"])
        evals = self.summary["stats"]["evals"]
        refuse_past(limits.TRIALS, self.summary["n_total_trials"], "trials", summary.path)
        refuse_past(limits.RUNS, len(evals), "runs", summary.path, EVALS)
        for key, entry in evals.items():
            for names in (*self.listed_rewards[key].values(), *entry["exception_stats"].values()):
                self.listed_keys.update(dict.fromkeys(names, key))

        if config := self.read_optional(CONFIG, _CONFIG, is_expected=True):
            self._take_config(config)
        # Only releases before 0.6.2 write no lock, and they have none of the later counts (H2).
        counts = (self.summary["stats"][name] for name in records.LATER_COUNTS)
        expects_lock = self.is_new or any(count is not None for count in counts)
        if lock := self.read_optional(LOCK, _LOCK, self._take_plan, is_expected=expects_lock):
            self.locked_trials = self.locked_trials or 0
        if self.wants_text:
            self.secrets = secrets_in([self.config, lock])

    def count_values(self, count: int) -> None:
        """Call it before metrics are computed, with how many values that takes."""
        self._metric_values += count
        refuse_past(limits.METRIC_VALUES, self._metric_values, "values of metrics", self.findings.file)

    def _take_config(self, config: dict[str, Any]) -> None:
        self.has_config, self.config = True, config
        refuse_past(limits.SETUPS, len(config["agents"]), "agents", CONFIG)
        if not config["source_jobs"]:  # A job that grades others again has as many trials as they had.
            self.planned_attempts = config["n_attempts"]
        for dataset in config["datasets"]:
            filters = (name for name in records.TASK_FILTERS if dataset[name] not in (None, []))
            self.task_filters += [(*dataset.path, name) for name in filters]
            if dataset["name"] and (version := dataset["ref"] or dataset["version"]):
                self.releases[dataset["name"]] = f"{dataset['name']}@{version}"

    def _take_rewards(self, rows: Rows) -> None:
        *_, key, _, reward = map(str, rows.table)
        listed, file = self.listed_rewards[key].setdefault(reward, {}), self.findings.file
        values, lists = (decode_head(b"[%b]" % cells.replace(b"\n", b","), "") for cells in rows.columns)
        for value, names in zip(values, lists, strict=True):
            path, count = (*rows.table, value), len(listed)
            names = _NAMES.read(names, file, path, shows_values=False)
            try:
                listed.update(dict.fromkeys(map(sys.intern, names), float(value)))
            except ValueError:
                raise EvidenceError("VALUE_INVALID", file, "must be under a number", path) from None
            if len(listed) < count + len(names):
                raise EvidenceError("DUPLICATE_VALUE", file, "lists a trial again", path)
        refuse_past(limits.TRIALS, len(listed), "trials", file, rows.table)

    def _take_plan(self, rows: Rows) -> None:
        trials = Cells(rows.columns[-1])
        self.locked_trials = rows.start + len(trials.codes)
        refuse_past(limits.TRIALS, self.locked_trials, "trials", LOCK, rows.table)
        for trial, row, _ in trials.each_distinct():
            path = (*rows.table, rows.start + row)
            task = records.TRIAL_LOCK.read(trial, LOCK, path, shows_values=False)["task"]
            self.locked_digests.add(task["digest"])
            self.locked_tasks[task["source"]].add(task["name"])
