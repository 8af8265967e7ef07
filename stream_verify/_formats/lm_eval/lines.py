"""The lines of a task's samples, a batch at a time, in columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._core.limits import MIB
from stream_verify._core.types import DIGEST, int_between
from stream_verify._formats.lm_eval import limits
from stream_verify._scan.json_file import Rows
from stream_verify._scan.record import (
    ANY,
    clipped,
    column,
    lines_of,
    map_of,
    optional,
    record,
    shaped,
    table_of,
)
from stream_verify._scan.shape import DROP, KEEP, members
from stream_verify._scan.table import Cells
from stream_verify._scan.values import decode_column, decode_column_to_utf8, decode_head

HASHES = ("doc_hash", "prompt_hash", "target_hash")

_COLUMNS = {
    "doc_id": column(clipped(32, int_between(0, limits.DOC_ID))),
    **dict.fromkeys(HASHES, column(clipped(512, DIGEST))),
    **dict.fromkeys(("doc", "target"), column(ANY)),
    **dict.fromkeys(("resps", "filtered_resps"), column(optional(ANY))),
}
_ANY_METRIC = clipped(limits.VALUE_BYTES)
# Every request repeats the prompt, so only the first one's is read.
_REQUESTS = map_of(
    shaped(members({"arg_1": KEEP}, others=DROP)),
    {"gen_args_0": record(arg_0=column(ANY), arg_1=optional(ANY))},
)


class Lines:
    """Some lines of a samples file. A column is decoded when it is first used."""

    TABLE = lines_of(map_of(_ANY_METRIC, {**_COLUMNS, "arguments": _REQUESTS}), allows_blank_lines=True)
    PROMPT: tuple[str, ...] = ("arguments", "gen_args_0", "arg_0")

    def __init__(self, rows: Rows, numbers: Sequence[int]) -> None:
        self.rows = rows
        self.numbers = numbers  # of the lines in their file, or of the items in their array
        self.questions: dict[object, list[Any]] = {}  # what each `ChoiceReading` has made of them
        self._decoded: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, indexes: Sequence[int]) -> Lines:
        if len(indexes) == len(self):
            return self
        columns = tuple(b"\n".join(map(cells.__getitem__, indexes)) for cells in self._cells)
        numbers = [self.numbers[row] for row in indexes]
        rows = self.rows._replace(columns=columns, start=numbers[0], lines=self.rows.lines and numbers)
        return type(self)(rows, numbers)

    def checked_doc_ids(self) -> list[int]:
        self._decoded["doc_id"] = self.TABLE.values(self.rows, "doc_id")
        return self._decoded["doc_id"]

    def check_types(self) -> None:
        """Raise for the first member that is missing or of another type than is declared."""
        for name in (("doc",), ("target",), self.PROMPT):
            if b"" in (cells := self.TABLE.text(self.rows, *name).split(b"\n")):
                line = self.take([cells.index(b"")])
                self.TABLE.rests(line.rows)  # It may lack the object that would hold the member.
                self.TABLE.values(line.rows, *name)
        for hash_name in HASHES:
            self.TABLE.values(self.rows, hash_name)

    def text(self, name: str) -> bytes:
        return self.TABLE.text(self.rows, name)

    def member(self, name: str) -> list[Any]:
        """Its value on each line, or MISSING."""
        if name not in self._decoded:
            if name in _COLUMNS or (name,) == self.PROMPT:
                self._decoded[name] = decode_column(_bounded(self.text(name)))
            else:
                values = [rest.get(name, MISSING) for rest in self.rests.values]
                self._decoded[name] = self.rests.codes.pick(values)
        return self._decoded[name]

    @cached_property
    def rests(self) -> Cells:
        """What is in no column: the filter, the metrics and the requests. Many lines have the same."""
        return Cells(_bounded(self.TABLE.text(self.rows)))

    @cached_property
    def targets(self) -> Cells:
        """Each as Python's `str` gives it. In 0.4.3 a target is written before that conversion."""
        targets = Cells(_bounded(self.text("target")))
        targets.values = [value if value is MISSING else str(value) for value in targets.values]
        return targets

    @cached_property
    def prompts(self) -> list[Any]:
        """Of each line's first request. One that is a string is given as UTF-8."""
        return decode_column_to_utf8(_bounded(self.TABLE.text(self.rows, *self.PROMPT)))

    @cached_property
    def likelihoods(self) -> list[list[float]]:
        """On each line, the log-likelihood that each request gave."""
        return [[float(response[0]) for response in each] for each in self.member("filtered_resps")]

    def field(self, row: int, name: Any) -> Any:
        """A member of a line's document, or None."""
        document = self.member("doc")[row]
        return document.get(name) if type(document) is dict and type(name) is str else None

    def as_written(self, answer: Any) -> Any:
        """lm-eval writes every answer to a samples file as a string."""
        return str(answer)

    def request_codes(self) -> Iterable[int]:
        """For each line a number. Lines with the same number have the same continuations."""
        return self.rests.codes

    def continuations(self, row: int, count: int) -> list[Any]:
        """The texts that a line's first `count` requests have the model score. A missing one is empty."""
        requests = self.rests[row]["arguments"]
        return [requests.get(f"gen_args_{index}", {}).get("arg_1", "") for index in range(count)]

    @cached_property
    def _cells(self) -> list[list[bytes]]:
        return [text.split(b"\n") for text in self.rows.columns]


class ListedLines(Lines):
    """The same as items of an array, as `simple_evaluate` returns them. There each request is a list."""

    TABLE = table_of(map_of(_ANY_METRIC, {**_COLUMNS, "arguments": column(ANY)}))
    PROMPT = ("arguments",)

    @classmethod
    def of(cls, rows: Rows) -> ListedLines:
        lines = cls(rows, range(rows.start, rows.start + rows.columns[-1].count(b"\n") + 1))
        if not all(type(rest) is dict for rest in lines.rests.values):
            cls.TABLE.rests(rows)
        return lines

    @cached_property
    def prompts(self) -> list[Any]:
        prompts = (self._argument(row, 0, 0) for row in range(len(self)))
        return [prompt.encode() if type(prompt) is str else prompt for prompt in prompts]

    def as_written(self, answer: Any) -> Any:
        return answer

    def request_codes(self) -> Iterable[int]:
        return range(len(self))

    def continuations(self, row: int, count: int) -> list[Any]:
        return [self._argument(row, request, 1) or "" for request in range(count)]

    def _argument(self, row: int, request: int, place: int) -> Any:
        """When lm-eval saves samples to files, it turns the lists into objects, also in what it returned."""
        requests = self.member("arguments")[row]
        with suppress(TypeError, LookupError):
            if type(requests) is list:
                return requests[request][place]
            return requests[f"gen_args_{request}"][f"arg_{place}"]
        return None


def _bounded(text: bytes) -> bytes:
    """A few bytes of JSON can make a large object, so a long cell must keep the limit on values."""
    if len(text) > MIB:
        decode_head(max(text.split(b"\n"), key=len), "")
    return text
