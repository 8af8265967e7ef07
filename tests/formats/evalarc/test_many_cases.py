"""The paths that only large evidence takes, here with small batches."""

import json
import random

import pytest
from blake3 import blake3

from large_fixtures.documents import comparison_files, repetition_files, with_totals
from stream_verify import verify
from tests.evidence import change, evaluation, found, handoff, only_error, places

# Of many sizes and both signs, and on both sides of where a seed needs one more byte.
SEEDS = [
    0,
    -1,
    7,
    70,
    *(sign * (2**bits + step) for sign in (1, -1) for bits in (7, 8, 15, 64) for step in (-1, 0, 1)),
    *(sign * (10**digits + step) for sign in (1, -1) for digits in (43, 900) for step in (-1, 0, 1)),
]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("stream_verify._io.reader.CHUNK_BYTES", 4096)


def shuffled(seed):
    rng = random.Random(seed)
    document = evaluation(*rng.choices(["passed", "failed", "agent_error"], k=100), seeds=SEEDS)
    rng.shuffle(document["cases"])
    return document


def test_attempts_in_different_orders_are_matched_case_by_case(check):
    assert check(repetition_files([shuffled(1), shuffled(2), shuffled(3)])).ok
    assert check(comparison_files(shuffled(1), shuffled(2))).ok


def test_a_case_is_found_twice_however_far_apart(check):
    document = shuffled(1)
    document["cases"].append(document["cases"][0])
    result = check({"evaluation.json": with_totals(document)})
    assert found(result) == [("DUPLICATE_VALUE", "evaluation.json", f"/cases/{4 * len(SEEDS)}/case_id")]


@pytest.mark.parametrize("index", range(len(SEEDS)))
def test_each_seed_is_told_from_its_neighbours(check, index):
    undeclared = change(shuffled(1), "/seeds", SEEDS[:index] + SEEDS[index + 1 :])
    finding = only_error(check({"evaluation.json": undeclared}))
    assert (finding.code, dict(places(undeclared))[finding.pointer]) == ("SEED_UNDECLARED", SEEDS[index])
    unused = shuffled(1)
    unused["cases"] = [case for case in unused["cases"] if case["seed"] != SEEDS[index]]
    result = check({"evaluation.json": with_totals(unused)})
    assert found(result) == [("SEED_UNUSED", "evaluation.json", f"/seeds/{index}")]


@pytest.mark.parametrize("name", ["suite.toml", "junit.xml"])
def test_a_report_has_the_size_limit_of_a_report_under_any_name(tmp_path, name):
    document = handoff("evaluation")["evaluation.json"] | {"notes": "x" * 5 * 2**20}
    (tmp_path / name).write_text(json.dumps(document))
    assert verify(tmp_path / name).ok


@pytest.mark.parametrize("name", ["suite.json", "repetition.json", "comparison.json"])
def test_a_large_evaluation_verifies_under_another_kinds_name(check, name):
    document = handoff("evaluation")["evaluation.json"]
    document |= {key: [{"id": "x" * 2**21}] for key in ("jobs", "attempts", "regressions")}
    assert check({name: document}).to_dict()["kind"] == "evaluation"


def with_own_ids(seed, shared=0):
    """Each case has an ID of its own, but for the last `shared`, which have those of other seeds' cases."""
    document = evaluation(*["agent_error"] * 100, seeds=range(40))
    for number, case in enumerate(cases := document["cases"]):
        case["case_id"] = (
            f"é\n{number * 7919 % 4000 if number < len(cases) - shared else len(cases) - number}"
        )
        case["error"] = f"{case['seed']} {case['case_id']} in attempt {seed}"
    if seed:
        random.Random(seed).shuffle(cases)
    return document


@pytest.mark.parametrize("shared", [0, 1])
def test_cases_with_ids_of_their_own(check, shared):
    attempts = [with_own_ids(seed, shared) for seed in range(2)]
    keys = sorted([case["seed"], case["case_id"]] for case in attempts[0]["cases"])
    (run,) = check(repetition_files(attempts), max_cases=5).runs
    assert (
        run.case_set
        == blake3(json.dumps(keys, ensure_ascii=False, separators=(",", ":")).encode()).hexdigest()
    )
    assert [case.error for case in run.failed_cases] == [
        f"{seed} {case_id} in attempt 0" for seed, case_id in keys[:5]
    ]


def test_an_id_of_its_own_is_not_matched_under_another_seed(check):
    files = repetition_files([with_own_ids(0), with_own_ids(1)])
    case = files["attempts/0002/evaluation.json"]["cases"][-1]
    case["seed"] = (case["seed"] + 1) % 40
    assert only_error(check(files)).code == "RUNS_DISAGREE"
    files = repetition_files([with_own_ids(0)])
    files["repetition.json"]["cases"][-1]["seed"] = 0
    assert only_error(check(files)).code == "ROW_UNEXPECTED"
