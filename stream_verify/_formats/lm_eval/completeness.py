"""Whether a task's samples hold each of its documents, once for each filter."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from heapq import merge
from itertools import compress, groupby, zip_longest
from operator import eq, ne

from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import count_of, quote
from stream_verify._formats.lm_eval.results import ResultsFile
from stream_verify._formats.lm_eval.samples import Samples
from stream_verify._scan.table import Column


def check_completeness(results: ResultsFile, samples: Samples, findings: Findings) -> None:
    """`findings` are those of the results file."""
    has_its_hash = _has_its_hash(results, samples)
    if doc_ids := _check_each_document_once(samples):
        _check_count(results, samples, doc_ids, findings, has_its_hash=has_its_hash)
    if not has_its_hash:
        _report_task_hash(samples, results.head["task_hashes"].get(samples.task.name, MISSING), findings)


def _check_each_document_once(samples: Samples) -> Sequence[int] | None:
    """L6: each filter has each document once, with the same responses. Returns the documents, ascending."""
    errors_before = samples.findings.file.error_count
    ascending = {name: _sorted(kept.doc_ids) for name, kept in samples.filters.items()}
    every_id = array("I", (doc_id for doc_id, _ in groupby(merge(*ascending.values()))))
    for name, doc_ids in ascending.items():
        kept = samples.filters[name]
        if repeats := array("I", compress(doc_ids, map(eq, doc_ids, doc_ids[1:]))):
            first = kept.doc_ids.index(repeats[0])
            line = kept.line_numbers[kept.doc_ids.index(repeats[0], first + 1)]
            message = f"repeats doc_id {repeats[0]} of line {kept.line_numbers[first]}"
            samples.findings.error("DUPLICATE_VALUE", line, ("doc_id",), message + _and_more(len(repeats)))
        elif doc_ids != every_id:
            absent = next(wanted for wanted, found in zip_longest(every_id, doc_ids) if wanted != found)
            _report_absent(samples, name, absent, max(len(every_id), samples.task.effective) - len(doc_ids))
    if samples.findings.file.error_count > errors_before:
        return None
    for kept in list(samples.filters.values())[1:]:
        ours, theirs = samples.in_order_of_cases(kept, kept.shared), samples.first_filter.shared
        if ours != theirs:
            doc_id = samples.first_filter.doc_ids[next(compress(range(len(ours)), map(ne, ours, theirs)))]
            line = kept.line_numbers[kept.doc_ids.index(doc_id)]
            what = f"another prompt, target or response for doc_id {doc_id}"
            samples.findings.error("CLAIM_MISMATCH", line, (), f"has {what} than the first filter's line")
    return every_id


def _sorted(doc_ids: Sequence[int]) -> array[int]:
    column = Column(doc_ids)
    return array("I", column.take(column.sorted_rows()))


def _check_count(
    results: ResultsFile, samples: Samples, doc_ids: Sequence[int], findings: Findings, *, has_its_hash: bool
) -> None:
    task, count, of_samples = samples.task, len(doc_ids), samples.findings.file
    # `--samples` picks documents and is not recorded. A file that lost lines fails the task's hash.
    may_be_picked = has_its_hash and results.limit is None and max(count, doc_ids[-1]) < task.original

    # L7: `effective` counts the documents, or from 0.4.12 the values of a metric, as `sample_len` does.
    counts = {count}
    counts_values = task.release >= (0, 4, 12)
    if counts_values:
        counts = {len(values.rows) for values in samples.all_values()} or {0, count}
        if task.sample_len not in (None, task.effective):
            path, message = ("results", task.name, "sample_len"), "differs from `effective` in `n-samples`"
            findings.error("CLAIM_MISMATCH", path, message, recorded=task.sample_len, expected=task.effective)
    is_miscounted = task.effective not in counts and (counts_values or not may_be_picked)

    # L8: the documents are numbered from 0, without a gap.
    first_absent = bisect_left(range(count), True, key=lambda place: doc_ids[place] != place)
    if not may_be_picked and (first_absent < count or (is_miscounted and count < task.effective)):
        absent = max(doc_ids[-1] + 1, task.effective) - count
        _report_absent(samples, next(iter(task.filters)), first_absent, absent)
    if is_miscounted:
        path = "n-samples", task.name, "effective"
        message = f"is not the number of documents in {of_samples.file}"
        findings.error("CLAIM_MISMATCH", path, message, recorded=task.effective, expected=max(counts))

    # L9: a limit below 1 is a fraction of the documents, and any other is a number of them.
    limit = results.limit or task.original
    expected = min(task.original, math.ceil(task.original * limit) if limit < 1 else math.floor(limit))
    if (count != expected or first_absent < count) and not findings.error_count + of_samples.error_count:
        message = (
            f"holds {count:,} of the task's {count_of(task.original, 'document')}, which no recorded limit "
            "explains; `--samples` does that, and so did a fractional limit before 0.4.5"
        )
        place = samples.findings.samples_path
        of_samples.warn("DOCUMENTS_PICKED", place, message, recorded=count, expected=expected)


def _has_its_hash(results: ResultsFile, samples: Samples) -> bool:
    """L13: the task's hash covers the recorded hashes of every line, joined in the order of the file."""
    if (name := samples.task.name) in results.head["task_hashes"]:
        return bool(results.head["task_hashes"][name] == samples.task_hash.hexdigest())
    return name in results.head["samples"]  # What `simple_evaluate` returns has its samples, and no hash.


def _report_task_hash(samples: Samples, recorded: object, findings: Findings) -> None:
    state = "is missing" if recorded is MISSING else "shows that lines were lost, added, moved or edited"
    path, message = ("task_hashes", samples.task.name), f"{state}, in {samples.findings.file.file}"
    findings.error("HASH_MISMATCH", path, message, recorded=recorded, expected=samples.task_hash.hexdigest())


def _report_absent(samples: Samples, filter: str, doc_id: int, count: int) -> None:
    """The place is the line after the document before it, or else the filter's first line."""
    kept = samples.filters[filter]
    lines = zip(kept.doc_ids, kept.line_numbers, strict=True)
    before = ((other, line + 1) for other, line in lines if other < doc_id)
    _, line = max(before, default=(0, min(kept.line_numbers, default=samples.last_line + 1)))
    which = f" under the filter {quote(filter)}" if len(samples.filters) > 1 else ""
    message = f"lacks the line of doc_id {doc_id}{which}{_and_more(count)}"
    samples.findings.error("ROW_MISSING", line, (), message)


def _and_more(count: int) -> str:
    return f", and {count - 1:,} more" if count > 1 else ""


def warn_of_documents_left_out(
    results: ResultsFile, runs: Mapping[str, RunFacts], findings: Findings
) -> None:
    """For a limit, or any other reason (L9)."""
    gaps = [task.original - (len(runs[name].cases) or task.effective) for name, task in results.tasks.items()]
    if gaps := [gap for gap in gaps if gap > 0]:
        total = count_of(sum(task.original for task in results.tasks.values()), "document")
        cause = f"`--limit {results.limit:.15g}`" if results.limit else "the run"
        message = f"{cause} left out {sum(gaps):,} of {total}, in {count_of(len(gaps), 'task')}"
        findings.warn("DOCUMENTS_LEFT_OUT", ("n-samples",), message)
