"""Describe verified evaluations as a run, which is all that the rest of the program sees of them."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from stream_verify._core.cases import CaseKey, CasePage, Cases, Outcome
from stream_verify._core.runs import AGREES, MetricFacts, RunFacts, RunSettings
from stream_verify._formats.evalarc.case_counts import CaseCounts
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._runs.settings import digest_of, safe_settings
from stream_verify._scan.table import Column, Groups

# The members of `runtime` that can change how a candidate does. Its command is given as a digest.
_SHOWN_SETTINGS = (
    *("backend", "image", "image_id", "session_output_limit_bytes", "request_limit_bytes"),
    *("response_timeout_seconds", "startup_timeout_seconds", "case_timeout_seconds"),
)


def run_facts(
    identity: Identity,
    table: CaseCounts,
    weights: Sequence[float],
    errors: Mapping[tuple[int, str], str],
    *,
    name: str | None,
    planned_attempts: int,
    score: float | None,
    assessed_attempts: int,
    **totals: Any,
) -> RunFacts:
    """Describe an evaluation, or the sum of several attempts, as a run.

    `totals` are further members of `RunFacts`. `weights` are by the code of a dimension's name.
    """
    task, planned = identity["task"]["id"], planned_attempts * len(table)
    unscored = planned - sum(counts.assessed * cases for counts, cases in table.each_distinct())
    runtime = identity["runtime"]
    settings = {name: runtime.get(name) for name in _SHOWN_SETTINGS}
    settings["command"] = digest_of(runtime["command"])
    return RunFacts(
        name=name or task,
        task=task,
        candidate=identity["candidate_sha256"],
        grader=identity["grader_sha256"],
        dataset=identity["cases_sha256"],
        score=score,
        attempts=table.attempts,
        cases=_Cases(table, errors, weights),
        case_set=table.index.case_set,
        cases_scored=sum(cases for counts, cases in table.each_distinct() if counts.assessed),
        cases_passed=table.count_passed(),
        assessed_attempts=assessed_attempts,
        recorded_attempts=assessed_attempts,
        planned=planned,
        unscored=unscored,
        settings=RunSettings(candidate=safe_settings(settings, shown=settings)),
        score_as_metric=partial(_score_as_metric, table, weights, score, planned, unscored),
        **totals,
    )


class _Cases(Cases):
    def __init__(
        self, table: CaseCounts, errors: Mapping[tuple[int, str], str], weights: Sequence[float]
    ) -> None:
        self._table, self._errors, self._weights = table, errors, weights

    def __len__(self) -> int:
        return len(self._table)

    def pages(self) -> Iterator[CasePage]:
        places = range(0)
        for cases in self._table.index.pages():
            places = range(places.stop, places.stop + len(cases))
            yield CasePage(places, *self._table.index.keys_of(cases), self._outcomes_of(cases))

    def keys(self, places: Sequence[int]) -> list[CaseKey]:
        return list(zip(*self._table.index.keys_of(self._cases_at(places)), strict=True))

    def outcomes(self, places: Sequence[int]) -> list[Outcome]:
        return self._outcomes_of(self._cases_at(places))

    def outcome_codes(self, places: Sequence[int]) -> Column:
        cases = self._cases_at(places)
        return Groups(self._table.name_sets.take(cases), self._table.counts.take(cases)).codes

    def check_weights(self) -> dict[str, float]:
        return {self._table.index.name(code): each for code, each in enumerate(self._weights) if each >= 0}

    def error(self, place: int) -> str | None:
        return self._errors.get(self.keys([place])[0]) if self._errors else None  # type: ignore[arg-type]

    def _cases_at(self, places: Sequence[int]) -> Column:
        cases = self._table.index.sorted_cases
        is_slice = isinstance(places, range) and places.step == 1
        return cases.slice(places[0], places[-1] + 1) if is_slice and places else cases.take(Column(places))

    def _outcomes_of(self, cases: Column) -> list[Outcome]:
        table = self._table
        return Groups(table.name_sets.take(cases), table.counts.take(cases)).map_rows(
            partial(_outcome, table)
        )


def _outcome(table: CaseCounts, name_set: int, code: int) -> Outcome:
    counts, attempts = table.unpack(code), table.attempts

    def check_shares() -> dict[str, float]:
        checks = zip(table.index.names_in(name_set), counts.checks_passed, strict=True)
        return {name: passed / attempts for name, passed in checks}

    failed = attempts - counts.passed
    return Outcome(counts.status(attempts), attempts, failed, counts.passed / attempts, check_shares)


def _score_as_metric(
    table: CaseCounts,
    weights: Sequence[float],
    score: float | None,
    planned: int,
    unscored: int,
    chosen: Sequence[int] | None,
) -> MetricFacts:
    """The score is a weighted sum of shares of cases, so it is the mean of one value for each case.

    Where every case has every check, that value is the weighted share of its checks that passed.
    """
    from stream_verify._core.case_values import CaseValues
    from stream_verify._runs.statistics import mean, standard_error

    places = range(len(table)) if chosen is None else chosen
    metric = MetricFacts(
        "score", score, score, AGREES, direction="higher", planned=planned, unscored=unscored
    )
    if unscored or not places:  # With unscored attempts a run is not valid, and its score leaves them out.
        return metric
    index, is_whole = table.index, len(places) == len(table)
    cases = index.sorted_cases if is_whole else index.sorted_cases.take(Column(places))
    name_sets, cases_with_check = table.name_sets.take(cases), Counter[int]()
    for name_set, count in enumerate(name_sets.counts()):
        cases_with_check.update(dict.fromkeys(index.codes_in(name_set), count))
    # Some of the cases may lack a dimension altogether. The others then share its weight.
    weight_present = 1 if is_whole else sum(weights[name] for name in +cases_with_check) or 1

    def value_of(name_set: int, code: int) -> float:
        checks = zip(index.codes_in(name_set), table.unpack(code).checks_passed, strict=True)
        shares = (weights[name] * passed / cases_with_check[name] for name, passed in checks)
        return round(sum(shares) * len(cases) / table.attempts / weight_present, 12)

    alike = Groups(name_sets, table.counts.take(cases))
    distinct = list(map(value_of, *alike.columns))
    values = array("d", alike.codes.pick(distinct))
    figure = score if is_whole else mean(values)
    return metric._replace(
        recomputed=figure,
        values=CaseValues("score", places, values, mean, planned, is_share=max(distinct) <= 1),
        standard_error=standard_error(values) if chosen is None else None,
        lowest=figure,
        highest=figure,
    )
