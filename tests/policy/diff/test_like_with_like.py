"""Which cases and runs are paired, and what stops a comparison from counting."""

from random import Random

import pytest

from stream_verify._runs.pairing import pair_cases
from tests.policy.diff.made import GATES, compare, grouped, made

each_gate = pytest.mark.parametrize("gate", GATES, ids=lambda gate: next(iter(gate)))
every_condition = pytest.mark.parametrize(
    "gate", [*GATES, {"require_same_settings": True}, {"max_unscored": 1}], ids=lambda gate: next(iter(gate))
)


def paired_ids(old, new):
    pairing = pair_cases(old, new)
    keys = zip(old.cases.keys(pairing.old), new.cases.keys(pairing.new), strict=True)
    return {str(before[1]): str(after[1]) for before, after in keys}


def test_questions_pair_whatever_their_ids():
    order = Random(0).sample(range(9_000), 9_000)
    old = made([case % 2 for case in range(9_000)])
    new = made([case % 2 if case != 77 else 0 for case in order], questions=order)
    (run,) = compare(old, new).runs
    assert (run.shared, run.regressed, run.improved) == (9_000, 1, 0)
    assert (run.cases[0].case_id, run.cases[0].old_case_id) == (order.index(77), 77)


def test_equal_questions_pair_in_order_of_id_whatever_the_type_of_another():
    old = made("101", ids=[2, 10, 11], questions="aab")
    new = made("0111", ids=[30, 4, 5, "extra"], questions="aaba")
    assert paired_ids(old, new) == {"2": "4", "10": "30", "11": "5"}


def test_without_questions_ids_pair_as_text():
    old, new = made("111", ids=[1, 2, 10], questions=False), made("111", ids=[10, 2, "x"], questions=False)
    assert paired_ids(old, new) == {"2": "2", "10": "10"}


@each_gate
@pytest.mark.parametrize("questions", ["uvwxyz", False])
def test_other_or_hidden_questions_leave_nothing_to_judge(gate, questions):
    result = compare("101010", made("111111", questions=questions), allow_change="cases", **gate)
    assert "no case is in both" in result.why


@every_condition
def test_dropped_cases_need_the_receivers_consent(gate):
    assert "lacks 4 of 10 old cases" in compare("1111110000", "111111", **gate).why
    assert not compare("1111110000", "111111", allow_change="grader", **gate).met
    assert compare("1111110000", "111111", allow_change="cases", **gate).met


@each_gate
def test_added_cases_neither_help_nor_harm(gate):
    assert compare("111111", "111111000000", **gate).met
    strict = {"max_plausible_drop": 0.9} if "max_plausible_drop" in gate else gate
    result = compare("11111100", "00000000" + "1" * 100, **strict)
    assert (result.metric.old, result.metric.new, result.met) == (0.75, 0, False)


@each_gate
def test_planned_cases_that_are_missing_are_not_merely_dropped(gate):
    new = made("111111", missing=2)
    assert "lacks cases that it planned" in compare("11111111", new, allow_change="cases", **gate).why
    assert compare("11111111", new, allow_change="cases", max_unscored=0.25, **gate).met


@every_condition
@pytest.mark.parametrize("grader", [{"location": "any"}, {"location": "end", "added": 1}, {}])
def test_another_grader_needs_the_receivers_consent(gate, grader):
    old, new = made("101011", grader={"location": "end"}), made("101011", grader=grader)
    assert "the grader changed" in compare(old, new, allow_change="cases", **gate).why
    assert compare(old, new, allow_change=["grader"], **gate).met


@pytest.mark.parametrize(
    ("change", "words"),
    [({"candidate": {"shots": 0}}, "shots 3 → 0"), ({"prompt": "Hint"}, "prompts of 4 cases")],
)
def test_the_candidates_settings_gate_only_on_request(change, words):
    same = {"candidate": {"shots": 3}}
    old, new = made("1010", **same), made("1010", **same | change)
    assert compare(old, new, max_drop=0).met
    assert words in compare(old, new, require_same_settings=True).why
    assert compare(old, made("1010", **same), require_same_settings=True).met


def test_another_dataset_under_the_same_ids_counts_only_where_there_are_no_questions():
    assert compare("10", made("10", dataset="other"), max_drop=0).met
    old, new = made("10", questions=False), made("10", questions=False, dataset="other")
    assert 'dataset "d" → "other"' in compare(old, new, max_drop=0).why
    assert not compare(old, new, require_same_cases=True, allow_change="cases").met


@each_gate
def test_a_task_that_leaves_its_group_or_the_delivery(gate):
    easy, hard = made("111111", name="easy"), made("100000", name="hard")
    assert 'lost "hard"' in compare(grouped(easy, hard), grouped(easy, outside=[hard]), **gate).why
    assert "no such run" in compare([easy, hard], [easy], **gate).why
    assert "no such run" in compare(grouped(easy, hard), [easy, hard], **gate).why
    accepted = compare(grouped(easy, hard), grouped(easy), allow_change="cases", **gate)
    assert (accepted.met, accepted.metric.old, accepted.metric.new) == (True, 1, 1)
    assert compare(grouped(easy), grouped(easy, hard), **gate).met


def test_the_same_cases_means_the_same_members_too():
    a, b = made("11", name="a"), made("11", name="b")
    assert compare(grouped(a, b), grouped(a, b), require_same_cases=True).met
    assert not compare(grouped(a, outside=[b]), grouped(a, b), require_same_cases=True).met


@every_condition
def test_no_run_in_both_is_nothing_to_judge(gate):
    old, new = ([made("11", name=name) for name in names] for names in ("ab", "cd"))
    assert "nothing to judge" in compare(old, new, allow_change="cases", **gate).why


@pytest.mark.parametrize(
    ("old", "new", "pairs"),
    [
        ("a1 b1", "b2 a2", ["a1 a2", "b1 b2"]),
        ("a1 a2", "a3 a1", ["a1 a1", "a2 a3"]),
        ("a1", "b2 a2", ["a1 a2", "None b2"]),
        ("a1 a2", "a3 a4", ["a1 a1", "a2 a2", "None a3", "None a4"]),  # Nothing says which is which.
    ],
)
def test_runs_of_other_models_pair_by_task(old, new, pairs):
    sides = ([made("11", name=name, task=name[0]) for name in names.split()] for names in (old, new))
    assert [f"{run.old_name} {run.name}" for run in compare(*sides).runs] == pairs


def test_one_task_with_two_sets_of_questions_pairs_by_those():
    old = [made("11", name=f"a {n} old", task="a", questions=n) for n in ("pq", "rs")]
    new = [made("11", name=f"a {n} new", task="a", questions=n) for n in ("rs", "pq")]
    assert [run.shared for run in compare(old, new).runs] == [2, 2]
