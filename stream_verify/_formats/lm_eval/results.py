"""Read a results file. `model_args`, and the tasks' `metadata` that repeats it, are never built."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, NamedTuple

from stream_verify._core import types
from stream_verify._core.findings import Findings, refuse_past
from stream_verify._core.urls import hide_secrets
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.detect import unsupported
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.damage import reading
from stream_verify._scan.json_file import scan_json
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, KEEP, Shape, clip, items, members
from stream_verify._scan.values import decode

_SHORT = clip(1024)


def _only(*names: str, **shapes: Shape) -> Shape:
    return members(dict.fromkeys(names, _SHORT) | shapes, others=DROP)


_CONFIG = _only(
    *("output_type", "target_delimiter", "doc_to_text", "dataset_path", "dataset_name"),
    process_results=clip(8),  # Only whether these two are there matters.
    doc_to_target=clip(8),
    metric_list=items(_only("metric", "aggregation")),
    filter_list=items(_only("name")),
)
_BY_NAME = ("results", "groups", "group_subtasks", "n-samples", "task_hashes", "higher_is_better")
_SELECTION = Selection(
    _only(
        *("model_name", "date"),
        **dict.fromkeys(_BY_NAME, KEEP),
        config=_only("limit"),
        configs=members({}, others=_CONFIG),
    ),
    limits.SCANNING,
    allows_nan=True,
)
_COUNT = types.int_between(0, 2**53)
_LIMIT = types.Type("null or a number, 0 or more", lambda value: value is None or types.DURATION.holds(value))
_NAMES = types.Type(
    "an array of names", lambda value: type(value) is list and all(type(name) is str for name in value)
)
_FILTERS = types.Type(
    "an array of objects that each have a name",
    lambda value: type(value) is list and all(type(f) is dict and type(f.get("name")) is str for f in value),
)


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


def read_results(reader: HashingReader, file: File, findings: Findings) -> Results | None:
    with reading(reader, file) as chunks:
        # Not `read_json`, whose limit on values is too low for thousands of tasks.
        head = decode(scan_json(chunks, file, _SELECTION))
    if type(head.get("results")) is dict and "n-samples" not in head and "task_hashes" not in head:
        raise unsupported(file.path, "in the layout of lm-eval before 0.4.3")

    def each(name: str, wanted: types.Type, *, is_optional: bool = False) -> dict[str, Any]:
        if is_optional and name not in head:
            return {}
        values = types.member(head, name, types.OBJECT, (), findings)
        keys = values if type(values) is dict else ()
        return {key: types.member(values, key, wanted, (name,), findings) for key in keys}

    rows, configs, sizes = (each(name, types.OBJECT) for name in ("results", "configs", "n-samples"))
    groups = each("group_subtasks", _NAMES, is_optional=True)
    copies = each("groups", types.OBJECT, is_optional=True)
    task_hashes = each("task_hashes", types.DIGEST, is_optional=True)
    limit = types.require(_object(head.get("config")).get("limit"), _LIMIT, ("config", "limit"), findings)
    if findings.error_count:
        return None
    refuse_past(limits.TASKS, len(configs), "tasks", file.path, ("configs",))
    for name, row in rows.items():
        refuse_past(limits.METRICS, sum("," in key for key in row), "metrics", file.path, ("results", name))
        if "sample_len" in row:
            types.member(row, "sample_len", _COUNT, ("results", name), findings)
    tasks = {name: _task(name, configs[name], rows.get(name, {}), sizes, findings) for name in configs}
    if findings.error_count:
        return None
    groups = {name: names for name, names in groups.items() if names and name not in tasks}
    directions = _object(head.get("higher_is_better"))
    model, created_at = _model(head.get("model_name")), _timestamp(head.get("date"))
    return Results(tasks, rows, groups, copies, task_hashes, directions, limit, model, created_at)


def claims_of(row: Mapping[str, Any]) -> list[Claim]:
    """Keys without a comma are not metrics, and "N/A" claims nothing."""
    values = {tuple(key.split(",", 1)): value for key, value in row.items() if "," in key and value != "N/A"}
    claims: dict[tuple[str, str], Claim] = {}
    for (metric, filter), value in sorted(values.items()):  # A metric sorts before its standard error.
        if (metric.removesuffix("_stderr"), filter) not in claims:
            claims[metric, filter] = Claim(metric, filter, value, values.get((f"{metric}_stderr", filter)))
    return list(claims.values())


def _task(name: str, config: dict[str, Any], row: Any, sizes: dict[str, Any], findings: Findings) -> Task:
    size = types.member(sizes, name, types.OBJECT, ("n-samples",), findings)
    original, effective = (
        types.member(size, key, _COUNT, ("n-samples", name), findings) if name in sizes else 0
        for key in ("original", "effective")
    )
    filter_list = config.get("filter_list") or [{"name": "none"}]
    if types.require(filter_list, _FILTERS, ("configs", name, "filter_list"), findings) is not filter_list:
        filter_list = []
    refuse_past(limits.FILTERS, len(filter_list), "filters", findings.file, ("configs", name))
    filters = tuple(dict.fromkeys(entry["name"] for entry in filter_list))
    entries = map(_object, config["metric_list"] if type(config.get("metric_list")) is list else ())
    listed = {str(entry.get("metric")): entry.get("aggregation") for entry in entries}

    # The order of a JSON object's keys is easily lost, so it must not decide which metric is the score.
    filter_ranks, metric_ranks = ({name: n for n, name in enumerate(names)} for names in (filters, listed))
    claims = sorted(
        claims_of(row),
        key=lambda c: (filter_ranks.get(c.filter, 0), metric_ranks.get(c.metric, len(listed)), c.key),
    )
    return Task(name, config, listed, filters, tuple(claims), original, effective, row.get("sample_len"))


def _object(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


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
