"""What must be known of a file before the one pass that verifies it. Nothing that is read here is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile

from stream_verify._core.findings import EvidenceError
from stream_verify._formats.inspect.container import HEADER, START, SUMMARIES, Container
from stream_verify._formats.inspect.limits import JSON_LIMITS
from stream_verify._formats.inspect.records import SHARDS, selection
from stream_verify._io.interface import File, Source, Stream
from stream_verify._io.random_access import random_access
from stream_verify._io.reader import CHUNK_BYTES
from stream_verify._scan.json_file import Rows, scan_json
from stream_verify._scan.record import ANY, clipped, column, record, shaped, table_of
from stream_verify._scan.shape import clip, entries
from stream_verify._scan.values import decode, decode_column, decode_head

_LOG_KEYS = selection(record(status=clipped(2), eval=record(task=clipped(2), model=clipped(2))).shape)
_MERGED = record(eval=record(shards=SHARDS))
# Tables, because their rows come at once, where the head would come only at the end of a long file.
_OUTLINE = selection(
    record(
        eval=record(packages=shaped(entries(clip(256)))),
        results=record(scores=table_of(record(metrics=column(ANY)))),
        samples=table_of(record()),
    ).shape,
    JSON_LIMITS._replace(batch_bytes=1),
)


def has_log_keys(source: Source, file: File) -> bool:
    with closing(source.open(file)) as stream:
        head = decode(scan_json(_chunks(stream), file, _LOG_KEYS))
    return "status" in head and type(head.get("eval")) is dict and head["eval"].keys() == {"task", "model"}


def has_log_members(source: Source, file: File) -> bool:
    with random_access(source, file) as span:
        found = Container(span, file.path).others
    return START in found or (HEADER in found and SUMMARIES in found)


def merged_shards(source: Source, file: File) -> dict[str, int | None]:
    """For an `.eval` log that was merged from shards, the size of each part by its `folder/name`."""
    with random_access(source, file) as span:
        head = scan_json(Container(span, file.path).header_content(), file, selection(_MERGED.shape))
    shards = _MERGED.read(decode_head(head, file.path), file.path)["eval"]["shards"]
    return {f"{part['shard']}/{part['log']}": part["size"] for part in shards["ledger"]} if shards else {}


class Outline:
    """The metadata keys that metrics name, which the scanner must keep of each sample; and the producer."""

    def __init__(self) -> None:
        self.metadata_keys: set[str] = set()
        self.producer: object = None
        self._tables_seen: set[str | int] = set()

    def read_json(self, source: Source, file: File) -> None:
        with closing(source.open(file)) as stream:
            self._scan(_chunks(stream), file)

    def read_zip(self, container: Container, file: File) -> None:
        with suppress(EvidenceError):  # The real pass will meet the same fault.
            self._scan(container.header_content(), file)

    def _scan(self, chunks: Iterator[bytes], file: File) -> None:
        wanted = takewhile(lambda _: not {"results", "samples"} <= self._tables_seen, chunks)
        with suppress(EvidenceError):  # It was stopped here, or the real pass will meet the same fault.
            scan_json(wanted, file, _OUTLINE, self._take)

    def _take(self, rows: Rows) -> None:
        part = rows.table[0]
        if part == "eval":
            packages = dict(zip(*map(decode_column, rows.columns), strict=True))
            self.producer = packages.get("inspect_ai", self.producer)
        elif part == "results":
            self.metadata_keys.update(metadata_keys_in(decode_column(rows.columns[0])))
        if part != "samples" or "results" in self._tables_seen:
            self._tables_seen.add(part)


def metadata_keys_in(metrics: Iterable[object]) -> Iterator[str]:
    """The keys that these group or cluster by, at any depth, because one metric can hold another."""
    values = list(metrics)
    while values:
        if isinstance(value := values.pop(), dict):
            yield from (value[name] for name in ("cluster", "group_key") if type(value.get(name)) is str)
            values += value.values()


def _chunks(stream: Stream) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")
