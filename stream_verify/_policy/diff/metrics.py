"""Compare one metric of two runs, or of two groups, over the cases that they share."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stream_verify._core.runs import AGREES, MetricFacts, finite
from stream_verify._core.text import count_of, quote
from stream_verify._core.types import is_number
from stream_verify._policy.diff.aligning import Aligned, Side, align, index_in
from stream_verify._policy.diff.records import COMPARED, NO_CASES, NOT_CHECKED, NOT_COMPARABLE, MetricDiff
from stream_verify._runs import differences, statistics
from stream_verify._runs.differences import Differences
from stream_verify._runs.pairing import Pairing
from stream_verify._runs.significance import PairedTest, paired_test

_NO_WORST = "the new run has unscored attempts, which have no worst value here; --max-unscored accepts them"


class CaseScores(NamedTuple):
    """The values that were compared, case by case."""

    places: Sequence[int]  # in the old run
    old: Sequence[float]
    new: Sequence[float]
    lost: Sequence[int] = ()  # places whose value is gone, where nothing can stand in for it
    stand_ins: int = 0  # So many of the last `new` values are the worst, for cases that have none.


class Compared(NamedTuple):
    metric: MetricDiff  # without what depends on the number of tests
    sample: Differences | None = None
    test: PairedTest | None = None
    scores: CaseScores | None = None


def compare_metric(
    start: MetricDiff, old: MetricFacts, new: MetricFacts | None, pairing: Pairing, max_unscored: float
) -> Compared:
    """`start` has its name and direction, which are the old run's. The new run must not choose them."""
    if pairing.dropped and old.values and all(index_in(pairing.old, at) is None for at in old.values.places):
        return Compared(start._replace(status=NO_CASES, reason="none of its cases is in both runs"))
    if refusal := _without_figures(start, old, new):
        return Compared(refusal)
    assert new is not None
    if not (old.values and new.values):
        if pairing.dropped or pairing.added:
            return _refused(start, "it cannot be recomputed for the shared cases alone")
        return _of_figures(start._replace(cases=len(pairing.old)), old, new, max_unscored)

    aligned = align(old.values, new.values, pairing)
    scored, lost = len(aligned.old.indexes), len(aligned.lost.indexes)
    # Added cases must not thin out the share of unscored ones.
    is_accepted = max(new.unscored_share, lost / max(scored + lost, 1)) <= max_unscored
    in_scope = len(pairing.old) if old.values.scope is None else scored + lost
    start = start._replace(cases=scored, left_out=in_scope - scored)
    has_values = old.values.values is not None and new.values.values is not None
    has_unscored = aligned.unscored or (new.unscored and not (has_values and new.values.is_share))
    if is_accepted or not has_unscored:
        return _as_scored(start, old, new, aligned)

    is_share = has_values and old.values.is_share and new.values.is_share
    if is_share and start.direction and old.values.aggregate and new.values.aggregate:
        return _at_worst(start._replace(cases=scored + lost, left_out=start.left_out - lost), aligned)
    shown = _as_scored(start, old, new, aligned)
    scores = shown.scores or CaseScores((), (), ())
    metric = _with_figures(start, shown.metric.old, shown.metric.new)
    metric = metric._replace(status=NOT_COMPARABLE, reason=_NO_WORST)
    return Compared(metric, scores=scores._replace(lost=aligned.lost.places()))


def compare_group_metric(
    start: MetricDiff,
    old: MetricFacts,
    new: MetricFacts | None,
    members: Mapping[str, Compared | None],
    max_unscored: float,
) -> Compared:
    """`members` has this metric's comparison in each task that both groups hold. The old weights count."""
    if refusal := _without_figures(start, old, new):
        return Compared(refusal)
    assert new is not None
    if not old.parts:
        return _of_figures(start, old, new, max_unscored)
    parts = []
    for name, weight in old.parts.items():
        part = members.get(name)
        if name not in members or not weight or (part and part.metric.status == NO_CASES):
            continue
        if part is None or part.metric.status == NOT_COMPARABLE:
            return _refused(start, f"it cannot be compared in {quote(name)}")
        if part.metric.status != COMPARED:
            return Compared(start._replace(status=NOT_CHECKED, reason=f"it was not checked in {quote(name)}"))
        parts.append((part, weight))
    if not parts:
        return Compared(start._replace(status=NO_CASES, reason="none of its tasks is in both groups"))

    def weighted(side: str) -> float:
        figures = [getattr(part.metric, side) * weight for part, weight in parts]
        return statistics.total(figures) / statistics.total([weight for _, weight in parts])

    counts: dict[str, Any] = {
        name: sum(getattr(part.metric, name) for part, _ in parts)
        for name in ("cases", "unscored", "left_out")
    }
    start = _with_figures(start._replace(**counts), weighted("old"), weighted("new"))
    samples = [(part.sample, weight) for part, weight in parts if part.sample]
    return _tested(start, differences.pooled(samples) if len(samples) == len(parts) else None)


def _refused(start: MetricDiff, reason: str) -> Compared:
    return Compared(start._replace(status=NOT_COMPARABLE, reason=reason))


def _without_figures(start: MetricDiff, old: MetricFacts, new: MetricFacts | None) -> MetricDiff | None:
    """The result, unless both runs have a recomputed figure."""
    before, after = figure_value(old), new and figure_value(new)
    start = _with_figures(start, before, after)
    if old.status != AGREES or before is None:
        return start._replace(status=NOT_CHECKED, reason=old.reason or "the old run has no figure for it")
    if new is None:
        return start._replace(status=NOT_COMPARABLE, reason="the new run does not have it")
    if new.status != AGREES:
        return start._replace(
            status=NOT_COMPARABLE, reason=f"it was not checked in the new run: {new.reason}"
        )
    if after is None:
        return start._replace(status=NOT_COMPARABLE, reason="the new run has no figure for it")
    return None


def figure_value(metric: MetricFacts) -> float | None:
    """As recomputed; or as recorded, if it was not checked."""
    figure = metric.recomputed if metric.status == AGREES else metric.recorded
    return finite(float(figure)) if is_number(figure) else None


def _with_figures(start: MetricDiff, old: float | None, new: float | None) -> MetricDiff:
    difference = None if old is None or new is None else finite(new - old)
    return start._replace(old=finite(old), new=finite(new), difference=difference)


def _of_figures(start: MetricDiff, old: MetricFacts, new: MetricFacts, max_unscored: float) -> Compared:
    """For a metric of which nothing is known but its figure."""
    figure = new.recomputed
    if new.unscored_share > max_unscored:
        figure = {"higher": new.lowest, "lower": new.highest, None: None}[start.direction]
        if figure is None:
            return _refused(_with_figures(start, old.recomputed, new.recomputed), _NO_WORST)
    return _tested(_with_figures(start, old.recomputed, figure), None)


def _as_scored(start: MetricDiff, old: MetricFacts, new: MetricFacts, aligned: Aligned) -> Compared:
    before, after = aligned.old, aligned.new
    if not before.indexes:
        return _refused(start, "no case has a value in both runs")
    start = _with_figures(start, _figure(old, before), _figure(new, after))
    scores = None
    if before.source.values is not None and after.source.values is not None:
        scores = CaseScores(before.places(), before.values(), after.values())

    def sample(clusters: Sequence[int] | None) -> Differences | None:
        if before.source.sums and after.source.sums and before.source.aggregate is not statistics.mean:
            return differences.of_sums(before.sums(), after.sums(), clusters)
        are_shares = before.source.is_share and after.source.is_share
        return scores and differences.of_means(scores.old, scores.new, clusters, are_shares=are_shares)

    clusters, new_clusters = before.clusters(), after.clusters()
    other = sample(new_clusters) if new_clusters not in (None, clusters) else None
    return _tested(_with_note_on_mean(start, before), sample(clusters), other)._replace(scores=scores)


def _at_worst(start: MetricDiff, aligned: Aligned) -> Compared:
    before, values = aligned.at_worst(0 if start.direction == "higher" else 1)
    scores = CaseScores(before.places(), before.values(), values, stand_ins=len(aligned.lost.indexes))
    old_aggregate, new_aggregate = before.source.aggregate, aligned.new.source.aggregate
    assert old_aggregate is not None and new_aggregate is not None
    start = _with_figures(start, old_aggregate(scores.old), new_aggregate(values))._replace(
        unscored=aligned.unscored,
        new_as_scored=finite(new_aggregate(aligned.new.values())) if aligned.new.indexes else None,
    )
    clusters, other = before.clusters(), None
    if (new_clusters := aligned.new.clusters()) is not None and clusters is None:
        other = differences.of_means(scores.old, values, [*new_clusters, *[-1] * len(aligned.lost.indexes)])
    sample = differences.of_means(scores.old, values, clusters)
    return _tested(_with_note_on_mean(start, before), sample, other)._replace(scores=scores)


def _figure(metric: MetricFacts, side: Side) -> float | None:
    """Over these cases, each of which counts once. More attempts at easy cases must not raise it."""
    source = side.source
    # A recorded figure can weigh attempts, or count those that are unscored here.
    if side.is_whole and not source.weights and not (source.unscored and (source.aggregate or source.sums)):
        return metric.recomputed
    is_aggregate = source.aggregate is statistics.mean or not source.sums
    if source.aggregate and source.values is not None and is_aggregate:
        return source.aggregate(side.values())
    return side.sums().overall() if source.sums else None


def _with_note_on_mean(start: MetricDiff, side: Side) -> MetricDiff:
    if side.source.aggregate is statistics.mean or side.source.sums or side.source.values is None:
        return start
    return start._replace(notes=("it is no mean; its interval and test are those of the mean of its cases",))


def _tested(
    start: MetricDiff, sample: Differences | None, by_new_clusters: Differences | None = None
) -> Compared:
    """Clusters that only the new run declares can widen the interval. They cannot weaken the test."""
    if start.difference is None:
        return _refused(start, "it has no figure for the shared cases alone")
    if sample is None:
        return Compared(start._replace(reason="the evidence has no values to test it with"))
    if len(sample.values) < 2:
        reason = f"{count_of(1, 'cluster' if sample.is_clustered else 'case')} is too few for a test"
        return Compared(start._replace(reason=reason, clusters=1 if sample.is_clustered else None), sample)
    test = paired_test(sample)
    low, high = test.interval()
    if by_new_clusters and len(by_new_clusters.values) > 1:
        other_low, other_high = paired_test(by_new_clusters).interval()
        low, high = min(low, other_low), max(high, other_high)
        start = start._replace(notes=(*start.notes, "the new run's own clusters count for the interval only"))
    if not math.isfinite(high - low):
        return Compared(start._replace(reason="its values are too large to test"))
    p_values = {
        "higher": test.p_lower,
        "lower": test.p_higher,
        None: min(2 * test.p_lower, 2 * test.p_higher, 1),
    }
    metric = start._replace(
        test="jackknife" if sample.changed is not None else "exact" if test.is_exact else "t",
        clusters=test.units if sample.is_clustered else None,
        interval=(low, high),
        p_value=p_values[start.direction],
    )
    return Compared(metric, sample, test)
