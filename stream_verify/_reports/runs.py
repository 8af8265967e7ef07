"""What the text and Markdown reports say about runs, as tables of plain text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stream_verify._core.text import count_of, printable, quote, shorten
from stream_verify._reports import wording
from stream_verify._reports.wording import Json

MOST_ROWS = 12  # so that a report on many runs still fits a screen
_MOST_DETAILS = 3  # of failed cases, and of metrics, where runs are left out


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: list[Sequence[str]]
    footer: str = ""


def table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], footer: str = "") -> Table:
    """Without the columns that are empty."""
    used = [index for index in range(len(columns)) if any(row[index] for row in rows)]
    return Table(
        title, [columns[index] for index in used], [[row[index] for index in used] for row in rows], footer
    )


def most_notable(items: list[Json], rank: Callable[[Json], object]) -> list[Json]:
    return items if len(items) <= MOST_ROWS else sorted(items, key=rank)[:MOST_ROWS]  # type: ignore[arg-type]


def left_out(count: int, noun: str, how: str = "--json") -> str:
    return f"and {count_of(count, f'more {noun}')}; {how} lists them" if count else ""


def run_tables(runs: list[Json]) -> Iterator[Table]:
    shown = most_notable(runs, _rank)
    columns = ("run", "score", "cases", "metrics", "sender's gate")
    yield table("Runs", columns, list(map(_run_cells, shown)), left_out(len(runs) - len(shown), "run"))

    def labelled(
        title: str, columns: Sequence[str], rows: list[tuple[Json, Sequence[str]]], footer: str
    ) -> Table:
        """Each row starts with its run's name, if there are several."""
        named = [(wording.name(run["name"]) if len(runs) > 1 else "", *cells) for run, cells in rows]
        return table(title, ("run", *columns), named, footer)

    most = MOST_ROWS if len(shown) == len(runs) else _MOST_DETAILS
    rows: list[tuple[Json, Sequence[str]]]
    rows = [(run, [printable(shorten(reason))]) for run in runs for reason in run["reasons"]]
    yield labelled("The sender's gates", ["why rejected"], rows[:most], left_out(len(rows[most:]), "reason"))

    metrics = [(run, metric) for run in runs for metric in run["metrics"]]
    if len(metrics) > most:
        metrics.sort(key=lambda pair: not pair[1]["reason"])  # What was not checked comes first.
    rows = [(run, _metric_cells(each)) for run, each in metrics if len(shown) == len(runs) or each["reason"]]
    rows = rows[:most]
    yield labelled("Metrics", ("metric", "value"), rows, left_out(len(metrics) - len(rows), "metric"))

    rows = [(run, _case_cells(run, case)) for run in shown for case in run["failed_cases"]]
    rows = rows if len(shown) == len(runs) else rows[:most]
    unpassed = sum(run["cases"] - run["cases_passed"] for run in runs if run["cases_passed"] is not None)
    more = f"and {unpassed - len(rows):,} more that did not pass; `stream-verify cases` lists all"
    columns_of_case = ("failed case", "status", "failed checks", "error")
    yield labelled("Failed cases", columns_of_case, rows, more if unpassed > len(rows) else "")


def _rank(run: Json) -> tuple[object, ...]:
    """Groups, which have a score and no cases; then what is wrong or unchecked; then low scores."""
    is_group = not run["cases"] and run["score"] is not None
    is_checked = all(metric["status"] == "agrees" for metric in run["metrics"])
    return (
        not is_group,
        run["valid"],
        run["accepted"] is not False,
        is_checked,
        (run["score"] or 0) * (not is_group),
    )


def _run_cells(run: Json) -> tuple[str, ...]:
    cases = count_of(run["cases"], "case") if run["cases"] else ""
    if run["cases_passed"] is not None:
        cases = f"{run['cases_passed']:,} of {cases} passed"
        cases += f" all {run['attempts']} attempts" if run["attempts"] > 1 else ""
    recomputed = sum(metric["status"] == "agrees" for metric in run["metrics"])
    metrics = f"{recomputed} of {len(run['metrics'])} recomputed" if run["metrics"] else ""
    gate = {None: "", True: "accepted", False: "rejected"}[run["accepted"]]
    score = wording.number(run["score"]) + ("" if run["valid"] else " (not valid)")
    return wording.name(run["name"]), score, cases, metrics, gate


def _metric_cells(metric: Json) -> tuple[str, str]:
    if metric["status"] == "agrees":
        return wording.name(metric["name"]), wording.number(metric["recomputed"])
    return wording.name(metric["name"]), printable(f"not checked: {metric['reason']}")


def _case_cells(run: Json, case: Json) -> tuple[str, ...]:
    attempts = f" in {case['attempts_failed']} of {run['attempts']}" if run["attempts"] > 1 else ""
    error = quote(case["error"]) if case["error"] else ""
    return wording.case_name(case), case["status"] + attempts, wording.names(case["failed_checks"]), error
