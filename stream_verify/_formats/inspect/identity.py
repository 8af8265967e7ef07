"""Which planned run a log is of. An eval set and a batch go by this."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from blake3 import blake3

from stream_verify._formats.inspect.header import Header


class LogIdentity(NamedTuple):
    task: str
    model: str
    created: str | None
    eval_set_id: str | None
    task_id: str | None
    eval_id: str | None
    task_args: str  # from `digest_of_args`
    status: str
    shards: tuple[tuple[str, str], ...]  # for a merged log, the folder and file name of each part
    is_complete: bool = False  # It succeeded, is not invalidated, and accounts for every planned sample.


def digest_of_args(task_args: dict[str, Any]) -> str:
    return blake3(json.dumps(task_args, sort_keys=True).encode()).hexdigest()


def identity_of(header: Header) -> LogIdentity:
    spec = header.eval
    ledger = spec["shards"]["ledger"] if spec["shards"] else []
    return LogIdentity(
        **{name: spec[name] for name in ("task", "model", "created", "eval_set_id", "task_id", "eval_id")},
        task_args=digest_of_args(spec["task_args"]),
        status=str(header.members["status"]),
        shards=tuple((part["shard"], part["log"]) for part in ledger),
    )
