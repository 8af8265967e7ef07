"""Pair the runs of two deliveries, compare each pair, and correct the tests for their number."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from operator import sub
from typing import Any, NamedTuple

from stream_verify._core.runs import MetricFacts, RunFacts, finite
from stream_verify._policy.diff.aligning import align, with_empty_categories
from stream_verify._policy.diff.cases import CaseChanges
from stream_verify._policy.diff.metrics import Compared, compare_group_metric, compare_metric, figure_value
from stream_verify._policy.diff.options import DiffOptions
from stream_verify._policy.diff.records import ADDED, CHANGES, COMPARED, MetricDiff, RunDiff, SettingDiff
from stream_verify._policy.diff.settings import changed_settings, count_changed_prompts
from stream_verify._runs.pairing import Pairing, pair_cases
from stream_verify._runs.significance import holm
from stream_verify._runs.statistics import mean, standard_error

_DECLARED = ("task", "candidate", "grader", "dataset", "score_metric")
_NO_RUN = RunFacts("", None, None, None, None, None)


class RunPair(NamedTuple):
    """Either may be absent, but not both."""

    old: RunFacts | None
    new: RunFacts | None


_Compared = dict[str, Compared]  # by the metric's name


def pair_runs(old: Sequence[RunFacts], new: Sequence[RunFacts]) -> list[RunPair]:
    """By name. Where names hold the model, the runs that are left pair by task, if only one fits."""
    if len(old) == len(new) == 1:
        return [RunPair(old[0], new[0])]
    partners: dict[RunFacts, RunFacts] = {}
    keys: tuple[Callable[[RunFacts], Hashable], ...] = (
        lambda run: (run.name, run.is_group),
        lambda run: _task_in_name(run) and (run.task, run.question_set),
        _task_in_name,
    )
    for key_of in keys:
        taken = set(partners.values())
        before = _by_unique_key([run for run in old if run not in partners], key_of)
        after = _by_unique_key([run for run in new if run not in taken], key_of)
        partners |= {run: after[key] for key, run in before.items() if key in after}
    taken = set(partners.values())
    added = [RunPair(None, run) for run in new if run not in taken]
    return [RunPair(run, partners.get(run)) for run in old] + added


def _task_in_name(run: RunFacts) -> str | None:
    """A name that the sender chose freely, such as that of a suite's job, pairs only with itself."""
    return run.task if run.task and run.task in run.name and not run.is_group else None


def _by_unique_key(runs: list[RunFacts], key_of: Callable[[RunFacts], Hashable]) -> dict[Hashable, RunFacts]:
    uses = Counter(map(key_of, runs))
    return {key: run for run in runs if (key := key_of(run)) and uses[key] == 1}


def diff_runs(pairs: Sequence[RunPair], options: DiffOptions, max_cases: int) -> list[RunDiff]:
    """One for each pair. Tasks are compared first, because a group pools their cases."""
    pooled = {name for old, _ in pairs if old for name in old.members or ()}
    results: dict[RunPair, tuple[RunDiff, _Compared]] = {}
    tasks: dict[str, _Compared] = {}
    for pair in sorted(pairs, key=lambda pair: bool(pair.old and pair.old.is_group)):
        run, compared = _diff_pair(pair, tasks, options, max_cases)
        if pair.old and pair.new and pair.old.name in pooled and not pair.old.is_group:
            tasks[pair.old.name] = compared
        results[pair] = run, {name: each._replace(sample=None) for name, each in compared.items()}
    return _corrected([results[pair] for pair in pairs], options.alpha)


def _diff_pair(
    pair: RunPair, tasks: Mapping[str, _Compared], options: DiffOptions, max_cases: int
) -> tuple[RunDiff, _Compared]:
    old, new, is_paired = pair.old or _NO_RUN, pair.new or _NO_RUN, None not in pair
    pairing = (
        pair_cases(old, new) if is_paired else Pairing((), (), range(len(old.cases)), range(len(new.cases)))
    )
    changes = CaseChanges(old.cases, new.cases, pairing, max_cases)
    settings = list(changed_settings(old, new)) if is_paired else []
    has_checks = old.score_as_metric is not None

    compared: _Compared = {}
    for each in _compare_metrics(old, new, pairing, tasks, options) if is_paired else ():
        metric = each.metric
        if each.scores and not has_checks:
            metric = changes.add_metric(metric, each.scores)
        compared[metric.name] = each._replace(metric=metric, scores=None)
    if has_checks:
        differences, unlike = changes.add_checks()
        if unlike:
            settings.append(SettingDiff("grader", "cases with other checks", 0, unlike))
        counts: dict[str, Any] = {change: changes.count(change) for change in ("regressed", "improved")}
        compared = {
            name: each._replace(metric=each.metric._replace(**counts)) for name, each in compared.items()
        }
    else:
        differences = _score_differences(old.metric_of_score(), new.metric_of_score(), pairing)

    old_members, new_members = set(old.members or ()), set(new.members or ())
    cases: dict[str, Any] = {change: changes.count(change) for change in CHANGES}
    cases |= {f"{change}_cases": changes.first_names(change) for change in CHANGES}
    run = RunDiff(
        name=(pair.new or old).name,
        only_in=None if is_paired else "old" if pair.old else "new",
        changed=tuple(name for name in _DECLARED if is_paired and getattr(old, name) != getattr(new, name)),
        shared=len(pairing.old),
        **cases,
        old_score=old.score,
        new_score=new.score,
        mean_difference=finite(mean(differences)),
        standard_error=finite(standard_error(differences)),
        old_name=old.name if pair.old else None,
        old_candidate=old.candidate,
        new_candidate=new.candidate,
        is_group=(pair.old or new).is_group,
        dropped_members=tuple(sorted(old_members - new_members)),
        added_members=tuple(sorted(new_members - old_members)),
        settings=tuple(settings),
        changed_prompts=count_changed_prompts(old, new, pairing),
        metrics=(),
        cases=tuple(changes.details()),
    )
    return run, compared


def _compare_metrics(
    old: RunFacts, new: RunFacts, pairing: Pairing, tasks: Mapping[str, _Compared], options: DiffOptions
) -> Iterator[Compared]:
    new_places = sorted(pairing.new) if pairing.added else range(len(new.cases))
    before, after = _quality_metrics(old, pairing.old), _quality_metrics(new, new_places)
    before, after = with_empty_categories(before, after), with_empty_categories(after, before)
    members = [name for name in set(old.members or ()).intersection(new.members or ()) if name in tasks]
    for name, metric in before.items():
        is_judged = options.chooses((old.name, new.name), name)
        start = MetricDiff(name, metric.direction, COMPARED, is_judged=is_judged)
        if old.is_group:
            parts = {member: tasks[member].get(name) for member in members}
            yield compare_group_metric(start, metric, after.get(name), parts, options.max_unscored or 0)
        else:
            yield compare_metric(start, metric, after.get(name), pairing, options.max_unscored or 0)
    for name, metric in after.items():
        if name not in before:
            reason = "the old run does not have it"
            yield Compared(MetricDiff(name, metric.direction, ADDED, reason, False, new=figure_value(metric)))


def _quality_metrics(run: RunFacts, shared: Sequence[int]) -> dict[str, MetricFacts]:
    """A score that weighs checks depends on which cases there are, so it is made from the shared ones."""
    metrics = run.quality_metrics() if run.score_as_metric is None else [run.score_as_metric(shared)]
    return {metric.name: metric for metric in metrics}


def _score_differences(old: MetricFacts | None, new: MetricFacts | None, pairing: Pairing) -> Sequence[float]:
    """Over the cases that have a score in both runs."""
    if not (old and new and old.values and new.values and old.values.values and new.values.values):
        return ()
    aligned = align(old.values, new.values, pairing)
    return array("d", map(sub, aligned.new.values(), aligned.old.values()))


def _corrected(results: list[tuple[RunDiff, _Compared]], alpha: float) -> list[RunDiff]:
    """All the judged tests share `alpha`. A metric that the new run adds has none, and takes no share."""
    tested = [each.metric for _, compared in results for each in compared.values() if each.test]
    p_values = [metric.p_value or 0.0 for metric in tested if metric.is_judged]
    adjusted = iter(holm(p_values))

    def completed(compared: Compared) -> MetricDiff:
        metric = compared.metric
        if compared.test is None or not metric.is_judged:
            return metric
        p_value, sides = next(adjusted), 1 if metric.direction else 2
        return metric._replace(
            adjusted_p_value=p_value,
            is_significant=p_value <= alpha,
            detectable_drop=finite(compared.test.detectable_drop(alpha / len(p_values) / sides)),
        )

    return [run._replace(metrics=tuple(map(completed, compared.values()))) for run, compared in results]
