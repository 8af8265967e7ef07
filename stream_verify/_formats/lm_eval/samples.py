"""Stream one task's samples file. Each line is checked as it goes by, and only its numbers are kept."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from stream_verify._core import types
from stream_verify._core.findings import MISSING, EvidenceError, Findings, refuse_past
from stream_verify._core.text import Pointer
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.aggregations import AGGREGATIONS, WRONG_SHAPE, aggregation_name
from stream_verify._formats.lm_eval.hashes import Hashes, digest_of_prompt
from stream_verify._formats.lm_eval.line_scores import Line, check_line_score, scorer_of
from stream_verify._formats.lm_eval.results import Task
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.damage import reading
from stream_verify._scan.json_file import Rows, scan_json
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, KEEP, Shape, clip, in_column, lines, members, table
from stream_verify._scan.table import hash_indented
from stream_verify._scan.values import decode_column, decode_column_to_utf8, decode_filled_column

DIGEST_BYTES = 32
_START_OF_LINE = 64  # bytes, enough to show its doc_id
_ANYTHING = types.Type("a value", lambda _: True)
_REQUIRED: dict[Pointer, types.Type] = {
    ("doc_id",): types.int_between(0, limits.DOC_ID),
    **{(name,): types.DIGEST for name in ("doc_hash", "prompt_hash", "target_hash")},
    **{(name,): _ANYTHING for name in ("doc", "target")},
    ("arguments",): types.OBJECT,
    ("arguments", "gen_args_0"): types.OBJECT,
    ("arguments", "gen_args_0", "arg_0"): _ANYTHING,
}


def _selection(for_scoring: Shape) -> Selection:
    """Every request repeats the prompt, and only the first is read. Any other member may be a metric."""
    first_request = members({"arg_0": in_column(0, KEEP), "arg_1": for_scoring}, others=DROP)
    arguments = members({"gen_args_0": first_request}, others=members({"arg_1": for_scoring}, others=DROP))
    named = {
        "doc": in_column(1, KEEP),
        "target": KEEP,
        "arguments": arguments,
        "resps": DROP,
        "filtered_resps": for_scoring,
    }
    return Selection(
        lines(table({}, named, others=clip(limits.VALUE_BYTES))), limits.SCANNING, allows_nan=True
    )


_SCORED, _UNSCORED = _selection(KEEP), _selection(DROP)


class Values:
    """One metric's values under one filter, each as the two numbers that its aggregation reads."""

    def __init__(self, aggregation_name: str | None) -> None:
        self.aggregation_name = aggregation_name
        self.aggregation = AGGREGATIONS.get(aggregation_name or "mean")  # None once it cannot be applied
        self.rows = array("I")  # which of the filter's lines have a value
        self.firsts, self.seconds = array("d"), array("d")

    def add(self, row: int, value: Any) -> None:
        self.rows.append(row)
        if self.aggregation:
            try:
                first, second = self.aggregation.read(value)
            except WRONG_SHAPE:
                self.aggregation = None
            else:
                self.firsts.append(first)
                self.seconds.append(second)


class FilterLines:
    """The lines of one filter, in the order of the file."""

    def __init__(self) -> None:
        self.doc_ids = array("I")
        self.line_numbers = array("I")
        self.doc_hashes = bytearray()
        self.values: dict[str, Values] = {}  # of each claimed metric


class Samples:
    def __init__(self, task: Task, findings: Findings, lines_before: int) -> None:
        self.findings = findings  # of the samples file
        self.filters = {name: FilterLines() for name in task.filters}
        self.hashes = Hashes(findings)
        self.line_count = 0
        self.lines_rescored = 0
        self.unclaimed: tuple[int, Any] | None = None  # the first line that lists a metric with no claim
        self._task = task
        self._scorer = scorer_of(task)
        self._lines_before = lines_before  # in the run's other files
        self._occurrences: Counter[int] = Counter()
        self._last_line = b""
        for claim in task.claims:
            if claim.filter in self.filters:
                self.filters[claim.filter].values[claim.metric] = Values(aggregation_name(task, claim.metric))

    def read(self, reader: HashingReader, file: File) -> None:
        try:
            with reading(reader, file) as chunks:
                selection = _SCORED if self._scorer else _UNSCORED
                scan_json(self._noting_last_line(chunks, file.entry.size), file, selection, self._take)
        except EvidenceError as error:
            doc_id = re.match(rb'\{\s*"doc_id":\s*(\d+),', self._last_line)
            if error.finding.code != "FILE_CUT_OFF" or not doc_id:
                raise
            message = f"{error.finding.message}, in the line of doc_id {int(doc_id[1])}"
            raise EvidenceError("FILE_CUT_OFF", file.path, message, line=error.finding.line) from None

    def _noting_last_line(self, chunks: Iterator[bytes], bytes_left: int) -> Iterator[bytes]:
        for chunk in chunks:
            start = chunk.rfind(b"\n", 0, bytes_left - 1) + 1  # A newline at the very end starts no line.
            bytes_left -= len(chunk)
            so_far = b"" if start else self._last_line
            self._last_line = (so_far + chunk[start : start + _START_OF_LINE])[:_START_OF_LINE]
            yield chunk

    def _take(self, rows: Rows) -> None:
        """Each step takes the whole batch before the next begins, which is quicker."""
        prompts, batch = decode_column_to_utf8(rows.columns[0]), decode_filled_column(rows.columns[2])
        digests = list(map(digest_of_prompt, prompts))
        documents = zip(decode_column(rows.columns[1]), hash_indented(rows.columns[1], sha256), strict=True)
        for line, prompt, digest, (doc, doc_digest) in zip(batch, prompts, digests, documents, strict=True):
            line.update({} if doc is MISSING else {"doc": doc})
            self.line_count += 1
            if MISSING in (prompt, doc):
                self._refuse(line)
            # It came in a column of its own, so that no `str` is made of it.
            line["arguments"]["gen_args_0"]["arg_0"] = prompt
            try:
                self._add(line, self.line_count, digest, doc_digest.hex())
            except WRONG_SHAPE:
                self._refuse(line)
                raise
        if self._scorer:
            for number, line in enumerate(batch, rows.start + 1):
                self.lines_rescored += check_line_score(self._scorer, self._task, line, number, self.findings)
        refuse_past(limits.LINES, self._lines_before + self.line_count, "lines in a run", self.findings.file)

    def _add(self, line: Line, number: int, prompt_digest: str | None, doc_digest: str) -> None:
        doc_id, doc_hash = line["doc_id"], bytes.fromhex(line["doc_hash"])
        if type(doc_id) is not int or len(doc_hash) != DIGEST_BYTES:
            raise ValueError
        kept = self._filter_of(line, number)
        row = len(kept.doc_ids)
        kept.doc_ids.append(doc_id)
        kept.line_numbers.append(number)
        kept.doc_hashes += doc_hash
        for metric, values in kept.values.items():
            if metric in line:
                values.add(row, line[metric])
        for metric in line["metrics"] if type(line.get("metrics")) is list else ():
            if str(metric) not in kept.values:
                self.unclaimed = self.unclaimed or (number, metric)
        self.hashes.check_line(line, number, prompt_digest, doc_digest)

    def _refuse(self, line: Line) -> None:
        """L3: each line is an object with these members. This names the one that could not be used."""
        file, number = self.findings.file, self.line_count
        for path, wanted in _REQUIRED.items():
            value: Any = line
            for step in path:
                if step not in value:
                    raise EvidenceError("MEMBER_MISSING", file, "is missing", path, line=number)
                value = value[step]
            if not wanted.holds(value):
                message = f"must be {wanted.description}"
                raise EvidenceError("VALUE_INVALID", file, message, path, recorded=value, line=number)

    def _filter_of(self, line: Line, number: int) -> FilterLines:
        """L5: before 0.4.7 lines name no filter, and a document's lines are in the order of the filters."""
        names = self._task.filters
        if "filter" in line:
            name = line["filter"]
        elif len(names) == 1:
            name = names[0]
        else:
            self._occurrences[line["doc_id"]] += 1
            name = names[min(self._occurrences[line["doc_id"]], len(names)) - 1]
        if type(name) is not str or name not in self.filters:
            message = "is not one of the task's filters"
            details: dict[str, Any] = {"recorded": name, "expected": list(names), "line": number}
            raise EvidenceError("VALUE_INVALID", self.findings.file, message, ("filter",), **details)
        return self.filters[name]
