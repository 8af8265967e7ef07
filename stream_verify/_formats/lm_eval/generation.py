"""lm-eval's own scoring of a `generate_until` task."""

from __future__ import annotations

from functools import partial
from itertools import chain
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.line_scores import Check
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.lm_eval.tasks import Task
from stream_verify._formats.patterns import GIVEN_UP, Patterns
from stream_verify._formats.text_matching import for_exact_match, printed_strings
from stream_verify._scan.shape import CLIPPED


def generation_check(task: Task, metric: str, patterns: Patterns) -> Check | None:
    """L22: `exact_match` compares the answer with the target, and a metric such as BLEU records the two."""
    if metric == "exact_match":
        # Only the first document decides whether a target that looks like a list is taken as one.
        ways = (True, False), (False, False), (True, True)
        return Check(metric, [partial(_exact_matches, task, patterns, *way) for way in ways])
    if metric in ("bleu", "chrf", "chrf++", "ter"):
        return Check(metric, [partial(_pairs, task, metric)])
    return None


def _pairs(task: Task, metric: str, lines: Lines) -> list[Any]:
    columns = zip(_targets(task, lines), lines.member("filtered_resps"), lines.member(metric), strict=True)
    return [
        MISSING if target is MISSING else GIVEN_UP if recorded == CLIPPED else [target, answers[0]]
        for target, answers, recorded in columns
    ]


def _exact_matches(
    task: Task, patterns: Patterns, as_list: bool, in_one_array: bool, lines: Lines
) -> list[Any]:
    """`in_one_array` is for the releases that compare all of a line's targets at once."""
    firsts = (each[0] for each in lines.member("filtered_resps"))
    answers: list[Any] = [first if type(first) is list else str(first) for first in firsts]
    accepted = [[target] for target in _targets(task, lines)]
    for row, (target,) in enumerate(accepted):
        # What a list of answers gives depends on the release.
        if target is MISSING or type(answers[row]) is list:
            answers[row], accepted[row] = "", []
        elif target.startswith("[") and len(target) <= limits.VALUE_BYTES:
            kind = type(lines.field(row, task.config["doc_to_target"]))
            if kind is list or (as_list and kind is not str):
                accepted[row] = printed_strings(target) or [target]
    plain = for_exact_match(chain(answers, *accepted), task.entry("exact_match"), patterns)
    of_targets = plain
    if in_one_array:
        of_targets = for_exact_match(chain(*accepted), task.entry("exact_match"), patterns, may_grow=True)
    values: list[Any] = []
    for answer, targets in zip(answers, accepted, strict=True):
        found = plain[answer]
        wanted = [(of_targets if len(targets) > 1 else plain)[target] for target in targets]
        if (answer in targets and not in_one_array) or (found in wanted and found is not GIVEN_UP):
            values.append(1.0)
        elif targets:
            values.append(GIVEN_UP if GIVEN_UP in (found, *wanted) else 0.0)
        else:
            values.append(MISSING)
    return values


def _targets(task: Task, lines: Lines) -> list[Any]:
    """With `doc_to_choice`, a target is an index. It is MISSING if the task's code gives the choices."""
    targets, source = lines.targets.codes.pick(lines.targets.values), task.config["doc_to_choice"]
    if source is None:
        return targets
    choices = (source if type(source) is list else lines.field(row, source) for row in range(len(lines)))
    return [
        str(each[int(target)]) if type(each) is list and target.isdecimal() else MISSING
        for each, target in zip(choices, targets, strict=True)
    ]
