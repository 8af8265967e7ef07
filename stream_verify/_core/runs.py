"""A *run* is what every format comes down to: who was evaluated on what, and how each case went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

# A case's seed, or None in a format without seeds; and its ID. Within a run the seeds have one type,
# and so have the IDs.
CaseKey = tuple[int | None, str | int]


class Outcome(NamedTuple):
    """How one case went, over all its attempts. Cases that went alike may share one object."""

    status: str  # "passed" when every attempt passed, or else the format's word for what happened
    attempts: int
    attempts_failed: int | None  # None where a case has a value, but neither passes nor fails
    score: float | None
    # For each check, the share of attempts in which it passed. A function, because few callers need it.
    check_shares: Callable[[], Mapping[str, float]] = dict


class CasePage(NamedTuple):
    """Some thousands of cases, as parallel lists."""

    seeds: list[int] | list[None]
    case_ids: list[str] | list[int]
    outcomes: list[Outcome]
    content_hashes: list[str] | None = None  # where the format records a digest of each case's question

    def distinct_outcomes(self) -> list[tuple[Outcome, int]]:
        """Each object in `outcomes`, with the number of cases that share it."""
        by_id = dict(zip(map(id, self.outcomes), self.outcomes, strict=True))
        return [(by_id[key], cases) for key, cases in Counter(map(id, self.outcomes)).items()]


class Metric(NamedTuple):
    """One figure that the evidence claims. One that disagrees is an error finding instead."""

    name: str
    recorded: object
    recomputed: float | None
    status: str  # "agrees" or "not_checked"
    reason: str | None = None  # why it was not checked


@dataclass(frozen=True)
class RunFacts:
    """One run, as recomputed. Conditions, `diff`, `cases` and the reports see nothing else of it."""

    name: str
    task: str | None
    created_at: str | None
    # What the evidence declares: a digest, or a name
    candidate: str | None
    grader: str | None
    dataset: str | None

    score: float | None
    attempts: int
    case_count: int
    # Every case, ascending by key. Each call starts again from the first.
    case_pages: Callable[[], Iterator[CasePage]]
    valid: bool  # The run reached its end without a failure of its environment, so conditions can judge it.
    resolved: bool  # Every case passed in every attempt.
    distinct_assessed_attempts: int
    resolution_rate: float | None = None  # the share of assessed attempts in which every case passed
    errors: Mapping[CaseKey, str] = field(default_factory=dict)  # of at least the first `max_cases` with one
    metrics: tuple[Metric, ...] = ()
    higher_is_better: bool = True

    is_judged: bool = True  # False for a run that is only there to be compared with, such as a baseline
    job: str | None = None  # its name, where a handoff has several runs that are judged one by one
    accepted: bool | None = None  # by the sender's own gate, if there is one
    reasons: tuple[str, ...] = ()  # why that gate rejected it
