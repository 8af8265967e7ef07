"""What is kept of the samples and of a log's other long lists, as their batches come from the scanner.

A *case* is a sample ID, and has one sample for each epoch. A sample's *row* is its number in file order.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from stream_verify._core.findings import EvidenceError, past_limit, refuse_past
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import Pointer, name_some, quote
from stream_verify._formats.inspect import limits, questions, records
from stream_verify._formats.inspect.columns import GivenScores, Metadata, PackedValues, add_scores
from stream_verify._formats.inspect.events import ScoreEvents
from stream_verify._formats.interface import Handoff
from stream_verify._runs.builder import RunBuilder, text_digest
from stream_verify._scan.json_file import Rows
from stream_verify._scan.record import Record, Table
from stream_verify._scan.table import Cells, Column
from stream_verify._scan.values import decode_column

_MOST_USAGE = 2**63  # so that every sum fits a float

Usage = dict[str, dict[str, float]]  # by the name of a model or role, and a field such as `input_tokens`
_Reduced = tuple[Column, PackedValues]
CheckNames = Callable[[list[Any], list[int]], None]  # is given the IDs and epochs of a batch of samples


class SampleList:
    """The samples, or another list that names samples: the summaries or the early stops."""

    def __init__(self) -> None:
        self.cases, self.epochs = Column(), Column()  # A case is given by the code of its ID.
        self.scores: dict[str, GivenScores] = {}
        self.errored: set[int] = set()

    def __len__(self) -> int:
        return len(self.cases)


class Tables:
    """The long lists of one log, in either container."""

    def __init__(self, handoff: Handoff, metadata_keys: Iterable[str]) -> None:
        self._with_texts = handoff.texts is not None
        self._with_answers = self._with_texts or handoff.with_responses
        self.builder = RunBuilder(handoff.texts)
        self.samples, self.summaries, self.early_stops = SampleList(), SampleList(), SampleList()
        self.samples.cases = self.builder.case_codes
        self.events = ScoreEvents()
        self.invalidated: list[int] = []
        self.limits_hit: Counter[str] = Counter()
        self.has_retries = self.lacks_images = False
        self.needs_summaries = False  # Only a finished `.eval` log has them.
        self.metadata = {key: Metadata() for key in metadata_keys}
        self.usage: dict[str, Usage] = {"model_usage": {}, "role_usage": {}}
        self.planned_cases = Column()
        # The cases and values of each reduction, by its place in the log
        self.reduced: dict[Pointer, _Reduced] = defaultdict(lambda: (Column(), PackedValues()))

        self.sample_table = records.sample_table(self.metadata, with_answers=self._with_answers)
        # The first error in a row. It is raised after the header is checked, so that an unsupported
        # version is reported first.
        self.fault: EvidenceError | None = None
        self._kept_bytes = 0

    def case_id(self, case: int) -> str:
        return self.builder.ids[case].decode()

    def name_samples(self, samples: Iterable[tuple[int, int]]) -> str:
        """The first few of some cases with their epochs, for a message."""
        return name_some(f"{quote(self.case_id(case))} epoch {epoch}" for case, epoch in samples)

    def name_rows(self, rows: Iterable[int], among: SampleList | None = None) -> str:
        samples = self.samples if among is None else among
        return self.name_samples((samples.cases[row], samples.epochs[row]) for row, _ in groupby(rows))

    def take(self, rows: Rows, check_names: CheckNames = lambda ids, epochs: None) -> None:
        """`rows.table` is the place that the list has in a `.json` log."""
        refuse_past(limits.SAMPLES, rows.start + rows.columns[0].count(b"\n") + 1, "samples")
        try:
            if not self.fault and rows.table == ("samples",):
                self._take_samples(rows, check_names)
            elif not self.fault:
                self._take_other(rows)
        except EvidenceError as fault:
            if fault.finding.code == "LIMIT_EXCEEDED":
                raise
            self.fault = fault.with_traceback(None)

    def _take_other(self, rows: Rows) -> None:
        self._count_kept(rows.columns)
        if rows.table == ("summaries",):
            rests, summaries = self._take_names(records.SUMMARIES, rows, self.summaries), self.summaries
            has_error = Column(rest["error"] is not None for rest in rests.values).take(rests.codes)
            summaries.errored.update(rows.start + index for index in has_error.nonzero_rows())
            add_scores(summaries.scores, rows.table, rows.start, records.SUMMARIES.values(rows, "scores"))
        elif rows.table[-1] == "early_stops":
            self._take_names(records.EARLY_STOPS, rows, self.early_stops)
        elif rows.table[-1] == "sample_ids":
            self.planned_cases.extend(self.builder.id_codes(records.PLANNED_IDS.values(rows)))
        else:
            records.REDUCED_VALUES.rests(rows)
            cases, values = self.reduced[rows.table[:-1]]
            cases.extend(self.builder.id_codes(records.REDUCED_VALUES.values(rows, "sample_id")))
            values.extend(records.REDUCED_VALUES.values(rows, "value"))

    def _take_names(self, table: Table, rows: Rows, samples: SampleList) -> Cells:
        rests = table.rests(rows)
        samples.cases.extend(self.builder.id_codes(table.values(rows, "id")))
        samples.epochs.extend(Column(table.values(rows, "epoch")))
        return rests

    def _take_samples(self, rows: Rows, check_names: CheckNames) -> None:
        table = self.sample_table
        of_metadata = {key: table.text(rows, "metadata", key) for key in self.metadata}
        self._count_kept([table.text(rows, "scores"), *of_metadata.values()])
        rests, ids, epochs = table.rests(rows), table.values(rows, "id"), table.values(rows, "epoch")
        check_names(ids, epochs)
        scores, targets = table.values(rows, "scores"), decode_column(table.text(rows, "target"))
        self.builder.add_attempts(ids, epochs, **self._take_texts(rows, scores, targets))
        self.samples.epochs.extend(Column(epochs))
        add_scores(self.samples.scores, rows.table, rows.start, scores)

        events, early = table.values(rows, "events"), table.cells(rows, "transcript", "events")
        for index, found in enumerate(events):
            self.events.compare(rows.start + index, scores[index], found or early[index], targets[index])
        for row, rest in enumerate(rests.codes.pick(rests.values), rows.start):
            self._take_rest(row, rest)
        for key, metadata in self.metadata.items():
            metadata.codes.extend(metadata.texts.add_lines(of_metadata[key]))
        for kind, sums in self.usage.items():
            cells = Cells(table.text(rows, kind))
            add_usage(sums, zip(cells.values, cells.codes.counts(), strict=True))
            count = len(sums) + sum(map(len, sums.values()))
            refuse_past(limits.USAGE_FIELDS, count, "models or roles, and fields of their usage")

    def _take_texts(self, rows: Rows, scores: list[Any], targets: list[Any]) -> dict[str, bytes]:
        """Returns the digests that the builder takes."""
        table = self.sample_table
        inputs, choices = (decode_column(table.text(rows, name)) for name in ("input", "choices"))
        attachments = table.text(rows, "attachments").split(b"\n")
        self.lacks_images |= questions.REMOVED_IMAGE in table.text(rows, "input")
        of_questions = map(questions.digest_question, inputs, choices, targets, attachments)
        digests = {"questions": b"".join(of_questions)}
        if self._with_answers:
            responses = list(map(questions.response_of, decode_column(table.text(rows, "output"))))
            digests["responses"] = b"".join(map(text_digest, map(str.encode, responses)))
            digests["answers"] = b"".join(map(questions.digest_answer, scores, responses))
            if self._with_texts:
                self.builder.add_texts(map(questions.shown_texts, inputs, choices, targets, responses))
        return digests

    def _take_rest(self, row: int, rest: Record) -> None:
        if (error := rest["error"]) is not None:
            self.samples.errored.add(row)
            self.builder.add_error(row, str(error.get("message") if type(error) is dict else error))
        if rest["invalidation"] is not None:
            self.invalidated.append(row)
        if rest["limit"]:
            self.limits_hit[rest["limit"]["type"] or "unnamed"] += 1
        self.has_retries |= bool(rest["error_retries"])

    def _count_kept(self, columns: Iterable[bytes]) -> None:
        self._kept_bytes += sum(map(len, columns))
        if self._kept_bytes > limits.KEPT_BYTES:
            raise past_limit(f"{describe_bytes(limits.KEPT_BYTES)} of scores, IDs and metadata")


def add_usage(sums: Usage, usages: Iterable[tuple[object, int]]) -> Usage:
    """Add to `sums` each of `usages`, which comes with how often it occurs."""
    for usage, count in usages:
        for name, fields in usage.items() if type(usage) is dict else ():
            totals = sums.setdefault(name, {})
            for field, amount in fields.items() if type(fields) is dict else ():
                if type(amount) in (int, float) and -_MOST_USAGE < amount < _MOST_USAGE:
                    totals[field] = totals.get(field, 0) + amount * count
    return sums
