"""What every report says about a diff, as sentences and grids of plain text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from stream_verify._core.records import CaseName
from stream_verify._core.result import Result
from stream_verify._core.text import count_of, describe_setting, name_some, printable, shorten
from stream_verify._policy.diff.records import (
    ADDED,
    CHANGES,
    COMPARED,
    NOT_CHECKED,
    NOT_COMPARABLE,
    CaseDiff,
    MetricDiff,
    RunDiff,
)
from stream_verify._reports import wording
from stream_verify._reports.runs import MOST_ROWS, Grid, grid, left_out, most_notable

if TYPE_CHECKING:
    from stream_verify._engine.diff import DiffResult

_TESTS = {"exact": "the exact paired test", "t": "Student's t", "jackknife": "a paired jackknife"}
_KINDS = ("cases", "grader", "candidate", "identity")  # Those that can fail a condition come first.


def headline(diff: DiffResult) -> str:
    """Why the result is a PASS or a FAIL."""
    if not diff.verified:
        sides = [name for name, side in diff.sides.items() if not side.verified]
        return (
            f"nothing was compared: {' and '.join(sides)} {'is' if len(sides) == 1 else 'are'} not verified"
        )
    if diff.exit_code == 2:
        return "your conditions cannot judge a run that is not valid, though the records of both agree"
    if diff.exit_code == 1:
        return f"{wording.conditions_met(diff.gates)}, though the records of both agree"
    return f"both verified: the records agree; {wording.conditions_met(diff.gates)}{_lack_of_power(diff)}"


def _lack_of_power(diff: DiffResult) -> str:
    """A gate that could not have failed must not read as a finding that all is well."""
    if all(gate.name != "require_no_significant_drop" for gate in diff.gates):
        return ""
    tested = [each for run in diff.runs for each in run.metrics if each.adjusted_p_value is not None]
    blind = sum(metric.detectable_drop is None for metric in tested)
    which = "" if blind == len(tested) else f" in {blind:,} of {len(tested):,} metrics"
    return f", but there are too few {diff.new.case_noun}s to show a drop{which}" if blind else ""


def outcome(diff: DiffResult) -> str:
    """It holds no text from the evidence."""
    shared, *totals = (sum(getattr(run, name) for run in diff.runs) for name in ("shared", *CHANGES))
    counts = ", ".join(f"{total:,} {name}" for name, total in zip(CHANGES, totals, strict=True))
    parts = [f"{count_of(shared, diff.new.case_noun)} in both", counts]
    if worse := sum(metric.is_significant for run in diff.runs for metric in run.metrics):
        parts.append(f"{count_of(worse, 'metric')} worse beyond chance")
    for name, side in diff.sides.items():
        if unscored := sum(run.unscored for run in side.runs if run.members is None):
            parts.append(f"{count_of(unscored, 'attempt')} UNSCORED in {name}")
    parts += [f"the {name} run is NOT VALID" for name, side in diff.sides.items() if not is_valid(side)]
    return "; ".join(parts)


def is_valid(side: Result) -> bool:
    return side.evidence is None or side.evidence.records_valid


def models(side: Result) -> str:
    """Who was evaluated. A digest is cut short."""
    names = dict.fromkeys(run.candidate for run in side.runs if run.candidate)
    is_named = wording.is_benchmark(side.runs)
    return name_some(wording.name(name if is_named else name[:12]) for name in names) or "an unnamed model"


def changes_grid(diff: DiffResult) -> Grid:
    """What differs besides the results. A change that several runs share has one row."""
    has_one_model = len({(run.old_candidate, run.new_candidate) for run in diff.runs if not run.only_in}) == 1
    runs_of: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    for run in diff.runs:
        for change in _changes(run, diff.new.case_noun):
            if change[0] != "identity" or not (has_one_model and _is_named_for_model(run)):
                runs_of[change].append(run.name)
    rows = [
        (
            what,
            change,
            kind * (kind in ("grader", "candidate")),
            _runs_named(diff, runs_of[kind, what, change]),
        )
        for kind, what, change in sorted(runs_of, key=lambda change: _KINDS.index(change[0]))
    ]
    columns = ("what differs", "old → new", "setting of", "in")
    return grid("What differs", columns, rows[:MOST_ROWS], left_out(len(rows[MOST_ROWS:]), "difference"))


def _is_named_for_model(run: RunDiff) -> bool:
    """Whether its name changed only with its model, which the report has named already."""
    return (run.old_name or "").replace(run.old_candidate or "", run.new_candidate or "") == run.name


def _changes(run: RunDiff, noun: str) -> Iterator[tuple[str, str, str]]:
    if run.only_in:
        yield "cases", "run", "dropped" if run.only_in == "old" else "added"
        return
    if run.old_name != run.name and "task" not in run.changed:
        yield "identity", "run", f"{wording.name(run.old_name)} → {wording.name(run.name)}"
    added = set(run.added_cases)
    if run.dropped or run.added:
        counts = f"{run.shared + run.dropped:,} → {run.shared + run.added:,}"
        yield "cases", f"{noun}s", f"{counts} ({run.dropped:,} dropped, {run.added:,} added)"
    if reused := [case for case in run.dropped_cases if case in added]:
        yield "cases", "questions", f"other ones under the same IDs, such as {wording.case_name(reused[0])}"
    for verb, members in (("dropped", run.dropped_members), ("added", run.added_members)):
        if members:
            yield "cases", "members", f"{verb} {name_some(map(wording.name, members))}"
    for kind, name, old, new in run.settings:
        yield kind, wording.name(name), f"{describe_setting(old)} → {describe_setting(new)}"
    if run.changed_prompts:
        which = "all" if run.changed_prompts == run.shared else f"{run.changed_prompts:,} of {run.shared:,}"
        yield "candidate", "prompts", f"changed for {which} of the shared {noun}s"


def same_settings(diff: DiffResult) -> str:
    """Where no setting of the candidate differs, its numbers. A tool can ignore a flag without a word."""
    if any(each.kind == "candidate" for run in diff.runs for each in run.settings):
        return ""
    tasks = [run for side in diff.sides.values() for run in side.runs if run.members is None]
    shared = set.intersection(*(set(run.settings.candidate.items()) for run in tasks)) if tasks else set()
    numbers = sorted(f"{wording.name(name)} {value}" for name, value in shared if type(value) in (int, float))
    return shorten(f"The same in both: {', '.join(numbers)}") if numbers else ""


def _runs_named(diff: DiffResult, names: Sequence[str]) -> str:
    if len(diff.runs) == 1:
        return ""
    more = f" and {len(names) - 2:,} more" if len(names) > 2 else ""
    return ", ".join(map(wording.name, names[:2])) + more


def metrics_grid(diff: DiffResult) -> Grid:
    every = [(run, metric) for run in diff.runs for metric in run.metrics]
    shown = most_notable(every, _rank)
    rows = [(_runs_named(diff, [run.name]), *_metric_cells(metric)) for run, metric in shown]
    columns = ("run", "metric", "old", "new", "difference", "95% interval", "p", "detectable drop", "verdict")
    return grid("Metrics", columns, rows, left_out(len(every) - len(shown), "metric"))


def _rank(item: tuple[RunDiff, MetricDiff]) -> tuple[object, ...]:
    """What fails a gate; then groups; then the likeliest drops."""
    run, metric = item
    is_fault = metric.is_significant or metric.status == NOT_COMPARABLE
    return (
        not metric.is_judged,
        not is_fault,
        not run.is_group,
        1 if metric.p_value is None else metric.p_value,
    )


def _metric_cells(metric: MetricDiff) -> tuple[str, ...]:
    figures = ("" if each is None else f"{each:.6g}" for each in (metric.old, metric.new))
    detectable = "none" if metric.detectable_drop is None else f"{metric.detectable_drop:.2g}"
    return (
        wording.name(metric.name),
        *figures,
        "" if metric.difference is None else _signed(metric.difference),
        "" if metric.interval is None else " to ".join(map(_signed, metric.interval)),
        "" if metric.p_value is None else f"{metric.p_value:.2g}" if metric.p_value > 1e-99 else "<1e-99",
        "" if metric.adjusted_p_value is None else detectable,
        verdict(metric),
    )


def _signed(number: float) -> str:
    return f"{number:+.4g}" if number else "0"


def verdict(metric: MetricDiff) -> str:
    if metric.status != COMPARED:
        return {ADDED: "new", NOT_CHECKED: "NOT CHECKED"}.get(metric.status, "NOT COMPARED")
    if not metric.is_judged:
        return "not judged"
    if metric.is_significant:
        return "WORSE" if metric.direction else "CHANGED"
    if metric.interval is None:
        return "not tested"
    if all(metric.drop_of(end) < 0 for end in metric.interval):
        return "better"
    return "may be chance" if metric.difference or metric.regressed else "unchanged"


def notes(diff: DiffResult) -> list[str]:
    """How the metrics were tested, and what was left out. Metrics that share a note have one line."""
    metrics_of: defaultdict[str, list[str]] = defaultdict(list)
    for run in diff.runs:
        for metric in run.metrics:
            label = metric.name if len(diff.runs) == 1 else f"{run.name}/{metric.name}"
            for note in _notes_on(metric, diff.new.case_noun):
                metrics_of[note].append(wording.name(label))
    lines = [f"{name_some(labels)}: {printable(note)}" for note, labels in metrics_of.items()]
    return [*filter(None, [*lines[:MOST_ROWS], left_out(len(lines[MOST_ROWS:]), "note"), _method(diff)])]


def _notes_on(metric: MetricDiff, noun: str) -> Iterator[str]:
    if metric.reason and metric.status != ADDED:
        is_recorded = metric.status == NOT_CHECKED and metric.old is not None
        yield shorten(metric.reason) + "; the figures are as recorded" * is_recorded
    if metric.unscored:
        as_scored = "" if metric.new_as_scored is None else f"; as scored, it is {metric.new_as_scored:.6g}"
        yield f"unscored attempts of {count_of(metric.unscored, noun)} count at their worst{as_scored}"
    if metric.left_out:
        yield f"{count_of(metric.left_out, noun)} without a value in both runs left out"
    if metric.clusters and metric.test:
        yield f"tested as {count_of(metric.clusters, 'cluster')}, which the evidence declares"
    if metric.status == COMPARED and metric.is_judged and not metric.direction:
        yield "no direction is known, so any change counts as one for the worse, and p is two-sided"
    if metric.adjusted_p_value is not None and metric.detectable_drop is None:
        yield f"too few {'cluster' if metric.clusters else noun}s for any drop to show as beyond chance"
    yield from metric.notes


def _method(diff: DiffResult) -> str:
    tests = [each.test for run in diff.runs for each in run.metrics if each.adjusted_p_value is not None]
    if not tests:
        return ""
    used = " or ".join(words for test, words in _TESTS.items() if test in tests)
    together = f" over all {len(tests):,} tests together" if len(tests) > 1 else ""
    return f"p is one-sided, by {used}; verdicts are at alpha {diff.alpha:g}{together}"


def listed_cases(diff: DiffResult, changes: Sequence[str] = CHANGES) -> list[tuple[str, CaseDiff]]:
    """Each with its run's name, if there are several. Those of the runs that fell most come first."""
    runs = sorted(
        diff.runs, key=lambda run: (not any(each.is_significant for each in run.metrics), -run.regressed)
    )
    listed = []
    for change in changes:
        cases = [
            (_runs_named(diff, [run.name]), case)
            for run in runs
            for case in run.cases
            if case.change == change
        ]
        listed += cases[: max((len(getattr(run, f"{change}_cases")) for run in runs), default=0)]
    return listed


def cases_grid(diff: DiffResult, changes: Sequence[str] = CHANGES) -> Grid:
    listed, noun = listed_cases(diff, changes), diff.new.case_noun
    rows = [
        (case.change, run, name_of(case), move_of(case), *texts_of(case).values()) for run, case in listed
    ]
    columns = ("change", "run", noun, "what moved most", "question", "target", "old answer", "new answer")
    return grid("Cases", columns, rows, cases_left_out(diff, changes, len(listed)))


def cases_left_out(diff: DiffResult, changes: Sequence[str], shown: int) -> str:
    more = sum(getattr(run, change) for run in diff.runs for change in changes) - shown
    return f"and {more:,} more; raise --max-cases" if more else ""


def name_of(case: CaseDiff) -> str:
    name = wording.case_name(CaseName(case.case_id, case.seed))
    is_renamed = case.old_case_id is not None and str(case.old_case_id) != str(case.case_id)
    return f"{name} (was {wording.name(case.old_case_id)})" if is_renamed else name


def move_of(case: CaseDiff) -> str:
    if case.metric is None:
        return ""
    move = "is unscored" if case.old is None or case.new is None else f"{case.old:.6g} → {case.new:.6g}"
    return f"{wording.name(case.metric)} {move}"


def texts_of(case: CaseDiff) -> dict[str, str]:
    texts = {
        "question": case.question,
        "target": case.target,
        "old answer": case.old_answer,
        "new answer": case.new_answer,
    }
    return {label: wording.case_text(text) for label, text in texts.items()}
