"""lm-eval's own scoring of a `generate_until` task."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._formats.lm_eval import limits
from stream_verify._formats.lm_eval.line_scores import Check
from stream_verify._formats.lm_eval.lines import Lines
from stream_verify._formats.lm_eval.tasks import Task
from stream_verify._formats.patterns import GIVEN_UP, Patterns
from stream_verify._scan.shape import CLIPPED

_DELETED_BY_OPTION = {"ignore_punctuation": string.punctuation, "ignore_numbers": string.digits}
_ESCAPE = r"""\\(?:[\\'nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"""
# One item of a list of strings, as Python prints it, with what follows it
_ITEM = rf"""(?:'([^'\\]*(?:{_ESCAPE}[^'\\]*)*)'|"([^"\\]*(?:{_ESCAPE}[^"\\]*)*)")(?:, |]\Z)"""


def generation_check(task: Task, metric: str, patterns: Patterns) -> Check | None:
    """L22: `exact_match` compares the answer with the target, and a metric such as BLEU records the two."""
    if metric == "exact_match":
        # Only the first document decides whether a target that looks like a list is taken as one.
        return Check(metric, [partial(_exact_matches, task, patterns, as_list) for as_list in (True, False)])
    return (
        Check(metric, [partial(_pairs, task, metric)])
        if metric in ("bleu", "chrf", "chrf++", "ter")
        else None
    )


def _pairs(task: Task, metric: str, lines: Lines) -> list[Any]:
    columns = zip(_targets(task, lines), lines.member("filtered_resps"), lines.member(metric), strict=True)
    return [
        MISSING if target is MISSING else GIVEN_UP if recorded == CLIPPED else [target, answers[0]]
        for target, answers, recorded in columns
    ]


def _exact_matches(task: Task, patterns: Patterns, as_list: bool, lines: Lines) -> list[Any]:
    answers: list[Any] = [
        each[0] if type(each[0]) is list else str(each[0]) for each in lines.member("filtered_resps")
    ]
    accepted = [[target] for target in _targets(task, lines)]
    for row, (target,) in enumerate(accepted):
        # What a list of answers gives depends on the release.
        if target is MISSING or type(answers[row]) is list:
            answers[row], accepted[row] = "", []
        elif target.startswith("[") and len(target) <= limits.VALUE_BYTES:
            kind = type(lines.field(row, task.config["doc_to_target"]))
            if kind is list or (as_list and kind is not str):
                accepted[row] = _strings_in(target) or [target]
    plain = _normalised(chain(answers, *accepted), task.entry("exact_match"), patterns)
    values: list[Any] = []
    for answer, targets in zip(answers, accepted, strict=True):
        found, wanted = plain[answer], [plain[target] for target in targets]
        if answer in targets or (found in wanted and found is not GIVEN_UP):
            values.append(1.0)
        else:
            values.append(
                MISSING if not targets else GIVEN_UP if found is GIVEN_UP or GIVEN_UP in wanted else 0.0
            )
    return values


def _normalised(texts: Iterable[str], options: Mapping[str, Any], patterns: Patterns) -> dict[str, Any]:
    """Each text without what the options ignore. NumPy drops NULs from its end, and never lengthens it."""
    results: dict[str, Any] = dict.fromkeys(texts, GIVEN_UP)
    plain: list[Any] = list(results)
    for pattern in options.get("regexes_to_ignore") or ():
        plain = patterns.delete(pattern, plain)
    deleted = dict.fromkeys(
        ord(each) for name, marks in _DELETED_BY_OPTION.items() if options.get(name) for each in marks
    )
    ignores_case = options.get("ignore_case")
    for original, text in zip(list(results), plain, strict=True):
        if text is not GIVEN_UP:
            text = text.lower()[: len(text)] if ignores_case else text
            results[original] = (text.translate(deleted) if deleted else text).rstrip("\0")
    return results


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


def _strings_in(printed: str) -> list[str] | None:
    """The items of a list of strings that Python has printed. None if the text is anything else."""
    items, start, pattern = [], 1, re.compile(_ITEM)
    while item := pattern.match(printed, start):
        items.append(
            (item[1] or item[2] or "").encode("latin-1", "backslashreplace").decode("unicode_escape")
        )
        start = item.end()
    return items if start == len(printed) and printed.endswith("]") else None
