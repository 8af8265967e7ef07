"""Each rule of docs/formats/eval-set.md."""

import json
import shutil

import fsspec
import pytest

from large_fixtures.eval_sets import Planned, rewrite_header, write_attempt, write_plan
from stream_verify import verify
from stream_verify._formats.eval_set import limits
from tests.evidence import GONE, change, codes, found, only_error
from tests.formats.eval_set.sets import inflate, invalidate, log_of, retry

rule = pytest.mark.rule
NAMES = [f"task-{task} with mockllm/model-{model}" for model in (0, 1) for task in (0, 1)]


def change_plan(folder, pointer, value):
    plan = folder / "eval-set.json"
    plan.write_text(json.dumps(change(json.loads(plan.read_text()), pointer, value)))


def test_each_run_is_that_of_its_log_and_is_named_by_task_and_model(folder, planned, each_scanner):
    result = verify(folder, strict=True, expect_kind="eval-set")
    assert result.ok, result.findings
    alone = [verify(log_of(folder, run)).runs[0] for run in planned]
    assert list(result.runs) == [run._replace(name=name) for run, name in zip(alone, NAMES, strict=True)]
    assert sorted(result.to_dict()["files"]) == sorted(path.name for path in folder.glob("[!.]*"))


@pytest.mark.parametrize("packing", ["zip", "tar", "gztar"])
def test_an_archive_a_bucket_and_the_plan_give_the_result_of_the_folder(folder, packing):
    expected = verify(folder).to_dict()
    memory = fsspec.filesystem("memory")
    memory.put(str(folder), "/bucket-of-sets", recursive=True)
    try:
        for path in (
            shutil.make_archive("packed", packing, folder),
            "memory://bucket-of-sets",
            "set/eval-set.json",
        ):
            assert verify(path).to_dict() == expected
    finally:
        memory.rm("/bucket-of-sets", recursive=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_as_people_save_it(folder, encoding):
    plan, runs = folder / "eval-set.json", verify(folder).runs
    text = json.dumps(dict(reversed(json.loads(plan.read_text()).items())), indent=900)
    (folder / ".eval-set-id").unlink()
    plan.write_text(text.replace(" " * 900, " " * 40), encoding, newline="\r\n")
    plan.rename(folder / "Eval-Set.JSON")
    assert verify(folder).runs == runs


def test_a_condition_must_hold_for_every_run(folder):
    scores = sorted(run.score for run in verify(folder).runs)
    assert scores[0] < scores[-1]
    assert verify(folder, min_score=scores[0]).ok
    unmet = [gate.job for gate in verify(folder, min_score=scores[-1]).gates if not gate.met]
    assert unmet == [run.name for run in verify(folder).runs if run.score < scores[-1]]


def test_a_policy_notices_a_run_that_left_the_plan_with_its_log(folder, planned, command, tmp_path):
    (tmp_path / "policy.toml").write_text(command("policy", folder).out)
    assert verify(folder, policy="policy.toml").ok
    log_of(folder, planned[3]).unlink()
    write_plan(folder, planned[:3])
    assert verify(folder).ok
    ran = command("verify", folder, "--policy=policy.toml")
    assert (ran.exit_code > 0, NAMES[3] in ran.out + ran.err) == (True, True)


def test_a_receipt_notices_a_log_that_was_replaced(folder, planned):
    receipt = verify(folder)
    assert verify(folder, against=receipt).ok
    log = write_attempt(folder, planned[0], seed=77)
    assert found(verify(folder, against=receipt)) == [("RECEIPT_CHANGED", log.name, "")]


def test_diff_and_cases_go_by_task_and_model(folder, planned, command):
    shutil.copytree(folder, "other")
    write_plan(folder, planned[::-1])
    ran = command("diff", "other", folder, "--require-no-regressions", "--json")
    assert (ran.exit_code, len(ran.json["runs"])) == (0, 4)
    assert [case["run"] for case in command("cases", "other", "--json").lines[::4]] == NAMES


def test_one_task_and_model_several_times(folder, planned):
    twins = [planned[0]._replace(task_id=letter * 22) for letter in "ab"]
    rewrite_header(write_attempt(folder, twins[0]), {"task_args": {"shots": 5}}, {})
    write_attempt(folder, twins[1])
    write_plan(folder, planned + twins)
    plain, *others, with_shots, again = (run.name for run in verify(folder).runs)
    assert (others, again) == (NAMES[1:], f"{plain} #2")
    assert plain != with_shots
    assert plain.startswith(f"{NAMES[0]} (")


@rule("V1")
def test_what_belongs_to_the_set(folder, planned, monkeypatch):
    (folder / "notes.json").write_text('{"by": "the sender"}')
    (folder / "logs.json").write_text("not read")
    (folder / "old").mkdir()
    shutil.copy(log_of(folder, planned[0]), folder / "old")
    assert verify(folder, strict=True).ok
    monkeypatch.setattr(limits, "LOGS", 3)
    assert "3 logs" in only_error(verify(folder)).message


@pytest.mark.parametrize("content", ['[{"question": "?"}]', '{"eval_set_id": "x", "eval_cases": []}'])
def test_another_tools_file_of_that_name_is_no_plan(folder, planned, tmp_path, content):
    (tmp_path / "other").mkdir()
    shutil.copy(log_of(folder, planned[0]), tmp_path / "other")
    (tmp_path / "other/eval-set.json").write_text(content)
    assert verify("other", expect_kind="inspect").ok


@rule("V2")
@pytest.mark.parametrize(
    ("pointer", "value", "code"),
    [
        ("/tasks", [], "VALUE_INVALID"),
        ("/tasks", {"model_args": "SECRET"}, "VALUE_INVALID"),
        ("/tasks", GONE, "MEMBER_MISSING"),
        ("/eval_set_id", GONE, "MEMBER_MISSING"),
        ("/tasks/1", 7, "VALUE_INVALID"),
        ("/tasks/1/model", None, "VALUE_INVALID"),
        ("/tasks/1/task_id", GONE, "MEMBER_MISSING"),
    ],
)
def test_a_plan_of_the_wrong_shape(folder, pointer, value, code):
    change_plan(folder, pointer, value)
    result = verify(folder)
    assert found(result) == [(code, "eval-set.json", pointer)]
    assert "SECRET" not in json.dumps(result.to_dict())


@rule("V2")
def test_a_task_id_twice_and_too_many_runs(folder, planned):
    write_plan(folder, [*planned, planned[0]._replace(model="other")])
    assert found(verify(folder)) == [("RUN_MISMATCH", "eval-set.json", "/tasks/4/task_id")]
    write_plan(folder, [Planned("task", str(number), "model") for number in range(limits.RUNS + 1)])
    assert "10,000 planned runs" in only_error(verify(folder)).message


@pytest.mark.parametrize(
    ("content", "code"), [("", "FILE_EMPTY"), ("<html>", "HTML_PAGE"), ('{"eval_s', "FILE_CUT_OFF")]
)
def test_a_damaged_plan_does_not_turn_the_set_into_single_logs(folder, content, code):
    (folder / ".eval-set-id").unlink()
    (folder / "eval-set.json").write_text(content)
    assert found(verify(folder))[0][:2] == (code, "eval-set.json")


def test_a_plan_that_is_a_link(folder):
    (folder / "eval-set.json").symlink_to((folder / "eval-set.json").rename(folder.parent / "moved"))
    assert codes(verify(folder)) == ["SYMLINK"]
    assert verify(folder, follow_links=True).ok


@rule("V3")
def test_a_fault_in_any_log_fails_the_set(folder, planned):
    inflate(log := log_of(folder, planned[1]))
    assert {file for _, file, _ in found(verify(folder))} == {log.name}
    write_plan(folder, planned[2:])
    assert {file for _, file, _ in found(verify(folder))} == {log.name}


@rule("V3")
def test_a_log_that_cannot_be_read(folder, planned):
    (log := log_of(folder, planned[1])).write_bytes(b"")
    assert found(verify(folder)) == [
        ("FILE_EMPTY", log.name, ""),
        ("RUN_MISSING", "eval-set.json", "/tasks/1"),
    ]


def test_a_finished_run_with_nothing_to_check(folder, planned):
    rewrite_header(log_of(folder, planned[0]), {}, {"results": None})
    result = verify(folder)
    assert (codes(result), result.runs, len(result.unchecked_runs)) == (["NOTHING_CHECKED"], (), 4)
    assert verify(folder, allow_unchecked=True).ok
    assert not verify(folder, allow_unchecked=True, min_score=0).ok


@rule("V4")
@pytest.mark.parametrize("second", [0, 9])
def test_a_superseded_attempt_is_listed_and_does_not_fail(folder, planned, second):
    first = write_attempt(folder, planned[0], status="error").rename(folder / "z.eval")
    final = write_attempt(folder, planned[0], second=second)
    result = verify(folder, strict=True, min_cases=4)
    assert (result.ok, len(result.runs)) == (True, 4)
    (note,) = (finding for finding in result.findings if finding.code == "LOG_SUPERSEDED")
    assert (note.severity, note.file, final.name in note.message) == ("note", first.name, True)


@rule("V4")
def test_a_success_that_was_invalidated_and_run_again_is_a_warning(folder, planned):
    invalidate(log_of(folder, planned[0]))
    assert codes(verify(folder)) == ["RUN_NOT_FINISHED"]
    write_attempt(folder, planned[0], second=9)
    assert (verify(folder).ok, codes(verify(folder), "warning")) == (True, ["LOG_SUPERSEDED"])


@rule("V5")
def test_a_missing_run_is_named_by_task_and_model(folder, planned):
    log_of(folder, planned[2]).unlink()
    finding = only_error(verify(folder, allow_unchecked=True))
    assert (finding.code, finding.pointer) == ("RUN_MISSING", "/tasks/2")
    assert '"task-0" with the model "mockllm/model-1"' in finding.message


@rule("V6")
@pytest.mark.parametrize("member", ["task", "model"])
def test_another_runs_log_under_a_planned_task_id(folder, planned, member):
    rewrite_header(log := log_of(folder, planned[0]), {member: "easier"}, {})
    assert found(verify(folder)) == [("RUN_MISMATCH", log.name, "/eval")]


@rule("V7")
@pytest.mark.parametrize("status", ["error", "cancelled", "started"])
@pytest.mark.parametrize("allow_unchecked", [False, True])
def test_a_run_that_never_finished(folder, planned, status, allow_unchecked):
    _, last = retry(folder, planned[3], status)
    finding = only_error(verify(folder, allow_unchecked=allow_unchecked))
    assert (finding.code, finding.file) == ("RUN_NOT_FINISHED", last.name)
    assert all(word in finding.message for word in ("task-1", "model-1", "2 attempts", status))


@rule("V7")
@pytest.mark.parametrize(
    ("created", "errors"),
    [
        ("2026-01-01T00:00:01Z", ["RUN_NOT_FINISHED"]),
        ("2025-12-31T20:00:00-05:00", ["RUN_NOT_FINISHED"]),
        ("2026-01-01T01:00:00+02:00", []),
        ("yesterday", []),
    ],
)
def test_the_final_log_is_the_one_that_started_last(folder, planned, created, errors):
    rewrite_header(write_attempt(folder, planned[0], status="error", second=1), {"created": created}, {})
    assert codes(verify(folder)) == errors


@rule("V8")
def test_two_finished_logs_of_one_run(folder, planned):
    newer = write_attempt(folder, planned[0], second=9, samples=8)
    assert codes(verify(folder)) == ["RUN_REPEATED"]
    allowed = verify(folder, allow_unchecked=True)
    assert (codes(allowed, "warning"), allowed.runs[0].cases) == (["RUN_REPEATED"], 8)
    shutil.copy(newer, folder / "copy.eval")
    assert codes(verify(folder, allow_unchecked=True)) == ["RUN_REPEATED"]


@rule("V9")
def test_a_log_that_is_not_planned(folder, planned):
    retry(folder, planned[3], "error")
    write_plan(folder, planned[:2])
    result = verify(folder)
    assert (result.ok, [run.name for run in result.runs]) == (True, NAMES[:2])
    assert codes(result, "warning") == ["LOG_UNPLANNED"] * 2
    assert not verify(folder, strict=True).ok


def test_a_runs_name_holds_no_secret(folder, planned, command):
    run = planned[0]._replace(model="https://name:SECRET@host/v1")
    write_attempt(folder, run)
    write_plan(folder, [run, *planned[1:]])
    for arguments in (("verify", "--json"), ("policy",), ("cases", "--json")):
        ran = command(*arguments, folder)
        assert (ran.exit_code, "SECRET" in ran.out) == (0, False)


def test_a_plan_in_a_folder_that_cannot_be_listed(folder, monkeypatch):
    def refuse(*_):
        raise OSError("folders cannot be listed")

    monkeypatch.setattr("stream_verify._io.folder.Folder.names", refuse)
    finding = only_error(verify("set/eval-set.json"))
    assert (finding.code, "cannot be listed" in finding.message) == ("READ_FAILED", True)


def test_the_search_for_faults_stops(folder, planned, monkeypatch):
    monkeypatch.setattr("stream_verify._formats.eval_set.verify.ERRORS", 1)
    for run in planned:
        log_of(folder, run).write_bytes(b"")
    result = verify(folder)
    assert (codes(result), codes(result, "note")) == (["FILE_EMPTY"] * 2, ["SEARCH_STOPPED"])
