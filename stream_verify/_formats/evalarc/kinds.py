"""The four kinds of EvalArc handoff, and the names of their files."""

import re

EVALUATION = "evaluation"
REPETITION = "repetition"
COMPARISON = "comparison"
SUITE = "suite"
KINDS = (EVALUATION, REPETITION, COMPARISON, SUITE)

SCHEMA_VERSIONS = {
    EVALUATION: "evalarc.evaluation.v2",
    REPETITION: "evalarc.repetition.v1",
    COMPARISON: "evalarc.comparison.v1",
    SUITE: "evalarc.suite.v1",
}
REPORT_NAMES = {kind: f"{kind}.json" for kind in KINDS}
KIND_OF_REPORT = {name: kind for kind, name in REPORT_NAMES.items()}

BASELINE = "baseline.json"
CURRENT = "current.json"
MANIFEST = "suite.toml"
PLAN = "plan.json"
JUNIT = "junit.xml"
PARAMS = "params.json"
ATTEMPTS = "attempts"
JOBS = "jobs"
ATTEMPT_NAME = "[0-9]{4}"

EVIDENCE_NAMES = frozenset({*KIND_OF_REPORT, BASELINE, CURRENT, MANIFEST, PLAN, JUNIT, PARAMS})


def is_attempt(name: str) -> bool:
    return re.fullmatch(ATTEMPT_NAME, name) is not None
