"""The named shapes. `scale` multiplies the number of cases, jobs or handoffs."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from large_fixtures.cases import BRIEF, NUMERIC, SMALL, SMALL_WITH_LOG, TRACED, Json, Style, digest
from large_fixtures.documents import Files, comparison_files, make_evaluation, repetition_files, with_totals
from large_fixtures.suites import Job, suite_files

_LENIENT = {"min_mean_score": 0.9, "min_resolution_rate": 0.0}


def write(files: Files, folder: Path, **json_style: Any) -> Path:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, **{"indent": 2, **json_style}) + "\n"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def _run(
    rng: random.Random, style: Style, cases: float, failing: float, candidate: str = "agent", job: str = ""
) -> Json:
    """Each case has an ID of its own, which is the same in each run of one `job`. The cases are in
    no order, and one in ten of those that fail is an agent error with a message of its own."""

    def status_of(_: int) -> str:
        return "passed" if rng.random() >= failing else "failed" if rng.random() < 0.9 else "agent_error"

    seeds = range(1, 101 if cases >= 5_000 else 11 if cases >= 200 else 2)
    evaluation = make_evaluation(
        rng,
        style,
        seeds=seeds,
        cases_per_seed=max(len(style.weights), round(cases / len(seeds))),
        status_of=status_of,
        candidate=candidate,
    )
    ids = random.Random(job)
    for place, case in enumerate(evaluation["cases"]):
        case["case_id"] = f"{ids.choice(style.case_names)}-{ids.getrandbits(20):05x}{place:x}"
        if case["error"]:
            case["error"] = f"no response after {rng.uniform(1, 10):.3f} s"
    evaluation["cases_sha256"] = digest(ids)
    rng.shuffle(evaluation["cases"])
    return evaluation


def _suite_deep(rng: random.Random, scale: float) -> Files:
    attempts = [_run(rng, TRACED, 10_800 * scale, 0.1) for _ in range(4)]
    return suite_files("Deep", [Job("deep", attempts, _LENIENT)])


def _suite_wide(rng: random.Random, scale: float) -> Files:
    names = [f"job-{number:03}" for number in range(max(1, round(100 * scale)))]
    jobs = [
        Job(name, [_run(rng, BRIEF, 100, 0.1, name, name) for _ in range(10)], _LENIENT) for name in names
    ]
    return suite_files("Wide", jobs)


def _suite_dense(rng: random.Random, scale: float) -> Files:
    gate = {**_LENIENT, "required_dimensions": list(SMALL.weights)}
    return suite_files("Dense", [Job("dense", [_run(rng, SMALL, 95_000 * scale, 0.3)], gate)])


def _comparison_large(rng: random.Random, scale: float) -> Files:
    sides = (("before", 0), ("after", 1 / 3))
    return comparison_files(*(_run(rng, SMALL_WITH_LOG, 98_000 * scale, bad, name) for name, bad in sides))


def _with_checks(attempt: Json, names_of: Callable[[int], list[str]], rng: random.Random) -> Json:
    """Give each case the checks that `names_of` has for its place, one in twenty of them false."""
    for place, case in enumerate(attempt["cases"]):
        case["checks"] = {name: rng.random() >= 0.05 for name in names_of(place)}
        case["passed"] = all(case["checks"].values())
        case["status"] = "passed" if case["passed"] else "failed"
    names = dict.fromkeys(name for case in attempt["cases"] for name in case["checks"])
    attempt["dimensions"] = {name: {"weight": 1 / len(names)} for name in names}
    return with_totals(attempt)


def _own_names(rng: random.Random, cases: float, names: int) -> Json:
    """Each case has checks of its own, as test IDs are."""
    attempt = make_evaluation(rng, SMALL, cases_per_seed=max(1, round(cases)))
    return _with_checks(attempt, lambda case: [f"test_{case}.py::test_{n}" for n in range(names)], rng)


def _own_names_suite(rng: random.Random, scale: float) -> Files:
    jobs = range(max(1, round(100 * scale)))
    return suite_files("Tests", [Job(f"j{n}", [_own_names(rng, 30, 10) for _ in range(10)]) for n in jobs])


def _rubric(rng: random.Random, scale: float) -> Files:
    rubric = [f"criterion-{number}" for number in range(40)]
    checks = [rng.sample(rubric, 5) for _ in range(max(1, round(2_000 * scale)))]
    attempts = (make_evaluation(rng, SMALL, cases_per_seed=len(checks)) for _ in range(64))
    return repetition_files([_with_checks(attempt, checks.__getitem__, rng) for attempt in attempts])


def _long_runtime(rng: random.Random, scale: float) -> Files:
    def attempt() -> Json:
        document = _four_cases(rng, 1)
        document["runtime"]["command"] += [f"--option-{number}={'x' * 210}" for number in range(60)]
        return document

    jobs = range(max(1, round(100 * scale)))
    return suite_files("Long", [Job(f"job-{number}", [attempt() for _ in range(10)]) for number in jobs])


def _wide_seeds(rng: random.Random, scale: float) -> Files:
    seeds = [rng.getrandbits(64) for _ in range(max(1, round(800 * scale)))]
    return repetition_files([make_evaluation(rng, SMALL, seeds=seeds, cases_per_seed=5) for _ in range(100)])


def _repetition_minified(rng: random.Random, scale: float) -> Files:
    def attempt() -> Json:
        document = _run(rng, SMALL._replace(details=lambda *_: {}), 10_000 * scale, 0.1)
        for case in document["cases"]:
            del case["transcript_sha256"]
        return document

    files = repetition_files([attempt() for _ in range(100)])
    return {path: json.dumps(document, separators=(",", ":")) for path, document in files.items()}


def _four_cases(rng: random.Random, *failing: int, style: Style = TRACED, candidate: str = "agent") -> Json:
    def status_of(index: int) -> str:
        return "failed" if index in failing else "passed"

    return make_evaluation(rng, style, status_of=status_of, candidate=candidate)


def small_suite(rng: random.Random, style: Style = TRACED) -> Files:
    """Twelve files: one job that is resolved, one that is accepted, and one that is rejected."""
    strict = {"min_mean_score": 0.99, "required_dimensions": list(style.weights)[:2]}
    jobs = [
        Job("reference", [_four_cases(rng, style=style, candidate="reference")]),
        Job("lenient", [_four_cases(rng, 1, style=style), _four_cases(rng, style=style)], _LENIENT),
        Job("strict", [_four_cases(rng, 0, 2, 3, style=style) for _ in range(2)], strict),
    ]
    return suite_files("Nightly", jobs)


def small_handoffs(rng: random.Random, style: Style = TRACED) -> dict[str, Files]:
    """One of each kind."""
    before, after = (_four_cases(rng, index, style=style, candidate=f"v{index}") for index in (1, 2))
    return {
        "evaluation": {"evaluation.json": _four_cases(rng, 1, style=style)},
        "repetition": repetition_files([_four_cases(rng, 1, style=style), _four_cases(rng, style=style)]),
        "comparison": comparison_files(before, after),
        "suite": small_suite(rng, style),
    }


def _in_folders(handoffs: dict[str, Files], prefix: str = "") -> Files:
    return {
        f"{prefix}{name}/{path}": item for name, files in handoffs.items() for path, item in files.items()
    }


def _many_small(rng: random.Random, scale: float) -> Files:
    groups = (_in_folders(small_handoffs(rng), f"{number:05}-") for number in range(round(500 * scale)))
    return {path: document for group in groups for path, document in group.items()}


SHAPES: dict[str, Callable[[random.Random, float], Files]] = {
    "evaluation-trace": lambda rng, scale: {"evaluation.json": _run(rng, TRACED, 12_000 * scale, 0.1)},
    "evaluation-numeric": lambda rng, scale: {"evaluation.json": _run(rng, NUMERIC, 2_200 * scale, 0.1)},
    "suite-deep": _suite_deep,
    "suite-wide": _suite_wide,
    "suite-dense": _suite_dense,
    "comparison-large": _comparison_large,
    # In these, few values repeat.
    "suite-long-runtime": _long_runtime,
    "evaluation-own-names": lambda rng, scale: {"evaluation.json": _own_names(rng, 5_000 * scale, 10)},
    "repetition-own-names": lambda rng, scale: repetition_files(
        [_own_names(rng, 500 * scale, 10) for _ in range(40)]
    ),
    "suite-own-names": _own_names_suite,
    "repetition-rubric": _rubric,
    "repetition-64-bit-seeds": _wide_seeds,
    "repetition-minified": _repetition_minified,
    "suite-small": lambda rng, _: small_suite(rng),
    "small-handoffs": _many_small,
    "examples": lambda rng, _: _in_folders(small_handoffs(rng, BRIEF)),
}


def build(shape: str, folder: Path, *, scale: float = 1, seed: int = 0, **json_style: Any) -> Path:
    return write(SHAPES[shape](random.Random(seed), scale), folder, **json_style)
