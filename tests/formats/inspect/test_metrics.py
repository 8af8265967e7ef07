"""From scores to metrics. The expected values were worked out apart from the verifier."""

import math

import pytest

from tests.evidence import GONE, change, copied
from tests.formats.inspect.logs import NAN, ROW, entry, inner, make_log, members_of, packed, plain_log

rule = pytest.mark.rule
FOUR = [[1], [0.5], [0], [0]]  # The first two have one topic and document, and the last two another.
T1, T3, Z = 12.706204736174694, 3.182446305284263, 1.959963984540054  # critical values at 95%
VAR = 0.6875 / 3
DECLARED = "/eval/scorers/0/metrics"
WRONG, UNEXPLAINED = "METRIC_MISMATCH", "METRIC_UNEXPLAINED"
MEAN = entry("mean", 0.5)


def wilson(share, size, z):
    """The roots of (p - share)² = z² p (1 - p) / size."""
    a, b = 1 + z * z / size, 2 * share + z * z / size
    root = math.sqrt(b * b - 4 * a * share * share)
    return {"lower": (b - root) / (2 * a), "upper": (b + root) / (2 * a)}


@rule("I14")
@pytest.mark.parametrize(
    ("value", "number"),
    [
        *zip("CPINc", (1, 0.5, 0, 0, 0), strict=True),
        *[(True, 1), (-3, -3), ("YES", 1), ("true", 1), ("No", 0), (" 1_000 ", 1000), ("-1e3", -1000)],
        *[("inf", 0), ("nan", 0), ("maybe", 0), ([1], 0), ({"a": 1}, 0)],
    ],
)
def test_what_a_value_counts_as(check, value, number):
    assert check(make_log([[value]], [entry("mean", number)])).run.score == number
    assert check(make_log([[value]], [entry("mean", number + 0.5)])).errors == ["METRIC_MISMATCH"]


@rule("I15")
@pytest.mark.parametrize(
    ("reducer", "epochs", "value", "number"),
    [
        (None, ["C", "I", "P", NAN], 0.5, 0.5),
        ("mean", [NAN, NAN], NAN, NAN),
        ("median", [9, 0, "P", 1], 0.75, 0.75),
        ("max", ["P", "yes", "C"], "yes", 1),
        ("min", ["C", "N", "I"], "N", 0),
        ("mode", ["P", 1, "P", 1.0, True], 1, 1),
        ("mode", ["I", "C"], "I", 0),
        ("majority", ["C", "I", "C"], "C", 1),
        ("majority", ["C", "C", NAN, "I"], NAN, NAN),
        ("at_least_2", [2, "C", "P"], 1, 1),
        ("at_least_2", ["C", "P", "P"], 0, 0),
        ("pass_at_2", [1, 0, 0, 0], 0.5, 0.5),
        ("pass_at_2", [1, NAN], NAN, NAN),
        ("pass_k_2", [1, 1, 0, 1], 0.5, 0.5),
        ("collect", ["C", NAN, 2], ["C", 2], 0),
        ("mean", [{"a": 1, "b": None}, {"a": 0, "b": "C"}, NAN], {"a": 0.5, "b": 1}, 0),
        ("max", [[1, "I"], [0, "P"]], [1, "P"], 0),
    ],
)
def test_reducers(check, reducer, epochs, value, number):
    log = make_log([epochs], [entry("mean", number)], reduced=[value], reducer=reducer)
    assert check(log).recomputed.popitem()[1] == pytest.approx(number, nan_ok=True)
    wrong = check(change(log, "/reductions/0/samples/0/value", 0.125))
    assert wrong.finding("METRIC_UNEXPLAINED" if reducer else "REDUCTION_MISMATCH").pointer == "/reductions/0"
    assert wrong.run is None


def test_a_run_that_was_stopped_may_break_a_tie_either_way(check):
    log = make_log([["I", "C", "P", "C", "I"]], [entry("mean", 1)], reduced=["C"], reducer="mode")
    assert check(log).errors == ["METRIC_UNEXPLAINED"]
    log["status"] = "cancelled"
    assert check(log).run.score == 1
    assert "METRIC_UNEXPLAINED" in check(change(log, "/reductions/0/samples/0/value", "P")).errors


def test_with_no_reducer_each_epoch_is_an_item(check):
    log = change(make_log([[1, 0], [1, 1]], [entry("var", 0.25)]), f"{ROW}/scored_samples", 4)
    assert check(log).errors == ["METRIC_MISMATCH", "CLAIM_MISMATCH"]
    assert check(change(log, "/eval/config/epochs_reducer", [])).recomputed == {"grade/var": 0.25}


@pytest.mark.parametrize(
    ("release", "cases", "name", "value", "reducer"),
    [
        (19, [[1, 0], [1, 1]], "std", 0.5, None),
        (64, [[1], [0]], "var", 0.25, None),
        (101, [[2, 0]], "mean", 0, "pass_at_1"),
        (113, [[1], [NAN]], "mean", NAN, None),
        (123, [[1, NAN], [0, 0]], "mean", 0, None),
        (133, [["-1"]], "mean", 0, None),
        (221, [["inf"]], "mean", math.inf, None),
        (221, [[0, NAN]], "mean", 1, "pass_at_2"),
    ],
)
def test_an_older_way_of_computing_needs_an_older_producer(check, release, cases, name, value, reducer):
    def log_by(release):
        log = make_log(cases, [entry(name, value)], reducer=reducer, version=f"0.3.{release}")
        return change(change(log, f"{ROW}/scored_samples", GONE), f"{ROW}/unscored_samples", GONE)

    assert (
        check(log_by(release - 1)).finding("OLDER_RELEASE_MATCHED").message.endswith(f"before 0.3.{release}")
    )
    assert check(log_by(release - 1)).run
    assert check(log_by(release)).run is None


@rule("I16")
@pytest.mark.parametrize(
    "alter", [lambda rows: rows[1:], lambda rows: rows + rows[:1], lambda rows: [{"sample_id": 9}, *rows[1:]]]
)
def test_reductions_list_each_case_once(check, alter):
    assert check(change(plain_log(), "/reductions/0/samples", alter)).errors == ["REDUCTION_MISMATCH"]


@rule("I16")
def test_early_logs_have_their_reductions_in_the_results(check):
    log = change(plain_log(), "/reductions/0/samples/0/value", 0)
    log["results"]["sample_reductions"] = log.pop("reductions")
    assert check(log).finding("REDUCTION_MISMATCH").pointer == "/results/sample_reductions/0"


@rule("I16")
def test_a_reducers_hidden_arguments_are_unexplained(check):
    log = make_log([["P", "I"], ["I", "I"]], [entry("mean", 0.5)], reduced=[1, 0], reducer="at_least_1")
    assert check(log).errors == ["METRIC_UNEXPLAINED"]
    allowed = check(log, allow_unchecked=True)
    assert allowed.recomputed == {"grade/at_least_1/mean": None}
    assert allowed.run.metrics[0].reason.endswith("it agrees with the reductions")

    unrecorded = {key: value for key, value in log.items() if key != "reductions"}
    assert check(unrecorded).errors == ["METRIC_UNEXPLAINED"]
    # No argument would explain these.
    unequal = change(copied(log), "/samples/2/scores/grade/value", "P")
    assert "REDUCTION_MISMATCH" in check(unequal, allow_unchecked=True).errors
    assert check(change(log, f"{ROW}/metrics/mean/value", 1), allow_unchecked=True).errors == [
        "METRIC_MISMATCH"
    ]


@rule("I16")
def test_the_metrics_of_a_custom_reducer_follow_from_its_reductions(check):
    log = make_log([[0, 1], [1, 0]], [entry("mean", 0.5)], reduced=[1, 0], reducer="last")
    assert check(log).errors == ["NOTHING_CHECKED"]
    assert check(change(log, f"{ROW}/metrics/mean/value", 1)).errors == ["METRIC_MISMATCH"]


def key_log(key="a", **options):
    cases = [[{key: "C", "b": 0}], [{key: "I", "b": 0}], [{key: None, "b": 0}], [NAN]]
    log = make_log(cases, [entry("mean", 0.5)], **options)
    log["results"]["scores"][0] |= {"name": key, "scored_samples": 2, "unscored_samples": 2}
    return change(log, DECLARED, lambda metrics: {f"{key[0]}*": metrics})


@rule("I17")
def test_a_row_for_one_key(check):
    checked = check(key_log())
    assert (checked.recomputed, checked.warnings) == ({"grade/a/mean": 0.5}, ["SAMPLES_UNSCORED"])
    assert check(change(key_log(), f"{ROW}/metrics/mean/value", 0)).errors == ["METRIC_MISMATCH"]
    assert check(key_log(version="0.3.252")).errors == ["NOTHING_CHECKED"]  # Its null may have been NaN.


@rule("I17")
def test_a_key_may_have_the_scorers_name(check):
    log = key_log("grade")
    assert check(log).recomputed == {"grade/grade/mean": 0.5}
    change(log, DECLARED, lambda by_key: [by_key])
    assert check(log).run is None
    log["results"]["scores"].insert(
        0, {"scorer": "grade", "name": "grade", "scored_samples": 3, "metrics": {}}
    )
    assert check(log).recomputed == {"grade/grade/mean": 0.5}


@rule("I18")
@pytest.mark.parametrize("name", ["scored_samples", "unscored_samples"])
def test_a_rows_counts(check, name):
    (finding,) = check(change(plain_log(), f"{ROW}/{name}", 2)).findings
    assert (finding.code, finding.pointer) == ("CLAIM_MISMATCH", f"{ROW}/{name}")


def test_what_is_unscored_is_shown(check):
    log = make_log([[1, NAN], [1, 1]], [entry("mean", 1)], reduced=[NAN, 1], reducer="majority")
    message = check(log).finding("SAMPLES_UNSCORED").message
    assert message.endswith('1 of 4 samples for "grade", 1 case for "grade" after "majority"')


@rule("I19")
@pytest.mark.parametrize(
    ("pointer", "value", "error"),
    [
        (f"{DECLARED}/0/name", "inspect_ai/accuracy", WRONG),
        (
            f"{ROW}/metrics",
            lambda metrics: {"label": metrics["accuracy"], "stderr": metrics["stderr"]},
            WRONG,
        ),
        ("/eval", lambda spec: spec | {"scorers": None, "metrics": spec["scorers"][0]["metrics"]}, WRONG),
        ("/eval/scorers/0", lambda scorer: scorer | {"name": "other", "score_name": "grade"}, WRONG),
        ("/eval/scorers/0/name", "package/grade", WRONG),
        (DECLARED, lambda metrics: [*metrics, {"name": "package/accuracy"}], WRONG),
        # A custom metric is not recomputed, and a standard error alone is not enough.
        (f"{DECLARED}/0/name", "accuracy", "NOTHING_CHECKED"),
        (DECLARED, lambda metrics: [*metrics, {"name": "accuracy"}], "NOTHING_CHECKED"),
        # To delete or rename does not hide the difference.
        ("/eval/scorers", GONE, UNEXPLAINED),
        (f"{DECLARED}/0", GONE, UNEXPLAINED),
        (f"{DECLARED}/0/name", "inspect_ai/other", UNEXPLAINED),
        (f"{DECLARED}/0/options", {"scale": 100}, UNEXPLAINED),
        (f"{ROW}/metrics/accuracy/name", "Accuracy", UNEXPLAINED),
        (f"{ROW}/metrics/accuracy/group", "custom", UNEXPLAINED),
        (f"{ROW}/metrics/accuracy/params", {"to_float": "mine"}, UNEXPLAINED),
    ],
)
def test_a_difference_never_passes_whatever_is_declared(check, pointer, value, error):
    log = change(change(plain_log(), f"{ROW}/metrics/accuracy/value", 75), pointer, value)
    assert check(log).errors == [error]
    if error != WRONG:
        run = check(log, allow_unchecked=True).run
        assert (run.score, run.metrics[0].status) == (None, "not_checked")


@pytest.mark.parametrize(
    ("pointer", "value"), [("/eval/packages", GONE), ("/eval/packages/inspect_ai", "0.3.50")]
)
def test_one_changed_member_does_not_make_a_log_old(check, pointer, value):
    assert check(change(make_log([[1], [0]], [entry("var", 0.25), MEAN]), pointer, value)).errors == [WRONG]


def test_the_start_of_a_log_shows_its_release_too(check_bytes):
    members = members_of(make_log([["-1"]], [entry("mean", 0)]))
    members["header.json"]["eval"]["packages"]["inspect_ai"] = "0.3.130"
    assert check_bytes(packed(members)).errors == [WRONG]


def test_with_no_declaration_a_match_agrees(check):
    assert check(change(plain_log(), "/eval/scorers", GONE)).run.score == 0.75


def test_before_groups_were_recorded(check):
    params = {"metric": inner("mean"), "group_key": "topic", "all": False}
    log = make_log(FOUR, [entry("mean", 0.375), entry("art", 0.75, "grouped", **params)], version="0.3.200")
    entries = log["results"]["scores"][0]["metrics"]
    entries["art"] = entry("grouped_art2", 0.75, **params)
    assert check(log).recomputed == {"grade/mean": 0.375, "grade/grouped_art2": 0.75}
    # A custom metric may return a value that it calls `mean`.
    entries["mean2"] = entry("mean", 42)
    assert check(log).errors == ["METRIC_MISMATCH"]
    assert check(change(log, DECLARED, lambda metrics: [*metrics, {"name": "spread"}])).errors == []
    assert check(change(log, "/eval/packages/inspect_ai", "0.3.241")).errors == ["METRIC_MISMATCH"]


@rule("I20")
@pytest.mark.parametrize(
    ("name", "params", "values"),
    [
        ("accuracy", {}, 0.375),
        ("mean", {}, 0.375),
        ("var", {}, VAR),
        ("std", {}, VAR**0.5),
        ("stderr", {}, VAR**0.5 / 2),
        ("stderr", {"cluster": "document"}, 0.375),
        ("ci", {}, {"lower": 0.375 - T3 * VAR**0.5 / 2, "upper": 0.375 + T3 * VAR**0.5 / 2}),
        ("ci", {"cluster": "document"}, {"upper": 0.375 + T1 * 0.375}),
        ("ci", {"cluster": "document", "level": 0.5}, {"lower": 0, "upper": 0.75}),
        ("ci_wilson", {}, wilson(0.375, 4, Z)),
        ("ci_wilson", {"cluster": "topic"}, wilson(0.375, 0.625 / 0.375, T1)),
        ("frequency", {"categories": ["7"]}, {"7": 0, "0": 0.5, "0.5": 0.25, "1": 0.25}),
        ("frequency", {"normalize": False}, {"0": 2}),
        ("perplexity_per_token", {}, math.exp(8 / 10)),
        ("perplexity_per_seq", {}, math.exp((2 + 1 + 2 / 3 + 0.5) / 4)),
    ],
)
def test_built_in_metrics(check, name, params, values):
    is_single = not isinstance(values, dict)
    values = {name: values} if is_single else values
    log = make_log(
        FOUR, [entry(key, value, None if is_single else name, **params) for key, value in values.items()]
    )
    for sample in log["samples"]:
        sample["scores"]["grade"]["metadata"] = {"num_tokens": sample["id"], "sum_log_probs": -2}
    assert list(check(log).recomputed.values()) == pytest.approx(list(values.values()))
    for key in values:
        wrong = change(copied(log), f"{ROW}/metrics/{key}/value", lambda value: value + 1e-6)
        assert check(wrong, allow_unchecked=True).errors == ["METRIC_MISMATCH"]


@rule("I20")
@pytest.mark.parametrize(
    ("params", "values"),
    [
        ({"metric": inner("var")}, {"art": 0.125, "law": 0, "all": VAR}),
        ({"metric": inner("var"), "all": "groups", "all_label": "macro"}, {"macro": 0.0625}),
        ({"metric": inner("mean"), "all": False, "name_template": "in {group_name}"}, {"in art": 0.75}),
        ({"metric": inner("stderr", cluster="document")}, {"art": 0, "all": 0.375}),
    ],
)
def test_grouped(check, params, values):
    log = make_log(
        FOUR, [entry(key, value, "grouped", group_key="topic", **params) for key, value in values.items()]
    )
    assert list(check(log).recomputed.values()) == pytest.approx(list(values.values()))
    assert check(change(log, f"{ROW}/metrics/{next(iter(values))}/value", 9)).errors == ["METRIC_UNEXPLAINED"]


@rule("I20")
@pytest.mark.parametrize(("on_missing", "value"), [("skip", 1), ("zero", 1 / 3)])
def test_aggregate(check, on_missing, value):
    cases = [[{"a": "C"}], [{"a": None}], [{"b": 1}], [{"a": NAN}]]
    log = make_log(cases, [entry("aggregate", value, key="a", agg=inner("mean"), on_missing=on_missing)])
    assert check(log).run.score == pytest.approx(value)
    assert check(change(log, f"{ROW}/metrics/aggregate/value", 0.5)).errors == ["METRIC_UNEXPLAINED"]


@rule("I20")
def test_a_metric_that_the_samples_give_no_value(check):
    log = change(make_log(FOUR, [entry("stderr", 0.375, cluster="document")]), "/samples/0/metadata", {})
    assert 'no "document" in its metadata' in check(log).finding("METRIC_MISMATCH").message
    assert check(make_log([[2]], [entry("upper", 1, "ci_wilson")])).errors == ["METRIC_MISMATCH"]
    assert check(make_log(FOUR, [entry("C", 0, "frequency")])).errors == ["METRIC_MISMATCH"]


@pytest.mark.parametrize(
    ("unchecked", "reason"),
    [
        (entry("bootstrap_stderr", 9, num_samples=2), 'its argument "num_samples" cannot be applied'),
        (entry("lower", 9, "ci", method="bootstrap"), "it is random"),
        (entry("krippendorff_alpha", 9), 'there is no formula for "krippendorff_alpha"'),
        (entry("std", 9, to_float="convert"), 'its argument "to_float" cannot be applied'),
        (entry("all", 9, "grouped", metric=inner("f1"), group_key="topic"), 'there is no formula for "f1"'),
        (entry("all", 9, "grouped", metric={}, group_key="topic"), "the metric inside it is not described"),
    ],
)
def test_what_cannot_be_recomputed_says_why(check, unchecked, reason):
    checked = check(make_log(FOUR, [unchecked, entry("mean", 0.375)]))
    assert checked.run.metrics[0][1:5] == (9, None, "not_checked", reason)
    assert checked.warnings == ["METRIC_NOT_CHECKED"]


@rule("I21")
@pytest.mark.parametrize(
    ("params", "factor", "errors"),
    [
        ({}, 0.87, []),
        ({}, 1.13, []),
        ({}, 0.86, [UNEXPLAINED]),
        ({}, 1.14, [UNEXPLAINED]),
        ({"num_samples": 100, "seed": 1}, 1.4, []),
        ({"num_samples": 10_000}, 0.95, [UNEXPLAINED]),
    ],
)
def test_a_bootstrap_lies_within_its_band(check, params, factor, errors):
    estimate = entry("bootstrap_stderr", factor * math.sqrt(0.6875) / 4, **params)
    assert check(make_log(FOUR, [entry("mean", 0.375), estimate])).errors == errors


@pytest.mark.parametrize(("deviation", "errors"), [(1.96e-12, []), (1e-8, [WRONG])])
def test_large_equal_scores_deviate_by_rounding(check, deviation, errors):
    entries = [entry("mean", 12345.600000000002), entry("std", deviation)]
    assert check(make_log([[12345.6]] * 7, entries)).errors == errors


def grouped_log(groups, figures, **params):
    params |= {"metric": inner("mean"), "group_key": "topic"}
    log = make_log(FOUR, [entry(name, value, "grouped", **params) for name, value in figures.items()])
    for sample, group in zip(log["samples"], groups, strict=True):
        sample["metadata"]["topic"] = group
    return log


@pytest.mark.parametrize(
    ("saved", "names"),
    [
        (["easy", "hard"], ["Level.EASY", "Level.HARD"]),
        ([[1, 2], [3, 4]], ["(1, 2)", "(3, 4)"]),
        (["2026-01-01T00:00:00", "2026-01-02T00:00:00"], ["2026-01-01 00:00:00", "2026-01-02 00:00:00"]),
    ],
)
def test_groups_that_were_named_after_python_values(check, saved, names):
    groups = [saved[0], saved[0], saved[1], saved[1]]
    checked = check(grouped_log(groups, {"all": 0.375, names[0]: 0.75, names[1]: 0}))
    assert list(checked.recomputed.values()) == [0.375, None, None]
    assert "under another name" in checked.run.metrics[1].reason
    assert check(grouped_log(groups, {"all": 0.375, names[0]: 0.75, names[1]: 0.5})).errors == [UNEXPLAINED]


def test_keys_that_were_saved_as_null(check):
    checked = check(grouped_log([None] * 4, {"all": 0.375, "0": 0.75, "1": 0}))
    assert list(checked.recomputed.values()) == [0.375, None, None]
    assert check(grouped_log([None] * 4, {"all": 0.9, "0": 0.75})).errors == [UNEXPLAINED]
    assert check(grouped_log([None] * 4, {"all": 0.375, "None": 0.9})).errors == [UNEXPLAINED]
    assert check(grouped_log([None] * 4, {"all": 0.9, "0": 0.9}, all="groups")).errors == ["NOTHING_CHECKED"]

    log = make_log(FOUR, [entry("mean", 0.375), entry("stderr", 0.375, cluster="document")])
    checked = check(change(log, "/samples/0/metadata/document", None))
    assert "NumPy integer" in checked.metric("grade/stderr").reason
    assert checked.metric("grade/mean").values.clusters is None


@rule("I21")
@pytest.mark.parametrize(
    ("recorded", "agrees"),
    [
        (1, True),
        (1 + 9e-10, True),
        (1 + 2e-9, False),
        (None, False),
        (NAN, False),
        (True, False),
        ("1", False),
    ],
)
def test_how_near_a_value_must_be(check, recorded, agrees):
    assert check(make_log([[1]], [entry("mean", recorded)])).errors == ["METRIC_MISMATCH"] * (not agrees)


def test_sums_lose_nothing(check):
    assert check(make_log([[1e16], [1], [-1e16], [1]], [entry("mean", 0.5)])).run.score == 0.5
    assert check(make_log([[1e9 + 1], [1e9 + 2]], [entry("var", 0.5)])).recomputed == {"grade/var": 0.5}


@rule("I22")
@pytest.mark.parametrize(
    ("headline", "score"), [(None, "grade/accuracy"), ("mean", "grade/mean"), ("stderr", "grade/accuracy")]
)
def test_the_score_is_the_headline_or_the_first_metric_of_quality(check, headline, score):
    log = make_log([[1], [0]], [entry("stderr", 0.5), entry("accuracy", 0.5), MEAN])
    change(log, f"{ROW}/metrics", lambda metrics: dict(reversed(metrics.items())))
    named = {"scorer": "grade", "score": "grade", "metric": headline}
    assert check(change(log, "/results/headline", headline and named)).run.score_metric == score
    for label in (*named, "reducer"):
        wrong = check(change(log, "/results/headline", named | {label: "other"}))
        assert wrong.finding("CLAIM_MISMATCH").pointer == "/results/headline"


@rule("I22")
@pytest.mark.parametrize(
    ("pointer", "value", "words"),
    [
        ("/samples/0/scores/added", {"value": 1}, 'scorer "added"'),
        (f"{ROW}/metrics/stderr", GONE, '"grade/stderr"'),
        ("/eval/config/epochs_reducer", ["mean", "max"], '"grade/max/accuracy", "grade/max/stderr"'),
        (DECLARED, lambda metrics: [*metrics, {"part*": metrics[:1]}], '"grade/part*/accuracy"'),
        (DECLARED, lambda metrics: [*metrics, {"name": "package/mine"}], '"grade/mine"'),
    ],
)
def test_a_scorer_or_metric_with_no_figure(check, pointer, value, words):
    checked = check(change(plain_log(), pointer, value))
    assert checked.finding("RESULTS_INCOMPLETE").message.endswith(words)
    absent = [f'"{metric.name}"' for metric in checked.run.metrics if metric.recorded is None]
    assert ", ".join(absent) == ("" if "scorer" in words else words)


@rule("I29")
@pytest.mark.parametrize("reducer", [None, "max"])
def test_values_that_inspect_did_not_understand(check, reducer):
    cases = [["correct", "C"], ["correct", "I"], ["N", "wrong"]]
    log = make_log(cases, [entry("accuracy", 1 / 3 if reducer else 1 / 6)], reducer=reducer)
    (finding,) = check(log).findings
    assert (finding.code, finding.severity) == ("VALUES_NOT_UNDERSTOOD", "warning")
    assert finding.message.endswith('3 values as 0 that Inspect did not understand: "correct", "wrong"')


@rule("I29")
@pytest.mark.parametrize("cases", [[[5]], [[-1]], [[2], [0], [0], [0]]])
def test_an_accuracy_that_is_no_share(check, cases):
    value = sum(value for (value,) in cases) / len(cases)
    assert check(make_log(cases, [entry("accuracy", value)])).warnings == ["ACCURACY_OUT_OF_RANGE"]
    assert check(make_log(cases, [entry("mean", value)])).warnings == []


def test_a_renamed_figure_whose_declaration_alone_names_a_cluster(check):
    log = make_log(FOUR, [entry("mean", 0.375), entry("stderr", 0.375, cluster="document")])
    assert check(change(log, f"{ROW}/metrics/stderr", entry("renamed", 0.375))).errors == [UNEXPLAINED]


def test_a_declaration_whose_options_are_no_object(check):
    log = change(
        plain_log(), DECLARED, lambda metrics: [*metrics, {"name": "inspect_ai/grouped", "options": 1}]
    )
    assert check(log).warnings == ["RESULTS_INCOMPLETE"]
