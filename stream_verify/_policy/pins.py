"""Write the policy file that pins what some evidence says."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from stream_verify._core.facts import Facts
from stream_verify._core.runs import RunFacts, finite
from stream_verify._formats import all_kinds
from stream_verify._policy.policy import FORMAT_VERSION
from stream_verify._runs.settings import has_hidden_part

# The file is ASCII, so that no terminal's encoding can change it.
_TO_ESCAPE = re.compile(r"[^ !#-\[\]-~]")
_SHORT_ESCAPES = {"\n": r"\n", "\t": r"\t", '"': r"\"", "\\": r"\\"}


def policy_lines(facts: Facts, fingerprint: str, asked: Mapping[str, Any]) -> Iterator[str]:
    """`asked` has the flags that the evidence was read with, which the policy then needs too."""
    yield "# Written by `stream-verify policy`. Review it, and loosen what may change between deliveries."
    yield f"# The evidence that it was made from passes it, and has the fingerprint\n# {fingerprint}."
    if not facts.valid:
        yield "# That evidence has a run that is not valid, which no minimum can judge. So none is set."
    yield f"version = {FORMAT_VERSION}"

    heading, runs_key = facts.kind, "runs"
    if facts.name is not None:
        heading, runs_key = f"{all_kinds()[facts.kind].named_sections}.{_toml(facts.name)}", "jobs"
    yield from ("", f"[{heading}]")
    yield from (_line(key, value, "as the evidence was read") for key, value in asked.items())
    if len(facts.runs) > 1 or any(run.job is not None for run in facts.runs):
        yield "# Each run that is named below must be there. Any other is held only to what you put here."
    for run in facts.runs:
        if run.job is not None or len(facts.runs) > 1:
            yield from ("", f"[{heading}.{runs_key}.{_toml(run.name)}]")
        yield from _expectations(run)
        yield from _minimums(run) if facts.valid else ()
        if run.settings.candidate:
            yield "# The candidate's settings. Uncomment those that must not change."
        for name, value in run.settings.candidate.items():
            yield f"# expect_settings.{_toml(name)} = {_toml(value)}"


def _expectations(run: RunFacts) -> Iterator[str]:
    for key, value in (
        ("expect_task", run.task),
        ("expect_grader", run.grader),
        ("expect_cases", run.dataset),
    ):
        if value:
            yield _line(key, value, "the dataset, as declared" if key == "expect_cases" else "as declared")
    if run.question_set:  # The same questions may come under other IDs.
        yield _line("expect_question_set", run.question_set, f"exactly these questions: {len(run.cases):,}")
        yield "# " + _line("expect_case_set", run.case_set, "and under the same IDs")
    elif run.case_set:
        yield _line("expect_case_set", run.case_set, f"exactly these cases: {len(run.cases):,}")
    if run.members is not None:
        yield _line("expect_members", run.members, "the tasks of this group")
    elif run.settings.grader:
        yield "# How answers were judged. A setting that is not listed here must be unset."
        for name, setting in run.settings.grader.items():
            caveat = "  # A change in what is hidden goes unseen." if has_hidden_part(setting) else ""
            yield f"expect_grader_settings.{_toml(name)} = {_toml(setting)}{caveat}"
    elif run.metrics:
        yield _line("expect_grader_settings", {}, "The grader has no settings, and must not gain any.")


def _minimums(run: RunFacts) -> Iterator[str]:
    if run.assessed_attempts:
        yield _line("min_attempts", run.recorded_attempts, "scored attempts at each case")
    if run.metrics and run.planned:
        yield _line("max_unscored", run.unscored_share, "the share of planned attempts without a value")
    figures = [
        metric for metric in run.metrics if metric.is_quality and finite(metric.recomputed) is not None
    ]
    for metric in figures:
        if metric.planned and metric.unscored_share < run.unscored_share:
            yield _line(f"max_unscored_in.{_toml(metric.name)}", metric.unscored_share, "its own share")
        comment = (
            "leave room for chance" if metric.direction else "Its direction is not known: keep one bound."
        )
        for key, wrong_direction in (("min_metric", "lower"), ("max_metric", "higher")):
            if metric.direction != wrong_direction:
                yield _line(f"{key}.{_toml(metric.name)}", metric.recomputed, comment)
    for metric in run.quality_metrics() if run.metrics else ():
        if finite(metric.recomputed) is None:
            yield f"# {_toml(metric.name)} was not recomputed, so nothing here keeps it from getting worse."
    if not run.metrics and run.score is not None and run.score >= 0:
        yield _line("min_score", min(run.score, 1), "this run's score; leave room for chance")
    elif not run.metrics and not run.is_heading:
        yield "# This run has no recomputed score, so nothing here keeps its results from getting worse."


def _line(key: str, value: Any, comment: str) -> str:
    return f"{key} = {_toml(value)}  # {comment}"


def _escaped(found: re.Match[str]) -> str:
    return _SHORT_ESCAPES.get(found[0], f"\\U{ord(found[0]):08x}")


def _toml(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str):
        return '"' + _TO_ESCAPE.sub(_escaped, value) + '"'
    return repr(value).lower()
