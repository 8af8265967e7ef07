"""One task's samples. Each batch of lines is checked as it goes by, and only numbers and digests are kept."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from stream_verify._core.findings import MISSING, EvidenceError
from stream_verify._formats.interface import Handoff
from stream_verify._formats.lm_eval.aggregations import LineValues
from stream_verify._formats.lm_eval.answers import answer_column, texts_of
from stream_verify._formats.lm_eval.filters import filter_check
from stream_verify._formats.lm_eval.hashes import check_hashes, joined_hashes
from stream_verify._formats.lm_eval.line_findings import LineFindings
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.lm_eval.scoring import metric_check
from stream_verify._formats.lm_eval.tasks import Task
from stream_verify._formats.patterns import Patterns
from stream_verify._runs.builder import RunBuilder
from stream_verify._scan.table import Column, digest_cells


class FilterLines:
    """What is kept of the lines of one filter, in the order of the file."""

    def __init__(self, task: Task, name: str, patterns: Patterns) -> None:
        metrics = [claim.metric for claim in task.claims if claim.filter == name]
        self.doc_ids = array("I")
        self.line_numbers = array("I")
        # Digests, where they are needed: of each line's answer, and of what it shares with other filters
        self.answers, self.shared = array("Q"), array("Q")
        self.values = {metric: LineValues(task.aggregation(metric)) for metric in metrics}
        self.filter_check = filter_check(task, name, patterns)
        self.metric_checks = list(filter(None, (metric_check(task, metric, patterns) for metric in metrics)))


class Samples:
    """The first filter's lines are the run's cases. The others only add values to them."""

    def __init__(self, task: Task, handoff: Handoff, patterns: Patterns, findings: LineFindings) -> None:
        self.task = task
        self.findings = findings
        self.filters = {name: FilterLines(task, name, patterns) for name in task.filters}
        self.first_filter = next(iter(self.filters.values()))
        self.builder = RunBuilder(handoff.texts)
        self.task_hash = sha256()
        self.last_line = 0
        self.values_confirmed = 0  # by scoring their lines again
        self.unclaimed: tuple[int, Any] | None = None  # the first line that lists a metric with no claim
        self._handoff = handoff
        self._occurrences: Counter[int] = Counter()

    def add(self, lines: Lines) -> None:
        self.findings.are_listed = not lines.rows.lines
        doc_ids = lines.checked_doc_ids()
        check_hashes(lines, self.findings)
        self.task_hash.update(joined_hashes(lines))
        self.last_line = lines.numbers[-1]
        for name, rows in self._rows_by_filter(lines, doc_ids).items():
            self._add_to_filter(self.filters[name], lines.take(rows))

    def all_values(self) -> list[LineValues]:
        """Those of each figure."""
        return [values for kept in self.filters.values() for values in kept.values.values()]

    def case_rows(self, kept: FilterLines) -> Sequence[int]:
        """For each line of a filter, the row of its document in the first filter, which must have it."""
        if kept.doc_ids == self.first_filter.doc_ids:
            return range(len(kept.doc_ids))
        rows = {doc_id: row for row, doc_id in enumerate(self.first_filter.doc_ids)}
        return array("I", map(rows.__getitem__, kept.doc_ids))

    def in_order_of_cases(self, kept: FilterLines, digests: array[int]) -> array[int]:
        """A filter's digests, in the order of the first filter's lines."""
        return array("Q", map(digests.__getitem__, Column(self.case_rows(kept)).sorted_rows()))

    def _rows_by_filter(self, lines: Lines, doc_ids: list[int]) -> dict[str, Any]:
        """L5: a line names one of the task's filters. Before 0.4.7 none does, and their order decides."""
        known, named = list(self.filters), [rest.get("filter", MISSING) for rest in lines.rests.values]
        if named.count(named[0]) == len(named) and named[0] in known:
            return {named[0]: range(len(lines))}
        rows = defaultdict(list)
        for row, name in enumerate(lines.member("filter")):
            if name is MISSING:
                self._occurrences[doc_ids[row]] += 1
                name = known[min(self._occurrences[doc_ids[row]], len(known)) - 1]
            elif type(name) is not str or name not in self.filters:
                message = "is not one of the task's filters"
                place = self.findings.place(lines.numbers[row], ("filter",))
                raise EvidenceError("VALUE_INVALID", "", message, recorded=name, expected=known, **place)
            rows[name].append(row)
        return rows

    def _add_to_filter(self, kept: FilterLines, lines: Lines) -> None:
        rows = range(len(kept.doc_ids), len(kept.doc_ids) + len(lines))
        kept.doc_ids.extend(lines.member("doc_id"))
        kept.line_numbers.extend(lines.numbers)
        for metric, values in kept.values.items():
            values.add(rows, lines.rests, metric)
        for rest, row, _ in lines.rests.each_distinct():
            for metric in rest["metrics"] if type(rest.get("metrics")) is list else ():
                if str(metric) not in kept.values:
                    self.unclaimed = self.unclaimed or (lines.numbers[row], metric)
        check = kept.filter_check
        not_followed = check.rows_not_confirmed(lines, self.findings) if check else range(len(lines))
        for check in kept.metric_checks:
            not_confirmed = check.rows_not_confirmed(lines, self.findings).union(not_followed)
            self.values_confirmed += len(lines) - len(not_confirmed)
        if len(self.filters) > 1:
            shared = map(lines.text, ("prompt_hash", "target_hash", "resps"))
            kept.shared += _shortened(digest_cells(*shared))
        if self._handoff.with_responses:
            kept.answers += _shortened(digest_cells(answer_column(self.task, lines)))
        if kept is self.first_filter:
            self._add_cases(lines)

    def _add_cases(self, lines: Lines) -> None:
        """A question has its own digest: `doc_hash` is only claimed, and changes with the order of keys."""
        questions = array("Q", digest_cells(lines.text("doc"), lines.text("target_hash")))
        del questions[3::4], questions[2::3]  # The first two of each digest's four words are left.
        prompts = _shortened(bytes.fromhex("".join(lines.member("prompt_hash"))))
        digests = {"questions": questions.tobytes(), "prompts": prompts.tobytes()}
        if self._handoff.with_responses:
            digests["responses"] = _shortened(digest_cells(lines.text("resps"))).tobytes()
        recorded_hashes = bytes.fromhex("".join(lines.member("doc_hash")))
        self.builder.add_attempts(lines.member("doc_id"), None, recorded_hashes=recorded_hashes, **digests)
        if self._handoff.texts:
            self.builder.add_texts(texts_of(self.task, lines))


def _shortened(digests: bytes) -> array[int]:
    """The first 8 bytes of each of some digests of 32 bytes that lie end to end."""
    return array("Q", digests)[::4]
