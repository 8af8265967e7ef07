"""Read a results file. `model_args` and the tasks' `metadata` can hold keys, so no finding quotes them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, NamedTuple

from stream_verify._core.findings import refuse_past
from stream_verify._core.types import ARRAY, DIGEST, NOT_NEGATIVE, OBJECT, int_between
from stream_verify._core.urls import hide_secrets
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.detect import unsupported
from stream_verify._formats.lm_eval.releases import Release, release_of
from stream_verify._formats.lm_eval.tasks import CONFIG, Task, task_of
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.damage import reading
from stream_verify._scan.json_file import scan_json
from stream_verify._scan.record import (
    ANY,
    STRING,
    Record,
    array_of,
    clipped,
    map_of,
    optional,
    record,
    shaped,
)
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, items
from stream_verify._scan.values import decode

SEEDS = ("random_seed", "numpy_seed", "torch_seed", "fewshot_seed")

# The first of these that is set names the model.
_MODEL_ARGUMENTS = ("peft", "delta", "pretrained", "model", "path", "engine")
_COUNT = int_between(0, 2**53)
_SHORT = optional(clipped(1024))
_RUN_CONFIG = record(
    dict.fromkeys(SEEDS, _SHORT), limit=optional(NOT_NEGATIVE), model_args=optional(clipped(8192))
)
_RESULTS = record(
    {
        "results": map_of(map_of(ANY, {"sample_len": optional(_COUNT)})),
        "configs": map_of(CONFIG),
        "n-samples": map_of(record(original=_COUNT, effective=_COUNT)),
        "group_subtasks": optional(map_of(array_of(STRING)), {}),
        "groups": optional(map_of(OBJECT), {}),
        "task_hashes": optional(map_of(DIGEST), {}),
        "config": optional(_RUN_CONFIG, {}),
        "higher_is_better": optional(map_of(optional(OBJECT, {})), {}),
        **dict.fromkeys(("system_instruction", "chat_template"), optional(ANY)),
        **dict.fromkeys(("system_instruction_sha", "chat_template_sha", "fewshot_as_multiturn"), _SHORT),
        **dict.fromkeys(("model_name", "date", "lm_eval_version"), _SHORT),
        **dict.fromkeys(("n-shot", "versions"), optional(map_of(_SHORT), {})),
        "samples": optional(map_of(shaped(items(DROP), ARRAY)), {}),  # Their lines are read later.
    }
)
_SELECTION = Selection(_RESULTS.shape, limits.SCANNING, allows_nan=True)


class ResultsFile(NamedTuple):
    head: Record  # the members that are declared above
    tasks: Mapping[str, Task]
    groups: Mapping[str, list[str]]  # each one's direct members
    release: Release
    model: str | None
    created_at: str | None

    @property
    def limit(self) -> float | None:
        """The value of `--limit`."""
        return self.head["config"]["limit"]  # type: ignore[no-any-return]

    def row(self, name: str) -> Mapping[str, Any]:
        """The figures of a task or group."""
        return self.head["results"].get(name, {})  # type: ignore[no-any-return]


def read_results(reader: HashingReader, file: File) -> ResultsFile:
    with reading(reader, file) as chunks:
        # Not `read_json`, whose limit on values is too low for thousands of tasks.
        head = decode(scan_json(chunks, file, _SELECTION))
    if type(head.get("results")) is dict and "n-samples" not in head and "task_hashes" not in head:
        advice = "; run a newer release with `--log_samples`"
        raise unsupported(file.path, "a result of lm-eval before 0.4.3", advice)
    # L1: the results file has the members that are declared above, and each task has its counts.
    head = _RESULTS.read(head, file.path)
    refuse_past(limits.TASKS, len(head["configs"]), "tasks", file.path, ("configs",))
    record(dict.fromkeys(head["configs"], ANY)).read(dict(head["n-samples"]), file.path, ("n-samples",))
    for row in head["results"].values():
        refuse_past(limits.METRICS, sum("," in key for key in row), "metrics", file.path, row.path)

    release = release_of(head)
    tasks = {name: task_of(name, head, release) for name in head["configs"]}
    subtasks = head["group_subtasks"]
    groups = {name: members for name, members in subtasks.items() if members and name not in tasks}
    return ResultsFile(head, tasks, groups, release, _model(head), _timestamp(head["date"]))


def _model(head: Record) -> str | None:
    """lm-eval cuts the name out of `model_args` at a comma. So it can be a URL with a password or a token
    in it, or run on into further arguments that were divided by something else."""
    name, arguments = head["model_name"], head["config"]["model_args"]
    if name is None:  # What `simple_evaluate` returns has only the arguments.
        if type(arguments) is str:
            arguments = dict(each.strip().partition("=")[::2] for each in arguments.split(","))
        names = filter(None, map(arguments.get, _MODEL_ARGUMENTS)) if type(arguments) is dict else iter(())
        name = next(names, None)
    if type(name) is not str:
        return None
    return re.split(r"[\s,;&?#][^\s=]*=", re.sub(r"//[^/]*@", "//", hide_secrets(name)))[0]


def _timestamp(seconds: Any) -> str | None:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(seconds, timezone.utc).isoformat()
    return None
