"""Read a results file. `model_args`, and the tasks' `metadata` that repeats it, are never built."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, NamedTuple

from stream_verify._core import types
from stream_verify._core.findings import refuse_past
from stream_verify._core.urls import hide_secrets
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.detect import unsupported
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.damage import reading
from stream_verify._scan.json_file import scan_json
from stream_verify._scan.record import ANY, STRING, array_of, clipped, map_of, optional, record
from stream_verify._scan.selection import Selection
from stream_verify._scan.values import decode

_COUNT = types.int_between(0, 2**53)
_SHORT = optional(clipped(1024))
_CONFIG = record(
    dict.fromkeys(
        ("output_type", "doc_to_text", "doc_to_target", "process_results", "dataset_path", "dataset_name"),
        _SHORT,
    ),
    target_delimiter=optional(clipped(1024), " "),
    metric_list=optional(array_of(record(metric=_SHORT, aggregation=_SHORT)), []),
    filter_list=optional(array_of(record(name=STRING)), []),
)
_RESULTS = record(
    {"n-samples": map_of(record(original=_COUNT, effective=_COUNT))},
    results=map_of(types.OBJECT),
    configs=map_of(_CONFIG),
    group_subtasks=optional(map_of(array_of(STRING)), {}),
    groups=optional(map_of(types.OBJECT), {}),
    task_hashes=optional(map_of(types.DIGEST), {}),
    higher_is_better=optional(types.OBJECT, {}),
    config=optional(record(limit=optional(types.DURATION)), {}),
    model_name=_SHORT,
    date=_SHORT,
)
_SELECTION = Selection(_RESULTS.shape, limits.SCANNING, allows_nan=True)


class Claim(NamedTuple):
    """A metric in a row of `results`, and its standard error if the row has one."""

    metric: str
    filter: str
    value: Any
    stderr: Any = None

    @property
    def key(self) -> str:
        return f"{self.metric},{self.filter}"

    @property
    def stderr_key(self) -> str:
        return f"{self.metric}_stderr,{self.filter}"


class Task(NamedTuple):
    name: str
    config: Mapping[str, Any]
    listed_metrics: Mapping[str, Any]  # each with its `aggregation`, or None
    filters: tuple[str, ...]
    claims: tuple[Claim, ...]  # in the order of the config's filters and metrics
    original: int  # documents in the evaluated split
    effective: int
    sample_len: int | None

    @property
    def has_builtin_scoring(self) -> bool:
        """Otherwise a function or a class of the task's own computes each line's values."""
        return self.config.get("process_results") is None and self.config.get("doc_to_target") is not None


class Results(NamedTuple):
    tasks: Mapping[str, Task]
    rows: Mapping[str, Mapping[str, Any]]  # of tasks and of groups
    groups: Mapping[str, list[str]]  # each one's direct members
    group_copies: Mapping[str, Mapping[str, Any]]
    task_hashes: Mapping[str, Any]
    higher_is_better: Mapping[str, Any]
    limit: float | None
    model: str | None
    created_at: str | None


def read_results(reader: HashingReader, file: File) -> Results:
    with reading(reader, file) as chunks:
        # Not `read_json`, whose limit on values is too low for thousands of tasks.
        head = decode(scan_json(chunks, file, _SELECTION))
    if type(head.get("results")) is dict and "n-samples" not in head and "task_hashes" not in head:
        raise unsupported(file.path, "in the layout of lm-eval before 0.4.3")

    head = _RESULTS.read(head, file.path)
    rows, configs, sizes = head["results"], head["configs"], head["n-samples"]
    refuse_past(limits.TASKS, len(configs), "tasks", file.path, ("configs",))
    for name, row in rows.items():
        refuse_past(limits.METRICS, sum("," in key for key in row), "metrics", file.path, ("results", name))
        record(sample_len=optional(_COUNT)).read(row, file.path, ("results", name))
    record(dict.fromkeys(configs, ANY)).read(dict(sizes), file.path, ("n-samples",))
    tasks = {name: _task(name, configs[name], rows.get(name, {}), sizes[name]) for name in configs}
    groups = {name: names for name, names in head["group_subtasks"].items() if names and name not in tasks}
    by_name = head["groups"], head["task_hashes"], head["higher_is_better"]
    return Results(
        tasks,
        rows,
        groups,
        *by_name,
        head["config"]["limit"],
        _model(head["model_name"]),
        _timestamp(head["date"]),
    )


def claims_of(row: Mapping[str, Any]) -> list[Claim]:
    """Keys without a comma are not metrics, and "N/A" claims nothing."""
    values = {tuple(key.split(",", 1)): value for key, value in row.items() if "," in key and value != "N/A"}
    claims: dict[tuple[str, str], Claim] = {}
    for (metric, filter), value in sorted(values.items()):  # A metric sorts before its standard error.
        if (metric.removesuffix("_stderr"), filter) not in claims:
            claims[metric, filter] = Claim(metric, filter, value, values.get((f"{metric}_stderr", filter)))
    return list(claims.values())


def _task(name: str, config: dict[str, Any], row: Any, size: dict[str, int]) -> Task:
    refuse_past(limits.FILTERS, len(config["filter_list"]), "filters", path=("configs", name))
    filters = tuple(dict.fromkeys(entry["name"] for entry in config["filter_list"])) or ("none",)
    listed = {str(entry["metric"]): entry["aggregation"] for entry in config["metric_list"]}

    # The order of a JSON object's keys is easily lost, so it must not decide which metric is the score.
    filter_ranks, metric_ranks = ({name: n for n, name in enumerate(names)} for names in (filters, listed))
    claims = sorted(
        claims_of(row),
        key=lambda c: (filter_ranks.get(c.filter, 0), metric_ranks.get(c.metric, len(listed)), c.key),
    )
    return Task(
        name,
        config,
        listed,
        filters,
        tuple(claims),
        size["original"],
        size["effective"],
        row.get("sample_len"),
    )


def _model(name: Any) -> str | None:
    """lm-eval cuts the name out of `model_args` at a comma. So it can be a URL with a password or a token
    in it, or run on into further arguments that were divided by something else."""
    if type(name) is not str:
        return None
    return re.split(r"[\s,;&?#][^\s=]*=", re.sub(r"//[^/]*@", "//", hide_secrets(name)))[0]


def _timestamp(seconds: Any) -> str | None:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(seconds, timezone.utc).isoformat()
    return None
