"""One log, as the rules see it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.text import Pointer
from stream_verify._formats.inspect import limits
from stream_verify._formats.inspect.fields import STRING, Fields
from stream_verify._formats.inspect.header import Header
from stream_verify._formats.inspect.samples import Epochs, Sample, Tables, name_samples


class Record(NamedTuple):
    """The reductions of one scorer and reducer: for each case, one value for all its epochs."""

    path: Pointer
    scorer: str
    reducer: str | None
    ids: list[str]
    values: list[Any]


class Log:
    """`head` has the members of a `.json` log. Only a finished `.eval` log has the other two arguments."""

    def __init__(
        self, head: dict[str, Any], tables: Tables, start: Any = None, *, needs_summaries: bool = False
    ) -> None:
        self.header = header = Header(head)
        if tables.fault:
            raise tables.fault
        self.tables = tables
        self.start = None if start is None else Fields(start).object("eval")
        self.needs_summaries = needs_summaries
        self.has_samples = header.logs_samples or bool(tables.cases)
        header.fields.objects("samples")  # It was streamed if it is an array, and is refused here if not.

        records = header.fields.objects("reductions") + header.results.objects("sample_reductions")
        refuse_past(limits.ROWS, len(records), "reductions records")
        self.records = [self._record(record) for record in records]

        # The IDs of the cases that went alike
        self.cases: defaultdict[Epochs, list[str]] = defaultdict(list)
        for case_id, samples in tables.cases.items():
            samples.sort(key=attrgetter("epoch"))
            self.cases[tuple(samples)].append(case_id)
        self._refuse_repeats()

    def _refuse_repeats(self) -> None:
        for epochs, ids in self.cases.items():
            for before, sample in pairwise(epochs):
                if before.epoch == sample.epoch:
                    message = f"has the sample {name_samples([(ids[0], sample.epoch)])} twice"
                    raise EvidenceError("DUPLICATE_VALUE", "", message, ("samples",))

    def _record(self, record: Fields) -> Record:
        record.objects("samples")
        scorer, reducer = record.required("scorer", STRING), record.optional("reducer", STRING)
        return Record(record.path, scorer, reducer, *self.tables.reductions[record.path])

    def scorers(self) -> list[str]:
        """The names of the samples' scores."""
        return list(
            dict.fromkeys(name for epochs in self.cases for sample in epochs for name in sample.scores)
        )

    def present_samples(self) -> set[tuple[str, int]]:
        return {
            (case_id, sample.epoch) for case_id, samples in self.tables.cases.items() for sample in samples
        }

    def count_samples(self, holds: Callable[[Sample], object]) -> int:
        return sum(len(ids) for epochs, ids in self.cases.items() for sample in epochs if holds(sample))

    def name_samples(self, holds: Callable[[Sample], object]) -> str:
        return name_samples(
            (case_id, sample.epoch)
            for epochs, ids in self.cases.items()
            for sample in filter(holds, epochs)
            for case_id in ids
        )
