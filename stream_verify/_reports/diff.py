"""What the reports say about a diff."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from stream_verify._core.records import CaseName
from stream_verify._core.text import count_of
from stream_verify._policy.run_diff import CHANGES
from stream_verify._reports import wording
from stream_verify._reports.runs import MOST_ROWS, Grid, grid, left_out, most_notable

if TYPE_CHECKING:
    from stream_verify._engine.diff import DiffResult

Json = dict[str, Any]
SIDES = ("old", "new")
_Z_95 = 1.96  # The interval is that of the normal distribution.
_FEW_CASES = 30


def headline(diff: DiffResult) -> str:
    if not diff.verified:
        sides = [side for side in SIDES if not getattr(diff, side).verified]
        return (
            f"nothing was compared: {' and '.join(sides)} {'is' if len(sides) == 1 else 'are'} not verified"
        )
    return f"both verified: the records agree; {wording.conditions_met(diff.gates)}"


def outcome(diff: DiffResult) -> str:
    totals = {name: sum(run[name] for run in diff.to_dict()["runs"]) for name in ("shared", *CHANGES)}
    counts = ", ".join(f"{totals[name]:,} {name}" for name in ("regressed", "improved", "dropped", "added"))
    invalid = "".join(
        f"; the {side} run is NOT VALID" for side in SIDES if not getattr(diff, side).evidence.records_valid
    )
    return f"{count_of(totals['shared'], 'case')} in both; {counts}{invalid}"


def diff_grids(diff: DiffResult) -> Iterator[Grid]:
    runs = diff.to_dict()["runs"]
    shown = most_notable(
        runs, lambda run: (-run["dropped"] - run["regressed"], -run["added"] - run["improved"])
    )
    columns = ("run", "old score", "new score", *CHANGES, "what changed")
    yield grid("Runs", columns, list(map(_run_cells, shown)), left_out(len(runs) - len(shown), "run"))

    is_named = len(runs) > 1
    rows: list[Sequence[str]] = [
        (wording.name(run["name"]) * is_named, _difference(run))
        for run in shown
        if run["mean_difference"] is not None
    ]
    yield grid("Case scores", ("run", "mean difference, new minus old"), rows)
    rows = [
        (wording.name(run["name"]) * is_named, f"{change} ({run[change]:,})", _first_cases(run, change))
        for run in shown
        for change in CHANGES
        if run[change]
    ]
    yield grid(
        "Cases", ("run", "change", "first cases"), rows[: None if len(shown) == len(runs) else MOST_ROWS]
    )


def _run_cells(run: Json) -> tuple[str, ...]:
    scores = map(wording.number, (run["old_score"], run["new_score"]))
    changed = f"only in {run['only_in']}" if run["only_in"] else ", ".join(run["changed"])
    return wording.name(run["name"]), *scores, *(f"{run[change]:,}" for change in CHANGES), changed


def _difference(run: Json) -> str:
    mean, error = run["mean_difference"], run["standard_error"]
    if error is None:
        return f"{mean:+.4g}; one case gives no interval"
    if mean == error == 0:
        return "+0; no case's score changed"
    low, high = mean - _Z_95 * error, mean + _Z_95 * error
    verdict = "includes zero, so this may be chance" if low <= 0 <= high else "does not include zero"
    caution = f" (a rough guide with {run['shared']} cases)" if run["shared"] < _FEW_CASES else ""
    return f"{mean:+.4g}; the 95% interval, {low:+.4g} to {high:+.4g}, {verdict}{caution}"


def _first_cases(run: Json, change: str) -> str:
    return ", ".join(wording.case_name(CaseName(**case)) for case in run[f"{change}_cases"])
