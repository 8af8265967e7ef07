"""The builder, against the definitions written out plainly."""

import json
import math
import pickle
import statistics

import pytest
from blake3 import blake3
from hypothesis import given
from hypothesis import strategies as st

from stream_verify._core import limits
from stream_verify._core.case_values import RunningSums
from stream_verify._core.findings import EvidenceError
from stream_verify._core.runs import AGREES, NOT_CHECKED, MetricFacts
from stream_verify._runs.builder import RunBuilder, question_digest
from stream_verify._runs.judging import group_run, judged, named_run
from stream_verify._runs.texts import TextFile
from tests.runs.made import IDENTITY, make_run


def statuses(run):
    return [outcome.status for page in run.cases.pages() for outcome in page.outcomes]


def finished(builder, *metrics, **identity):
    return builder.finish(metrics, name="run", **IDENTITY | identity)


@given(
    st.lists(st.integers(-(10**20), 10**20), unique=True, min_size=1)
    | st.lists(st.text(), unique=True, min_size=1)
)
def test_cases_ascend_and_the_case_set_is_as_the_manual_says(ids):
    builder = RunBuilder()
    builder.id_codes(["only planned"] if isinstance(ids[0], str) and "only planned" not in ids else [])
    builder.add_attempts(ids)
    run = finished(builder)
    keys = json.dumps([[None, each] for each in sorted(ids)], ensure_ascii=False, separators=(",", ":"))
    assert [case_id for page in run.cases.pages() for case_id in page.case_ids] == sorted(ids)
    assert run.case_set == blake3(keys.encode()).hexdigest()


@given(
    st.data(),
    st.integers(1, 3),
    st.integers(0, 2),
    st.sampled_from([statistics.fmean, max, statistics.median]),
)
def test_totals_and_bounds_in_any_order_of_rows(data, planned, missing, reduce):
    value = st.sampled_from([0.0, 0.5, 1.0, 1.0, None])
    cases = data.draw(st.lists(st.lists(value, min_size=1, max_size=planned), min_size=1, max_size=5))
    rows = [(case_id, number, each) for case_id, case in enumerate(cases) for number, each in enumerate(case)]
    ids, numbers, values = zip(*data.draw(st.permutations(rows)), strict=True)
    builder = RunBuilder()
    builder.add_attempts(ids, numbers)
    builder.planned_attempts, builder.missing_cases = planned, missing
    scored = data.draw(st.permutations([row for row, each in enumerate(values) if each is not None]))
    result = builder.values("s", scored, [values[row] for row in scored], reduce=reduce)
    figure = statistics.fmean(result.values) if scored else math.nan
    run = finished(builder, MetricFacts("m", figure, figure, AGREES, values=result))

    whole = [[*case, *[None] * (planned - len(case))] for case in (*cases, *[[]] * missing)]
    assert (run.planned, run.unscored) == (planned * len(whole), sum(case.count(None) for case in whole))
    assert run.cases_passed == sum(set(case) == {1} for case in whole)
    assert run.cases_scored == sum(set(case) != {None} for case in whole)
    assert run.resolved == all(set(case) == {1} for case in whole)
    assert run.resolution_rate == sum(set(attempt) == {1} for attempt in zip(*whole, strict=True)) / planned
    if scored:
        low, high = (
            statistics.fmean(reduce([worst if each is None else each for each in case]) for case in whole)
            for worst in (0, 1)
        )
        assert (run.metrics[0].lowest, run.metrics[0].highest) == pytest.approx((low, high))


def test_a_case_passes_only_with_1_from_every_scorer():
    run = make_run({"a": [1, 1, 1, 1, None], "b": [1, 0.5, 0, None, None]}, errors=[4])
    assert statuses(run) == ["passed", "failed", "failed", "unscored", "error"]
    assert (run.cases_passed, run.unscored, run.cases.error(4), run.cases.error(0)) == (1, 2, "error 4", None)


@pytest.mark.parametrize(
    "run",
    [
        make_run({"a": [1, 3]}),
        make_run({"a": [1, 0]}, lower=["a"]),
        make_run({"a": [1, 0]}, decides_passing=False),
    ],
    ids=["ratings", "lower is better", "passed over"],
)
def test_numbers_neither_pass_nor_fail(run):
    assert (statuses(run), run.cases_passed, run.resolved) == (["scored"] * 2, None, False)


def test_which_filters_decide_follows_from_the_directions():
    builder = RunBuilder()
    rows = builder.add_attempts([1, 2])
    numbers = {"right,strict": [0, 1], "toxic,strict": [0, 0], "right,loose": [1, 1], "toxic,loose": [1, 1]}
    metrics = [
        MetricFacts(name, 0, 0, AGREES, values=builder.values(name, rows, each, filter=name[6:]))
        for name, each in numbers.items()
    ]
    builder.add_answers("strict", b"ab")
    builder.add_answers("loose", b"cd")
    run = finished(builder, *metrics)
    assert (statuses(run), run.cases.answers) == (["passed", "passed"], b"cd")
    run = judged(run, {"toxic,strict": "lower", "toxic,loose": "lower"})
    assert (statuses(run), run.cases.answers) == (["failed", "passed"], b"ab")


def test_a_direction_that_the_receiver_sets_judges_the_cases_again():
    run = make_run({"right": [1, 1], "toxic": [0, 0]})
    assert (judged(run, {"toxic": "lower"}).resolved, run.resolved, statuses(run)) == (
        True,
        False,
        ["failed"] * 2,
    )


@pytest.mark.parametrize("run", [make_run({"a": [2, None]}), make_run({"a": [1, None]}, aggregate=None)])
def test_without_a_range_or_a_formula_there_is_no_worst(run):
    assert (run.metrics[0].lowest, run.metrics[0].highest) == (None, None)


def test_a_plan_far_larger_than_the_evidence_costs_nothing():
    (metric,) = make_run({"a": [1, 1]}, missing=10**15, aggregate=statistics.median).metrics
    assert (metric.lowest, metric.highest, metric.unscored) == (0, 1, 10**15)


def test_a_case_that_its_reducer_gives_no_value_is_unscored():
    run = make_run({"a": [[1, 1], [1, 0]]}, reduce=lambda values: 1.0 if min(values) else math.nan)
    assert (run.unscored, run.cases_scored, run.metrics[0].lowest) == (2, 1, 0.5)


def test_where_attempts_weigh_the_same():
    (metric,) = make_run({"a": [[1, 1, 1], [0, None, None]]}, weighs_attempts=True).metrics
    assert (list(metric.values.weights), metric.lowest, metric.highest) == ([3, 1], 0.5, 5 / 6)


def test_a_metric_over_some_cases_has_its_own_share_unscored():
    builder = RunBuilder()
    builder.add_attempts([1, 2, 3, 4])
    hard = builder.values("hard", [2], [1.0], scope=[2, 3])
    run = finished(builder, MetricFacts("hard", 1, 1, AGREES, values=hard))
    assert (statuses(run), run.unscored, run.unscored_share) == (["passed"] * 3 + ["unscored"], 1, 0.5)


def test_sums_and_clusters_follow_their_cases():
    builder = RunBuilder()
    rows = builder.add_attempts([3, 1, 2, 4])
    sums = RunningSums(2, [30, 31, 10, 11, 20, 21, 40, 41], enumerate, len)
    values = builder.values("s", rows, [0, 1, math.nan, 1], sums=sums, clusters=[7, 5, 6, 5])
    assert (list(values.sums.cells), list(values.clusters)) == ([10, 11, 30, 31, 40, 41], [5, 6, 7, 5])
    (metric,) = finished(builder, MetricFacts("m", 2 / 3, 2 / 3, AGREES, values=values)).metrics
    assert metric.standard_error == pytest.approx(math.sqrt(2 * (2 * (2 / 3) ** 2)) / 3)


def test_the_score_is_the_first_quality_metric_and_never_a_spread():
    metrics = [
        MetricFacts("stderr", 0.1, 0.1, AGREES, is_quality=False),
        MetricFacts("acc", 0.5, 0.5, AGREES),
    ]
    for named in (None, "stderr", "acc"):
        assert named_run(metrics, name="run", score_metric=named, **IDENTITY).score == 0.5


def test_the_question_set_is_the_same_exactly_when_the_questions_are():
    def question_set(questions, attempts=1):
        return make_run({"a": [[1] * attempts for _ in questions]}, questions=questions).question_set

    assert question_set("abb") == question_set("bab") == question_set("bba", attempts=2)
    assert len({question_set(each) for each in ("abb", "aab", "ab", "abc")}) == 4
    assert make_run({"a": [1]}).question_set is None


def test_another_question_in_a_later_attempt_shows():
    def question_set(*questions):
        builder = RunBuilder()
        builder.add_attempts([1, 1], [1, 2], questions=b"".join(map(question_digest, questions)))
        return finished(builder).question_set

    assert question_set(b"a", b"a") != question_set(b"a", b"b") == question_set(b"b", b"a")


def test_a_group_has_the_bounds_of_its_tasks():
    tasks = [make_run({"a": [1, None]}, name="one"), make_run({"a": [0] * 6}, name="two")]
    metrics = [
        MetricFacts("a", 0.25, 0.25, AGREES, parts={"one": 2, "two": 6}),
        MetricFacts("b", 1, None, NOT_CHECKED),
    ]
    group = group_run(metrics, tasks, name="all", **IDENTITY)
    assert (group.members, group.unscored) == (("one", "two"), 1)
    assert (group.metrics[0].lowest, group.metrics[0].highest) == (0.125, 0.25)
    assert group_run([metrics[0]._replace(parts={})], tasks, name="all", **IDENTITY).metrics[0].lowest is None


def test_the_text_is_that_of_the_worst_attempt_cut_short_and_without_secrets():
    builder = RunBuilder(TextFile())
    rows = builder.add_attempts([1, 1], [1, 2])
    builder.add_texts([("q", "t", "right"), ("https://me:hunter2@host/", None, "x" * 900 + " so 42")])
    builder.values("s", rows, [1, 0])
    question, target, answer = finished(builder).cases.text(0)
    assert (question, target, answer[-6:], len(answer)) == ("https://***@host/", None, " so 42", 205)


def test_no_name_or_error_holds_the_secret_of_a_url():
    builder, url = RunBuilder(), "https://me:hunter2@host/data?key=hunter2"
    builder.add_attempts([1])
    builder.add_error(0, f"401 from {url}")
    run = finished(builder, MetricFacts(url, 1, 1, AGREES), dataset=url, task=url)
    assert b"hunter2" not in pickle.dumps(run)


def test_a_run_can_be_sent_to_another_process():
    run = make_run({"a": [[1, 0], [1, 1]]}, questions="ab")
    assert statuses(pickle.loads(pickle.dumps(run))) == ["failed", "passed"]


def test_long_ids_come_in_shorter_pages_and_are_limited(monkeypatch):
    builder = RunBuilder()
    builder.add_attempts([f"{number:{limits.CASE_ID_BYTES}}" for number in range(16)])
    assert [len(page.places) for page in finished(builder).cases.pages()] == [8, 8]
    with pytest.raises(EvidenceError, match="in a case's ID"):
        RunBuilder().add_attempts(["x" * (limits.CASE_ID_BYTES + 1)])
    monkeypatch.setattr(limits, "ALL_CASE_IDS_BYTES", 3)
    RunBuilder().add_attempts(["abc", "abc"])
    with pytest.raises(EvidenceError, match="IDs of all cases"):
        RunBuilder().add_attempts(["abc", "d"])
