"""A *run* is what every format comes down to: who was evaluated on what, and how each case went."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blake3 import blake3

DEFAULT_MAX_CASES = 10
PAGE_CASES = 4096  # in one `CasePage`

# A case's seed, or None in a format without seeds; and its ID. Within a run the seeds have one type,
# and so have the IDs.
CaseKey = tuple[int | None, str | int]
PageKey = tuple[Any, ...]  # a `CaseKey`, followed by the content hash where there is one


class Outcome(NamedTuple):
    """How one case went, over all its attempts. Cases that went alike may share one object."""

    status: str  # "passed" when every attempt passed, or else the format's word for what happened
    attempts: int
    attempts_failed: int | None  # None where a case has a value, but neither passes nor fails
    score: float | None
    # For each check, the share of attempts in which it passed. A function, because few callers need it.
    check_shares: Callable[[], Mapping[str, float]] = dict

    @property
    def failed_checks(self) -> list[str]:
        return sorted(name for name, share in self.check_shares().items() if share < 1)


class CasePage(NamedTuple):
    """Some thousands of cases, as parallel lists."""

    seeds: list[int] | list[None]
    case_ids: list[str] | list[int]
    outcomes: list[Outcome]
    content_hashes: list[str] | None = None  # where the format records a digest of each case's question

    def key_columns(self) -> list[Sequence[object]]:
        return [self.seeds, self.case_ids, *filter(None, [self.content_hashes])]

    def keys(self) -> Iterator[PageKey]:
        return zip(*self.key_columns(), strict=True)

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


@dataclass(eq=False, repr=False)  # Each method that is generated costs start-up time.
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
    cases_passed: int | None  # None where no case either passes or fails
    case_set: str | None  # from `case_set_of`
    # Every case, ascending by key. Each call starts again from the first.
    case_pages: Callable[[], Iterator[CasePage]]
    valid: bool  # The run reached its end without a failure of its environment, so conditions can judge it.
    resolved: bool  # Every case passed in every attempt.
    distinct_assessed_attempts: int
    resolution_rate: float | None = None  # the share of assessed attempts in which every case passed
    errors: Mapping[CaseKey, str] = field(default_factory=dict)  # of at least the first `max_cases` with one
    metrics: tuple[Metric, ...] = ()
    score_metric: str | None = None  # the name of the metric that is its score, even if not recomputed
    higher_is_better: bool = True

    is_judged: bool = True  # False for a run that is only there to be compared with, such as a baseline
    job: str | None = None  # its name, where a handoff has several runs that are judged one by one
    accepted: bool | None = None  # by the sender's own gate, if there is one
    reasons: tuple[str, ...] = ()  # why that gate rejected it
    is_group: bool = False  # It sums up other runs, and has metrics but no cases of its own.

    @property
    def is_heading(self) -> bool:
        """A group that only gathers runs under a name, and claims nothing that could be judged."""
        return self.is_group and not self.metrics

    def cases(self) -> Iterator[tuple[PageKey, Outcome]]:
        for page in self.case_pages():
            yield from zip(page.keys(), page.outcomes, strict=True)

    def failed_cases(self) -> Iterator[tuple[PageKey, Outcome]]:
        if self.cases_passed not in (None, self.case_count):
            yield from ((key, outcome) for key, outcome in self.cases() if outcome.attempts_failed)


def json_texts(values: Sequence[object]) -> list[str]:
    """Each of some strings, integers or nulls as JSON, in which a line break is always escaped."""
    return json.dumps(values, ensure_ascii=False, separators=("\n", ""))[1:-1].split("\n")


def case_set_of(pages: Iterable[Iterable[list[str]]]) -> str | None:
    """The BLAKE3 of all the keys, in order, as one compact JSON array. None if there is no page.

    A page is the `json_texts` of each column of its keys.
    """
    digest, separator = blake3(), "["
    for columns in map(list, pages):
        # Each key becomes the parts `cell , cell ],[`, so that one join does a whole page.
        parts = [*[","] * (2 * len(columns) - 1), "],["] * len(columns[0])
        for place, texts in enumerate(columns):
            parts[2 * place :: 2 * len(columns)] = texts
        digest.update(f"{separator}[{''.join(parts).removesuffix(',[')}".encode())
        separator = ","
    return digest.update(b"]").hexdigest() if separator == "," else None


def case_totals(pages: Callable[[], Iterator[CasePage]]) -> dict[str, Any]:
    """The members of `RunFacts` that are about its cases, for a format that has only their pages."""
    failures: Counter[int | None] = Counter()

    def texts_of(page: CasePage) -> Iterator[list[str]]:
        failures.update(outcome.attempts_failed for outcome in page.outcomes)
        return map(json_texts, page.key_columns())

    case_set = case_set_of(map(texts_of, pages()))
    passed = failures[0] if failures.keys() - {None} else None
    return {"case_count": failures.total(), "cases_passed": passed, "case_set": case_set, "case_pages": pages}


def finite(number: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return number if number is not None and math.isfinite(number) else None


def name_case(key: PageKey) -> dict[str, Any]:
    """How a result's JSON names a case."""
    return {"case_id": key[1], "seed": key[0]}
