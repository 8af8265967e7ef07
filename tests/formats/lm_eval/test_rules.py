"""Each rule of docs/formats/lm-eval.md is broken in turn."""

import json
import math

import pytest

from large_fixtures.lm_eval_runs import DATE, make_line, samples_name, sha256
from tests.evidence import DIGEST, GONE, change, places
from tests.formats.lm_eval.runs import Run, answers, choices, grouped, verdict_on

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
        (lambda text: text.replace(b"\n", b"\n\n", 1), "JSON_SYNTAX", 2, ""),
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


def test_several_gpus_write_in_their_own_order(verdict):
    lines = choices()
    (page,) = verdict(Run(t=lines[::2] + lines[1::2])).runs["t"].case_pages()
    assert page.case_ids == list(range(6))
    assert page.content_hashes == [line["doc_hash"] for line in lines]
    assert [outcome.score for outcome in page.outcomes] == [line["acc"] for line in lines]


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
        (None, "brier_score", [[0, "[0.25 0.75]"], [1, "[0.5  0.5 ]"]], 0.8125),
    ],
)
def test_each_aggregation(verdict, aggregation, metric, values, expected):
    found = verdict(aggregated(aggregation, values, expected, metric))
    assert found.metric("t", f"{metric},none").recomputed == pytest.approx(expected, nan_ok=True)
    wrong = expected + 0.001 if math.isfinite(expected) else 1
    assert verdict(aggregated(aggregation, values, wrong, metric)).errors == ["METRIC_MISMATCH"]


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
        ("bleu", [1, 2], {}, '"bleu" is not recomputed'),
        ("bypass", [1, 2], {}, "placeholder"),
        ("def f(items):\n  return 2", [1, 2], {}, "never run"),
        ("mean", [1, [2]], {}, "not one that"),
        ("f1", [[2, 2]], {}, "not one that"),
        ("mean", [1, 2], {"/configs/t/metric_list/0/metric": "other"}, "not recorded"),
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
    before_0_4_12 = verdict(run.claim({"/results/top/sample_len": GONE}))
    assert "GROUP_UNEXPLAINED" in before_0_4_12.warnings
    assert before_0_4_12.metric("top", key).status == "not_checked"


def test_the_plain_mean_of_a_group(verdict):
    run = grouped()
    values, errors = (
        [run.results["results"][task][key] for task in "abc"] for key in ("acc,none", "acc_stderr,none")
    )
    pooled = verdict(group_claims(run, {"acc,none": sum(values) / 3}))
    assert "before 0.4.13" in pooled.metric("top", "acc_stderr,none").reason
    found = verdict(group_claims(run, {"acc_stderr,none": math.hypot(*errors) / 3}))
    assert [finding.code for finding in found.findings] == ["GROUP_UNWEIGHTED"]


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


def scored(verdict, output_type, target, requests, responses, values):
    """The findings on one line's own values. They are kept out of the results, so only L20 and L21 apply."""
    run = Run(t=[make_line(0, {"answer": 1}, target, requests, responses, {"m": 1}) | values])
    found = verdict(run.claim({"/configs/t/output_type": output_type, "/configs/t/doc_to_text": "answer"}))
    return [(finding.code, finding.pointer) for finding in found.findings]


WORDS = [("q", " é"), ("q", " long")]
LIKELY_FIRST = [["-2", "True"], ["-3", "False"]]


@pytest.mark.parametrize(
    ("output_type", "target", "requests", "responses", "metric", "right", "wrong"),
    [
        *(
            pytest.param("multiple_choice", *row, marks=rule("L20"))
            for row in [
                ("0", WORDS, LIKELY_FIRST, "acc", 1, 0),
                ("long", WORDS, LIKELY_FIRST, "acc", 0, 1),
                ("[0, 1]", WORDS, LIKELY_FIRST, "acc", 1, 0),
                ("neither", WORDS, LIKELY_FIRST, "acc", 0, 1),
                ("1", WORDS, [["-2", "False"], ["nan", "False"]], "acc", 1, 0),
                ("0", WORDS, [["-2", "False"], ["-2", "False"]], "acc", 1, 0),
                ("1", WORDS, LIKELY_FIRST, "acc_norm", 1, 0),
                ("0", WORDS, [["-1", "False"], ["-3", "False"]], "acc_bytes", 1, 0),
                ("0", WORDS, LIKELY_FIRST, "exact_match", 1, 0),
                ("1", WORDS, LIKELY_FIRST, "f1", [1, 0], [1, 1]),
                ("1", WORDS * 2, [*LIKELY_FIRST, ["-1", "False"], ["-9", "False"]], "acc_mutual_info", 1, 0),
                ("ends", [("a", " ends"), ("b", " ends")], LIKELY_FIRST, "acc", 0, 1),
            ]
        ),
        *(
            pytest.param(*row, marks=rule("L21"))
            for row in [
                ("loglikelihood", "é", WORDS[:1], LIKELY_FIRST[:1], "acc", 1, 0),
                ("loglikelihood", "é", WORDS[:1], LIKELY_FIRST[:1], "perplexity", -2, -1),
                ("loglikelihood_rolling", "é b\n", [("é b\n",)], ["-2"], "word_perplexity", [-2, 3], [-2, 2]),
                ("loglikelihood_rolling", "é b\n", [("é b\n",)], ["-2"], "bits_per_byte", [-2, 5], [-1, 5]),
            ]
        ),
    ],
)
def test_a_lines_own_value(verdict, output_type, target, requests, responses, metric, right, wrong):
    line = output_type, target, requests, responses
    assert scored(verdict, *line, {metric: right}) == []
    assert scored(verdict, *line, {metric: wrong}) == [("SCORE_UNEXPLAINED", f"/{metric}")]


@pytest.mark.parametrize(
    "edit",
    [
        lambda run: run.claim({"/configs/t/process_results": "def score(): ..."}),
        lambda run: run.claim({"/configs/t/output_type": "generate_until"}),
        lambda run: run.lines["t"][0].update(filtered_resps=None),
    ],
)
def test_lines_that_were_not_scored_again_are_counted(verdict, edit):
    edit(run := Run(t=choices(1)))
    assert "1 of 1 line" in verdict(run).finding("SCORES_NOT_CHECKED").message


@rule("L24")
def test_a_line_without_a_value_and_a_value_without_a_claim(verdict):
    lines = answers([1, 0, 1])
    for line in lines[:2]:
        line.update(metrics=["m", "extra"], extra=1)
    run = Run(t=lines)
    assert "for only 2 of 3 documents" in verdict(run).finding("METRIC_INCOMPLETE").message
    run.claim({"/results/t/extra,none": GONE, "/results/t/extra_stderr,none": GONE})
    assert verdict(run).finding("METRIC_UNCLAIMED").recorded == "extra"


def test_no_value_anywhere_raises(tmp_path):
    """An exception other than `EvidenceError` would reach the user as an internal error."""
    run = Run({"top": ["t"]}, t=choices(2))
    for document in (run.results, run.lines["t"][1]):
        for pointer, original in list(places(json.loads(json.dumps(document)))):
            for value in (GONE, None, "x", -1, 10**400, NAN, [[]], {"a": {}}):
                if value is not GONE or not pointer.rpartition("/")[2].isdigit():
                    change(document, pointer, value)
                    verdict_on(run.write(tmp_path))
                    change(document, pointer, original)
