"""Read `eval-set.json`: the runs that an eval set plans."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.text import Pointer, quote
from stream_verify._formats.eval_set import limits
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.json_file import Rows, read_json
from stream_verify._scan.record import STRING, column, optional, record, shaped, table_of
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import keep

_NAME = shaped(keep(limits.NAME_BYTES), STRING)
# `model_args` and `task_args` can hold secrets, and are never read.
_TASKS = table_of(record(task_id=column(_NAME), name=column(optional(_NAME)), model=column(_NAME)))
_PLAN = record(eval_set_id=_NAME, tasks=_TASKS)
_SELECTION = Selection(_PLAN.shape, allows_nan=True)


class PlannedRun(NamedTuple):
    task_id: str
    task: str | None
    model: str
    path: Pointer  # in the plan

    def __str__(self) -> str:
        return f"the task {quote(self.task or self.task_id)} with the model {quote(self.model)}"


def read_plan(reader: HashingReader, file: File) -> list[PlannedRun]:
    """V2: the plan lists at least one run, and each has a task ID of its own."""
    runs: list[PlannedRun] = []

    def take(rows: Rows) -> None:
        _TASKS.rests(rows, file.path)
        columns = (_TASKS.values(rows, name, file=file.path) for name in ("task_id", "name", "model"))
        for task_id, task, model in zip(*columns, strict=True):
            runs.append(PlannedRun(task_id, task, model, ("tasks", len(runs))))
        refuse_past(limits.RUNS, len(runs), "planned runs", file.path, ("tasks",))

    _PLAN.read(read_json(reader, file, _SELECTION, take), file.path, shows_values=False)
    if not runs:
        raise EvidenceError("VALUE_INVALID", file.path, "must list at least one run", ("tasks",))
    uses = Counter(run.task_id for run in runs)
    if twice := next((run for run in reversed(runs) if uses[run.task_id] > 1), None):
        message = "is the task ID of two planned runs"
        raise EvidenceError("RUN_MISMATCH", file.path, message, (*twice.path, "task_id"))
    return runs
