"""Recompute the figures of one run, and give each its values for the run's tasks."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from stream_verify._core.runs import MetricFacts
from stream_verify._core.types import is_number
from stream_verify._formats.harbor.job import Job
from stream_verify._formats.harbor.rewards import score_of
from stream_verify._formats.harbor.trials import Trial
from stream_verify._formats.metrics import MetricVerdicts, agrees
from stream_verify._runs.builder import RunBuilder
from stream_verify._runs.statistics import mean, standard_error, total

_FUNCTIONS: dict[str, Callable[[Sequence[float]], float]] = {
    "mean": mean,
    "sum": total,
    "min": min,
    "max": max,
}
_SCRIPT = "a script computes it"
_OWN_SCRIPT = "a published dataset's own script can also cause that"


class Figures:
    """The metrics of one entry of the summary. Each of `trials` is that row of `builder`."""

    def __init__(self, job: Job, key: str, trials: Sequence[Trial], builder: RunBuilder) -> None:
        self._job, self._builder = job, builder
        self._entry = job.summary["stats"]["evals"][key]
        self._verdicts = MetricVerdicts(job.findings, "trials")
        self._trials = trials
        self._scored_rows = [row for row, trial in enumerate(trials) if trial.rewards is not None]
        self._scored = [trials[row] for row in self._scored_rows]
        self._aggregated = self._scored if job.is_new else trials
        names = {name for trial in self._scored for name in trial.rewards or ()}
        self._names = sorted(names, key=lambda name: (name != "reward", name))  # The first is the score.

    def check(self) -> tuple[MetricFacts, ...]:
        self._check_metrics()
        self._check_pass_at_k()
        return self._verdicts.metrics

    def _check_metrics(self) -> None:
        """H7: Each item of `metrics` is the mean, sum, minimum or maximum of the rewards. It must be that of
        its own function where that is known, and else that of any whose item would have the same keys."""
        items, path = self._entry["metrics"], (*self._entry.path, "metrics")
        if not items:
            self._job.findings.warn(
                "METRICS_EMPTY", path, "is empty, so the summary gives this run no figure"
            )
        recompute = cache(self._recompute)
        recorded: dict[str, dict[str, Any]] = {"mean": {}}  # The mean is the score, recorded or not.
        unchecked = []
        for place, (item, function) in enumerate(zip(items, self._functions(len(items)), strict=True)):
            candidates = [function] if function else _FUNCTIONS
            fitting = [f for f in candidates if f in _FUNCTIONS and item.keys() == recompute(f).keys()]
            agreeing = (f for f in fitting if all(agrees(item[k], v) for k, v in recompute(f).items()))
            if found := next(agreeing, None):
                recorded[found] = item
            elif function in _FUNCTIONS or len(fitting) == 1:
                wanted = function or fitting[0]
                cause = "" if function else _OWN_SCRIPT
                self._verdicts.disagree(wanted, (*path, place), item, recompute(wanted), cause)
            else:
                if fitting:
                    message = f"is no mean, sum, minimum or maximum of the rewards; {_OWN_SCRIPT}"
                    details = {"recorded": item, "expected": recompute("mean")}
                    self._job.findings.unproven("METRIC_UNEXPLAINED", (*path, place), message, **details)
                unchecked += [((*path, place, name), value) for name, value in item.items()]

        for function, item in recorded.items():
            for (label, figure), reward in zip(
                recompute(function).items(), self._names or [""], strict=False
            ):
                name = label if function in ("mean", label) else f"{label}/{function}"
                self._add(name, item.get(label), figure, reward, function)
        if not self._aggregated:
            self._verdicts.absent("mean", direction="higher", values=self._builder.values("mean", [], []))
        for where, value in unchecked:
            self._verdicts.not_checked(str(where[-1]), where, value if is_number(value) else None, _SCRIPT)

    def _functions(self, count: int) -> list[str | None]:
        """The function of each item. None where it is not known, as for those of a published dataset (H7)."""
        config = self._job.config
        is_published = any(dataset["name"] or dataset["repo"] for dataset in config["datasets"])
        configured = [metric["type"] for metric in config["metrics"]]
        if not configured and self._job.has_config and not is_published:
            configured = ["mean"]
        unknown: list[str | None] = [None] * count
        return unknown[len(configured) :] + configured if count >= len(configured) else unknown

    def _recompute(self, function: str) -> dict[str, float]:
        """The item that Harbor writes. An unscored trial is left out, or is 0 before 0.26.0 (H7)."""
        if not self._aggregated:
            return {}
        self._job.count_values(len(self._names) * len(self._trials))
        figures = {
            name: _FUNCTIONS[function](_column(self._aggregated, name)) for name in self._names or [""]
        }
        return figures if len(figures) > 1 else {function: figures.popitem()[1]}

    def _add(self, name: str, recorded: object, figure: float, reward: str, function: str) -> None:
        is_mean, error = function == "mean", None
        if is_mean:
            error = standard_error(
                _column(self._aggregated, reward), [trial.task for trial in self._aggregated]
            )
        values = self._builder.values(
            name,
            self._scored_rows,
            _column(self._scored, reward, absent=math.nan),
            reduce=_FUNCTIONS[function],
            aggregate=_FUNCTIONS[function],
            weighs_attempts=is_mean,
            decides_passing=is_mean,
        )
        self._verdicts.agree(name, recorded, figure, direction="higher", standard_error=error, values=values)

    def _check_pass_at_k(self) -> None:
        """H8: `pass_at_k` has the chance that k attempts at a task hold a pass, if each reward is 0 or 1."""
        recorded, path = self._entry["pass_at_k"], (*self._entry.path, "pass_at_k")
        by_task = defaultdict(list)
        for trial in self._aggregated:
            by_task[trial.task].append(score_of(trial.rewards))
        is_binary = all(list((trial.rewards or {}).values()) in ([0], [1]) for trial in self._scored)
        fewest = min(map(len, by_task.values()), default=0) if is_binary else 0
        # Releases before 0.4.0 record none, and an unfinished job may have none yet.
        is_recorded = recorded is not None and (recorded or self._job.is_finished)
        labels = list(map(str, _sizes(fewest))) if is_recorded else []
        if is_recorded and recorded.keys() != set(labels):
            self._verdicts.disagree("pass_at_k", path, list(recorded), labels, "it has other values of k")
            return
        # One unscored trial takes a k out of the summary. The run keeps it, to compare with other runs.
        sizes = _sizes(min(Counter(trial.task for trial in self._trials).values()) if fewest else 0)
        self._job.count_values(len(sizes) * len(self._trials))
        numbers = [score_of(trial.rewards) for trial in self._scored]
        for place, k in enumerate(sizes):
            name, reduce = f"pass@{k}", partial(_pass_at, k)
            claim, figure = (recorded or {}).get(str(k)), mean(list(map(reduce, by_task.values())))
            if place < len(labels) and not agrees(claim, figure):
                self._verdicts.disagree(name, (*path, str(k)), claim, figure)
            else:
                rows = self._scored_rows
                values = self._builder.values(name, rows, numbers, reduce=reduce, decides_passing=False)
                self._verdicts.agree(name, claim, figure, direction="higher", values=values)


def _column(trials: Sequence[Trial], reward: str, absent: float = 0.0) -> list[float]:
    """Harbor counts a reward that a trial lacks as 0. For conditions it is unscored, which NaN stands for."""
    return [float((trial.rewards or {}).get(reward, absent)) for trial in trials]


def _sizes(most: int) -> list[int]:
    return [k for k in range(2, most + 1) if k % 5 == 0 or k.bit_count() == 1]


def _pass_at(k: int, rewards: Sequence[float]) -> float:
    """1 - C(n - c, k) / C(n, k), without huge integers. With fewer than k attempts, whether any passed."""
    count = len(rewards)
    fewer, more = sorted((rewards.count(1), min(k, count)))
    return 1 - math.prod(max(0.0, 1 - more / left) for left in range(count, count - fewer, -1))
