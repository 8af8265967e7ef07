"""Evaluations, and the repetition and comparison summaries of them."""

import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from large_fixtures.cases import TRACED, Json, Style, make_case

Files = dict[str, Any]  # by path: a JSON document, or text
VERSION = "0.22.0"


def timestamp(rng: random.Random) -> str:
    return f"2026-03-02T09:{rng.randrange(60):02}:{rng.randrange(60):02}.{rng.randrange(10**6):06}+00:00"


def _digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def make_evaluation(
    rng: random.Random,
    style: Style = TRACED,
    *,
    seeds: Sequence[int] = (17,),
    cases_per_seed: int = 4,
    status_of: Callable[[int], str] = lambda _: "passed",
    candidate: str = "agent",
) -> Json:
    """`status_of` is asked for the status of each case, by its place in the file."""
    places = [(seed, index) for seed in seeds for index in range(cases_per_seed)]
    cases = [make_case(rng, style, *place, status_of(number)) for number, place in enumerate(places)]
    evaluation = {
        "schema_version": "evalarc.evaluation.v2",
        "created_at": timestamp(rng),
        "evalarc_version": VERSION,
        "task": {"id": style.task, "version": "0.1.0", "domain": "synthetic", "split": "public-development"},
        "candidate_sha256": _digest_of("candidate", candidate),
        "grader_sha256": _digest_of("grader", style.task),
        "cases_sha256": _digest_of("cases", style.task, list(seeds), cases_per_seed),
        "runtime": {
            "backend": "local",
            "image": None,
            "image_id": None,
            "command": ["{python}", "-I", "-B", "main.py"],
            "response_timeout_seconds": 10.0,
            "startup_timeout_seconds": 30.0,
            "case_timeout_seconds": 60.0,
            "session_output_limit_bytes": 1048576,
            "request_limit_bytes": 8192,
            "python": "3.11.7",
            "platform": "Linux-x86_64",
        },
        "seeds": list(seeds),
        **dict.fromkeys(["valid", "status", "score", "resolved"]),
        "dimensions": {name: {"weight": weight} for name, weight in style.weights.items()},
        "cases": cases,
        "evaluation_seconds": round(sum(case["duration_seconds"] for case in cases) + 0.01, 6),
        "agent_cost_usd": None,
        "agent_tokens": None,
    }
    return with_totals(evaluation)


def with_totals(evaluation: Json) -> Json:
    """Set an evaluation's claims from its cases, in place."""
    cases, dimensions = evaluation["cases"], evaluation["dimensions"]
    results_of = defaultdict(list)
    for case in cases:
        for name, result in case["checks"].items():
            results_of[name].append(result)
    for name, dimension in dimensions.items():
        results = results_of[name]
        counts = _counts(results)
        dimension.update(passed=counts["passed"], total=len(results), assessed=counts["assessed"])
        dimension["score"] = counts["pass_rate"]
    valid = all(case["status"] != "environment_error" for case in cases)
    resolved = all(case["passed"] for case in cases)
    score = round(sum(item["weight"] * item["score"] for item in dimensions.values()), 8) if valid else None
    evaluation.update(valid=valid, status=status_word(valid, resolved), score=score, resolved=resolved)
    return evaluation


def status_word(valid: bool, good: bool) -> str:
    return "environment_error" if not valid else "passed" if good else "failed"


def pick(document: Json, *names: str) -> Json:
    return {name: document[name] for name in names}


def _counts(results: list[bool | None]) -> Json:
    passed, assessed = results.count(True), len(results) - results.count(None)
    return {
        "passed": passed,
        "assessed": assessed,
        "pass_rate": passed / assessed if assessed else None,
        "variable": 0 < passed < assessed,
    }


def _side_by_side(evaluations: Sequence[Json]) -> list[tuple[Json, ...]]:
    ordered = (
        sorted(each["cases"], key=lambda case: (case["seed"], case["case_id"])) for each in evaluations
    )
    return list(zip(*ordered, strict=True))


def _repetition_row(runs: tuple[Json, ...]) -> Json:
    counts = _counts([None if case["status"] == "environment_error" else case["passed"] for case in runs])
    return {
        **pick(runs[0], "seed", "case_id"),
        **pick(counts, "passed", "assessed"),
        "failed": counts["assessed"] - counts["passed"],
        "unassessed": len(runs) - counts["assessed"],
        **pick(counts, "pass_rate", "variable"),
        "checks": {name: _counts([case["checks"][name] for case in runs]) for name in runs[0]["checks"]},
    }


def repetition_files(attempts: Sequence[Json], requested: int | None = None) -> Files:
    rows = [_repetition_row(runs) for runs in _side_by_side(attempts)]
    scores = [attempt["score"] for attempt in attempts if attempt["valid"]]
    resolved = sum(attempt["resolved"] for attempt in attempts)
    requested = requested or len(attempts)
    summary = {
        "schema_version": "evalarc.repetition.v1",
        "evalarc_version": VERSION,
        "created_at": attempts[-1]["created_at"],
        **pick(attempts[0], "task", "candidate_sha256", "grader_sha256", "cases_sha256", "runtime", "seeds"),
        "requested_attempts": requested,
        "completed_attempts": len(attempts),
        "complete": len(attempts) == requested,
        "valid": len(scores) == requested,
        "status": status_word(len(scores) == requested, resolved == requested),
        "all_attempts_resolved": resolved == requested,
        "assessed_attempts": len(scores),
        "invalid_attempts": len(attempts) - len(scores),
        "resolved_attempts": resolved,
        "assessed_resolution_rate": resolved / len(scores) if scores else None,
        "mean_score": math.fsum(scores) / len(scores) if scores else None,
        "min_score": min(scores, default=None),
        "max_score": max(scores, default=None),
        "variable_cases": sum(row["variable"] for row in rows),
        "variable_checks": sum(check["variable"] for row in rows for check in row["checks"].values()),
        "cases": rows,
        "attempts": [
            {"attempt": number, **pick(attempt, "valid", "status", "score", "resolved", "created_at")}
            for number, attempt in enumerate(attempts, 1)
        ],
        "interpretation": (
            "Descriptive outcomes on the same public cases. Invalid attempts are explicit; mean scores and "
            "resolution rates use assessed attempts only. No independence assumption, confidence interval, "
            "or population success rate is claimed."
        ),
    }
    files = {f"attempts/{number:04}/evaluation.json": attempt for number, attempt in enumerate(attempts, 1)}
    return {"repetition.json": summary, **files}


def comparison_files(baseline: Json, current: Json) -> Files:
    regressions: list[Json] = []
    improvements: list[Json] = []
    transitions = []
    for before, after in _side_by_side([baseline, current]):
        case = pick(before, "seed", "case_id")
        regressed = sorted(
            name for name, passed in before["checks"].items() if passed > after["checks"][name]
        )
        improved = sorted(name for name, passed in before["checks"].items() if passed < after["checks"][name])
        regressions += ({**case, "check": name} for name in regressed)
        improvements += ({**case, "check": name} for name in improved)
        if regressed or improved or before["status"] != after["status"]:
            statuses = {"before": before["status"], "after": after["status"]}
            transitions.append(
                {**case, **statuses, "regressed_checks": regressed, "improved_checks": improved}
            )
    summary = {
        "schema_version": "evalarc.comparison.v1",
        "created_at": current["created_at"],
        **pick(baseline, "task", "grader_sha256", "cases_sha256", "runtime", "seeds"),
        "baseline": pick(baseline, "candidate_sha256", "score", "resolved", "created_at"),
        "current": pick(current, "candidate_sha256", "score", "resolved", "created_at"),
        "score_delta": round(current["score"] - baseline["score"], 8),
        "regressions": regressions,
        "improvements": improvements,
        "case_transitions": transitions,
        "current_failed_cases": sum(not case["passed"] for case in current["cases"]),
        "has_regressions": bool(regressions),
        "interpretation": (
            "Matched observed checks only. No regression is not full task resolution. "
            "Scores and fingerprints do not authenticate a report's producer."
        ),
    }
    return {"comparison.json": summary, "baseline.json": baseline, "current.json": current}
