"""Recompute a group's metrics from those of its tasks."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, refuse_past
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.aggregations import divide
from stream_verify._formats.lm_eval.claims import Row, figure, matches
from stream_verify._formats.lm_eval.results import Claim, Results, claims_of

_CAUSE = "it is no mean of its tasks' figures"


class Member(NamedTuple):
    """A task, as its groups see it."""

    size: int
    recorded: Mapping[str, Any]  # its row
    recomputed: Mapping[str, float]


class Groups:
    def __init__(self, results: Results, tasks: Mapping[str, Member], file: str) -> None:
        self._results = results
        self._tasks = tasks
        self._file = file
        self._members_visited = 0

    def tasks_of(self, group: str) -> list[str]:
        """At any depth, and each once. A cycle of groups therefore ends."""
        names, seen = [group], {group}
        for name in names:
            members = self._results.groups.get(name, ())
            self._members_visited += len(members)
            names += (member for member in dict.fromkeys(members) if member not in seen)
            seen.update(members)
        refuse_past(limits.GROUP_MEMBERS, self._members_visited, "members of groups", self._file)
        return [name for name in names if name in self._tasks]

    def check(self, row: Row, task_names: Sequence[str]) -> None:
        recorded = self._results.rows.get(row.name, {})
        tasks = [self._tasks[name] for name in task_names]
        first_task = self._results.tasks[task_names[0]].claims if tasks else ()
        ranks = {claim.key: rank for rank, claim in enumerate(first_task)}
        for claim in sorted(claims_of(recorded), key=lambda c: (ranks.get(c.key, len(ranks)), c.key)):
            self._check_claim(row, claim, [task for task in tasks if claim.key in task.recorded])
        self._check_copies(row, recorded, tasks)

    def _check_claim(self, row: Row, claim: Claim, tasks: list[Member]) -> None:
        # L17: the mean of the tasks, weighted by size or plain. Which of the two is not recorded.
        sizes, values = [task.size for task in tasks], _recorded(tasks, claim.key)
        if values is None and tasks:
            return row.skip_claim(claim, "a task's figure is not a number")
        weightings = [
            w for w in (sizes, [1] * len(tasks)) if values and matches(claim.value, _mean(values, w))
        ]
        if not weightings:
            self._differs(row, claim.key, claim.value, _mean(values, sizes) if values else MISSING)
            return row.skip(claim.stderr_key, claim.stderr, "its metric was not recomputed")
        if recomputed := _recomputed(tasks, claim.key):
            row.agree(claim.key, claim.value, _mean(recomputed, weightings[0]))
        else:
            row.skip(
                claim.key, claim.value, "it follows from its tasks' figures, but they were not recomputed"
            )
        if sizes not in weightings:
            message = f"{claim.key} of {row.name} is the plain mean of its tasks, not weighted by their sizes"
            row.findings.note("GROUP_UNWEIGHTED", self._file, message)
        if claim.stderr is not None:
            self._check_stderr(row, claim, tasks, weightings)
        return None

    def _check_stderr(self, row: Row, claim: Claim, tasks: list[Member], weightings: list[list[int]]) -> None:
        """L18: pooled for a weighted mean, and that of a sum of independent terms for a plain one."""
        key, sizes = claim.stderr_key, [task.size for task in tasks]
        errors, recomputed = _recorded(tasks, key), _recomputed(tasks, key)
        if errors is None:
            return self._differs(row, key, claim.stderr, "N/A")
        formulas = [_pooled] * (sizes in weightings) + [_of_plain_mean] * ([1] * len(sizes) in weightings)
        for formula in formulas:
            if matches(claim.stderr, formula(errors, sizes)):
                if recomputed:
                    return row.agree(key, claim.stderr, formula(recomputed, sizes))
                return row.skip(
                    key, claim.stderr, "it follows from its tasks' figures, but they were not recomputed"
                )
        if matches(claim.stderr, _pooled(errors, sizes)):
            return row.skip(
                key, claim.stderr, "it is pooled though the mean is plain, as lm-eval had it before 0.4.13"
            )
        return self._differs(row, key, claim.stderr, formulas[0](errors, sizes))

    def _differs(self, row: Row, key: str, recorded: Any, expected: Any) -> None:
        cause = _CAUSE if row.name in self._results.groups else "no task or group has that name"
        if "sample_len" in self._results.rows[row.name]:
            row.disagree(key, recorded, expected, cause)
        else:
            message = "does not follow from the group's tasks; before 0.4.12 a group could compute its own"
            row.findings.warn(
                "GROUP_UNEXPLAINED", row.path(key), message, recorded=recorded, expected=expected
            )
            row.skip(key, recorded, cause)

    def _check_copies(self, row: Row, recorded: Mapping[str, Any], tasks: list[Member]) -> None:
        """L19: `groups` repeats the row, and the row's counts are the sums of its tasks' sizes."""
        for path, value, expected in self._copies(row.name, recorded, tasks):
            is_nan = type(expected) is float and matches(value, expected, relative=0)
            if value != expected and not is_nan:
                what = "the row in `results`" if path[0] == "groups" else "the sum over the group's tasks"
                row.findings.error(
                    "CLAIM_MISMATCH", path, f"differs from {what}", recorded=value, expected=expected
                )

    def _copies(
        self, group: str, recorded: Mapping[str, Any], tasks: list[Member]
    ) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
        if (copy := self._results.group_copies.get(group)) is not None:
            for key in {**recorded, **copy}:
                if "," in key:
                    yield ("groups", group, key), copy.get(key, MISSING), recorded.get(key, MISSING)
        if "sample_len" in recorded:
            yield ("results", group, "sample_len"), recorded["sample_len"], sum(task.size for task in tasks)
        counts = recorded.get("sample_count")
        for key in (key for key in counts if key in recorded) if type(counts) is dict else ():
            size = sum(task.size for task in tasks if key in task.recorded)
            yield ("results", group, "sample_count", key), recorded["sample_count"][key], size


def _recorded(tasks: list[Member], key: str) -> list[float] | None:
    values = [figure(task.recorded.get(key)) for task in tasks]
    return values if all(type(value) is float for value in values) else None


def _recomputed(tasks: list[Member], key: str) -> list[float] | None:
    return [task.recomputed[key] for task in tasks] if all(key in task.recomputed for task in tasks) else None


def _mean(values: list[float], weights: list[int]) -> float:
    return divide(sum(value * weight for value, weight in zip(values, weights, strict=True)), sum(weights))


def _pooled(errors: list[float], sizes: list[int]) -> float:
    squares = sum((size - 1) * size * error * error for error, size in zip(errors, sizes, strict=True))
    return math.sqrt(abs(divide(divide(squares, sum(sizes) - len(sizes)), sum(sizes))))


def _of_plain_mean(errors: list[float], sizes: list[int]) -> float:
    return math.hypot(*errors) / len(sizes)
