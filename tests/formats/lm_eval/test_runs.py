"""Finding a run, the facts that it gives, its limits, and real evidence."""

import json
import math
import pickle
import shutil
from array import array

import pytest

from large_fixtures.lm_eval_runs import RESULTS, WORD_PROBLEMS, make_line, samples_name, sha256
from stream_verify import verify
from stream_verify._formats.lm_eval import limits
from stream_verify._runs.settings import has_hidden_part
from stream_verify._runs.texts import TextFile
from tests.evidence import GONE, ROOT, SHARED, codes, needs_shared, only_error
from tests.formats.lm_eval.runs import Run, answers, choices, grouped, verdict_on, word_problems


def add_a_later_run(folder):
    for file in list(folder.iterdir()):
        shutil.copy(file, folder / file.name.replace("2026", "2027"))


def test_the_example(each_scanner):
    result = verify(ROOT / "examples/lm-eval")
    assert (result.ok, result.findings) == (True, ())
    assert result.to_dict()["schema_version"] == "stream-verify.lm-eval.v1"


def test_each_way_to_name_a_run(tmp_path):
    report = grouped().write(tmp_path / "out/toy")
    archives = [shutil.make_archive(tmp_path / "run", kind, tmp_path / "out") for kind in ("zip", "gztar")]
    (tmp_path / "out/job.log").write_text("done")
    results = [verify(path).to_dict() for path in (report, report.parent, tmp_path / "out", *archives)]
    assert len({result["fingerprint"] for result in results}) == 1
    assert sorted(results[0]["files"]) == [RESULTS, *map(samples_name, "abc")]


def test_a_run_at_a_url(tmp_path):
    report = grouped().write(tmp_path)
    assert verify(report.as_uri()).to_dict()["fingerprint"] == verify(report).to_dict()["fingerprint"]


def test_several_runs_in_one_folder(tmp_path, command):
    report = grouped().write(tmp_path)
    alone = verify(report).to_dict()
    add_a_later_run(tmp_path)
    assert verify(report).to_dict() == alone
    error = only_error(verify(tmp_path))
    assert (error.code, RESULTS in error.message, "batch" in error.message) == ("SEVERAL_REPORTS", True, True)
    assert [line["verified"] for line in command("batch", tmp_path, "--json").lines if "path" in line] == [
        True
    ] * 2


def test_a_batch_reports_samples_whose_results_are_lost(tmp_path, command):
    report = grouped().write(tmp_path)
    add_a_later_run(tmp_path)
    report.unlink()
    lines = command("batch", tmp_path, "--json").lines
    assert sorted(line["verified"] for line in lines if "path" in line) == [False, True]


def test_a_samples_file_points_to_its_results(tmp_path):
    grouped().write(tmp_path)
    assert "pass the results file" in only_error(verify(tmp_path / samples_name("a"))).message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_run_saved_again(tmp_path, encoding):
    run = grouped()
    report = run.write(tmp_path)
    report.write_text(json.dumps(run.results, sort_keys=True), encoding)
    for samples in tmp_path.glob("*.jsonl"):
        samples.write_text(samples.read_text("utf-8"), encoding, newline="\r\n")
    result = verify(tmp_path)
    assert (result.ok, result.findings) == (True, ())


@pytest.mark.parametrize(
    ("document", "name"),
    [
        ({"results": {"t": {"acc,none": 1, "acc_stderr,none": 0}}, "configs": {}}, "lm-eval before 0.4.3"),
        ({"results": {"t": {"acc": 1, "acc_stderr": 0}}, "versions": {"t": 0}}, "lm-eval before 0.4.3"),
        ({"evalId": "eval-1", "results": {"version": 3, "timestamp": "", "results": []}}, "promptfoo"),
        ({"results": {"version": 2, "timestamp": "", "results": []}, "config": {}}, "promptfoo"),
        ({"config_general": {}, "results": {}}, "lighteval"),
    ],
)
def test_what_is_recognised_and_not_verified(tmp_path, document, name):
    (tmp_path / "results.json").write_text(json.dumps(document))
    for path in (tmp_path, tmp_path / "results.json"):
        error = only_error(verify(path))
        assert (error.code, name in error.message) == ("FORMAT_UNSUPPORTED", True)
        readable = error.message.partition("It can check: ")[2]
        assert "results_<date>.json" in readable and "Inspect" in readable


def test_a_linked_samples_file_is_refused(tmp_path):
    grouped().write(tmp_path / "run")
    samples = tmp_path / "run" / samples_name("a")
    samples.symlink_to(samples.rename(tmp_path / "elsewhere"))
    (finding,) = verify(tmp_path / "run").findings
    assert (finding.code, "--follow-links" in finding.message) == ("SYMLINK", True)
    assert verify(tmp_path / "run", follow_links=True).verified


def test_the_facts_of_tasks_and_groups(verdict):
    run = grouped()
    runs = verdict(run).runs
    assert list(runs) == ["top", "pair", "a", "b", "c"]
    assert [len(each.cases) for each in runs.values()] == [0, 0, 6, 11, 8]
    for name, each in runs.items():
        assert (each.candidate, each.created_at) == ("toy", "2026-01-02T03:04:05+00:00")
        assert each.score == pytest.approx(run.results["results"][name]["acc,none"])
        assert [(m.name, m.status) for m in each.metrics] == [
            ("acc,none", "agrees"),
            ("acc_stderr,none", "agrees"),
        ]


def statuses(run):
    return [outcome.status for page in run.cases.pages() for outcome in page.outcomes]


@pytest.mark.parametrize(
    ("values", "higher_is_better", "expected", "resolved"),
    [
        ([1, 0], True, ["passed", "failed"], False),
        ([1, 1], True, ["passed", "passed"], True),
        ([1, 0.5], True, ["passed", "failed"], False),
        ([1, 0], False, ["scored", "scored"], False),
        ([1, 3], True, ["scored", "scored"], False),
    ],
)
def test_which_cases_pass(verdict, values, higher_is_better, expected, resolved):
    run = verdict(Run(t=answers(values)).claim({"/higher_is_better/t": {"m": higher_is_better}})).runs["t"]
    assert (statuses(run), run.resolved) == (expected, resolved)
    assert run.metrics[0].direction == ("higher" if higher_is_better else "lower")


@pytest.mark.parametrize(
    ("strict", "loose", "expected"),
    [
        ([0, 0], [1, 0], ["passed", "failed"]),
        ([0, 1], [1, 1], ["failed", "passed"]),
        ([0, 0], [0, 0.5], ["failed", "failed"]),
    ],
)
def test_only_filters_that_gave_a_pass_decide(verdict, strict, loose, expected):
    run = Run(t=answers(strict, filter="strict") + answers(loose, filter="loose"))
    assert statuses(verdict(run).runs["t"]) == expected


def test_a_line_without_a_value_is_unscored_and_counts_at_its_worst(verdict):
    lines = answers([1, 1, 0, 0])
    for line in lines[2:]:
        line["metrics"] = []
        del line["m"]
    run = verdict(Run(t=lines).claim({"/n-samples/t/original": 4})).runs["t"]
    assert (run.score, run.unscored, run.metrics[0].lowest) == (1, 2, 0.5)


def test_documents_that_the_run_counts_and_lacks_are_unscored(verdict):
    run = Run(t=answers([1, 0, 1, 0])[::2]).as_release("0.4.9")
    found = verdict(run.claim({"/n-samples/t": {"original": 4, "effective": 4}})).runs["t"]
    assert (found.unscored, found.metrics[0].lowest, found.resolved) == (2, 0.5, False)


def test_a_declared_metric_without_a_figure_meets_no_condition(tmp_path):
    run = Run(t=choices(), u=[line | {"metrics": ["acc", "f"], "f": 1} for line in choices()])
    assert verify(run.write(tmp_path), min_metric={"f,none": 1}).ok
    run.claim({"/configs/t/metric_list": [{"metric": "acc"}, {"metric": "f"}]})
    result = verify(run.write(tmp_path), min_metric={"f,none": 1})
    assert (result.verified, result.ok) == (True, False)


def test_a_first_metric_that_no_line_has_stays_the_score_and_is_unscored(verdict):
    run = Run(t=answers([1, 1], "tidy")).claim(
        {"/configs/t/metric_list": [{"metric": "right"}, {"metric": "tidy"}]}
    )
    found = verdict(run).runs["t"]
    assert (found.score_metric, found.score, found.unscored, found.resolved) == ("right,none", None, 2, False)


def test_a_task_with_no_value_at_all_may_count_no_document(verdict):
    run = Run(t=answers([0, 0]))
    run.lines["t"] = [line | {"metrics": []} for line in run.lines["t"]]
    run.claim({"/results/t": {"alias": "t", "sample_len": 0}, "/n-samples/t/effective": 0})
    assert verdict(run).errors == ["NOTHING_CHECKED"]


def test_a_value_that_cannot_be_read_does_not_take_its_metric_out_of_the_judging(verdict):
    run = Run(t=[line | {"metrics": ["m", "strict"], "strict": 0} for line in answers([1, 1])])
    run.lines["t"][0]["strict"] = "unreadable"
    found = verdict(run).runs["t"]
    assert (found.unread_metrics(), found.resolved) == (["strict,none"], False)


def test_a_group_does_not_gain_from_a_task_that_has_no_value(tmp_path):
    run = Run({"all": ["easy"]}, easy=answers([1, 1], "acc"), hard=answers([1, 1], "tidy"))
    run.as_release("0.4.11").claim(
        {
            "/group_subtasks/all": ["easy", "hard"],
            "/configs/hard/metric_list": [{"metric": "tidy"}, {"metric": "acc"}],
        }
    )
    result = verify(run.write(tmp_path), min_metric={"all/acc,none": 0.9})
    assert (result.exit_code, "have no worst value" in result.gates[0].reason) == (1, True)
    warning = next(each for each in result.findings if each.code == "GROUP_INCOMPLETE")
    assert warning.message.endswith('no such figure: "hard"')


def test_a_metric_that_is_no_mean_has_running_sums(verdict):
    lines = [
        line | {"word_perplexity": [-2 * n, 2]} for n, line in enumerate(answers([0, 0], "word_perplexity"))
    ]
    run = Run(t=answers([0, 0], "word_perplexity"))
    run.lines["t"] = lines
    run.claim(
        {"/configs/t/metric_list/0/aggregation": None, "/results/t/word_perplexity,none": math.exp(0.5)}
    )
    metric = pickle.loads(pickle.dumps(verdict(run).runs["t"])).metrics[0]
    assert (metric.direction, list(metric.values.values)) == ("lower", [1, pytest.approx(math.e)])
    assert metric.values.sums.overall() == metric.recomputed


def test_the_question_set_follows_the_documents_and_targets_themselves(verdict):
    def question_set(edit):
        lines = choices()
        edit(lines)
        return verdict(Run(t=lines)).runs["t"].question_set

    def shuffle(lines):
        lines[:] = [line | {"doc_id": n} for n, line in enumerate(reversed(lines))]
        lines[0]["doc"] = dict(sorted(lines[0]["doc"].items()))

    original = question_set(lambda _: None)
    assert question_set(shuffle) == original
    assert question_set(lambda lines: lines[0]["doc"].update(question="Another?")) != original
    assert question_set(lambda lines: lines[0].update(target="9", target_hash=sha256("9"), acc=0)) != original


def test_responses_and_answers_are_digested_on_request(verdict):
    run = Run(t=choices(20), u=answers([0, 0], filter="strict") + answers([1, 0], filter="loose"))
    assert verdict(run).runs["t"].cases.responses == b""
    runs = verdict(run, with_responses=True).runs
    distinct = [len(set(array("Q", each))) for each in (runs["t"].cases.responses, runs["t"].cases.answers)]
    assert (distinct, len(runs["u"].cases.answers)) == ([20, 4], 16)


def test_text_is_the_question_without_its_examples(verdict):
    lines = word_problems(1)
    cases = verdict(Run(config=WORD_PROBLEMS | {"num_fewshot": 1}, t=lines), texts=TextFile()).runs["t"].cases
    question, target, answer = cases.text(0)
    assert question.startswith(f"Question: {lines[0]['doc']['question'][:30]}")
    assert (target[-9:], answer[:20]) == (lines[0]["target"][-9:], lines[0]["resps"][0][0][:20])


def test_a_choice_is_shown_by_its_text(verdict):
    line = make_line(
        0, {}, "1", [("Sky?", " red"), ("Sky?", " blue")], [["-1", "True"], ["-2", "False"]], {"acc": 0}
    )
    assert verdict(Run(t=[line]), texts=TextFile()).runs["t"].cases.text(0) == ("Sky?", "blue", "red")


def test_settings(verdict):
    def settings(address):
        config = WORD_PROBLEMS | {
            "generation_kwargs": {"temperature": 0.5, "api_key": "SECRET", "extra": "SECRET"},
            "doc_to_text": f"<function ask at 0x{address}>",
            "doc_to_choice": "{{choices[:2]}}",
            "process_results": "def score(doc, results):\n    key = 'SECRET'",
        }
        changes = {"/config/limit": 8, "/chat_template": "SECRET", "/fewshot_as_multiturn": True}
        return verdict(Run(config=config, t=word_problems()).claim(changes)).runs["t"].settings

    grader, candidate = settings("7f00")
    assert (grader, candidate) == settings("7fff")
    assert "SECRET" not in repr((grader, candidate))
    assert (has_hidden_part(candidate["doc_to_text"]), "doc_to_choice" in grader) == (True, True)
    assert grader["filter.flexible-extract.1.group_select"] == -1
    assert (grader["metric.exact_match.ignore_case"], "process_results" in grader) == (True, True)
    assert [candidate[name] for name in ("num_fewshot", "generation.temperature", "limit")] == [5, 0.5, 8]


def test_the_score_is_the_first_metric_of_the_config(verdict):
    values = {f"m{number}": number for number in reversed(range(200))}
    run = Run(t=[make_line(0, {}, "a", [("q", {})], ["a"], values)])
    assert verdict(run.claim({"/results/t": lambda row: dict(sorted(row.items()))})).runs["t"].score == 199


@pytest.mark.parametrize(
    "name",
    [
        "toy;api_key=SECRET",
        "toy,api_key=SECRET",
        "https://user:SECRET@host/toy",
        "https://user:a/SECRET@host/toy",
        "https://host/toy?SECRET",
        "https://host/toy?token=SECRET",
    ],
)
@pytest.mark.parametrize(
    "damage", [{}, {"/config/limit": "all"}, {"/configs/t/filter_list": 1}, {"/task_hashes": GONE}]
)
def test_no_secret_is_repeated(tmp_path, command, name, damage):
    secrets = {"/config/model_args": {"api_key": "SECRET"}, "/configs/t/metadata": {"token": "SECRET"}}
    report = Run(t=choices()).claim({**secrets, "/model_name": name, **damage}).write(tmp_path)
    assert "SECRET" not in repr(
        [verdict_on(report), command("verify", report), command("verify", report, "--json")]
    )


@pytest.mark.parametrize(
    ("limit", "needed"),
    [
        ("TASKS", 3),
        ("LINES", 25),
        ("METRICS", 2),
        ("FILTERS", 1),
        ("STEPS", 1),
        ("GROUP_MEMBERS", 6),
        ("RUN_BYTES", 0),
    ],
)
def test_exactly_at_a_limit_is_allowed(tmp_path, monkeypatch, limit, needed):
    report = grouped().write(tmp_path)
    needed = needed or sum(file.stat().st_size for file in tmp_path.iterdir())
    monkeypatch.setattr(limits, limit, needed)
    assert verdict_on(report).errors == []
    monkeypatch.setattr(limits, limit, needed - 1)
    assert verdict_on(report).errors == ["LIMIT_EXCEEDED"]


@needs_shared
def test_real_evidence(each_scanner):
    expected = {
        "09-no-samples": {"NOTHING_CHECKED"},
        "10-groups-no-samples": {"NOTHING_CHECKED"},
        "11-v0.4.8-producer-bugs": {"NOTHING_CHECKED"},
        "13-truncated-mmlu-pro-plus": {"ROW_MISSING", "HASH_MISMATCH", "CLAIM_MISMATCH", "METRIC_MISMATCH"},
        "11-truncated-gsm8k": {"ROW_MISSING", "HASH_MISMATCH", "METRIC_MISMATCH"},
        "12-truncated-math": {"ROW_MISSING", "HASH_MISMATCH", "CLAIM_MISMATCH"},
    }
    reports = [
        path for each in ("lm-eval", "more/lm-eval") for path in (SHARED / each).resolve().rglob("*_20*.json")
    ]
    assert len(reports) >= 26
    for report in reports:
        folder = report.relative_to(SHARED.resolve()).parts[2]
        assert set(codes(verify(report))) == expected.get(folder, set()), report
