"""Write the policy file that pins what some evidence says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from stream_verify._core.facts import Facts
from stream_verify._core.runs import RunFacts
from stream_verify._formats import all_kinds
from stream_verify._policy.policy import FORMAT_VERSION


def policy_lines(facts: Facts, fingerprint: str, *, allow_unchecked: bool) -> Iterator[str]:
    yield "# Written by `stream-verify policy`. Review it, and loosen what may change between deliveries."
    yield f"# The evidence that it was made from passes it, and has the fingerprint\n# {fingerprint}."
    if not facts.valid:
        yield "# That evidence has a run that is not valid, which no minimum can judge. So none is set."
    yield f"version = {FORMAT_VERSION}"

    heading, runs_key = facts.kind, "runs"
    if facts.name is not None:
        heading, runs_key = f"{all_kinds()[facts.kind].named_sections}.{_toml(facts.name)}", "jobs"
    yield from ("", f"[{heading}]")
    if allow_unchecked:
        yield "allow_unchecked = true  # Evidence in which nothing can be recomputed passes, with a warning."
    for run in facts.runs:
        if run.job is not None or len(facts.runs) > 1:
            yield from ("", f"[{heading}.{runs_key}.{_toml(run.name)}]")
        for key, value, comment in (*_expectations(run), *(_minimums(run) if facts.valid else ())):
            if value not in (None, ""):
                yield f"{key} = {_toml(value)}  # {comment}"
        if facts.valid and run.score is None and not run.is_heading:
            yield "# This run has no recomputed score, so nothing here keeps its results from getting worse."


def _expectations(run: RunFacts) -> Iterator[tuple[str, Any, str]]:
    yield "expect_task", run.task, "as declared"
    yield "expect_grader", run.grader, "as declared"
    yield "expect_cases", run.dataset, "the dataset, as declared"
    yield "expect_case_set", run.case_set, f"exactly these cases: {run.case_count:,}"


def _minimums(run: RunFacts) -> Iterator[tuple[str, Any, str]]:
    yield "min_attempts", run.distinct_assessed_attempts or None, "distinct and assessed"
    comment = "this run's score; leave room for chance"
    if run.score is not None and run.score_metric:  # Unlike `min_score`, a metric may be any number.
        yield "min_metric" if run.higher_is_better else "max_metric", {run.score_metric: run.score}, comment
    elif run.score is not None and run.score >= 0:
        yield "min_score", min(run.score, 1), comment


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(name)} = {_toml(each)}" for name, each in value.items()) + " }"
    if isinstance(value, str):
        return '"' + "".join(map(_escaped, value)) + '"'
    return repr(value)


def _escaped(character: str) -> str:
    """The file is ASCII, so that no terminal's encoding can change it."""
    return character if " " <= character <= "~" and character not in '"\\' else f"\\U{ord(character):08x}"
