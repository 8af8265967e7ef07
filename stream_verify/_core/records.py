"""The typed parts of a result. docs/results.md describes each member, under the same name as in JSON."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from stream_verify._core.cases import CaseKey, CaseText, Outcome
from stream_verify._core.runs import Direction, MetricFacts, RunFacts, RunSettings, finite
from stream_verify._core.text import brief_json, shorten
from stream_verify._core.urls import hide_credentials, hide_secrets

_CHECKS_SHOWN = 500  # of one failed case. A suite shows up to 1,000 cases, and each can fail thousands.
_NO_TEXT = CaseText(None, None, None)


class FrozenDict(dict[str, Any]):
    """A dict that cannot be changed, so that no caller can change a result for the next."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a result cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


NOTHING = FrozenDict()


class CaseName(NamedTuple):
    case_id: str | int
    seed: int | None


class FailedCase(NamedTuple):
    case_id: str | int
    seed: int | None
    status: str
    failed_checks: tuple[str, ...]
    attempts_failed: int
    error: str | None
    metrics: Mapping[str, float]
    question: str | None
    target: str | None
    answer: str | None


class Metric(NamedTuple):
    name: str
    recorded: Any
    recomputed: float | None
    status: str
    reason: str | None
    measures: str  # "quality" or "spread"
    direction: Direction | None
    standard_error: float | None
    unscored: int
    lowest: float | None
    highest: float | None


class Run(NamedTuple):
    """Who was evaluated on what, and how it went."""

    name: str
    task: str | None
    created_at: str | None
    candidate: str | None
    grader: str | None
    dataset: str | None
    valid: bool
    score: float | None
    attempts: int
    cases: int
    cases_passed: int | None
    case_set: str | None
    failed_cases: tuple[FailedCase, ...]
    metrics: tuple[Metric, ...]
    accepted: bool | None
    reasons: tuple[str, ...]
    score_metric: str | None
    cases_scored: int
    planned: int
    unscored: int
    scores_checked: int | None
    scores_unchecked: int | None
    question_set: str | None
    settings: RunSettings
    members: tuple[str, ...] | None


def name_case(key: CaseKey) -> CaseName:
    seed, case_id = key
    return CaseName(hide_secrets(case_id) if isinstance(case_id, str) else case_id, seed)


def values_of_case(metrics: list[MetricFacts], place: int) -> FrozenDict:
    """One case's value for each of these metrics that has one."""
    values = ((metric.name, metric.value_at(place)) for metric in metrics)
    return FrozenDict((name, value) for name, value in values if value is not None) if metrics else NOTHING


def metrics_with_values(run: RunFacts) -> list[MetricFacts]:
    return [metric for metric in run.metrics if metric.is_quality and metric.values and metric.values.values]


def run_record(run: RunFacts, max_cases: int) -> Run:
    """What a result says of a run: all but its cases, of which it has the first that failed."""
    failed = tuple(_failed_case(run, *case) for case in islice(run.failed_cases(), max_cases))
    own: dict[str, Any] = {
        "cases": len(run.cases),
        "failed_cases": failed,
        "metrics": tuple(map(_metric_record, run.metrics)),
        "settings": RunSettings(*map(FrozenDict, run.settings)),
    }
    return Run(*(own[name] if name in own else getattr(run, name) for name in Run._fields))


def _failed_case(run: RunFacts, place: int, key: CaseKey, outcome: Outcome) -> FailedCase:
    checks, error = outcome.failed_checks, run.cases.error(place)
    return FailedCase(
        *name_case(key),
        outcome.status,
        tuple(checks if len(checks) <= _CHECKS_SHOWN else [*checks[:_CHECKS_SHOWN], "..."]),
        outcome.attempts_failed or 0,
        None if error is None else shorten(hide_credentials(error)),
        values_of_case(metrics_with_values(run), place),
        *(run.cases.text(place) or _NO_TEXT),
    )


def _metric_record(metric: MetricFacts) -> Metric:
    return Metric(
        metric.name,
        json.loads(brief_json(metric.recorded)),
        finite(metric.recomputed),
        metric.status,
        metric.reason and hide_secrets(metric.reason),
        "quality" if metric.is_quality else "spread",
        metric.direction,
        finite(metric.standard_error),
        metric.unscored,
        finite(metric.lowest),
        finite(metric.highest),
    )


def to_json(value: Any) -> Any:
    """A new copy, as dicts and lists. A named tuple becomes an object."""
    if isinstance(value, tuple | list):
        if hasattr(value, "_fields"):
            return dict(zip(value._fields, map(to_json, value), strict=True))
        return list(map(to_json, value))
    return {name: to_json(each) for name, each in value.items()} if isinstance(value, dict) else value


def run_from_json(run: Mapping[str, Any]) -> Run:
    failed = (FailedCase(**_frozen(case)) for case in run["failed_cases"])
    own: dict[str, Any] = {
        "failed_cases": tuple(failed),
        "metrics": tuple(Metric(**metric) for metric in run["metrics"]),
        "settings": RunSettings(**_frozen(run["settings"])),
    }
    return Run(**_frozen(run) | own)


def _frozen(members: Mapping[str, Any]) -> dict[str, Any]:
    kinds: dict[type, Any] = {list: tuple, dict: FrozenDict}
    return {name: kinds[type(each)](each) if type(each) in kinds else each for name, each in members.items()}
