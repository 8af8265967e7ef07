"""What the steps of one verification share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from stream_verify._core.findings import EvidenceError, Findings
from stream_verify._formats.evalarc.inventory import Inventory
from stream_verify._formats.evalarc.schema import HEADING_ONLY, check_schema, kind_of
from stream_verify._formats.evalarc.steps.allowance import Allowance, AllowanceSpent
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.choice import Selection
from stream_verify._scan.json_file import Rows, Sieving, read_json, sieving
from stream_verify._scan.values import decode_head

if TYPE_CHECKING:
    from stream_verify._formats.evalarc.rows import RowLists


class OtherKind(Exception):
    """The report's `schema_version` contradicts the guess that was made from its name."""

    def __init__(self, kind: str) -> None:
        self.kind = kind


class Run:
    def __init__(self, reader: HashingReader, report_name: str) -> None:
        self.source = reader.source
        self.report_name = report_name
        self.inventory = Inventory(self.source)
        self.reader = reader
        self.allowance = Allowance()

    def start_over(self) -> None:
        """Forget all but the report's hash, which its second read must match."""
        for path in self.reader.hashes.keys() - {self.report_name}:
            del self.reader.hashes[path]
        self.inventory = Inventory(self.source)
        self.allowance.refund(self.report_name)

    def sharing_threads(self) -> AbstractContextManager[None]:
        return nullcontext()

    def guessing(self, file: File, kind: str) -> AbstractContextManager[None]:
        return self._guessing(file, kind) if file.path == self.report_name else nullcontext()

    @contextmanager
    def _guessing(self, report: File, kind: str) -> Iterator[None]:
        try:
            yield
        except EvidenceError as fault:
            # Read as the wrong kind, a report's long lists are just values that are too large.
            if fault.finding.code == "LIMIT_EXCEEDED":
                self.check_guess(read_json(self.reader, report, HEADING_ONLY), report, kind)
            raise

    def check_guess(self, head: dict[str, Any], file: File, kind: str) -> None:
        if file.path == self.report_name and (actual := kind_of(head)) and actual != kind:
            raise OtherKind(actual)

    def finish(self, begun: Sieving, file: File, take_rows: Callable[[Rows], None] = lambda _: None) -> bytes:
        """`begun.finish`, paid for."""
        head = begun.finish(self.allowance.paying_for(file.path, take_rows))
        self.allowance.pay_for_head(file.path, head)
        return head

    def read_summary(
        self, file: File | None, kind: str, selection: Selection, lists: RowLists, findings: Findings
    ) -> dict[str, Any] | None:
        """None after a finding that says why not."""
        if file is not None:
            with reporting(findings), self.guessing(file, kind):
                with sieving(self.reader, file, selection) as summary, closing(lists):
                    text = self.finish(summary, file, lists.take)
                head = decode_head(text, file.path)
                self.check_guess(head, file, kind)
                if check_schema(head, kind, findings):
                    return head
        return None


@contextmanager
def reporting(findings: Findings) -> Iterator[None]:
    """A refusal ends the work on one file, and the others go on."""
    try:
        yield
    except AllowanceSpent:
        raise
    except EvidenceError as refusal:
        findings.add(replace(refusal.finding, file=refusal.finding.file or findings.file))
        refusal.__traceback__ = None  # From Python 3.12 it is a cycle, which would keep the file's sieve.
