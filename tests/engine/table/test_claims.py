"""Published tables, as people make them, against figures that are given here."""

# ruff: noqa: E501 (each table is one line)

import pytest

from stream_verify._core.findings import EvidenceError, UsageError
from stream_verify._engine.table.claims.api import PublishedTables
from stream_verify._engine.table.claims.check import Evidence
from stream_verify._engine.table.records import Cell, Figure, TableRun

SMALL, LARGE = "acme/Small-1.5B", "acme/Large-8B"


def figure(value, metric="acc,none", cases=60, **more):
    return Figure(metric, value, True, True, cases, 0.0391, (value - 0.1, value + 0.06))._replace(**more)


def run(*figures, shots=5, path="store"):
    return TableRun(path, "run", figures[0], figures, shots)


RUNS = {
    (SMALL, "even_en"): [run(figure(1 / 3), figure(0.35, "acc_norm,none"))],
    (SMALL, "even_fr"): [run(figure(0.5, cases=90), figure(0.4, "acc_norm,none", 90))],
    (LARGE, "even_en"): [run(figure(0.9), figure(0.95, "acc_norm,none"))],
    (LARGE, "even_fr"): [run(figure(7 / 9, cases=90), figure(0.8, "acc_norm,none", 90))],
}
ONLY_LARGE = {key: runs for key, runs in RUNS.items() if key[0] == LARGE}


@pytest.fixture
def check(tmp_path):
    def check(content, runs=RUNS, name=None, aliases=None, ignore=()):
        is_markdown = isinstance(content, str) and ("|" in content or "<t" in content)
        path = tmp_path / (name or ("claims.md" if is_markdown else "claims.csv"))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        models, tasks = (sorted({key[axis] for key in runs}) for axis in (0, 1))
        cells = {
            (m, t): Cell(m, t, tuple(runs.get((m, t), ())), None, None, ()) for m in models for t in tasks
        }
        published = PublishedTables(str(path), aliases or {}, ignore)
        published.check(Evidence(models, tasks, tasks, cells))
        return published.log

    return check


def errors(log):
    return [(finding.code, finding.message) for finding in log.findings if finding.severity == "error"]


def warnings(log):
    return "\n".join(finding.message for finding in log.findings if finding.severity == "warning")


def statuses(log):
    return [claim.status for claim in log.claims]


# Each has the four figures. The last, 77.8, is written as @ so that a test can also make it wrong.
LAYOUTS = {
    "plain": "model,even_en,even_fr\nacme/Small-1.5B,33.3,50.0\nacme/Large-8B,90.0,@\n",
    "tasks as rows": "Task\tSmall-1.5B\tLarge-8B\neven_en\t33.3\t90\neven_fr\t50\t@\n",
    "no corner": ",even_en,even_fr\nsmall 1.5b,33.3,50\nLARGE_8B,90,@\n",
    "a title, empty rows and CRLF": "\ufeffResults, May\r\n\r\nModel;Even-EN;Even-FR\r\n;;\r\nsmall 1.5b;33.3;50\r\n\r\nlarge 8b;90;@\r\n",
    "a title with numbers": "Results of 2026,,\nExported,2026-05-01,\n,,\nmodel,even_en,even_fr\nSmall-1.5B,33.3,50\nLarge-8B,90,@\n",
    "empty columns": ",,model,even_en,,even_fr,\n,,Small-1.5B,33.3,,50,\n,,Large-8B,90,,@,\n",
    "a line for Excel": "sep=;\nmodel;even_en;even_fr\nSmall-1.5B;33.3;50\nLarge-8B;90;@",
    "quotes and spaces": '"model", "even_en", "even_fr"\n" Small-1.5B ", "33.3", 50\nLarge-8B\u00a0, 90 , @\n',
    "long form": "model,task,value\nSmall-1.5B,even_en,33.3\nSmall-1.5B,even_fr,50\nLarge-8B,even_en,90\nLarge-8B,even_fr,@\n",
    "merged labels": "model,task,acc\nSmall-1.5B,even_en,33.3\n,even_fr,50\nLarge-8B,even_en,90\n,even_fr,@\n",
    "two headers": ",Small-1.5B,,Large-8B,\nTask,acc,acc_norm,acc,acc_norm\neven_en,33.3,-,90,-\neven_fr,50,-,@,-\n",
    "two tables": "model,even_en\nSmall-1.5B,33.3\nLarge-8B,90\n\nFrench\nmodel,even_fr\nSmall-1.5B,50\nLarge-8B,@\n",
    "a note below": "model,even_en,even_fr,Notes\nSmall-1.5B,33.3,50,a first try\nLarge-8B,90,@,\nAll runs are our own.\n",
    "markdown": "| Model | even_en ↑ | `even_fr` (%) |\n|:--|--:|--:|\n| [Small-1.5B](https://x.test/1) | _33.3_ | 50<sup>1</sup> |\n| **Large-8B** (ours) 🏆 | <u>90.0</u>[^a] | **@**† |\n",
    "no outer pipes": "Model | even_en | even_fr\n--- | --- | ---\nSmall-1.5B | 33.3 | 50\nLarge-8B | ~~95~~ 90 | $\\mathbf{@}$\n",
    "categories and sections": "| Category | Benchmark | # Shots | Metric | Small-1.5B | Large-8B |\n|-|-|-|-|-|-|\n| **Numbers** |\n| Parity | even_en | 5 | acc | 33.3 | 90 |\n| | Even FR | 5 | Accuracy | 50 | @ |\n",
    "sections that name the model": "| Task | Score |\n|-|-|\n| Small-1.5B | |\n| even_en | 33.3 |\n| even_fr | 50 |\n| Large-8B | |\n| even_en | 90 |\n| even_fr | @ |\n",
    "headings that name the model": "## Small-1.5B\n\n| Task | Score |\n|-|-|\n| even_en (5-shot) | 33.3 |\n| even_fr | 50 (5-shot) |\n\n## Results of Large-8B\n\n### Parity\n\n| even_en | even_fr |\n|-|-|\n| 90 | @ |\n",
    "html": '<table><tr><th rowspan="2">Model<th colspan="2">Parity\n\n<tr><th>even_en<th>even<br>fr\n<tr><td>Small-1.5B<td>33.3<td>50</tr>\n<tr><td><b>Large&#45;8B</b></td><td>90</td><td>@</td></table>',
    "a code block": "# Results\n\n```\n|Model|even_en|even_fr|\n|-|-|-|\n|Small-1.5B|33.3|50|\n|Large-8B|90|@|\n```\n",
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_passes_when_right_and_fails_when_one_number_is_wrong(check, layout):
    right = check(LAYOUTS[layout].replace("@", "77.8"))
    assert (errors(right), statuses(right).count("agrees")) == ([], 4)
    ((code, message),) = errors(check(LAYOUTS[layout].replace("@", "77.9")))
    assert code == "CLAIM_WRONG"
    assert "77.9" in message
    assert "77.778" in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_encodings(check, encoding):
    assert statuses(check("model\teven_en\nLarge-8B\t90 ± 3.9\n".encode(encoding), name="a.txt")) == [
        "agrees"
    ]


def one_cell(check, text, value, **more):
    return check(f"model;t\nm;{text}\n", {("m", "t"): [run(figure(value, **more))]})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, 7 / 9) for text in ("0.78", ".778", "0,778", "77.8", "77,8 %", "78%", "78", "0.8", "7.78e-1", "77,778 %")],
        *[(text, 7 / 9) for text in ("77.8 ± 3.9", "0.778+/-0.039", "77.8 (3.9)", "77.8 (± 7.7)", "77.8 [67.8, 83.8] n=60")],
        ("12.5", 0.125), ("12", 0.125), ("13", 0.125), ("1", 1.0), ("100", 1.0), ("0", 0.0), ("0.9%", 0.009),
        ("\u22120.25", -0.25), ("-25.0", -0.25), ("31.4", 31.41), ("31.4%", 31.41),
        ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234", 1234.2), ("1.234", 1.2341), ("1,234,567", 1234567),
    ],
)  # fmt: skip
def test_a_number_that_follows(check, text, value):
    assert statuses(one_cell(check, text, value)) == ["agrees"]


@pytest.mark.parametrize(
    ("text", "value", "says"),
    [
        ("0.77", 7 / 9, "cut off"),
        ("0.780", 7 / 9, "0.77778"),
        ("0.9", 0.009, "add a % sign"),
        ("0.9%", 0.9, "as a share"),
        ("1", 0.6, "0.60"),
        ("0", 0.4, "0.40"),
        ("0.25", -0.25, "-0.25"),
        ("3141", 31.41, "31.41"),
        ("0.314", 31.41, "31.41"),
        ("77.8 ± 1.0", 7 / 9, "the standard error is 3.91"),
        ("77.8 [70.0, 80.0]", 7 / 9, "67.78 to 83.78"),
        ("77.8 (n=600)", 7 / 9, "there are 60"),
    ],
)
def test_a_number_that_does_not(check, text, value, says):
    ((code, message),) = errors(one_cell(check, text, value))
    assert code == "CLAIM_WRONG"
    assert says in message


@pytest.mark.parametrize(
    "text", ["~78", ">77", "77.8/80.1", "high", "1,234", "7,7,8", "77.8 pts", "#REF!", "7" * 200]
)
def test_a_cell_that_is_not_one_number_is_not_guessed(check, text):
    assert [code for code, _ in errors(check(f"model;even_en;even_fr\nLarge-8B;90;{text}"))] == [
        "CLAIM_UNCLEAR"
    ]


def test_other_cells_settle_the_decimal_mark(check):
    runs = {("m", "a"): [run(figure(1.234))], ("m", "b"): [run(figure(2.5))], ("m", "c"): [run(figure(1234))]}
    assert statuses(check("model;a;b\nm;1,234;2,5", runs)) == ["agrees"] * 2
    assert statuses(check("model;c;b\nm;1,234;2.5", runs)) == ["agrees"] * 2
    assert statuses(check("model;a;b\nm;1.234;2,5", runs)) == ["unclear", "agrees"]


def test_a_small_number_among_percentages_is_a_percentage(check):
    runs = {("m", "a"): [run(figure(0.009))], ("m", "b"): [run(figure(0.5))], ("m", "c"): [run(figure(0.9))]}
    assert statuses(check("model,a,b,c\nm,0.9,50,0.9", runs)) == ["agrees", "agrees", "wrong"]
    assert statuses(check("model,a,b,c\nm,0.9,0.5,0.9", runs)) == ["wrong", "agrees", "agrees"]
    assert statuses(check("model,a (%)\nm,0.9", runs)) == ["agrees"]


@pytest.mark.parametrize(
    ("number", "says"),
    [
        ("0.95", 'the metric "acc_norm,none"'),
        ("0.333", f'the model "{SMALL}"'),
        ("0.778", 'the task "even_fr"'),
    ],
)
def test_a_wrong_number_is_traced_to_what_it_fits(check, number, says):
    assert says in errors(check(f"model,even_en\nLarge-8B,{number}"))[0][1]


def test_unscored_attempts(check):
    assert "leaves out 5 unscored attempts" in warnings(one_cell(check, "1.00", 1.0, unscored=5, worst=0.5))
    assert "counted at their worst" in errors(one_cell(check, "0.50", 1.0, unscored=5, worst=0.5))[0][1]


@pytest.mark.parametrize(
    ("header", "number", "says"),
    [
        ("Average", "83.9", None),
        ("Avg.", "82.7", None),
        ("Weighted mean", "82.7", None),
        ("Macro avg (%)", "83.9 ± 2.8", None),
        ("Weighted mean", "83.9", "It fits the plain average"),
        ("Macro avg", "82.7", "It fits the weighted average"),
        ("Average", "84.0", "the average of the numbers as they are published"),
        ("Average", "41.7", f'the average of "{SMALL}"'),
    ],
)
def test_averages(check, header, number, says):
    for content in (
        f"model,even_en,even_fr,{header}\nLarge-8B,90,78,{number}",
        f"task,Large-8B\n{header},{number}\neven_en,90\neven_fr,78",
    ):
        assert [says in message for _, message in errors(check(content))] == ([True] if says else [])


def test_what_an_average_is_over(check):
    assert statuses(check("model,average\nLarge-8B,83.9")) == ["agrees"]
    assert "of 2 tasks in the evidence" in errors(check("model,even_en,average\nLarge-8B,90,83.9"))[0][1]
    both_ways = (
        "model,even_en,even_fr,mean\nSmall-1.5B,33.3,50,41.7\nLarge-8B,90,77.8,83.9\nmean,61.7,63.9,62.8"
    )
    assert statuses(check(both_ways)) == ["agrees"] * 9
    partial = check("model,even_en,even_fr,mean\nSmall-1.5B,33.3,\u2014,33.3\nLarge-8B,90,77.8,83.9")
    assert (errors(partial), "only 1 of the table's 2 tasks" in warnings(partial)) == ([], True)
    assert statuses(check("model,even_en,MMLU,mean\nLarge-8B,90,90,90")) == [
        "agrees",
        "no_evidence",
        "no_evidence",
    ]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("model,even_en\nHuge-70B,0.9", "Huge-70B"),
        ("model,even_en\nrival/Large-8B,0.9", "rival/Large-8B"),
        ("model,even_en\nLarge-8B-Instruct,0.9", "Large-8B-Instruct"),
        ("model,even_en\nLarge-8B (4-bit),0.9", "Large-8B (4-bit)"),
        ("model,even_en\nLarge-8B+,0.9", "Large-8B+"),
        ("model,even_en\nLarge-80B,0.9", "Large-80B"),
        ("model,even_en,MMLU\nLarge-8B,0.9,0.9", "MMLU"),
        ("model,even_en,MMLU\nLarge-8B,0.9,~90", "MMLU"),
        ("model,even_en f1\nLarge-8B,0.9", "even_en f1"),
        ("task,metric,Large-8B\neven_en,f1,0.9", "f1"),
        ("task,Large-8B,Huge-70B\neven_en,0.9,0.9", "Huge-70B"),
        ("task,model,score\neven_en,Huge-70B,0.9", "Huge-70B"),
        ("task,from,score\neven_en,Huge-70B,0.9", "Huge-70B"),
        (",Huge-70B,\ntask,acc,acc_norm\neven_en,0.9,", "Huge-70B"),
        ("model,even_en (0-shot)\nLarge-8B,0.9", "was run 5-shot"),
        ("# Results\n\n|Model|MMLU|\n|-|-|\n|Huge-70B|0.9|", "--ignore Results"),
    ],
)
def test_what_has_no_evidence_is_named(check, content, named):
    code, message = errors(check(content, ONLY_LARGE))[-1]
    assert (code, named in message) == ("CLAIM_UNBACKED", True)


def test_punctuation_between_digits_counts(check):
    assert statuses(check("model,even_en\nSmall-15B,0.333\nsmall_1_5b,0.333")) == ["no_evidence", "agrees"]


def test_a_name_in_two_columns(check):
    runs = {(f"{agent}__acme/m", "t"): [run(figure(value))] for agent, value in (("solo", 0.5), ("duo", 0.6))}
    assert statuses(check("Model,Agent,Accuracy\nm,Solo,50\nm,Duo,50\nm,Trio,50", runs)) == [
        "agrees",
        "wrong",
        "no_evidence",
    ]


def test_headers_that_start_with_a_number(check):
    content = "task,1.5B,8B\neven_en,33.3,90"
    assert "--alias 8B=NAME" in errors(check(content))[1][1]
    assert statuses(check(content, aliases={"1.5B": SMALL, "8B": LARGE})) == ["agrees"] * 2


def test_a_table_of_words_where_results_belong(check):
    assert statuses(check("model,even_en\nLarge-8B,about 90")) == ["unclear"]


def test_bleu_below_one_is_no_share(check):
    assert statuses(one_cell(check, "80", 0.8, metric="bleu,none")) == ["wrong"]


def test_a_prefix_that_only_the_table_has(check):
    assert statuses(check("model,t\nacme/m,0.5", {("m", "t"): [run(figure(0.5))]})) == ["agrees"]


def test_a_name_that_fits_two_is_not_guessed(check):
    runs = RUNS | {("rival/Large-8B", "even_en"): [run(figure(0.2))]}
    ((code, message),) = errors(check("model,even_en\nLarge-8B,0.9\nrival/large-8b,0.2", runs))
    assert (code, LARGE in message, "rival/Large-8B" in message) == ("CLAIM_UNCLEAR", True, True)
    assert errors(check("model,even_en\nLarge-8B,0.9", runs, aliases={"large 8b": LARGE})) == []


def test_a_table_that_names_no_model(check):
    log = check("task,score\neven_en,0.9", ONLY_LARGE)
    assert (statuses(log), log.findings[0].code, LARGE in log.findings[0].message) == (
        ["agrees"],
        "CLAIM_ASSUMED",
        True,
    )
    assert "--alias score=MODEL" in errors(check("task,score\neven_en,0.9"))[0][1]
    assert statuses(check("task,score\neven_en,0.9", aliases={"score": "Large-8B"})) == ["agrees"]


def test_metrics_by_name(check):
    assert (
        statuses(check("model,even_en acc_norm,even_en/acc,even_en acc stderr\nLarge-8B,95,90,3.9"))
        == ["agrees"] * 3
    )
    runs = {
        ("m", "t"): [run(figure(0.1), figure(0.2, "exact_match,strict"), figure(0.3, "exact_match,loose"))]
    }
    assert statuses(check('model,t (EM),"t (EM, loose)"\nm,0.2,0.3', runs)) == ["unclear", "agrees"]


def test_the_table_that_a_harness_prints(check):
    content = """
| Tasks |Version|Filter|n-shot| Metric |   |Value |   |Stderr|
|-------|------:|------|-----:|--------|---|-----:|---|-----:|
|even_en|      1|none  |     5|acc     |↑  |0.9000|±  |0.0391|
|       |       |none  |     5|acc_norm|↑  |0.9500|±  |0.0100|
"""
    assert statuses(check(content, ONLY_LARGE)) == ["not_checked", "agrees", "agrees", "agrees", "wrong"]


def test_the_best_of_several_runs_does_not_pass(check):
    runs = {("m", "t"): [run(figure(0.5), shots=0), run(figure(0.7))]}
    assert "only one of 2 runs" in errors(check("model,t\nm,0.70", runs))[0][1]
    assert statuses(check("model,t,t (5-shot),t zero-shot\nm,0.60 ± 0.14,0.7,0.5", runs)) == ["agrees"] * 3


def test_a_figure_that_was_only_recorded_backs_nothing(check):
    assert statuses(one_cell(check, "0.5", 0.5, checked=False)) == ["no_evidence"]
    assert statuses(check("model,even_fr\nSmall-1.5B,0.5", ONLY_LARGE | {(SMALL, "even_en"): []})) == [
        "no_evidence"
    ]


CARD = """---
license: mit
model-index: []
---
# Large-8B

| Hyperparameter | Value |
|---|---|
| Learning rate | 3e-4 |
| Optimizer | AdamW |

## Files

| File | Disk |
|---|---|
| q4.gguf | 4.2 GB |

## Speed

| Card | Throughput |
|---|---|
| A | 120 |

## Results

| Rank | Model | Params (B) | Size | License | even_en |
|---|---|---|---|---|---|
| 1 | Large-8B | 8.03 | 8B | MIT | 90.0 (+56.7) |
"""


def test_a_model_card_says_what_was_not_checked_and_what_to_do(check):
    ((_, message),) = errors(check(CARD))
    assert "--ignore Speed" in message
    log = check(CARD, ignore=["Speed"])
    assert (errors(log), statuses(log).count("agrees"), statuses(log).count("not_checked")) == ([], 1, 6)
    for passed_over in (
        "model-index",
        "Hyperparameter",
        "File",
        "Card",
        "Rank",
        "Params (B)",
        "Size",
        "differences",
    ):
        assert passed_over in warnings(log)


def test_ignoring_a_row_or_column(check):
    log = check("model,even_en,MMLU\nLarge-8B,0.9,0.1\nHuge-70B,1,1", ignore=["mmlu", "Huge-70B"])
    assert (errors(log), statuses(log)) == ([], ["agrees", *["not_checked"] * 3])


@pytest.mark.parametrize(
    "content", ["", "model,even_en\n", "model,even_en\nLarge-8B,-\n", "# Card | no table\n"]
)
def test_a_file_in_which_nothing_is_checked_fails(check, content):
    assert [code for code, _ in errors(check(content))] == ["CLAIM_UNBACKED"]


def test_a_broken_table_is_not_passed_over(check):
    good = "|Model|even_en|\n|-|-|\n|Large-8B|90|\n\n"
    for broken in ("|Model|even_fr|\n|-|\n|Large-8B|99|\n", "|Small-1.5B|99|\n"):
        assert [(each.code, each.line) for each in check(good + broken).findings] == [("CLAIM_UNREADABLE", 5)]


def test_decimal_commas_without_quotes(check):
    assert "needs quotes" in errors(check("model,even_en\nLarge-8B,90,0"))[0][1]


def test_files_that_cannot_be_read(check):
    with pytest.raises(EvidenceError, match="not UTF-8"):
        check("model,even_en\nLarge-8B,90 ± 4".encode("cp1252"))
    with pytest.raises(EvidenceError, match="cannot be read as CSV"):
        check("a," + "b" * 200_000)
    with pytest.raises(EvidenceError, match="cells"):
        check("1," * 3000 + "\n1" * 50)
    with pytest.raises(EvidenceError, match="cells"):
        check("<table><td colspan=999 rowspan=999>1")
    with pytest.raises(EvidenceError, match="marks"):
        check("|1" * 80_000)
    with pytest.raises(UsageError, match="limit"):
        check("\n" * 2**21)
    with pytest.raises(UsageError, match="Huge"):
        check("a,1", aliases={"Ours": "Huge"})


BOOTSTRAPPED = {
    (LARGE, "cola"): [run(figure(0.5774, "mcc,none", standard_error=None, unchecked_spreads=(0.19125,)))]
}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("model,cola\nLarge-8B,0.5774 ± @\n", ["agrees"]),
        ("task,value,stderr\ncola,0.5774,@\n", ["agrees", "not_checked"]),
    ],
)
def test_a_recorded_bootstrap_error_is_not_checked_and_any_other_is_wrong(check, content, expected):
    log = check(content.replace("@", "0.191"), BOOTSTRAPPED)
    assert (errors(log), statuses(log)) == ([], expected)
    assert "the evidence records it, but it could not be recomputed" in warnings(log)
    ((code, message),) = errors(check(content.replace("@", "0.011"), BOOTSTRAPPED))
    assert (code, message.endswith("half of the 95% interval is 0.08")) == ("CLAIM_WRONG", True)


@pytest.mark.parametrize(
    ("label", "hint"),
    [
        ("GSM (flexible)", '; the nearest is "gsm flexible-extract"'),
        ("GSM8K", '; the nearest is "gsm"'),
        ("PIQX", ""),
    ],
)
def test_a_hint_is_a_name_that_is_like_the_label(check, label, hint):
    runs = {(LARGE, "gsm"): [run(figure(0, "em,strict-match"), figure(0.75, "em,flexible-extract"))]}
    ((_, message),) = errors(check(f"model,gsm,{label}\nLarge-8B,0,75\n", runs))
    assert f"has no evidence{hint}. " in message
