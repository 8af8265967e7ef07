"""What the steps of one verification share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from stream_verify._meter.crew import Crew
from stream_verify._meter.meter import WORTH_A_THREAD, Meter
from stream_verify._model.findings import Findings, Refusal
from stream_verify._model.frozen import replace
from stream_verify._readers.json_file import read_json, sieve_file
from stream_verify._readers.values import decode_head
from stream_verify._rules.schema import HEADING_ONLY, check_schema, kind_of
from stream_verify._sieve.choice import Selection
from stream_verify._sources.interface import File, Source
from stream_verify._sources.inventory import Inventory
from stream_verify._verify.allowance import Allowance, Overdrawn, Tab

if TYPE_CHECKING:
    from stream_verify._rules.rows import RowLists

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

Progress = Callable[[int, int], None]  # bytes read, and bytes in all


class OtherKind(Exception):
    """The report's `schema_version` contradicts the guess that was made from its name."""

    def __init__(self, kind: str) -> None:
        self.kind = kind


class Run:
    def __init__(self, source: Source, report_name: str, crew: Crew, progress: Progress | None) -> None:
        self.source = source
        self.report_name = report_name
        self.inventory = Inventory(source)
        self.meter = Meter(source, crew, self._count_read)
        self._allowance = Allowance(crew)
        self._crew = crew
        self._progress = progress
        self._bytes_read = 0

    def start_over(self) -> None:
        """Forget all but the report's hash, which its second read must match."""
        for path in self.meter.hashes.keys() - {self.report_name}:
            del self.meter.hashes[path]
        self.inventory = Inventory(self.source)
        self._allowance = Allowance(self._crew)

    def tab(self, file: File) -> closing[Tab]:
        return closing(Tab(self._allowance, file.path))

    def map(self, work: Callable[[_Item], _Value], items: Sequence[_Item]) -> Iterator[_Value]:
        return self._crew.map(work, items) if self._files_are_large() else map(work, items)

    def sharing_threads(self) -> AbstractContextManager[None]:
        """Small files are mostly Python's work, which threads cannot share. Only their hashing moves."""
        is_worth_it = self.inventory.size > WORTH_A_THREAD and not self._files_are_large()
        return self.meter.hashing_behind() if is_worth_it else nullcontext()

    def _files_are_large(self) -> bool:
        return self.inventory.size > self.inventory.file_count * WORTH_A_THREAD

    def guessing(self, file: File, kind: str) -> AbstractContextManager[None]:
        return self._guessing(file, kind) if file.path == self.report_name else nullcontext()

    @contextmanager
    def _guessing(self, report: File, kind: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            # Read as the wrong kind, a report's long lists are just values that are too large.
            if refusal.finding.code == "LIMIT_EXCEEDED":
                self.check_guess(read_json(self.meter, report, HEADING_ONLY), report, kind)
            raise

    def check_guess(self, head: dict[str, Any], file: File, kind: str) -> None:
        if file.path == self.report_name and (actual := kind_of(head)) and actual != kind:
            raise OtherKind(actual)

    def read_summary(
        self, file: File | None, kind: str, selection: Selection, lists: RowLists, findings: Findings
    ) -> dict[str, Any] | None:
        """None after a finding that says why not."""
        if file is not None:
            with reporting(findings), self.guessing(file, kind):
                with self.tab(file) as tab, closing(lists):
                    text = sieve_file(self.meter, file, selection, tab.charging(lists.take))
                    tab.charge_for_head(text)
                head = decode_head(text, file.path)
                self.check_guess(head, file, kind)
                if check_schema(head, kind, findings):
                    return head
        return None

    def _count_read(self, count: int) -> None:
        if self._progress:
            self._bytes_read += count
            self._progress(self._bytes_read, self.inventory.size)


@contextmanager
def reporting(findings: Findings) -> Iterator[None]:
    """A refusal ends the work on one file, and the others go on."""
    try:
        yield
    except Overdrawn:
        raise
    except Refusal as refusal:
        findings.add(replace(refusal.finding, file=refusal.finding.file or findings.file))
