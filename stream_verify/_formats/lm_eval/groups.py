"""Recompute each group's figures from those of its tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, Findings, refuse_past
from stream_verify._core.runs import MetricFacts, RunFacts
from stream_verify._core.text import name_some, quote
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.figures import Verdicts, as_float, matches
from stream_verify._formats.lm_eval.results import ResultsFile
from stream_verify._formats.lm_eval.runs import identity
from stream_verify._formats.lm_eval.tasks import Claim, Task, claims_of
from stream_verify._runs.judging import group_run
from stream_verify._runs.statistics import error_of_plain_mean, pooled_error, weighted_mean

_TASKS_UNCHECKED = "it follows from its tasks' figures, but they were not recomputed"
_ErrorFormula = Callable[[Sequence[float]], float]


class _GroupPart(NamedTuple):
    """A task, as its groups see it."""

    task: Task
    size: int
    recorded: Mapping[str, Any]  # its row
    recomputed: Mapping[str, float | None]


def group_runs(results: ResultsFile, runs: Mapping[str, RunFacts], findings: Findings) -> list[RunFacts]:
    """`runs` are the tasks'. The groups with the most tasks come first."""
    parts = {
        name: _GroupPart(
            task,
            task.sample_len or len(runs[name].cases) or task.effective,
            results.row(name),
            {metric.name: metric.recomputed for metric in runs[name].metrics},
        )
        for name, task in results.tasks.items()
    }
    # A row that is neither a task nor a listed group is a group without tasks: its figures have no basis.
    rows = (name for name, row in results.head["results"].items() if claims_of(row))
    groups, member_count = [], 0
    for name in dict.fromkeys([*results.groups, *rows, *results.head["groups"]]):
        if name not in parts:
            members = list(islice(_members(results.groups, name), limits.GROUP_MEMBERS + 1))
            member_count += len(members)
            refuse_past(limits.GROUP_MEMBERS, member_count, "members of groups", findings.file)
            tasks = [member for member in members if member in parts]
            metrics = _Group(results, [parts[task] for task in tasks], Verdicts(name, findings)).check()
            task_runs = [runs[task] for task in dict.fromkeys(tasks)]
            groups.append(group_run(metrics, task_runs, **identity(results, name)))
    return sorted(groups, key=lambda group: -len(group.members or ()))


def _members(groups: Mapping[str, list[str]], name: str) -> Iterator[str]:
    """At any depth. A task comes once for each subgroup that holds it, and a cycle of groups ends."""
    entered = {name: iter(dict.fromkeys(groups.get(name, ())))}
    while entered:
        if (member := next(next(reversed(entered.values())), None)) is None:
            entered.popitem()
            continue
        yield member
        if member in groups and member not in entered:
            entered[member] = iter(dict.fromkeys(groups[member]))


class _Group:
    """The checks on one group's row. `parts` has a task once for each subgroup that holds it."""

    def __init__(self, results: ResultsFile, parts: list[_GroupPart], verdicts: Verdicts) -> None:
        self._results = results
        self._parts = parts
        self._verdicts = verdicts
        self._row = results.row(verdicts.name)

    def check(self) -> list[MetricFacts]:
        ranks = {claim.key: rank for part in self._parts[:1] for rank, claim in enumerate(part.task.claims)}
        for claim in sorted(claims_of(self._row), key=lambda c: (ranks.get(c.key, len(ranks)), c.key)):
            self._check_figure(claim, [part for part in self._parts if claim.key in part.recorded])
        self._check_copies()
        return self._verdicts.metrics()

    def _check_figure(self, claim: Claim, parts: list[_GroupPart]) -> None:
        verdicts, findings = self._verdicts, self._verdicts.findings
        sizes, values = [part.size for part in parts], _recorded(parts, claim.key)
        directions = {part.task.direction(claim.metric) for part in parts}
        direction = directions.pop() if len(directions) == 1 else None
        if values is None:
            return verdicts.skip(claim, "a task's figure is not a number", direction=direction)

        # L17: the mean of the tasks, weighted by size or plain. Which of the two is not recorded.
        weightings = (sizes, [1] * len(parts)) if parts else ()
        fitting = [each for each in weightings if matches(claim.value, weighted_mean(values, each))]
        if not fitting:
            expected = weighted_mean(values, sizes) if parts else MISSING
            if cause := self._report_difference(claim.key, claim.value, expected):
                verdicts.skip(claim, cause, direction=direction)
            return None
        if lacking := [quote(part.task.name) for part in self._parts if claim.key not in part.recorded]:
            message = f"leaves out the tasks that have no such figure: {name_some(lacking)}"
            findings.warn("GROUP_INCOMPLETE", verdicts.path(claim.key), message)
        if sizes not in fitting:
            how = "is the plain mean of its tasks, not weighted by their sizes"
            findings.note("GROUP_UNWEIGHTED", findings.file, f"{claim.key} of {verdicts.name} {how}")
        weights: Counter[str] = Counter()
        for part, weight in zip(parts, fitting[0], strict=True):
            weights[part.task.name] += weight
        facts: dict[str, Any] = {"direction": direction, "parts": dict(weights)}
        if recomputed := _recomputed(parts, claim.key):
            verdicts.agree(claim.key, claim.value, weighted_mean(recomputed, fitting[0]), **facts)
        else:
            verdicts.skip(claim._replace(stderr=None), _TASKS_UNCHECKED, **facts)
        if claim.stderr is not None and (cause := self._check_stderr(claim, parts, fitting)):
            verdicts.skip_stderr(claim, cause)
        return None

    def _check_stderr(self, claim: Claim, parts: list[_GroupPart], fitting: list[list[int]]) -> str | None:
        """Returns the reason, if it stays unchecked."""
        key, sizes = claim.stderr_key, [part.size for part in parts]
        errors, recomputed = _recorded(parts, key), _recomputed(parts, key)
        if errors is None:
            return self._report_difference(key, claim.stderr, "N/A")
        # L18: pooled for a weighted mean, and that of a sum of independent terms for a plain one.
        is_weighted, is_plain = sizes in fitting, [1] * len(sizes) in fitting
        pooled: _ErrorFormula = partial(pooled_error, sizes=sizes)
        formulas = [pooled] * is_weighted + [error_of_plain_mean] * is_plain
        for formula in formulas:
            if matches(claim.stderr, formula(errors)):
                if not recomputed:
                    return _TASKS_UNCHECKED
                self._verdicts.agree(key, claim.stderr, formula(recomputed), is_quality=False)
                return None
        if self._results.release < (0, 4, 13) and matches(claim.stderr, pooled(errors)):
            return "it is pooled though the mean is plain, as lm-eval had it before 0.4.13"
        return self._report_difference(key, claim.stderr, formulas[0](errors))

    def _report_difference(self, key: str, recorded: Any, expected: Any) -> str | None:
        """Report a difference. Returns the reason, if the figure is to be shown as unchecked."""
        verdicts, is_listed = self._verdicts, self._verdicts.name in self._results.groups
        cause = "it is no mean of its tasks' figures" if is_listed else "no task or group has that name"
        if self._results.release >= (0, 4, 12):
            verdicts.disagree(key, recorded, expected, cause)
            return None
        report, why = verdicts.findings.unproven, "before 0.4.12 a group could compute its own"
        if self._results.release < (0, 4, 4) and self._is_pooled_over_subgroups(key, recorded):
            report, why = verdicts.findings.warn, "0.4.3 weighted its subgroups wrongly"
        message = f"does not follow from the group's tasks; {why}"
        report("GROUP_UNEXPLAINED", verdicts.path(key), message, recorded=recorded, expected=expected)
        return cause

    def _is_pooled_over_subgroups(self, key: str, recorded: Any) -> bool:
        """0.4.3 takes each direct member's own figure, and weights it by all the documents below it."""
        results, size_of = self._results, {part.task.name: part.size for part in self._parts}
        direct = dict.fromkeys(results.groups.get(self._verdicts.name, ()))
        members = [name for name in direct if key in results.row(name)]
        values = [as_float(results.row(name)[key]) for name in members]
        if any(type(value) is not float for value in values):
            return False
        sizes = [
            size_of.get(name) or sum(size_of.get(each, 0) for each in _members(results.groups, name))
            for name in members
        ]
        formula = pooled_error if "_stderr," in key else weighted_mean
        return bool(members) and matches(recorded, formula(values, sizes))

    def _check_copies(self) -> None:
        """L19: `groups` repeats the row, and the group's counts and directions follow from its tasks'."""
        findings = self._verdicts.findings
        for path, value, expected in self._copies(self._verdicts.name):
            if value != expected and not (type(expected) is float and matches(value, expected, relative=0)):
                what = "the row in `results`" if path[0] == "groups" else "what the group's tasks give"
                message = f"differs from {what}"
                findings.error("CLAIM_MISMATCH", path, message, recorded=value, expected=expected)

    def _copies(self, name: str) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
        row, copy = self._row, self._results.head["groups"].get(name)
        for key in {**row, **copy} if copy is not None else ():
            if "," in key:
                yield ("groups", name, key), copy.get(key, MISSING), row.get(key, MISSING)
        if row.get("sample_len") is not None:
            yield ("results", name, "sample_len"), row["sample_len"], sum(part.size for part in self._parts)
        for key, count in row["sample_count"].items() if type(row.get("sample_count")) is dict else ():
            if "," in key and key in row:
                size = sum(part.size for part in self._parts if key in part.recorded)
                yield ("results", name, "sample_count", key), count, size
        directions = self._results.head["higher_is_better"].get(name, {})
        for metric in dict.fromkeys(claim.metric for claim in claims_of(row)):
            stated = (part.task.higher_is_better.get(metric) for part in self._parts)
            of_tasks = {each for each in stated if type(each) is bool}
            if type(directions.get(metric)) is bool and len(of_tasks) == 1:
                yield ("higher_is_better", name, metric), directions[metric], of_tasks.pop()


def _recorded(parts: list[_GroupPart], key: str) -> list[float] | None:
    values = [as_float(part.recorded.get(key)) for part in parts]
    return values if all(type(value) is float for value in values) else None


def _recomputed(parts: list[_GroupPart], key: str) -> list[float] | None:
    values = [value for part in parts if (value := part.recomputed.get(key)) is not None]
    return values if len(values) == len(parts) else None
