"""What can still be checked of a task whose samples are not there."""

from __future__ import annotations

from stream_verify._formats.lm_eval.figures import ACCURACIES, Verdicts, as_float, matches
from stream_verify._formats.lm_eval.tasks import Claim, Task
from stream_verify._runs.statistics import error_of_share


def check_without_samples(task: Task, verdicts: Verdicts, reason: str) -> None:
    """No figure counts as recomputed, even if it passes this check."""
    for claim in task.claims:
        verdicts.skip(claim, reason, direction=task.direction(claim.metric))
        if _is_share_of_documents(task, claim) and task.effective:
            _check_share(task, claim, verdicts)


def _is_share_of_documents(task: Task, claim: Claim) -> bool:
    """Whether lm-eval's own scoring gives each document 0 or 1. It averages over several answers."""
    has_one_answer = task.filters.get(claim.filter, [])[-1:] == [{"function": "take_first"}]
    is_mean = task.declares(claim.metric) and task.aggregation(claim.metric) == "mean"
    is_accuracy = claim.metric in ACCURACIES and task.is_scored_by_lm_eval(claim.metric)
    return is_accuracy and is_mean and has_one_answer


def _check_share(task: Task, claim: Claim, verdicts: Verdicts) -> None:
    """L26: the figure is a whole number of documents out of n, which also gives its standard error."""
    share, stderr, count = as_float(claim.value), as_float(claim.stderr), task.effective
    if not _is_whole_share(share, count):
        path = verdicts.path(claim.key)
        message = f"cannot be a share of {count:,} documents that each score 0 or 1, unless it was rounded"
        verdicts.findings.unproven("METRIC_UNEXPLAINED", path, message, recorded=claim.value)
        return
    expected = error_of_share(share, count)
    if stderr is None or matches(stderr, expected):
        return
    report, code = verdicts.findings.error, "METRIC_MISMATCH"
    # Before 0.4.12, `effective` is too high after `--samples`. The standard error then shows the true number.
    if task.release < (0, 4, 12) and type(stderr) is float and expected < stderr <= 1:
        fewer = round(share * (1 - share) / stderr**2) + 1 if stderr**2 else 0
        if fewer > 1 and _is_whole_share(share, fewer) and matches(stderr, error_of_share(share, fewer)):
            report, code = verdicts.findings.unproven, "METRIC_UNEXPLAINED"
    message = f"does not follow from a share of {share:.6g} of {count:,} documents"
    report(code, verdicts.path(claim.stderr_key), message, recorded=claim.stderr, expected=expected)


def _is_whole_share(share: object, count: int) -> bool:
    return type(share) is float and 0 <= share <= 1 and matches(share, round(share * count) / count)
