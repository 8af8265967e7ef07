"""An eval set in a batch: a line for each log, and one for the set."""

import csv
import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from large_fixtures.eval_sets import write_attempt, write_plan
from stream_verify import verify, verify_many
from stream_verify._engine.api import request_from
from stream_verify._engine.batch.api import outcomes_of
from stream_verify._engine.batch.search import Search
from stream_verify._engine.batch.workers import Workers
from stream_verify._io.reader import HashingReader
from tests.conftest import process
from tests.evidence import codes
from tests.formats.eval_set.sets import inflate, log_of, retry


def by_path(results):
    results = list(results)
    assert len({result.path for result in results}) == len(results)
    return {result.path: result for result in results}


def batch(command, *flags):
    ran = command("batch", "set", "--json", "--jobs=1", *flags)
    return ran.exit_code, {line["path"]: line for line in ran.lines}


def run_names(facts):
    return [run.name for run in facts.runs]


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_line_is_what_verify_says_and_runs_are_counted_once(folder, jobs):
    lines = by_path(verify_many("set", jobs=jobs))
    assert lines.pop("set").to_dict() == {"path": "set", **verify("set").to_dict(), "runs": []}
    assert len(lines) == 4
    for path, line in lines.items():
        assert line.to_dict() == {"path": path, **verify(path).to_dict()}


def test_no_log_is_read_twice(folder, planned, command, monkeypatch):
    retry(folder, planned[0])
    reads, read = Counter(), HashingReader._read

    def counted(reader, file, *others):
        reads[file.path] += 1
        return read(reader, file, *others)

    monkeypatch.setattr(HashingReader, "_read", counted)
    assert batch(command, "--output=out.jsonl")[0] == 0
    assert reads == {path.name: 1 for path in folder.glob("[!.]*")}
    reads.clear()
    exit_code, lines = batch(command, "--output=out.jsonl", "--resume")
    assert (exit_code, [line["reused"] for line in lines.values()], reads) == (0, [True] * 6, {})


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_in_an_archive_with_workers(folder, planned, packing):
    retry(folder, planned[0])
    archive = Path(shutil.make_archive("packed", packing, folder)).name
    for flags in ([], ["--resume"]):
        ran = process("batch", archive, "--json", "--jobs=2", "--output=out.jsonl", *flags)
        assert (ran.exit_code, {line["reused"] for line in ran.lines}) == (0, {bool(flags)})
        logs = [f"{archive}!/{log.name}" for log in folder.glob("*.eval")]
        assert sorted(line["path"] for line in ran.lines) == sorted([archive, *logs])


def test_a_missing_log_fails_the_sets_line_also_on_resuming(folder, planned, command):
    assert batch(command, "--output=out.jsonl")[0] == 0
    log_of(folder, planned[0]).unlink()
    exit_code, lines = batch(command, "--output=out.jsonl", "--resume")
    assert (exit_code, [path for path, line in lines.items() if line["exit_code"]]) == (2, ["set"])
    assert len(Path("out.jsonl").read_text().splitlines()) == 4


@pytest.mark.parametrize(("flags", "reused"), [([], 2), (["--expect-kind=eval-set"], 0)])
def test_resuming_after_a_kill_before_the_sets_line(folder, command, flags, reused):
    whole = batch(command, "--output=out.jsonl", *flags)[1]["set"]
    Path("out.jsonl").write_text("".join(Path("out.jsonl").read_text().splitlines(keepends=True)[:2]))
    exit_code, lines = batch(command, "--output=out.jsonl", "--resume", *flags)
    assert (exit_code, len(lines), len(Path("out.jsonl").read_text().splitlines())) == (0, 5, 5)
    assert (lines["set"], sum(line["reused"] for line in lines.values())) == (whole, reused)


def test_resuming_a_set_that_goes_on(folder, planned, command):
    def resume():
        exit_code, lines = batch(command, "--output=out.jsonl", "--resume")
        return exit_code, sum(line["reused"] for line in lines.values())

    write_attempt(folder, planned[0], status="error")
    assert resume() == (2, 0)
    write_attempt(folder, planned[0], second=5)
    assert resume() == (0, 3)
    write_attempt(folder, planned[0], second=6)
    assert resume() == (2, 4)


def test_the_identity_in_a_line_holds_no_secret(folder, planned, command):
    run = planned[0]._replace(model="https://name:SECRET@host/v1")
    write_attempt(folder, run)
    write_plan(folder, [run, *planned[1:]])
    assert batch(command, "--output=out.jsonl")[0] == 0
    assert "SECRET" not in Path("out.jsonl").read_text()


def test_an_excluded_log_is_missing_and_an_excluded_plan_leaves_single_logs(folder, planned, command):
    batch(command, "--output=out.jsonl")
    exit_code, lines = batch(command, "--output=out.jsonl", "--resume", f"--exclude=*{planned[0].task_id}*")
    assert (exit_code, lines["set"]["findings"][0]["code"]) == (2, "RUN_MISSING")
    assert len(batch(command, "--exclude=eval-set.json")[1]) == 4


def test_a_superseded_attempt_is_listed_and_neither_fails_nor_counts(folder, planned, command):
    first, _ = retry(folder, planned[0])
    ran = command("batch", "set", "--min-cases=4", "--strict", "--csv=out.csv", "--jobs=1")
    assert ran.exit_code == 0
    assert f"LOG_SUPERSEDED: 1 handoff\n  - set/{first.name}: " in ran.out
    with open("out.csv", newline="") as file:
        assert Counter(bool(row["score"]) for row in csv.DictReader(file)) == {True: 4, False: 2}


def test_the_last_attempt_of_a_failed_run_fails_with_the_set(folder, planned):
    _, last = retry(folder, planned[0], "error")
    failed = {path: codes(result) for path, result in by_path(verify_many("set")).items() if not result.ok}
    assert failed == {f"set/{last.name}": ["NOTHING_CHECKED"], "set": ["RUN_NOT_FINISHED"]}


def test_a_superseded_attempt_that_contradicts_itself_fails(folder, planned):
    first, _ = retry(folder, planned[0])
    inflate(first)
    assert {result.path for result in verify_many("set") if not result.ok} == {"set", f"set/{first.name}"}


@pytest.mark.parametrize(
    ("policy", "logs", "whole"),
    [
        ("[inspect]\nmin_cases = 5", 1, 0),
        ("[eval-set]\nmin_cases = 5", 0, 1),
        ("[eval-set]\nmin_cases = 4\n[inspect]\nmin_cases = 5", 1, 0),
        ("[eval-set]\nmin_cases = 5\n[inspect]\nmin_cases = 4", 0, 1),
        ("[evaluation]", 2, 0),
    ],
)
def test_which_lines_a_policy_judges(folder, policy, logs, whole):
    Path("policy.toml").write_text(f"version = 1\n{policy}")
    lines = by_path(verify_many("set", policy="policy.toml"))
    assert (lines.pop("set").exit_code, {line.exit_code for line in lines.values()}) == (whole, {logs})


@pytest.mark.parametrize("kind", [None, "inspect", "eval-set"])
def test_flags_judge_every_run_whichever_kind_is_expected(folder, kind):
    for min_cases, worst in ((4, 0), (5, 1)):
        assert (
            max(line.exit_code for line in verify_many("set", expect_kind=kind, min_cases=min_cases)) == worst
        )


def test_an_audit_from_before_sets_were_known_still_compares(folder, planned, command):
    retry(folder, planned[0])
    _, lines = batch(command, "--exclude=eval-set.json")
    old = (
        {key: value for key, value in line.items() if key != "unverified_files"} for line in lines.values()
    )
    Path("old.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in old))
    assert batch(command, "--against=old.jsonl")[0] == 0
    log = write_attempt(folder, planned[1], seed=77)
    lines = batch(command, "--against=old.jsonl")[1]
    assert [path for path, line in lines.items() if line["exit_code"]] == [f"set/{log.name}"]


def test_an_audit_notices_a_change_in_a_set_that_fails(folder, planned, command):
    log_of(folder, planned[0]).write_bytes(b"lost")
    batch(command, "--output=earlier.jsonl")
    assert "0 changed" in command("batch", "set", "--against=earlier.jsonl", "--jobs=1").out
    log_of(folder, planned[0]).write_bytes(b"gone")
    assert "2 changed" in command("batch", "set", "--against=earlier.jsonl", "--jobs=1").out


def test_each_final_run_is_summarised_once_where_roots_overlap(folder, planned):
    retry(folder, planned[0])
    roots = [f"set/{log_of(folder, planned[1]).name}", ".", "set"]
    with Workers(2) as workers:
        outcomes = list(outcomes_of(roots, Search(), request_from({}, jobs=1), workers, run_names))
    assert (len(outcomes), all(outcome.result.ok for outcome in outcomes)) == (6, True)
    assert (
        sorted(outcome.summary for outcome in outcomes if outcome.summary)
        == [["task-0"]] * 2 + [["task-1"]] * 2
    )


def test_the_same_root_twice(folder):
    with ThreadPoolExecutor(2) as executor:
        assert [line.ok for line in verify_many(["set", "set"], executor=executor, jobs=8)] == [True] * 10


def test_a_log_whose_workers_are_lost_fails_the_set(folder, planned):
    class Losing(ThreadPoolExecutor):
        def submit(self, function, tasks, *others):
            is_lost = any(planned[0].task_id in task.label for task in tasks)
            return super().submit((lambda *_: 1 / 0) if is_lost else function, tasks, *others)

    with Losing(1) as executor:
        failed = [codes(line)[0] for line in verify_many("set", executor=executor) if not line.ok]
    assert failed == ["WORKER_DIED"] * 2


def test_what_lies_beside_a_set_is_still_searched(folder):
    (folder / "more.tar.lz4").write_bytes(b"\x04\x22\x4d\x18" + bytes(99))
    assert [line.path for line in verify_many("set") if not line.ok] == ["set/more.tar.lz4"]


def test_strict_sees_a_warning_that_only_the_set_has(folder, planned):
    write_plan(folder, planned[1:])
    assert [(line.path, line.exit_code) for line in verify_many("set", strict=True) if not line.ok] == [
        ("set", 1)
    ]
