"""Collect what the workers say of each handoff, within the limits of a table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from stream_verify._core.findings import EvidenceError, Finding, make_finding
from stream_verify._core.result import Result
from stream_verify._core.runs import RunSettings
from stream_verify._engine.table.records import TableSource
from stream_verify._engine.table.summary import RunSummary

MOST_RUNS = 20_000  # and cells, and handoffs
MOST_MODELS = 500  # Every pair of them is tested on every task.
_ERRORS_OF_ONE_HANDOFF = 3


def refuse_past_limit(limit: int, count: int, what: str) -> None:
    if count > limit:
        advice = "name fewer roots, or leave some out with --exclude"
        raise EvidenceError("LIMIT_EXCEEDED", "", f"a table holds at most {limit:,} {what}; {advice}")


class Gathered:
    def __init__(self) -> None:
        self.runs: defaultdict[tuple[str, str], list[tuple[str, RunSummary]]] = defaultdict(list)
        self.sources: list[TableSource] = []
        self._findings: dict[str, list[Finding]] = {}
        self._models: set[str] = set()
        self._tasks: set[str] = set()
        self._run_count = 0
        self._settings: dict[Any, RunSettings] = {}  # Most runs of a task have the same, which are kept once.

    def add(self, result: Result, summaries: Sequence[RunSummary]) -> None:
        warnings = tuple(dict.fromkeys(each.code for each in result.findings if each.severity == "warning"))
        fingerprint = result.evidence.fingerprint if result.evidence else None
        self.sources.append(TableSource(result.path, result.verified, fingerprint, warnings))
        if errors := [each for each in result.findings if each.severity == "error"]:
            self._findings[result.path] = [
                _placed(each, result.path) for each in errors[:_ERRORS_OF_ONE_HANDOFF]
            ]
        failed_cases = {run.name: run.failed_cases for run in result.runs}
        for run in summaries:
            settings = self._settings.setdefault(
                tuple(tuple(part.items()) for part in run.settings), run.settings
            )
            run = run._replace(settings=settings, failed_cases=failed_cases.get(run.name, ()))
            self.runs[run.model, run.task].append((result.path, run if result.verified else _unchecked(run)))
            self._models.add(run.model)
            self._tasks.add(run.task)
        self._run_count += len(summaries)
        refuse_past_limit(MOST_RUNS, max(self._run_count, len(self.sources)), "runs")
        refuse_past_limit(MOST_MODELS, len(self._models), "models")
        refuse_past_limit(MOST_RUNS, len(self._models) * len(self._tasks), "cells (models times tasks)")

    def finish(self, skipped: Mapping[str, str]) -> None:
        """`skipped` says why some evidence was not verified, by its path. Workers finish in any order."""
        for path, reason in skipped.items():
            self._findings[path] = [make_finding("RUN_SKIPPED", path, reason, severity="note")]
        self.sources.sort(key=lambda source: source.path)
        for runs in self.runs.values():
            runs.sort(key=lambda run: (run[0], run[1].name))

    def findings(self) -> Iterator[Finding]:
        return (finding for path in sorted(self._findings) for finding in self._findings[path])


def _placed(error: Finding, path: str) -> Finding:
    """A finding names its file from the handoff's folder, and a table has many of those."""
    is_whole = not error.file or path == error.file or path.endswith(f"/{error.file}")
    return replace(error, file=path if is_whole else f"{path}: {error.file}")


def _unchecked(run: RunSummary) -> RunSummary:
    """No figure of a handoff that is not verified counts, even one that was recomputed."""
    figures = {each.metric: each._replace(checked=False, interval=None) for each in run.figures}
    return run._replace(figure=run.figure and figures[run.figure.metric], figures=tuple(figures.values()))
