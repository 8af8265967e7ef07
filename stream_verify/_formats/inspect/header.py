"""What a log claims, with its types checked."""

from __future__ import annotations

from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.text import Pointer, brief_json
from stream_verify._core.types import ARRAY, BOOLEAN, OBJECT, Type
from stream_verify._formats.inspect import limits
from stream_verify._formats.inspect.fields import COUNT, STRING, Fields
from stream_verify._formats.inspect.releases import release_of

_VERSIONS = (1, 2)
_LIMIT = Type(
    "a count, or a pair of counts",
    lambda value: (
        COUNT.holds(value) or (ARRAY.holds(value) and len(value) == 2 and all(map(COUNT.holds, value)))
    ),
)


class Entry(NamedTuple):
    """One recorded value of a metric."""

    path: Pointer
    label: str  # its key in the row
    name: str
    group: str | None  # the metric's name, if that has several values
    params: dict[str, Any]
    value: Any


class Row(NamedTuple):
    """The metrics of one scorer and reducer, over the whole value or over one key of it."""

    path: Pointer
    scorer: str
    name: str
    reducer: str | None
    scored_count: int | None
    unscored_count: int | None
    entries: tuple[Entry, ...]


class Header:
    def __init__(self, head: dict[str, Any]) -> None:
        version = head.get("version")
        if version is not None and (type(version) is not int or version not in _VERSIONS):
            message = f"has the log version {brief_json(version)}, and only 1 and 2 are known"
            raise EvidenceError("SCHEMA_UNKNOWN", "", message, ("version",))
        self.fields = log = Fields(head)
        self.status: Any = head.get("status")
        self.is_invalidated: bool = log.optional("invalidated", BOOLEAN, False)

        self.eval = Fields(log.required("eval", OBJECT), ("eval",))
        self.task: str = self.eval.required("task", STRING)
        self.model: str = self.eval.required("model", STRING)
        self.created: str | None = self.eval.optional("created", STRING)
        self.release = release_of(self.eval.object("packages").members.get("inspect_ai"))

        dataset, config = self.eval.object("dataset"), self.eval.object("config")
        self.dataset_name: str | None = dataset.optional("name", STRING)
        self.dataset_size: int | None = dataset.optional("samples", COUNT)
        self.lists_ids = dataset.optional("sample_ids", ARRAY) is not None
        self.epochs: int = config.optional("epochs", COUNT) or 1
        self.limit: int | list[int] | None = config.optional("limit", _LIMIT)
        self.chooses_ids = config.members.get("sample_id") is not None
        self.logs_samples: bool = config.optional("log_samples", BOOLEAN, True)
        self.has_reducers = config.members.get("epochs_reducer") != []

        self.results = log.object("results")
        self.rows = list(map(_row, self.results.objects("scores")))
        refuse_past(limits.ROWS, len(self.rows), "rows of results")


def _row(row: Fields) -> Row:
    name, metrics = row.required("name", STRING), row.object("metrics")
    return Row(
        row.path,
        row.optional("scorer", STRING, name),
        name,
        row.optional("reducer", STRING),
        row.optional("scored_samples", COUNT),
        row.optional("unscored_samples", COUNT),
        tuple(_entry(metrics.object(label), label) for label in metrics.members),
    )


def _entry(entry: Fields, label: str) -> Entry:
    name, group = entry.required("name", STRING), entry.optional("group", STRING)
    return Entry(entry.path, label, name, group, entry.object("params").members, entry.members.get("value"))
