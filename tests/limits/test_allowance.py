"""Files that each keep their limits can add up, so a handoff has one allowance of work."""

import json

import pytest

from large_fixtures.documents import comparison_files, repetition_files
from large_fixtures.extremes import bare
from large_fixtures.extremes.parts import spliced
from large_fixtures.shapes import build
from large_fixtures.suites import Job, suite_files
from stream_verify import verify
from stream_verify._core import limits
from stream_verify._formats.evalarc import comparison, rows
from tests.evidence import KINDS, codes, evaluation, found, only_error


@pytest.fixture
def steps_of(save, monkeypatch):
    """The least allowance with which a handoff verifies."""

    def steps_of(files, **json_style):
        folder, refused, enough = save(files, **json_style), 0, 2**20
        while enough - refused > 1:
            monkeypatch.setattr(limits, "STEPS", (refused + enough) // 2)
            result = verify(folder)
            assert codes(result) in ([], ["LIMIT_EXCEEDED"])
            refused, enough = (refused, limits.STEPS) if result.verified else (limits.STEPS, enough)
        return enough

    return steps_of


def test_steps_are_counted_as_the_manual_says(steps_of):
    document = bare.of_cases(
        [(7, "x", {"a": True}), (123, "x", {"a": True, "b": False}), (7, "y", {"a": False})]
    )
    head = document | {"cases": []}
    del head["agent_cost_usd"], head["agent_tokens"]
    cases, seed_characters, marks = 3, 5, 4 + 5 + 4
    outcomes_and_sets = 3 * 12 + (150 + 10) + (150 + 2 * 10)
    expected = (
        13 * cases
        + seed_characters
        + 2 * marks
        + outcomes_and_sets
        + 2 * len(json.dumps(head, separators=(",", ":")))
    )
    assert steps_of({"evaluation.json": document}) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_neither_layout_nor_chunks_change_the_count(steps_of, monkeypatch, kind):
    expected = steps_of(kind)
    monkeypatch.setattr("stream_verify._io.reader.CHUNK_BYTES", 301)
    assert steps_of(kind, indent=None, sort_keys=True) == expected


@pytest.mark.parametrize("name", ["seed", "case_id", "duration_seconds", "checks"])
@pytest.mark.parametrize(
    "text", ["[" * 900 + "]" * 900, '{"":' * 900 + "0" + "}" * 900, str([0] * 900)], ids=len
)
def test_values_are_paid_for_wherever_they_are_built(check, monkeypatch, name, text):
    monkeypatch.setattr(limits, "STEPS", 3_500)
    assert codes(check(spliced("[]", name, in_case=True))) == ["VALUE_INVALID"]
    assert codes(check(spliced(text, name, in_case=True))) == ["LIMIT_EXCEEDED"]


@pytest.mark.parametrize("chunk_bytes", [200, 2**18])
def test_past_the_outcomes_that_are_told_apart_each_case_counts(steps_of, monkeypatch, chunk_bytes):
    monkeypatch.setattr("stream_verify._io.reader.CHUNK_BYTES", chunk_bytes)
    results = [(True, True)] * 5 + [(True, False), (False, False)] + [(True, True)] * 3
    cases = [(1, str(number), {"a": a, "b": b}) for number, (a, b) in enumerate(results)]
    files = {"evaluation.json": bare.of_cases(cases)}
    monkeypatch.setattr(limits, "OUTCOMES_TOLD_APART", 3)
    told_apart = steps_of(files)
    monkeypatch.setattr(limits, "OUTCOMES_TOLD_APART", 2)
    assert steps_of(files) == told_apart + 12 * (10 - 3)


def test_a_summarys_rows_and_required_dimensions_count(steps_of, monkeypatch):
    files = suite_files("One", [Job("only", [evaluation()], {"required_dimensions": ["scope"]})])
    whole = steps_of(files)
    monkeypatch.setattr(limits, "STEPS_PER_REQUIRED_DIMENSION", 0)
    assert steps_of(files) == whole - 600
    monkeypatch.setattr(limits, "STEPS_PER_ROW", 0)
    assert steps_of(files) == whole - 600 - 13 * (4 + 4)


@pytest.mark.parametrize("name", ["repetition.json", "comparison.json", "suite.json"])
def test_a_report_under_another_kinds_name_pays_only_as_what_it_is(steps_of, name):
    document = evaluation()
    document["cases"][0]["trace"] = [0] * 10_000
    assert steps_of({name: document}) == steps_of({"evaluation.json": document})


@pytest.mark.parametrize("jobs", [1, 2, 4])
def test_the_file_at_fault_does_not_depend_on_the_threads(check, steps_of, monkeypatch, jobs):
    attempts = [evaluation(seed=seed) | {"padding": "x" * 2**21} for seed in range(5)]
    monkeypatch.setattr(limits, "STEPS", steps_of({"evaluation.json": attempts[0]}) * 5 // 2)
    result = check(repetition_files(attempts), jobs=jobs)
    assert found(result) == [("LIMIT_EXCEEDED", "attempts/0003/evaluation.json", "")]
    assert f"limit of {limits.STEPS:,} steps" in only_error(result).message


@pytest.mark.parametrize("shape", ["suite-wide", "suite-dense", "comparison-large"])
def test_the_large_shapes_need_less_than_half(tmp_path, monkeypatch, shape):
    monkeypatch.setattr(limits, "STEPS", limits.STEPS // 2 // 20)
    assert verify(build(shape, tmp_path, scale=1 / 20)).verified


@pytest.fixture
def cases_gone_through(monkeypatch):
    """Each time that a comparison goes through all checks of a case."""
    calls = []

    class Counting:
        def __getitem__(self, case):
            calls.append(case)
            return comparison._changes(case)

    monkeypatch.setattr(comparison, "_CHANGES", Counting())
    return calls


def all_regressed():
    return comparison_files(*(bare.most_checks(2, passing, width=2_000) for passing in (1, 0)))


def test_a_case_is_gone_through_once_for_each_list_however_many_rows_it_has(check, cases_gone_through):
    assert check(all_regressed()).verified
    assert len(cases_gone_through) == 2 * 2


def test_rows_that_jump_between_wide_cases_soon_end_the_search(check, cases_gone_through):
    files = all_regressed()
    files["comparison.json"]["regressions"].sort(key=lambda row: row["check"])
    assert codes(check(files), "note") == ["SEARCH_STOPPED"]
    assert len(cases_gone_through) < 20


def test_rows_that_keep_returning_to_a_wide_case_soon_end_the_search(check, cases_gone_through):
    def side(passed):
        wide = {f"check-{number}": passed for number in range(3_200)}
        return bare.of_cases([(1, "narrow", {"check-0": passed}), (1, "wide", wide)])

    files = comparison_files(side(True), side(False))
    files["comparison.json"]["regressions"] = files["comparison.json"]["regressions"][:2] * 500
    assert codes(check(files), "note") == ["SEARCH_STOPPED"]
    assert len(cases_gone_through) < 100


def test_a_wrong_row_is_not_remembered(check):
    files = repetition_files([bare.most_checks(1, width=50)])
    files["repetition.json"]["cases"][0]["checks"] = {}
    rows._RIGHT.clear()
    assert not check(files).verified
    assert not rows._RIGHT
