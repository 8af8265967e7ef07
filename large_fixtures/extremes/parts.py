"""A small handoff with one part of it replaced."""

import json
import random

from large_fixtures.cases import BRIEF, Json
from large_fixtures.documents import Files, comparison_files, make_evaluation
from large_fixtures.shapes import small_suite
from large_fixtures.suites import Job, suite_files


def minified(document: object) -> str:
    return json.dumps(document, separators=(",", ":"))


def small_evaluation() -> Json:
    return make_evaluation(random.Random(0), BRIEF, status_of=lambda _: "agent_error")


def spliced(text: str, name: str, *, in_case: bool = False) -> Files:
    """A small evaluation with `text` as one member, of itself or of its first case."""
    document = small_evaluation()
    (document["cases"][0] if in_case else document)[name] = "HERE"
    return {"evaluation.json": minified(document).replace('"HERE"', text)}


def with_trace(text: str) -> Files:
    return spliced(text, "trace", in_case=True)


def suite_with(name: str, text: str) -> Files:
    return small_suite(random.Random(0), BRIEF) | {name: text}


def all_minified(files: Files) -> Files:
    return {name: each if isinstance(each, str) else minified(each) for name, each in files.items()}


def alone(document: Json) -> Files:
    return {"evaluation.json": minified(document)}


def compared(baseline: Json, current: Json | None = None) -> Files:
    return all_minified(comparison_files(baseline, current or baseline))


def repeated(evaluation: Files, times: int = 4) -> Files:
    """With an empty summary, since a right one would often be too large."""
    text = evaluation["evaluation.json"]
    attempts = {f"attempts/{number:04}/evaluation.json": text for number in range(1, times + 1)}
    return {"repetition.json": "", **attempts}


def in_each_job(evaluation: Files, jobs: int) -> Files:
    """A suite whose summaries are about other attempts than these."""
    files = suite_files("Many", [Job(f"job-{number}", [small_evaluation()]) for number in range(jobs)])
    return {path: evaluation.get(path.rpartition("/")[2], content) for path, content in files.items()}
