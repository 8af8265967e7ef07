"""Whether a samples file holds each of its task's documents, once for each filter."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Collection, Sequence
from heapq import merge
from itertools import groupby, pairwise, zip_longest

from stream_verify._core.findings import MISSING, Findings
from stream_verify._core.text import count_of, quote
from stream_verify._formats.lm_eval.results import Results, Task
from stream_verify._formats.lm_eval.samples import Samples


def check_repeats_and_filters(task: Task, samples: Samples) -> Sequence[int] | None:
    """L6: no filter has a document twice, and all have the same ones. Returns them, ascending."""
    findings = samples.findings.about(samples.findings.file)
    ascending = {name: array("I", sorted(kept.doc_ids)) for name, kept in samples.filters.items()}
    every_id = array("I", (doc_id for doc_id, _ in groupby(merge(*ascending.values()))))
    for name, doc_ids in ascending.items():
        if repeats := [doc_id for doc_id, following in pairwise(doc_ids) if doc_id == following]:
            kept = samples.filters[name]
            first = kept.doc_ids.index(repeats[0])
            line = kept.line_numbers[kept.doc_ids.index(repeats[0], first + 1)]
            message = (
                f"repeats doc_id {repeats[0]} of line {kept.line_numbers[first]}{_and_more(len(repeats))}"
            )
            findings.error("DUPLICATE_VALUE", ("doc_id",), message, line=line)
        elif doc_ids != every_id:
            absent = next(wanted for wanted, found in zip_longest(every_id, doc_ids) if wanted != found)
            _report_absent(samples, findings, name, absent, max(len(every_id), task.effective) - len(doc_ids))
    return None if findings.error_count else every_id


def check_count(
    results: Results, task: Task, samples: Samples, doc_ids: Sequence[int], findings: Findings
) -> None:
    count, file = len(doc_ids), samples.findings.file
    # `--samples` picks documents and is not recorded. A file that lost lines fails the task's hash.
    may_be_picked = (
        results.limit is None
        and count < task.original
        and doc_ids[-1] < task.original
        and samples.hashes.agree_with(results.task_hashes.get(task.name, MISSING))
    )

    # L7: `effective` counts the documents, or from 0.4.12 the values of a metric, as `sample_len` does.
    counts = {count}
    if task.sample_len is not None:
        counts = {len(values.rows) for kept in samples.filters.values() for values in kept.values.values()}
        if task.sample_len != task.effective:
            path, message = ("results", task.name, "sample_len"), "differs from `effective` in `n-samples`"
            findings.error("CLAIM_MISMATCH", path, message, recorded=task.sample_len, expected=task.effective)
    is_miscounted = task.effective not in (counts or {count}) and not (
        may_be_picked and task.sample_len is None
    )

    # L8: the documents are numbered from 0, without a gap.
    first_absent = bisect_left(range(count), True, key=lambda place: doc_ids[place] != place)
    if not may_be_picked and (first_absent < count or (is_miscounted and count < task.effective)):
        absent = max(doc_ids[-1] + 1, task.effective) - count
        _report_absent(samples, samples.findings, task.filters[0], first_absent, absent)
    if is_miscounted:
        path, message = ("n-samples", task.name, "effective"), f"is not the number of documents in {file}"
        findings.error(
            "CLAIM_MISMATCH", path, message, recorded=task.effective, expected=max(counts or {count})
        )

    # L9: a limit below 1 is a fraction of the documents, and any other is a number of them.
    limit = results.limit or task.original
    expected = min(task.original, math.ceil(task.original * limit) if limit < 1 else math.floor(limit))
    if (
        count != expected or first_absent < count
    ) and not findings.error_count + samples.findings.error_count:
        message = (
            f"holds {count:,} of the task's {count_of(task.original, 'document')}, which no recorded limit "
            "explains; `--samples` does that, and so did a fractional limit before 0.4.5"
        )
        samples.findings.warn("DOCUMENTS_PICKED", (), message, recorded=count, expected=expected)


def _report_absent(samples: Samples, findings: Findings, filter: str, doc_id: int, count: int) -> None:
    """The place is the line after the document before it, or else the filter's first line."""
    kept = samples.filters[filter]
    before = [
        (other, line + 1)
        for other, line in zip(kept.doc_ids, kept.line_numbers, strict=True)
        if other < doc_id
    ]
    line = max(before)[1] if before else min(kept.line_numbers, default=samples.line_count + 1)
    which = f" under the filter {quote(filter)}" if len(samples.filters) > 1 else ""
    message = f"lacks the line of doc_id {doc_id}{which}{_and_more(count)}"
    findings.error("ROW_MISSING", (), message, line=line)


def _and_more(count: int) -> str:
    return f", and {count - 1:,} more" if count > 1 else ""


def note_documents_left_out(
    results: Results, counts: Collection[tuple[int, int]], findings: Findings
) -> None:
    """`counts` has each task's evaluated documents, and all its documents."""
    if short := [(count, original) for count, original in counts if count < original]:
        left_out, total = sum(original - count for count, original in short), sum(pair[1] for pair in counts)
        cause = f"`--limit {results.limit:.15g}` left out" if results.limit else "the run left out"
        message = f"{cause} {left_out:,} of {count_of(total, 'document')}, in {count_of(len(short), 'task')}"
        findings.warn("DOCUMENTS_LEFT_OUT", ("n-samples",), message)
