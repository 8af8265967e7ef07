"""The rules of docs/formats/lm-eval.md about lines, hashes and figures are broken in turn."""

import json
import math

import pytest

from large_fixtures.lm_eval_runs import DATE, WORD_PROBLEMS, make_line, samples_name, sha256
from stream_verify._runs.texts import TextFile
from tests.evidence import DIGEST, GONE, change, places
from tests.formats.lm_eval.runs import Run, answers, choices, grouped, verdict_on, word_problems

rule = pytest.mark.rule
NAN = math.nan
BEFORE_0_4_12 = {"/results/t/sample_len": GONE}


def two_filters():
    return answers([1, 0, 1], filter="strict") + answers([1, 1, 1], filter="loose")


def test_an_honest_run_has_no_finding(verdict):
    assert verdict(grouped()).findings == ()


def test_no_figure_is_passed_over_as_the_standard_error_of_a_standard_error(verdict):
    run = Run(t=choices()).claim({"/results/t/acc_stderr_stderr,none": 5})
    assert verdict(run).errors == ["METRIC_MISMATCH"]


@rule("L1")
def test_samples_are_found_by_their_whole_name(tmp_path):
    report = Run(t=choices(), t_more=choices(seed=2)).write(tmp_path)
    assert verdict_on(report).findings == ()
    (tmp_path / samples_name("t")).rename(tmp_path / samples_name("t").replace("2026", "2027"))
    assert verdict_on(report).metric("t", "acc,none").status == "not_checked"


@rule("L1")
@pytest.mark.parametrize("member", ["results", "configs", "n-samples"])
def test_a_results_file_needs_its_members(verdict, member):
    assert verdict(Run(t=choices()).claim({f"/{member}": GONE})).errors == ["MEMBER_MISSING"]


@rule("L1")
def test_a_tasks_name_cannot_lead_out_of_the_folder(tmp_path):
    (tmp_path / "run/samples_").mkdir(parents=True)
    report = Run(**{"/../../t": choices()}).write(tmp_path / "run")
    assert (tmp_path / f"t_{DATE}.jsonl").exists()
    assert verdict_on(report).errors == ["NOTHING_CHECKED"]


@rule("L2")
def test_a_task_without_its_file_and_a_file_without_its_task(verdict):
    run = Run(t=choices(), u=choices())
    run.claim({"/task_hashes/u": DIGEST})
    run.lines["v"] = run.lines.pop("u")
    found = verdict(run)
    assert found.finding("SAMPLES_NOT_SHARED").file == samples_name("u")
    assert found.finding("SAMPLES_UNCLAIMED").file == samples_name("v")
    assert [found.runs[task].score is None for task in "tu"] == [False, True]


@rule("L2")
def test_a_run_saved_without_samples(verdict):
    run = grouped().claim({"/task_hashes": {}})
    run.lines.clear()
    assert "--log_samples" in verdict(run).finding("NOTHING_CHECKED").message
    allowed = verdict(run, allow_unchecked=True)
    assert "NOTHING_CHECKED" in allowed.warnings
    assert {metric.status for each in allowed.runs.values() for metric in each.metrics} == {"not_checked"}


@rule("L3")
@pytest.mark.parametrize(
    ("pointer", "value", "code"),
    [
        *(
            (f"/{name}", GONE, "MEMBER_MISSING")
            for name in ("doc_id", "doc", "target", "doc_hash", "arguments")
        ),
        ("/arguments/gen_args_0/arg_0", GONE, "MEMBER_MISSING"),
        *(("/doc_id", value, "VALUE_INVALID") for value in ("2", 2.0, True, -1, 2**32)),
        ("/doc_hash", "ab", "VALUE_INVALID"),
        ("/prompt_hash", None, "VALUE_INVALID"),
        ("/arguments", [], "VALUE_INVALID"),
    ],
)
def test_a_line_needs_its_members(verdict, pointer, value, code):
    run = Run(t=choices())
    change(run.lines["t"][2], pointer, value)
    (finding,) = verdict(run).findings
    assert (finding.code, finding.file, finding.line, finding.pointer) == (
        code,
        samples_name("t"),
        3,
        pointer,
    )


@rule("L3")
@pytest.mark.parametrize(
    ("edit", "code", "line", "words"),
    [
        (lambda text: text[:-40], "FILE_CUT_OFF", 6, "doc_id 5"),
        (lambda text: text[:-2] + b"\r\n", "FILE_CUT_OFF", 6, "doc_id 5"),
        (lambda text: text.replace(b"\n", b"\n \n\n]", 1), "JSON_SYNTAX", 4, ""),
        (lambda text: text.replace(b'{"doc_id": 1,', b'{"acc": 1, "doc_id": 1,'), "DUPLICATE_KEY", 2, ""),
    ],
)
def test_a_samples_file_is_json_lines(tmp_path, each_scanner, edit, code, line, words):
    report, samples = Run(t=choices()).write(tmp_path), tmp_path / samples_name("t")
    samples.write_bytes(edit(samples.read_bytes()))
    (finding,) = verdict_on(report).findings
    assert (finding.code, finding.file, finding.line) == (code, samples.name, line)
    assert words in finding.message


@rule("L4")
@pytest.mark.parametrize("key", ["bleu,none", "acc,other"])
def test_a_claim_with_no_value(verdict, key):
    found = verdict(Run(t=choices()).claim({f"/results/t/{key}": 0.5}))
    assert (found.errors, found.findings[0].pointer) == (["METRIC_MISMATCH"], f"/results/t/{key}")


@rule("L5")
def test_a_line_of_an_unknown_filter(verdict):
    run = Run(t=two_filters())
    run.lines["t"][1]["filter"] = "other"
    assert [(f.code, f.line, f.pointer) for f in verdict(run).findings] == [("VALUE_INVALID", 2, "/filter")]


@rule("L5")
def test_lines_that_name_no_filter_go_by_their_order(verdict):
    run = Run(t=two_filters())
    for line in run.lines["t"]:
        del line["filter"], line["metrics"]
    assert verdict(run).metric("t", "m,loose").recomputed == 1
    run.results["configs"]["t"]["filter_list"].reverse()
    assert verdict(run).errors == ["METRIC_MISMATCH"] * 2


@rule("L6")
def test_a_repeated_line(verdict):
    lines = choices()
    (finding,) = verdict(Run(t=[*lines, lines[2]])).findings
    assert (finding.code, finding.line, finding.message) == (
        "DUPLICATE_VALUE",
        7,
        "repeats doc_id 2 of line 3",
    )


@rule("L6")
def test_a_document_that_one_filter_lacks(verdict):
    lines = two_filters()
    del lines[4]
    (finding,) = verdict(Run(t=lines)).findings
    assert (finding.code, finding.line) == ("ROW_MISSING", 5)
    assert finding.message == 'lacks the line of doc_id 1 under the filter "loose"'


@rule("L6")
def test_a_document_with_other_responses_under_another_filter(verdict):
    lines = two_filters()
    lines[4] |= {"resps": [["no"]], "filtered_resps": ["no"]}
    assert [(f.code, f.line) for f in verdict(Run(t=lines)).findings] == [("CLAIM_MISMATCH", 5)]


def test_several_gpus_write_in_their_own_order(verdict):
    lines = answers([1, 0, 1], filter="strict") + answers([0.5, 0.25, 1], filter="loose")
    run = verdict(Run(t=[lines[place] for place in (2, 4, 0, 5, 3, 1)])).runs["t"]
    assert [list(metric.values.values) for metric in run.quality_metrics()] == [[1, 0, 1], [0.5, 0.25, 1]]
    assert run.case_set == verdict(Run(t=lines)).runs["t"].case_set


@rule("L7")
@pytest.mark.parametrize(
    "changes",
    [
        {"/results/t/sample_len": 5},
        {"/results/t/sample_len": 5, "/n-samples/t/effective": 5},
        {**BEFORE_0_4_12, "/n-samples/t/effective": 5},
    ],
)
def test_a_wrong_count(verdict, changes):
    assert verdict(Run(t=choices()).claim(changes)).errors == ["CLAIM_MISMATCH"]


@rule("L8")
@pytest.mark.parametrize("lost", [0, 3, 5])
def test_a_lost_line(verdict, lost):
    run = Run(t=choices())
    del run.lines["t"][lost]
    finding = verdict(run).findings[0]
    assert (finding.code, finding.file, finding.line) == ("ROW_MISSING", samples_name("t"), lost + 1)
    assert finding.message == f"lacks the line of doc_id {lost}"


@rule("L8", "L9")
def test_a_gap_is_allowed_only_where_documents_may_have_been_picked(verdict):
    run = Run(t=choices()[::2])
    assert verdict(run).errors == ["ROW_MISSING"]
    assert verdict(run.claim({"/n-samples/t/original": 6})).warnings == [
        "DOCUMENTS_PICKED",
        "DOCUMENTS_LEFT_OUT",
    ]
    assert verdict(run.claim({"/config/limit": 3})).errors == ["ROW_MISSING"]


@rule("L9")
@pytest.mark.parametrize(
    ("limit", "is_explained"), [(6, True), (6.9, True), (0.26, True), (0.25, False), (7, False)]
)
def test_a_limit_is_always_reported(verdict, limit, is_explained):
    found = verdict(Run(t=choices()).claim({"/n-samples/t/original": 20, "/config/limit": limit}))
    assert ("DOCUMENTS_PICKED" not in found.warnings) == is_explained
    assert found.finding("DOCUMENTS_LEFT_OUT").message.startswith(
        f"`--limit {limit}` left out 14 of 20 documents"
    )


@pytest.mark.parametrize(
    ("pointer", "code", "severity", "at"),
    [
        pytest.param("/doc/question", "DOCUMENT_CHANGED", "warning", "/doc_hash", marks=rule("L10")),
        pytest.param(
            "/arguments/gen_args_0/arg_0", "HASH_MISMATCH", "error", "/prompt_hash", marks=rule("L11")
        ),
        pytest.param("/target", "HASH_MISMATCH", "error", "/target_hash", marks=rule("L12")),
    ],
)
def test_an_edit_under_a_hash(verdict, pointer, code, severity, at):
    run = Run(t=choices())
    change(run.lines["t"][2], pointer, lambda text: "0" + text)
    assert [(f.code, f.severity, f.line, f.pointer) for f in verdict(run).findings] == [
        (code, severity, 3, at)
    ]


@pytest.mark.parametrize(
    "doc",
    ["text", {}, {"a": [], "é\u2028\x7f\t": [{"b": None}, [1.0, 1e-07, 2.5e16, True, -(2**70), NAN, "😀"]]}],
)
def test_a_document_is_hashed_as_python_prints_it(verdict, each_scanner, doc):
    assert verdict(Run(t=[make_line(0, doc, "a", [("q", {})], ["a"], {"m": 1})])).warnings == []


@pytest.mark.parametrize(("prompt", "warnings"), [(["Question 0"], []), ([{}, {}], ["PROMPT_NOT_CHECKED"])])
def test_a_chat_prompt(verdict, prompt, warnings):
    run = Run(t=answers([1]))
    run.lines["t"][0]["arguments"]["gen_args_0"]["arg_0"] = prompt
    found = verdict(run)
    assert (found.errors, found.warnings) == ([], warnings)


@rule("L13")
@pytest.mark.parametrize(
    "edit",
    [
        lambda run: run.lines["t"].reverse(),
        lambda run: run.lines["t"][0].update(target="no", target_hash=sha256("no")),
        lambda run: run.claim({"/task_hashes/t": DIGEST}),
        lambda run: run.claim({"/task_hashes": {}}),
    ],
)
def test_the_tasks_hash(verdict, edit):
    edit(run := Run(t=answers([1, 0, 1])))
    found = verdict(run)
    assert (found.errors, found.findings[0].pointer) == (["HASH_MISMATCH"], "/task_hashes/t")


def aggregated(aggregation, values, claim, metric="m"):
    run = Run(t=answers([0] * len(values), metric))
    for line, value in zip(run.lines["t"], values, strict=True):
        line[metric] = value
    entry = {"metric": metric} | ({"aggregation": aggregation} if aggregation else {})
    return run.claim(
        {
            "/configs/t/metric_list/0": entry,
            "/configs/t/process_results": "def score(): ...",  # The lines are not scored again.
            f"/results/t/{metric},none": claim,
            f"/results/t/{metric}_stderr,none": "N/A",
        }
    )


@rule("L14")
@pytest.mark.parametrize(
    ("aggregation", "metric", "values", "expected"),
    [
        ("mean", "m", [True, "False", "0.5", 1], 0.625),
        ("mean", "m", [1, NAN], NAN),
        ("mean", "m", [1, -math.inf], -math.inf),
        ("nanmean", "m", [1, NAN, 2], 1.5),
        ("median", "m", [4, 3, 1, 2], 3),
        (None, "perplexity", [-1, -3], math.exp(2)),
        (None, "word_perplexity", [[-2, 1], [-4, 2]], math.exp(2)),
        (None, "bits_per_byte", [[-2, 1], [-4, 2]], 2 / math.log(2)),
        (None, "f1", [[1, 1], [1, 0], [0, 1], [1, 1], [0, 0]], 2 / 3),
        (None, "mcc", [[1, 1], [1, 0], [0, 1], [1, 1], [0, 0]], 1 / 6),
        (None, "brier_score", [[0, "[0.25 0.75]"], [-1, "[0.5  0.5 ]"]], 0.8125),
        (None, "bleu", [["a b c d e", "a b c d"], ["f", ["f"]]], 100 * math.exp(-0.2)),
        (None, "chrf", [["ab", "a"]], 500 / 9),
        (None, "chrf++", [["ab", "a"]], 250 / 9),
    ],
)
def test_each_aggregation(verdict, aggregation, metric, values, expected):
    found = verdict(aggregated(aggregation, values, expected, metric))
    assert found.metric("t", f"{metric},none").recomputed == pytest.approx(expected, nan_ok=True)
    wrong = expected + 0.001 if math.isfinite(expected) else 1
    assert verdict(aggregated(aggregation, values, wrong, metric)).errors == ["METRIC_MISMATCH"]


@rule("L14")
@pytest.mark.parametrize(
    ("function", "values", "expected"),
    [
        ("def weighted_f1_score(items):\n ...", [[0, 0], [0, 1], [1, 1], [2, 1]], 11 / 24),
        ("<function agg_inst_level_acc at 0x7f00>", [[True, False], [True]], 2 / 3),
        ("def acc_ambig_agg(results):\n ...", [[1, 1], [0, 1], [0, 0]], 1 / 2),
        ("def aggregate_metrics(values):\n [x for x in values if x != -1]", [1, -1, 0.5], 3 / 4),
        ("def aggregate_metrics(values):\n [x for x in values if x != -1]", [-1, -1], -1),
    ],
)
def test_an_aggregation_that_is_known_by_its_functions_name(verdict, function, values, expected):
    assert verdict(aggregated(function, values, expected)).metric("t", "m,none").status == "agrees"
    assert verdict(aggregated(function, values, 0.9)).errors == ["METRIC_UNEXPLAINED"]


@rule("L14")
@pytest.mark.parametrize("metric", ["solved", "pass@1"])
def test_a_metric_that_is_a_function(verdict, metric):
    function = {"/configs/t/metric_list/0/metric": "def solved(references, predictions):\n ..."}
    found = verdict(aggregated("mean", [1, 0], 0.5, metric).claim(function))
    assert [(each.name, each.recomputed) for each in found.runs["t"].metrics] == [(f"{metric},none", 0.5)]
    inflated = aggregated("mean", [1, 0], 0.9, metric).claim(function)
    assert verdict(inflated, allow_unchecked=True).errors == ["METRIC_MISMATCH"]


@rule("L14", "L15")
@pytest.mark.parametrize("key", ["m,none", "m_stderr,none"])
def test_a_difference_in_a_metric_that_is_not_declared_is_unexplained(verdict, key):
    run = Run(t=answers([1, 0, 1])).claim({"/configs/t/metric_list/0/metric": "renamed"})
    assert verdict(run).errors == []
    assert verdict(run.claim({f"/results/t/{key}": 0.9})).errors == ["METRIC_UNEXPLAINED"]
    assert verdict(run, allow_unchecked=True).metric("t", key).status == "not_checked"


@rule("L14")
def test_an_unsorted_median_is_excused_only_in_old_releases(verdict):
    assert verdict(aggregated("median", [3, 2, 4], 2)).errors == ["METRIC_MISMATCH"]


def test_an_accuracy_outside_0_to_1(verdict):
    assert verdict(aggregated("mean", [5, 5], 5, "acc")).warnings == ["ACCURACY_OUT_OF_RANGE"]


def test_an_infinite_mean_has_no_standard_error(verdict):
    run = aggregated("mean", [1, math.inf], math.inf).claim({"/results/t/m_stderr,none": NAN})
    assert verdict(run).errors == []


@rule("L14")
@pytest.mark.parametrize("claim", [None, True, "high", [0.5], 10**400])
def test_a_claim_that_is_no_number(verdict, claim):
    assert verdict(aggregated("mean", [1, 1], claim)).errors == ["METRIC_MISMATCH"]


@rule("L14")
def test_an_edited_line(verdict):
    run = Run(t=answers([1, 0, 1]))
    run.lines["t"][1]["m"] = 1
    finding = verdict(run).findings[0]
    assert (finding.code, finding.recorded, finding.expected) == ("METRIC_MISMATCH", 2 / 3, 1)


def test_single_precision_is_only_a_warning(verdict):
    assert verdict(aggregated("mean", [0.1, 0.1], 0.10000000149)).warnings == ["METRIC_ROUNDED"]


@pytest.mark.parametrize(
    ("aggregation", "values", "changes", "reason"),
    [
        ("ter", [1, 2], {}, '"ter" is not recomputed'),
        ("bleu", [1, 2], {}, "not one that"),
        ("matthews_corrcoef", [[0.5, 1]], {}, "not one that"),
        ("bypass", [1, 2], {}, "placeholder"),
        ("def aggregate_metrics(items):\n  return 2", [1, 2], {}, "never run"),
        ("mean", [1, [2]], {}, "not one that"),
        ("f1", [[2, 2]], {}, "not one that"),
        ("median", [3, 2, 4], BEFORE_0_4_12, "unsorted"),
    ],
)
def test_what_cannot_be_recomputed_is_said_so(verdict, aggregation, values, changes, reason):
    run = aggregated(aggregation, values, 2).claim(changes)
    assert verdict(run).errors == ["NOTHING_CHECKED"]
    found = verdict(run, allow_unchecked=True)
    assert reason in found.metric("t", "m,none").reason
    assert found.runs["t"].score is None


@rule("L15")
@pytest.mark.parametrize("values", [[1, 0, 1], [1]])
def test_a_standard_error_of_zero(verdict, values):
    found = verdict(Run(t=answers(values)).claim({"/results/t/m_stderr,none": 0.0}))
    assert (found.errors, found.findings[0].pointer) == (["METRIC_MISMATCH"], "/results/t/m_stderr,none")


def test_a_bootstrap_standard_error_is_not_checked(verdict):
    found = verdict(aggregated("median", [1, 2, 3], 2).claim({"/results/t/m_stderr,none": 0.7}))
    assert "bootstrap" in found.metric("t", "m_stderr,none").reason


def group_claims(run, changes):
    return run.claim(
        {f"/{copy}/top/{key}": value for key, value in changes.items() for copy in ("results", "groups")}
    )


@pytest.mark.parametrize(
    "key", [pytest.param("acc,none", marks=rule("L17")), pytest.param("acc_stderr,none", marks=rule("L18"))]
)
def test_a_wrong_figure_of_a_group(verdict, key):
    run = group_claims(grouped(), {key: 0.9})
    assert verdict(run).finding("METRIC_MISMATCH").pointer == f"/results/top/{key}"
    assert verdict(run.as_release("0.4.9")).errors == ["GROUP_UNEXPLAINED"]
    assert verdict(run, allow_unchecked=True).metric("top", key).status == "not_checked"


@rule("L17")
@pytest.mark.parametrize(
    "mark",
    [
        {"/lm_eval_version": "0.4.12"},
        {"/results/a/name": "a"},
        {"/results/pair/sample_len": 17},
        {"/configs/a/metadata": {"config_source": "a.yaml"}},
        {"/configs/a/fewshot_config": {"fewshot_indices": None}, "/lm_eval_version": None},
    ],
)
def test_any_mark_of_a_new_release_keeps_a_file_from_looking_old(verdict, mark):
    run = group_claims(grouped(), {"acc,none": 0.9}).as_release("0.4.9").claim(mark)
    assert verdict(run, allow_unchecked=True).errors == ["METRIC_MISMATCH"]


@rule("L18")
def test_the_fault_of_0_4_3_is_excused_only_there(verdict):
    run = grouped().as_release(None)
    parts = [(17, run.results["results"]["pair"]), (8, run.results["results"]["c"])]
    squares = sum((size - 1) * size * row["acc_stderr,none"] ** 2 for size, row in parts)
    found = verdict(group_claims(run, {"acc_stderr,none": math.sqrt(squares / 23 / 25)}))
    assert (found.errors, found.warnings[0]) == ([], "GROUP_UNEXPLAINED")
    assert verdict(run.claim({"/configs/a/unsafe_code": False})).errors == ["GROUP_UNEXPLAINED"]
    other = group_claims(grouped().as_release(None), {"acc_stderr,none": 0.01})
    assert verdict(other).errors == ["GROUP_UNEXPLAINED"]


@rule("L18")
def test_the_plain_mean_of_a_group(verdict):
    run = grouped()
    values, errors = (
        [run.results["results"][task][key] for task in "abc"] for key in ("acc,none", "acc_stderr,none")
    )
    assert verdict(group_claims(run, {"acc,none": sum(values) / 3})).errors == ["METRIC_MISMATCH"]
    for version in ("0.4.12", "0.4.13.dev0"):
        pooled = verdict(run.claim({"/lm_eval_version": version}))
        assert "before 0.4.13" in pooled.metric("top", "acc_stderr,none").reason
    found = verdict(group_claims(run, {"acc_stderr,none": math.hypot(*errors) / 3}))
    assert [finding.code for finding in found.findings] == ["GROUP_UNWEIGHTED"]
    assert found.metric("top", "acc,none").parts == {"a": 1, "b": 1, "c": 1}


@rule("L18")
def test_a_group_has_no_standard_error_if_a_task_has_none(verdict):
    found = verdict(grouped().claim({"/results/c/acc_stderr,none": "N/A"}))
    assert [(f.code, f.expected) for f in found.findings] == [("METRIC_MISMATCH", "N/A")]


def test_a_task_counts_once_for_each_subgroup_that_holds_it(verdict):
    groups = {"one": ["a", "b"], "two": ["b", "c"], "top": ["one", "two"]}
    run = Run(groups, a=choices(6, 1), b=choices(11, 2), c=choices(8, 3))
    found = verdict(run.claim({"/group_subtasks/one": ["a", "b", "a"]}))
    assert (found.findings, found.runs["top"].members) == ((), ("a", "b", "c"))
    assert found.metric("top", "acc,none").parts == {"a": 6, "b": 22, "c": 8}


def test_a_group_without_figures_is_passed_over(verdict):
    found = verdict(grouped().claim({"/results/top": {"alias": "top"}, "/groups/top": GONE}))
    assert (found.findings, found.runs["top"].is_heading) == ((), True)


def test_a_group_is_only_as_checked_as_its_tasks(verdict):
    run = grouped()
    del run.lines["c"]
    found = verdict(run)
    assert [found.metric(group, "acc,none").status for group in ("pair", "top")] == ["agrees", "not_checked"]


def test_a_cycle_of_groups_ends(verdict):
    assert verdict(grouped().claim({"/group_subtasks/top": ["pair", "c", "top"]})).findings == ()


@rule("L19")
@pytest.mark.parametrize(
    "pointer", ["/groups/top/acc,none", "/results/top/sample_len", "/results/top/sample_count/acc,none"]
)
def test_a_groups_copies(verdict, pointer):
    assert [(f.code, f.pointer) for f in verdict(grouped().claim({pointer: 1})).findings] == [
        ("CLAIM_MISMATCH", pointer)
    ]


@rule("L19")
def test_a_groups_direction(verdict):
    directions = {name: {"acc": name != "top"} for name in ("a", "b", "c", "pair", "top")}
    found = verdict(grouped().claim({"/higher_is_better": directions}))
    assert [(f.code, f.pointer) for f in found.findings] == [("CLAIM_MISMATCH", "/higher_is_better/top/acc")]


@rule("L24")
def test_a_line_without_a_value_and_a_value_without_a_claim(verdict):
    lines = answers([1, 0, 1])
    for line in lines[:2]:
        line.update(metrics=["m", "extra"], extra=1)
    run = Run(t=lines)
    assert "for only 2 of 3 documents" in verdict(run).finding("METRIC_INCOMPLETE").message
    run.claim({"/results/t/extra,none": GONE, "/results/t/extra_stderr,none": GONE})
    assert verdict(run).finding("METRIC_UNCLAIMED").recorded == "extra"


@rule("L25")
@pytest.mark.parametrize(
    ("setting", "pointer", "same", "other"),
    [
        ({"/configs/t/num_fewshot": 5}, "/n-shot", {"t": 5}, {"t": 0}),
        (
            {"/configs/t/num_fewshot": 0, "/configs/t/metadata": {"num_fewshot": 8}},
            "/n-shot",
            {"t": 8},
            {"t": 3},
        ),
        (
            {"/configs/t/metric_list/0/higher_is_better": True},
            "/higher_is_better/t",
            {"acc": True},
            {"acc": False},
        ),
        ({"/system_instruction": "Be brief."}, "/system_instruction_sha", sha256("Be brief."), DIGEST),
        ({"/chat_template": "{{ messages }}"}, "/chat_template_sha", sha256("{{ messages }}"), DIGEST),
    ],
)
def test_copies_of_a_setting(verdict, setting, pointer, same, other):
    run = Run(t=choices()).claim(setting)
    assert verdict(run.claim({pointer: same})).findings == ()
    assert verdict(run.claim({pointer: other}), allow_unchecked=True).errors == ["CLAIM_MISMATCH"]


def alone(share, count=20, stderr=None):
    """Results without samples, which say that they are of 20 documents."""
    run = Run(t=choices(20)).claim({"/task_hashes": {}})
    run.lines.clear()
    stderr = math.sqrt(abs(share * (1 - share)) / (count - 1)) if stderr is None else stderr
    return run.claim({"/results/t/acc,none": share, "/results/t/acc_stderr,none": stderr})


@rule("L26")
@pytest.mark.parametrize(
    ("run", "code", "is_allowed"),
    [
        (alone(0.75), "NOTHING_CHECKED", True),
        (alone(0.77), "METRIC_UNEXPLAINED", True),
        (alone(1.5), "METRIC_UNEXPLAINED", True),
        (alone(0.75, stderr=0.0), "METRIC_MISMATCH", False),
        (alone(0.75, count=8), "METRIC_MISMATCH", False),
        (alone(0.75, count=8).as_release("0.4.9"), "METRIC_UNEXPLAINED", True),
        (alone(0.75, count=9).as_release("0.4.9"), "METRIC_MISMATCH", False),
        (alone(0.77).claim({"/configs/t/process_results": "def score(): ..."}), "NOTHING_CHECKED", True),
    ],
)
def test_a_share_without_its_samples(verdict, run, code, is_allowed):
    assert verdict(run).errors == [code]
    assert verdict(run, allow_unchecked=True).errors == ([] if is_allowed else [code])


@rule("L27")
def test_another_tasks_figure_is_not_enough(verdict):
    run = Run(t=choices(), u=choices())
    del run.lines["u"]
    found = verdict(run)
    assert (found.errors, '"u"' in found.findings[0].message) == (["NOTHING_CHECKED"], True)


@pytest.mark.parametrize("name", ["choices", "text"])
def test_no_value_anywhere_raises(tmp_path, name):
    """An exception other than `EvidenceError` would reach the user as an internal error."""
    run = (
        Run({"top": ["t"]}, t=choices(2))
        if name == "choices"
        else Run(config=WORD_PROBLEMS, t=word_problems(1))
    )
    values, texts = (GONE, None, "x", -1, 10**400, NAN, [[]], {"a": {}}), TextFile()
    for document in (run.results if name == "choices" else run.results["configs"]["t"], run.lines["t"][1]):
        for pointer, original in list(places(json.loads(json.dumps(document)))):
            for value in values:
                if value is not GONE or not pointer.rpartition("/")[2].isdigit():
                    change(document, pointer, value)
                    verdict_on(run.write(tmp_path), allow_unchecked=True, texts=texts, with_responses=True)
                    change(document, pointer, original)


@rule("L1")
@pytest.mark.parametrize(
    "trace",
    [
        {"/group_subtasks/g": ["t", "weak"]},
        {"/n-samples/weak": {"original": 6, "effective": 6}},
        {"/task_hashes/weak": sha256("weak")},
    ],
)
def test_a_task_that_was_taken_out(verdict, trace):
    run = Run({"g": ["t"]}, t=choices()).claim(trace)
    assert verdict(run).errors == ["TASK_MISSING"]
    assert verdict(run, allow_unchecked=True).warnings == ["TASK_MISSING"]


@pytest.mark.parametrize(
    "disguise",
    [{"/results/b": {"alias": "b"}}, {"/results/b": {"alias": "b"}, "/group_subtasks/b": ["a"]}],
    ids=["an empty row", "a group"],
)
def test_a_task_that_was_taken_out_and_disguised(verdict, disguise):
    run = Run(a=choices(), b=choices()).claim({"/configs/b": GONE} | disguise)
    del run.lines["b"]
    assert verdict(run).errors == ["TASK_MISSING"]


def test_an_empty_group_is_no_missing_task(verdict):
    changes = {"/group_subtasks": {"g": ["t", "empty"], "empty": []}, "/results/empty": {"alias": "empty"}}
    assert verdict(Run({"g": ["t"]}, t=choices()).claim(changes)).errors == []


@rule("L25")
@pytest.mark.parametrize(
    "changes",
    [
        {"/configs/t/metric_list": [{"metric": "acc"}], "/higher_is_better/t": {"acc": False}},
        {"/configs/t/metric_list": GONE, "/higher_is_better/t": {"acc": False}},
        {"/configs/t/metadata": {"version": 2.0}, "/versions": {"t": 1.0}},
    ],
)
def test_a_direction_without_its_declaration_and_a_version(verdict, changes):
    assert verdict(Run(t=choices()).claim(changes)).errors == ["CLAIM_MISMATCH"]
