"""`table`: verify many handoffs, and show their runs as models by tasks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from functools import partial
from typing import NamedTuple

from stream_verify._core.findings import (
    DEFAULT_MAX_FINDINGS,
    EvidenceError,
    Finding,
    UsageError,
    make_finding,
)
from stream_verify._core.records import FrozenDict
from stream_verify._core.text import name_some, quote
from stream_verify._engine.api import PathLike, request_from
from stream_verify._engine.batch.api import outcomes_of
from stream_verify._engine.batch.search import Search, label_of
from stream_verify._engine.batch.workers import Workers
from stream_verify._engine.handoff import Request
from stream_verify._engine.table.claims.api import PublishedTables
from stream_verify._engine.table.claims.check import Evidence
from stream_verify._engine.table.gathering import MOST_RUNS, Gathered, refuse_past_limit
from stream_verify._engine.table.grid import grid_of
from stream_verify._engine.table.likeness import names_of, shared_settings
from stream_verify._engine.table.result import TableResult
from stream_verify._engine.table.summary import summarise
from stream_verify._io.names import path_text
from stream_verify._io.threads import usable_cpus

DEFAULT_MAX_CASES = 3  # of each run, of which a table has thousands
_SEVERITIES = ("error", "warning", "note")


class TableRequest(NamedTuple):
    roots: Sequence[str]
    metrics: Sequence[str]
    claims: str | None
    aliases: Mapping[str, str]
    ignore: Sequence[str]
    exclude: Sequence[str]


def table(
    roots: Iterable[PathLike] | PathLike,
    *,
    metric: Sequence[str] | str = (),
    claims: PathLike | None = None,
    aliases: Mapping[str, str] | None = None,
    ignore: Sequence[str] | str = (),
    lower_is_better: Sequence[str] = (),
    higher_is_better: Sequence[str] = (),
    allow_unchecked: bool = False,
    exclude: Sequence[str] | str = (),
    executor: Executor | None = None,
    jobs: int | None = None,
    max_findings: int = DEFAULT_MAX_FINDINGS,
    max_cases: int = DEFAULT_MAX_CASES,
    with_text: bool = False,
    follow_links: bool = False,
) -> TableResult:
    """Verify every handoff in or below `roots`, rank the models, and check the numbers in the file `claims`.

    The work is shared out as by `verify_many`. Bad evidence and wrong numbers give a result that is not `ok`.
    Only a bad argument raises, with `ValueError`.
    """
    if not isinstance(aliases, Mapping | None):
        raise UsageError("aliases must map each published label to a name in the evidence")
    asked = TableRequest(
        _texts(roots, "roots"),
        _texts(metric, "metric"),
        None if claims is None else path_text(claims, "claims"),
        dict(zip(_texts(aliases or (), "aliases"), _texts((aliases or {}).values(), "aliases"), strict=True)),
        _texts(ignore, "ignore"),
        _texts(exclude, "exclude"),
    )
    values = {
        "allow_unchecked": allow_unchecked,
        "lower_is_better": lower_is_better or None,
        "higher_is_better": higher_is_better or None,
    }
    count = (usable_cpus() if executor else 1) if jobs is None else jobs
    request = request_from(values, None, None, count, max_findings, max_cases, follow_links, with_text)
    workers = Workers(count, executor) if executor or count > 1 else None
    return make_table(asked, request, workers)


def _texts(value: object, name: str) -> list[str]:
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [path_text(each, name) for each in values]


def make_table(
    asked: TableRequest,
    request: Request,
    workers: Workers | None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> TableResult:
    if not asked.roots:
        raise UsageError("a table needs at least one root")
    if asked.claims is None and (asked.aliases or asked.ignore):
        raise UsageError("--alias and --ignore are about the labels in --claims FILE, which is not given")
    path = label_of(asked.roots[0])
    try:
        published = (
            None if asked.claims is None else PublishedTables(asked.claims, asked.aliases, asked.ignore)
        )
        with workers or nullcontext():
            gathered = _gather(asked, request._replace(threads=1, with_responses=True), workers, progress)
    except EvidenceError as refusal:
        return failed_table(path, refusal.finding)

    grid = grid_of(gathered.runs)
    findings = [*gathered.findings(), *_about_metrics(asked.metrics, gathered), *grid.findings]
    verified = all(source.verified for source in gathered.sources)
    if verified and not grid.models:
        findings.append(make_finding("NO_REPORT", path, "holds no run to show"))
    if published:
        tasks, averaged = (
            [task.name for task in grid.tasks],
            [task.name for task in grid.tasks if task.in_average],
        )
        published.check(Evidence([model.name for model in grid.models], tasks, averaged, grid.cells))
        findings += published.log.findings
    shown = list(_first_of_each_code(findings, request.max_findings))
    return TableResult(
        path,
        verified,
        2 if any(finding.severity == "error" for finding in findings) else 0,
        tuple(shown),
        grid.models,
        grid.tasks,
        tuple(gathered.sources),
        published.log.claims if published else None,
        len(findings) - len(shown),
        FrozenDict(shared_settings([run for _, some in sorted(gathered.runs.items()) for _, run in some])),
        grid.cells,
    )


def failed_table(path: str, error: Finding) -> TableResult:
    return TableResult(path, False, 2, (error,))


def _gather(
    asked: TableRequest, request: Request, workers: Workers | None, progress: Callable[[int, int], None]
) -> Gathered:
    search, gathered = Search(asked.exclude, request.follow_links), Gathered()
    expected = search.count(asked.roots)
    refuse_past_limit(MOST_RUNS, expected, "runs")
    with closing(
        outcomes_of(asked.roots, search, request, workers, partial(summarise, asked.metrics))
    ) as outcomes:
        for done, outcome in enumerate(outcomes, 1):
            assert outcome.result is not None
            gathered.add(outcome.result, outcome.summary or ())
            progress(done, expected)
    gathered.finish(search.skipped)
    return gathered


def _about_metrics(patterns: Sequence[str], gathered: Gathered) -> Iterator[Finding]:
    """A task that has none of the metrics that were asked for shows its own score."""
    runs = [run for some in gathered.runs.values() for _, run in some]
    without = sorted({run.task for run in runs if not run.is_metric_chosen})
    if patterns and without:
        asked = " or ".join(map(quote, patterns))
        if not any(run.is_metric_chosen for run in runs):
            known = name_some(map(quote, sorted({figure.metric for run in runs for figure in run.figures})))
            raise UsageError(f"no run has a metric named {asked}; they have {known or 'none'}")
        message = (
            f"runs of {names_of(without, 'task')} have no metric named {asked}, and show their own score"
        )
        yield make_finding("OTHER_METRIC", "", message, severity="warning")


def _first_of_each_code(findings: Iterable[Finding], most: int) -> Iterator[Finding]:
    by_code: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)):
        by_code[finding.code].append(finding)
    return (finding for same in by_code.values() for finding in same[:most])
