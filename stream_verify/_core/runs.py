"""A *run* is what every format comes down to: who was evaluated on what, and how each case went."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from stream_verify._core.cases import CaseKey, Cases, Outcome

if TYPE_CHECKING:
    from stream_verify._core.case_values import CaseValues

DEFAULT_MAX_CASES = 10
AGREES, NOT_CHECKED = "agrees", "not_checked"

Direction = Literal["higher", "lower"]  # which is better
Scalar = str | int | float | bool


class RunSettings(NamedTuple):
    """Flat names, with values that are safe to show. `_runs/settings.py` makes them."""

    grader: Mapping[str, Scalar] = {}  # how answers were judged
    candidate: Mapping[str, Scalar] = {}  # how they were produced


class MetricFacts(NamedTuple):
    """One figure that the evidence claims or declares. One that disagrees is an error finding instead."""

    name: str
    recorded: object
    recomputed: float | None
    status: str  # AGREES or NOT_CHECKED
    reason: str | None = None  # why it was not checked
    is_quality: bool = True  # False for a spread, such as a standard error or the end of an interval
    direction: Direction | None = None
    standard_error: float | None = None  # Where a format gives none, the builder computes that of a mean.
    values: "CaseValues | None" = None
    parts: Mapping[str, float] = {}  # for a group's mean: the weight of each member that has this metric

    # The builder fills in the rest.
    planned: int = 0
    unscored: int = 0
    # The figure with every unscored attempt at 0, and at 1. None where there is no such figure.
    lowest: float | None = None
    highest: float | None = None

    @property
    def unscored_share(self) -> float:
        return self.unscored / self.planned if self.unscored else 0.0

    def value_at(self, place: int) -> float | None:
        """Its value for one case, if there is one."""
        if self.values is None or self.values.values is None:
            return None
        index = bisect_left(self.values.places, place)
        is_scored = index < len(self.values.places) and self.values.places[index] == place
        return finite(self.values.values[index]) if is_scored else None


@dataclass(eq=False, repr=False)  # Each method that is generated costs start-up time.
class RunFacts:
    """One run, as recomputed. Conditions, `diff`, `cases` and `table` see nothing else of it."""

    name: str
    task: str | None
    created_at: str | None
    # What the evidence declares: a digest, or a name
    candidate: str | None
    grader: str | None
    dataset: str | None

    valid: bool = True  # It reached its end without a failure of its environment, so conditions can judge it.
    score: float | None = None
    attempts: int = 1  # that were planned for each case
    cases: Cases = field(default_factory=Cases)
    case_set: str | None = None  # from `case_set_of`
    question_set: str | None = None
    cases_scored: int = 0
    cases_passed: int | None = None  # None where no case either passes or fails
    resolved: bool = False  # Every planned case passed in every attempt.
    resolution_rate: float | None = None  # the share of attempts in which every case passed
    assessed_attempts: int = 0  # how many distinct attempts have a score, in every case that has any
    recorded_attempts: int = 0  # the same, counting unscored ones too
    planned: int = 0  # attempts, over all cases
    unscored: int = 0  # of those, how many errored, lack a value or are missing

    metrics: tuple[MetricFacts, ...] = ()
    score_metric: str | None = None  # the name of the metric that is its score, even if not recomputed
    # In a format that records no metrics: its score as one, over the cases at some places or over all.
    score_as_metric: Callable[[Sequence[int] | None], MetricFacts] | None = None
    scores_checked: int | None = None  # how many values were followed back to a response or an event
    scores_unchecked: int | None = None  # and how many were taken as recorded
    settings: RunSettings = RunSettings()  # noqa: RUF009

    is_judged: bool = True  # False for a run that is only there to be compared with, such as a baseline
    job: str | None = None  # its name, where a handoff has several runs that are judged one by one
    accepted: bool | None = None  # by the sender's own gate, if there is one
    reasons: tuple[str, ...] = ()  # why that gate rejected it
    # For a group, which sums up other runs and has no cases of its own: their names, sorted
    members: tuple[str, ...] | None = None

    @property
    def is_group(self) -> bool:
        return self.members is not None

    @property
    def is_heading(self) -> bool:
        """Whether it is a group that only gathers runs under a name, and claims nothing."""
        return self.is_group and not self.metrics

    @property
    def unscored_share(self) -> float:
        """The largest share of unscored attempts, in the run or in one of its metrics."""
        own = self.unscored / self.planned if self.unscored else 0.0
        return max([own, *(metric.unscored_share for metric in self.metrics)])

    def quality_metrics(self) -> list[MetricFacts]:
        """The metrics that are no spread, recomputed or not. Where none is recorded, the score."""
        if self.score_as_metric:
            return [self.score_as_metric(None)]
        return [metric for metric in self.metrics if metric.is_quality]

    def unread_metrics(self) -> list[str]:
        """The quality metrics that could fail a case, but whose values are gone or could not be read."""
        return [
            metric.name
            for metric in self.metrics
            if metric.is_quality and metric.status != AGREES and metric.direction != "lower"
            if (metric.values.values is None if metric.values else metric.recorded is None)
        ]

    def metric_of_score(self) -> MetricFacts | None:
        return next((metric for metric in self.metrics if metric.name == self.score_metric), None)

    def failed_cases(self) -> Iterator[tuple[int, CaseKey, Outcome]]:
        """The place, key and outcome of each case that did not pass in some attempt."""
        for page in self.cases.pages() if self.cases_passed not in (None, len(self.cases)) else ():
            for place, seed, case_id, outcome in zip(*page, strict=True):
                if outcome.attempts_failed:
                    yield place, (seed, case_id), outcome  # type: ignore[misc]


def names_metric(patterns: Sequence[str], run: str, metric: str) -> bool:
    """Whether one of the patterns, in which `*` is any text, fits `NAME` or `RUN/NAME`."""
    from fnmatch import fnmatchcase

    globs = (pattern.replace("[", "[[]").replace("?", "[?]") for pattern in patterns)
    return any(fnmatchcase(name, glob) for glob in globs for name in (metric, f"{run}/{metric}"))


def finite(number: float | None) -> float | None:
    """None in place of NaN or an infinity, which JSON cannot hold."""
    return number if number is not None and math.isfinite(number) else None
