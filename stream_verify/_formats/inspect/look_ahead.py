"""What must be known of a file before the one pass that verifies it. Nothing that is read here is trusted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile

from stream_verify._core.findings import EvidenceError
from stream_verify._formats.inspect.container import HEADER, START, SUMMARIES, Directory
from stream_verify._formats.inspect.limits import JSON_LIMITS
from stream_verify._formats.inspect.shapes import only, selection
from stream_verify._io.interface import File, Source, Stream
from stream_verify._io.random_access import random_access
from stream_verify._io.reader import CHUNK_BYTES
from stream_verify._scan.json_file import Rows, scan_json
from stream_verify._scan.shape import DROP, KEEP, clip, entries, table
from stream_verify._scan.values import decode, decode_column

_LOG_KEYS = selection(only(status=clip(2), eval=only(task=clip(2), model=clip(2))))
# Tables, because their rows come at once, where the head would come only at the end of a long file.
_OUTLINE = selection(
    only(
        eval=only(packages=entries(clip(256))),
        results=only(scores=table({"metrics": KEEP}, {}, others=DROP)),
        samples=table({}, {}, others=DROP),
    ),
    JSON_LIMITS._replace(batch_bytes=1),
)


def has_log_keys(source: Source, file: File) -> bool:
    with closing(source.open(file)) as stream:
        head = decode(scan_json(_chunks(stream), file, _LOG_KEYS))
    return "status" in head and type(head.get("eval")) is dict and head["eval"].keys() == {"task", "model"}


def has_log_members(source: Source, file: File) -> bool:
    with random_access(source, file) as span:
        directory = Directory(span, file.path)
    return bool(directory.find(START) or (directory.find(HEADER) and directory.find(SUMMARIES)))


class Outline:
    """The metadata keys that metrics name, which the scanner must keep of each sample; and the producer."""

    def __init__(self) -> None:
        self.metadata_keys: set[str] = set()
        self.producer: object = None
        self._tables_seen: set[str | int] = set()

    def read_json(self, source: Source, file: File) -> None:
        with closing(source.open(file)) as stream:
            self._scan(_chunks(stream), file)

    def read_zip(self, directory: Directory, file: File) -> None:
        if header := directory.find(HEADER) or directory.find(START):
            self._scan(directory.content(header), file)

    def _scan(self, chunks: Iterator[bytes], file: File) -> None:
        wanted = takewhile(lambda _: not {"results", "samples"} <= self._tables_seen, chunks)
        with suppress(
            EvidenceError
        ):  # Either it was stopped here, or the real pass will meet the same fault.
            scan_json(wanted, file, _OUTLINE, self._take)

    def _take(self, rows: Rows) -> None:
        part = rows.table[0]
        if part == "eval":
            self.producer = dict(zip(*map(decode_column, rows.columns), strict=True)).get(
                "inspect_ai", self.producer
            )
        elif part == "results":
            self.metadata_keys.update(metadata_keys_in(decode_column(rows.columns[0])))
        if part != "samples" or "results" in self._tables_seen:
            self._tables_seen.add(part)


def metadata_keys_in(metrics: list[object]) -> Iterator[str]:
    """At any depth, because one metric can hold another."""
    values = list(metrics)
    while values:
        if isinstance(value := values.pop(), dict):
            yield from (value[name] for name in ("cluster", "group_key") if type(value.get(name)) is str)
            values += value.values()


def _chunks(stream: Stream) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")
