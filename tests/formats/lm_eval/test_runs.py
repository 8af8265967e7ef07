"""Finding a run, the facts that it gives, its limits, and real evidence."""

import json
import shutil

import pytest

from large_fixtures.lm_eval_runs import RESULTS, make_line, samples_name
from stream_verify import verify
from stream_verify._formats.lm_eval import limits
from tests.evidence import GONE, ROOT, SHARED, codes, needs_shared, only_error
from tests.formats.lm_eval.runs import Run, answers, choices, grouped, verdict_on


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
        assert "results_<date>.json" in error.message and "Inspect" in error.message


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
    assert [each.case_count for each in runs.values()] == [0, 0, 6, 11, 8]
    for name, each in runs.items():
        assert (each.candidate, each.created_at) == ("toy", "2026-01-02T03:04:05+00:00")
        assert each.score == pytest.approx(run.results["results"][name]["acc,none"])
        assert [(m.name, m.status) for m in each.metrics] == [
            ("acc,none", "agrees"),
            ("acc_stderr,none", "agrees"),
        ]


@pytest.mark.parametrize(
    ("values", "higher_is_better", "statuses", "resolved"),
    [
        ([1, 0], True, ["passed", "failed"], False),
        ([1, 1], True, ["passed", "passed"], True),
        ([1, 0], False, ["failed", "passed"], False),
        ([1, 0.5], True, ["scored", "scored"], False),
    ],
)
def test_a_case_passes_or_fails_only_among_zeros_and_ones(
    verdict, values, higher_is_better, statuses, resolved
):
    run = verdict(Run(t=answers(values)).claim({"/higher_is_better": {"t": {"m": higher_is_better}}})).runs[
        "t"
    ]
    (page,) = run.case_pages()
    assert [(outcome.status, outcome.score) for outcome in page.outcomes] == list(
        zip(statuses, values, strict=True)
    )
    assert (run.higher_is_better, run.resolved) == (higher_is_better, resolved)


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
    [("TASKS", 3), ("LINES", 25), ("METRICS", 2), ("FILTERS", 1), ("GROUP_MEMBERS", 6), ("RUN_BYTES", 0)],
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
        "11-truncated-gsm8k": {"ROW_MISSING", "HASH_MISMATCH", "METRIC_MISMATCH"},
        "12-truncated-math": {"ROW_MISSING", "HASH_MISMATCH", "CLAIM_MISMATCH"},
    }
    reports = list((SHARED / "lm-eval").resolve().rglob("results_*.json"))
    assert len(reports) >= 16
    for report in reports:
        folder = report.relative_to(SHARED.resolve()).parts[2]
        assert set(codes(verify(report))) == expected.get(folder, set()), report
