"""Compare two runs case by case. Both list their cases in order, so neither is held in memory."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from stream_verify._core.cases import CaseKey, Outcome
from stream_verify._core.records import name_case
from stream_verify._core.runs import RunFacts, finite

CHANGES = ("dropped", "added", "regressed", "improved")
_DECLARED = ("task", "candidate", "grader", "dataset", "score_metric")
_PAIRS_REMEMBERED = 4096


class _Change(NamedTuple):
    names: tuple[str, ...]  # of `CHANGES`. One check of a case can regress while another improves.
    difference: float | None = None  # in its score


_DROPPED, _ADDED = _Change(("dropped",)), _Change(("added",))


def diff_runs(old: RunFacts | None, new: RunFacts | None, max_cases: int) -> dict[str, Any]:
    """One item of a diff's `runs`. Either run may be absent, but not both."""
    counts = dict.fromkeys(CHANGES, 0)
    first_cases: dict[str, list[dict[str, Any]]] = {name: [] for name in CHANGES}
    differences = array("d")
    for key, (names, difference) in _changes(old, new):
        if difference is not None:
            differences.append(difference)
        for name in names:
            counts[name] += 1
            if counts[name] <= max_cases:
                first_cases[name].append(name_case(key)._asdict())
    either = new or old
    assert either is not None
    return {
        "name": either.name,
        "only_in": None if old and new else "old" if old else "new",
        "changed": [name for name in _DECLARED if old and new and getattr(old, name) != getattr(new, name)],
        "shared": len(old.cases) - counts["dropped"] if old else 0,
        **counts,
        **{f"{name}_cases": cases for name, cases in first_cases.items()},
        "old_score": old.score if old else None,
        "new_score": new.score if new else None,
        **_mean_and_error(differences),
    }


def regressed_cases(old: RunFacts, new: RunFacts) -> Iterator[CaseKey]:
    return (key for key, change in _changes(old, new) if "regressed" in change.names)


def _changes(old: RunFacts | None, new: RunFacts | None) -> Iterator[tuple[CaseKey, _Change]]:
    """For each case of either run, in order."""
    old_cases, new_cases = (_each_case(run) if run else iter(()) for run in (old, new))
    before, after = next(old_cases, None), next(new_cases, None)
    # Keys of different types, as in two formats, are never equal and cannot be put in order.
    if old and before and after and list(map(type, before[0])) == list(map(type, after[0])):
        compare = lru_cache(_PAIRS_REMEMBERED)(partial(_compare, higher_is_better(old)))
        while before and after:
            if before[0] == after[0]:
                yield before[0], compare(before[1], after[1])
                before, after = next(old_cases, None), next(new_cases, None)
            elif before[0] < after[0]:
                yield before[0], _DROPPED
                before = next(old_cases, None)
            else:
                yield after[0], _ADDED
                after = next(new_cases, None)
    for first, rest, change in ((before, old_cases, _DROPPED), (after, new_cases, _ADDED)):
        if first:
            yield first[0], change
            yield from ((key, change) for key, _ in rest)


def higher_is_better(run: RunFacts) -> bool:
    metric = run.metric_of_score()
    return metric is None or metric.direction != "lower"


def _each_case(run: RunFacts) -> Iterator[tuple[Any, Outcome]]:
    for page in run.cases.pages():
        yield from zip(zip(page.seeds, page.case_ids, strict=True), page.outcomes, strict=True)


def _compare(higher_is_better: bool, old: Outcome, new: Outcome) -> _Change:
    """A case regressed when a check of it passes in a smaller share of attempts, or its score got worse."""
    old_shares, new_shares = old.check_shares(), new.check_shares()
    gains = [new_shares[name] - old_shares[name] for name in old_shares.keys() & new_shares.keys()]
    difference = None
    if old.score is None or new.score is None:
        gains.append((new.score is not None) - (old.score is not None))  # To lose a score is to regress.
    else:
        difference = new.score - old.score
        gains.append(difference if higher_is_better else -difference)
    return _Change(("regressed",) * (min(gains) < 0) + ("improved",) * (max(gains) > 0), difference)


def _mean_and_error(differences: array[float]) -> dict[str, float | None]:
    count, mean, error = len(differences), None, None
    try:
        if count:
            mean = math.fsum(differences) / count
            if count > 1:
                variance = math.fsum((each - mean) ** 2 for each in differences) / (count - 1)
                error = math.sqrt(variance / count)
    except (OverflowError, ValueError):  # Scores near the largest float have no mean that JSON can hold.
        pass
    return {"mean_difference": finite(mean), "standard_error": finite(error)}
